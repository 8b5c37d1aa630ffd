"""An experiment as the browser plays it: the rows once, then a snapshot of each round or layer."""

import threading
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


class ModelSnapshot(Struct, frozen=True):
    surface: bytes
    """(grid points, classes): the model's probabilities."""
    threshold: float
    scores: dict[str, float]
    """Against the true labels of rows that it never saw."""


class LayerSnapshot(Struct, frozen=True):
    """What a layer of the cascade did. Lists have one entry a tag."""

    votes: bytes
    """(forests, rows, tags)"""
    added: bytes
    """(rows, tags)"""
    counts: list[int]
    bound: list[float]
    flagged: list[bool]
    right: int
    wrong: int


class Snapshot(Struct, frozen=True):
    models: dict[str, ModelSnapshot]
    """By role: weak, naive and supervised."""
    belief: bytes
    """(rows, classes): the weak-label model's posterior, given a row's features and its weak label."""
    terms: dict[str, float]
    layer: LayerSnapshot | None
    finished: bool = False
    """Not a step: the model that the preset made of its steps and its other learners."""


class Animation:
    """`record` fills `snapshots`, which any thread may read meanwhile. All who watch an experiment share one."""

    def __init__(self, experiment: Experiment) -> None:
        self.id, self.experiment = uuid4().hex, experiment
        self.labels, truth = read_labels(Table.from_frame(experiment.table), experiment.spec)
        assert truth is not None
        self.truth = truth.values
        self.snapshots: list[Snapshot] = []
        self.complete = False
        self._recording = threading.Lock()

    def setup(self) -> dict[str, Any]:
        """All that is known before training."""
        labels, (table, spec, _, images) = self.labels, self.experiment
        kind = KINDS[spec.method]
        measurable = true_scores(kind, self.truth, self.truth.astype(float), 0.5)
        summary_clauses = kind.summarise(labels).text.split("; ")
        places = {"xy": table[["x", "y"]].round(3).to_numpy().tolist(), "grid": GRID} if images is None else {}
        return places | {
            "method": kind.method,
            "classes": labels.classes,
            "summary": "; ".join(summary_clauses[:2]),  # as much as fits beside the slider
            "observed": pack(labels.naive_labels),
            "truth": pack(self.truth),
            "bag": labels.units.tolist(),
            "images": None if images is None else pack(images),
            "metrics": {name: kind.scores.metrics[name] for name in measurable if name != "prior"},
            "step": family_of(kind).step_name,
            "steps": spec.settings.rounds,
            "theta": spec.settings.theta,
        }

    def record(self, cancel: threading.Event | None = None) -> None:
        """Train for real, unless another viewer's call has.

        If that call was cancelled, this one starts again. Training is seeded, so its first snapshots are the same.
        """
        with self._recording:
            if self.complete:
                return
            table, spec, probe, _ = self.experiment
            recorder = _Recorder(self)
            run = train(table, spec, recorder.on_event, cancel, probe)
            if spec.settings.preset != "published":
                self.snapshots.append(self._finished_model(run))
            self.complete = True

    def _finished_model(self, run: Run) -> Snapshot:
        labels, last = run.fit.labels, self.snapshots[-1]
        surface = run.model.probability(self.experiment.probe)
        model = ModelSnapshot(pack(surface), float(run.model.threshold), run.true_scores)
        belief = labels.posterior(labels.target.link(run.probability.astype(float)))
        return structs.replace(last, models=last.models | {"weak": model}, belief=pack(belief), finished=True)


class _Recorder:
    """Gathers training's events into snapshots. A step is whole once each of the three models has sent its frame."""

    def __init__(self, animation: Animation) -> None:
        self._animation = animation
        self._step = 0
        self._points: dict[str, Point] = {}
        self._frames: dict[str, Frame] = {}
        self._layer: Layer | None = None

    def on_event(self, event: Event) -> None:
        if isinstance(event, Layer):
            self._layer = event
        elif isinstance(event, Point):
            self._points[event.role] = event
        elif isinstance(event, Frame):
            self._frames[event.role] = event
        if len(self._frames) == len(ROLES):
            if self._step == len(self._animation.snapshots):
                self._animation.snapshots.append(self._snapshot())
            self._step += 1
            self._frames = {}

    def _snapshot(self) -> Snapshot:
        weak = self._frames["weak"]
        belief = self._animation.labels.naive_labels.astype(float)
        belief[weak.rows] = weak.belief
        models = {
            role: ModelSnapshot(pack(frame.surface), float(frame.threshold), self._points[role].true)
            for role, frame in self._frames.items()
        }
        terms = {name: float(value) for name, value in self._points["weak"].terms.items()}
        return Snapshot(models, pack(belief), terms, self._layer_snapshot(weak))

    def _layer_snapshot(self, weak: Frame) -> LayerSnapshot | None:
        layer, shape = self._layer, self._animation.truth.shape
        if layer is None or weak.votes is None or layer.right is None or layer.wrong is None:
            return None
        votes = np.zeros((len(weak.votes), *shape))
        votes[:, weak.rows] = weak.votes
        added = np.zeros(shape)
        rows, tags = layer.cells.T
        added[rows, tags] = 1
        return LayerSnapshot(
            votes=pack(votes),
            added=pack(added),
            counts=layer.counts.tolist(),
            bound=layer.bound.tolist(),
            flagged=layer.flagged.tolist(),
            right=int(layer.right.sum()),
            wrong=int(layer.wrong.sum()),
        )
