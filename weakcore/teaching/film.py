"""An experiment as the browser plays it: the rows once, then one still for each round or layer."""

from __future__ import annotations

from collections.abc import Callable
from threading import Event as Flag
from typing import Any
from uuid import uuid4

import numpy as np
from msgspec import Struct, structs

from weakcore.evaluation.intervals import true_scores
from weakcore.events import ROLES, Event, Frame, Layer, Point
from weakcore.labels import KINDS
from weakcore.learners.families import family_of
from weakcore.runs.inputs import read_labels
from weakcore.runs.run import Run
from weakcore.runs.train import train
from weakcore.tables.table import Table
from weakcore.teaching.scene import GRID, Experiment


def pack(shares: np.ndarray) -> bytes:
    """Values from 0 to 1 as a byte each, row after row."""
    return np.rint(255 * np.asarray(shares, float)).astype(np.uint8).tobytes()


class View(Struct, frozen=True):
    """One model at one step."""

    surface: bytes
    threshold: float
    scores: dict[str, float]
    """Against the true labels of rows that it never saw."""


class Cascaded(Struct, frozen=True):
    """What a layer of the cascade did. Lists have one entry a tag."""

    votes: bytes
    """Forests x rows x tags."""
    added: bytes
    counts: list[int]
    bound: list[float]
    flagged: list[bool]
    right: int
    wrong: int


class Still(Struct, frozen=True):
    views: dict[str, View]
    belief: bytes
    terms: dict[str, float]
    layer: Cascaded | None
    finished: bool = False
    """Not a step: the model that the preset made of its steps and its other learners."""


class Film:
    """`shoot` fills `stills`, which any thread may read meanwhile."""

    def __init__(self, experiment: Experiment) -> None:
        self.id, self.experiment = uuid4().hex, experiment
        self.labels, truth = read_labels(Table.from_frame(experiment.table), experiment.spec)
        assert truth is not None
        self.truth = truth.values
        self.stills: list[Still] = []
        self._points: dict[str, Point] = {}
        self._frames: dict[str, Frame] = {}
        self._layer: Layer | None = None

    def opening(self) -> dict[str, Any]:
        """All that is known before training."""
        labels, (table, spec, _, images) = self.labels, self.experiment
        kind = KINDS[spec.method]
        measurable = true_scores(kind, self.truth, self.truth.astype(float), 0.5)
        places = {"xy": table[["x", "y"]].round(3).to_numpy().tolist(), "grid": GRID} if images is None else {}
        return places | {
            "method": kind.method,
            "classes": labels.classes,
            "summary": "; ".join(kind.summarise(labels).text.split("; ")[:2]),
            "face": pack(labels.naive_labels),
            "truth": pack(self.truth),
            "bag": labels.units.tolist(),
            "images": None if images is None else pack(images),
            "metrics": {name: kind.scores.metrics[name] for name in measurable if name != "prior"},
            "step": family_of(kind).step_name,
            "steps": spec.settings.rounds,
            "theta": spec.settings.theta,
        }

    def shoot(self, pause: Callable[[], object] = lambda: None, cancel: Flag | None = None) -> Run:
        """Train for real. `pause` is called between steps, and may keep the work waiting."""

        def on_event(event: Event) -> None:
            self._record(event)
            pause()

        table, spec, probe, _ = self.experiment
        run = train(table, spec, on_event, cancel, probe)
        if spec.settings.preset != "published":
            self.stills.append(self._finished(run))
        return run

    def _record(self, event: Event) -> None:
        if isinstance(event, Layer):
            self._layer = event
        elif isinstance(event, Point):
            self._points[event.role] = event
        elif isinstance(event, Frame):
            self._frames[event.role] = event
            if len(self._frames) == len(ROLES):
                self.stills.append(self._still())
                self._frames = {}

    def _still(self) -> Still:
        weak = self._frames["weak"]
        belief = self.labels.naive_labels.astype(float)
        belief[weak.rows] = weak.belief
        views = {
            role: View(pack(frame.surface), float(frame.threshold), self._points[role].true)
            for role, frame in self._frames.items()
        }
        terms = {name: float(value) for name, value in self._points["weak"].terms.items()}
        return Still(views, pack(belief), terms, self._cascaded(weak))

    def _cascaded(self, weak: Frame) -> Cascaded | None:
        layer = self._layer
        if layer is None or weak.votes is None or layer.right is None or layer.wrong is None:
            return None
        votes, added = np.zeros((len(weak.votes), *self.truth.shape)), np.zeros(self.truth.shape)
        votes[:, weak.rows], added[tuple(layer.cells.T)] = weak.votes, 1
        counts, bound, flagged = (values.tolist() for values in (layer.counts, layer.bound, layer.flagged))
        return Cascaded(
            pack(votes), pack(added), counts, bound, flagged, int(layer.right.sum()), int(layer.wrong.sum())
        )

    def _finished(self, run: Run) -> Still:
        labels, last = run.fit.labels, self.stills[-1]
        view = View(pack(run.model.probability(self.experiment.probe)), float(run.model.threshold), run.true_scores)
        belief = pack(labels.posterior(labels.target.link(run.probability.astype(float))))
        return structs.replace(last, views=last.views | {"weak": view}, belief=belief, finished=True)
