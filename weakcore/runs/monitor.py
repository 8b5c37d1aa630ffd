"""The live curves. This is the only place where training and true labels meet, and nothing flows back from it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from threading import Event as Flag

import numpy as np
import pandas as pd
from msgspec import structs

from weakcore.evaluation.intervals import point_scores, true_scores
from weakcore.events import Event, Frame, Layer, Point
from weakcore.features.encoding import Features
from weakcore.labels.base import WeakLabels
from weakcore.labels.reading import Truth
from weakcore.learners.blend import Mix, mix
from weakcore.learners.folds import Problem, thin
from weakcore.learners.presets import plan_folds
from weakcore.learners.step import Step
from weakcore.parallel import cores, each
from weakcore.settings import Settings
from weakcore.training import Follower, engine, in_table

CURVE_CELLS = 40_000
CURVE_ROWS = 6000
CURVE_LABELS = 500
COSTLY_CELLS = 5_000_000
FIRST_LOOK = 2000
EVERY_ROUND = 60
"""Past this many rounds the curves get a point every few."""
RECALIBRATE = 1.1
"""A curve's calibration drifts slowly, and is fitted again when the rounds have grown by this factor."""


class Monitor(Follower):
    """Scores each step on held-out rows, and keeps the naive and the fully labelled model in step with it."""

    every_step = True

    def __init__(
        self,
        settings: Settings,
        truth: Truth | None,
        on_event: Callable[[Event], None] | None,
        cancel: Flag | None,
        probe: pd.DataFrame | None,
    ) -> None:
        super().__init__(on_event, cancel)
        self.settings, self.truth, self.probe = settings, truth, probe
        self.points: list[Point] = []
        self._companions: dict[str, Iterator[Step]] = {}
        self._side_by_side = 1
        self._latest: dict[str, Step] = {}
        self._calibrations: dict[str, tuple[WeakLabels, Mix | None, int]] = {}

    def begin(self, problem: Problem, rows: np.ndarray, features: Features) -> None:
        self._rows = rows
        self._probe = None if self.probe is None else features.transform(self.probe)
        if problem.labels.cascade and len(rows) > 2 * FIRST_LOOK:
            self._first_look(problem)

    def _first_look(self, problem: Problem) -> None:
        """A long table's first layer takes seconds, so the curve starts at 0 with a small layer on a sample."""
        rng = problem.rng(10)
        rows, weight = thin(problem.labels, FIRST_LOOK, rng)
        labels, groups = problem.labels.take(rows, weight), problem.groups[rows]
        small = Problem(
            problem.X[rows], labels, groups, plan_folds(labels, groups, "quick", rng), problem.seed, self.pulse
        )
        settings = structs.replace(self.settings, preset=self.settings.preset.replace("best", "quick"), trees=8)
        step = next(engine(labels).steps(small, settings))
        self._point("weak", 0, step, step.problem.held_labels, step.held_scores(), self._rows[rows[small.held]])

    def step(self, step: Step) -> None:
        if step.number == 1:
            self._start(step.problem)
        shown = step.number % -(-step.number // EVERY_ROUND) == 0
        if step.layer:
            self.send(self.checked(in_table(step.layer, self._rows)))
        if shown:
            self._show("weak", step.number, step)
        advanced = each(lambda steps: next(steps, None), self._companions.values(), self._side_by_side)
        for role, latest in zip(self._companions, advanced, strict=True):
            self._latest[role] = latest or self._latest[role]
            if shown:
                self._show(role, step.number, self._latest[role])

    def checked(self, layer: Layer) -> Layer:
        """The layer with how many of its cells are right and wrong, as far as true labels tell."""
        if self.truth is None:
            return layer
        row, label = layer.cells[self.truth.known[layer.cells[:, 0]]].T
        right, width = self.truth.values[row, label], len(layer.counts)
        return structs.replace(
            layer, right=np.bincount(label[right], minlength=width), wrong=np.bincount(label[~right], minlength=width)
        )

    def _start(self, problem: Problem) -> None:
        labels, steps = problem.labels, engine(problem.labels).steps
        if self.probe is None and not labels.cascade:
            # The other models serve only the curves, so they get no more folds than a steady curve needs.
            count = max(2, 2 * -(-CURVE_LABELS * len(problem.folds) // (2 * max(problem.held_labels.evidence, 1))))
            problem = replace(problem, folds=problem.folds[: count if problem.X.size < COSTLY_CELLS else 2])
        self._side_by_side = max(cores() // len(problem.folds), 1)
        budget = (
            problem.held_labels.n
            if self.probe is not None
            else int(np.clip(CURVE_CELLS // labels.width, 1000, CURVE_ROWS))
        )
        self._sample, weight = thin(problem.held_labels, budget, problem.rng(8))
        self._labels: WeakLabels = problem.held_labels.take(self._sample, weight)
        self._boost = weight / problem.held_labels.weight[self._sample]
        self._held = self._rows[problem.held[self._sample]]
        self._companions["naive"] = steps(replace(problem, labels=labels.exact(labels.face)), self.settings)
        if self.truth is None:
            return
        known = self.truth.known[self._rows]
        folds = tuple(fold._replace(train=fold.train[known[fold.train]]) for fold in problem.folds)
        if min(len(fold.train) for fold in folds) >= 5:
            full = labels.exact(self.truth.values[self._rows]).take(
                np.arange(labels.n), labels.weight * np.where(known, 1, 1e-9)
            )
            self._companions["supervised"] = steps(replace(problem, labels=full, folds=folds), self.settings)

    def _show(self, role: str, number: int, step: Step) -> None:
        labels, scores = self._labels, step.held_scores()[self._sample]
        calibration = Mix(np.ones(1), np.zeros(1), 0)
        if not step.calibrated and role != "naive":
            calibration = self._calibration(role, step, scores)
        scores = calibration.scores([scores])
        self._point(role, number, step, labels, scores, self._held)
        if self._probe is not None:
            surface = labels.probability(calibration.scores([step.scores(self._probe)]))
            self.send(Frame(role, number, surface, self._held, labels.posterior(scores), step.votes, step.threshold))

    def _calibration(self, role: str, step: Step, scores: np.ndarray) -> Mix:
        if role not in self._calibrations:
            own = step.problem.held_labels
            self._calibrations[role] = own.take(self._sample, own.weight[self._sample] * self._boost), None, 0
        labels, found, fitted_at = self._calibrations[role]
        if found is None or step.number >= RECALIBRATE * fitted_at:
            found = mix(labels, [scores], found)
            self._calibrations[role] = labels, found, step.number
        return found

    def _point(
        self, role: str, number: int, step: Step, labels: WeakLabels, scores: np.ndarray, rows: np.ndarray
    ) -> None:
        probability, true = labels.probability(scores), {}
        if self.truth is not None:
            true = true_scores(labels, self.truth.values[rows], self.truth.known[rows], probability, step.threshold)
        terms = step.terms() if role == "weak" else {}
        self.points.append(Point(role, number, point_scores(labels, probability, step.threshold), true, terms))
        self.send(self.points[-1])
