"""The live curves. This is the only place where training and true labels meet, and nothing flows back from it."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs

from weakcore.evaluation.decision import DecisionRule, choose_rule, published_rule
from weakcore.evaluation.intervals import point_scores, true_scores
from weakcore.events import Event, Frame, Layer, Point
from weakcore.features.encoding import Features
from weakcore.labels import kind_of
from weakcore.labels.calibration import UNCHANGED
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.reading import Truth
from weakcore.learners.blend import Mix, mix
from weakcore.learners.callback import Callback
from weakcore.learners.families import family_of
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.step import Step
from weakcore.parallel import cores, each
from weakcore.settings import Settings
from weakcore.training import Fit

CURVE_CELLS, LEAST_CURVE_ROWS, MOST_CURVE_ROWS = 40_000, 1000, 6000
"""A point is scored on a sample of the held-out rows, so that it takes about a millisecond."""
CURVE_LABELS = 500
"""The models that ours is compared with get only as many folds as hold out this many labels, for a steady curve."""
COSTLY_CELLS = 5_000_000
"""With more feature cells than this they get two folds, however few the labels."""
PREVIEW_ROWS, PREVIEW_TREES = 2000, 8
"""A step on so many rows takes a fraction of a second."""
EVERY_STEP_UNTIL = 60
"""Past this many steps the curves get a point every few."""
RECALIBRATE = 1.1
"""A curve's calibration drifts slowly, and is fitted again when the steps have grown by this factor."""
LEAST_TRUE_LABELS = 5
"""With fewer in a fold, there is no fully labelled model."""
UNKNOWN_WEIGHT = 1e-9
"""A row without a true label is still scored by the fully labelled model, but has no say in its calibration."""
UNCALIBRATED = Mix(np.ones(1), np.zeros(1), 0)


class _Calibration(NamedTuple):
    """How one model's scores were last turned into decisions."""

    mix: Mix
    rule: DecisionRule
    step: int
    raw_scores: np.ndarray
    """The held-out scores that it was fitted to."""

    def probability(self, raw_scores: np.ndarray) -> np.ndarray:
        return self.rule.probability(self.mix.scores([raw_scores]))


def sample_for_curve(problem: Problem, whole: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Places among the held-out rows on which every point is scored, and their weights."""
    held_out = problem.held_out_labels
    budget = int(np.clip(CURVE_CELLS // held_out.n_outputs, LEAST_CURVE_ROWS, MOST_CURVE_ROWS))
    return problem.splitter.subsample(held_out, held_out.n_rows if whole else budget, problem.rng(Stream.CURVE_ROWS))


def own_rule(
    labels: WeakLabels, scores: np.ndarray, published_threshold: float, settings: Settings, headline: str
) -> DecisionRule:
    """How the model would decide if it finished with these scores."""
    if settings.preset == "published":
        return published_rule(labels, scores, published_threshold, settings)
    return choose_rule(labels, scores, settings, headline)


class CurveRecorder(Callback):
    """Scores each step on held-out rows, and keeps the models that ours is compared with in step with it.

    One is given the true labels, if there are any. The other learns from the weak labels at face value. That is the
    "ordinary" model, whose calibration and threshold are then chosen as ours are; or, in a lesson's animation, the
    "naive" one, which is left as it is.
    """

    wants_every_step = True

    def __init__(
        self,
        labels: WeakLabels,
        settings: Settings,
        truth: Truth | None,
        on_event: Callable[[Event], None] | None,
        cancel: threading.Event | None,
        probe: pd.DataFrame | None,
    ) -> None:
        super().__init__(on_event, cancel)
        self.kind = kind_of(labels)
        self.family = family_of(self.kind)
        self.settings, self.truth, self.probe = settings, truth, probe
        self.points: list[Point] = []
        self._others: dict[str, Iterator[Step]] = {}  # by role, as are the next two
        self._latest: dict[str, Step] = {}
        self._calibrations: dict[str, _Calibration] = {}
        self._best_ordinary: _Calibration | None = None

    def on_start(self, problem: Problem, rows: np.ndarray, features: Features) -> None:
        self._table_rows = rows
        self._probe_X = None if self.probe is None else features.transform(self.probe)
        if self.family.slow_steps and len(rows) > 2 * PREVIEW_ROWS:
            self._preview(problem)

    def on_step(self, step: Step) -> None:
        if step.number == 1:
            problem = self._with_curve_folds(step.problem)
            self._choose_rows(problem)
            self._start_others(problem)
        shown = step.number % ceil(step.number / EVERY_STEP_UNTIL) == 0
        if step.layer:
            self.send(self.with_true_counts(step.layer.in_table(self._table_rows)))
        if shown:
            self._show("weak", step.number, step)
        advanced = each(lambda steps: next(steps, None), self._others.values(), self._threads)
        for role, latest in zip(self._others, advanced, strict=True):
            self._latest[role] = latest or self._latest[role]  # a model that has stopped keeps its last step
            if shown:
                self._show(role, step.number, self._latest[role])

    def comparison(self, fitted: Fit) -> float | None:
        """The estimated headline score of the ordinary model, at the step with its best held-out likelihood.

        It was scored on a sample of the held-out rows. So its lead over our model there is added to our score on all.
        """
        if self._best_ordinary is None:
            return None
        rows, headline, held_out = self._sample_table_rows, fitted.evaluation.headline, fitted.held_out
        labels = fitted.labels.take(rows, self._sample_weight)
        scores = mix(labels, [self._best_ordinary.raw_scores]).scores([self._best_ordinary.raw_scores])
        rule = choose_rule(labels, scores, self.settings, headline)
        theirs = point_scores(labels, rule.probability(scores), rule.threshold)[headline]
        ours = point_scores(labels, held_out.probability[self._sample], fitted.model.threshold)[headline]
        return float(np.clip(fitted.evaluation.score.value + theirs - ours, 0, 1))

    def _true_scores(
        self, rows: np.ndarray, weight: np.ndarray, probability: np.ndarray, threshold: float
    ) -> dict[str, float]:
        """On those of these table rows whose true label is known."""
        if self.truth is None:
            return {}
        return true_scores(self.kind, self.truth.values[rows], probability, threshold, weight * self.truth.known[rows])

    def with_true_counts(self, layer: Layer) -> Layer:
        """The layer with how many of its cells are right and wrong, as far as true labels tell."""
        if self.truth is None:
            return layer
        known = self.truth.known[layer.cells[:, 0]]
        row, tag = layer.cells[known].T
        is_right, n_tags = self.truth.values[row, tag], len(layer.counts)
        right, wrong = np.bincount(tag[is_right], minlength=n_tags), np.bincount(tag[~is_right], minlength=n_tags)
        return structs.replace(layer, right=right, wrong=wrong)

    def _preview(self, problem: Problem) -> None:
        """The first step will take seconds, so the curve starts at 0 with a small one on a sample."""
        rng = problem.rng(Stream.PREVIEW)
        rows, weight = problem.splitter.subsample(problem.labels, PREVIEW_ROWS, rng)
        labels, splitter = problem.labels.take(rows, weight), problem.splitter.take(rows)
        folds = splitter.split(labels, self.family.budgets["quick"].fold_plan(labels), rng)
        small = Problem(problem.X[rows], labels, splitter, folds, problem.seed, self.check_cancelled)
        preset = "published" if self.settings.preset == "published" else "quick"
        step = next(self.family.steps(small, structs.replace(self.settings, preset=preset, trees=PREVIEW_TREES)))
        table_rows = self._table_rows[rows[small.held_out]]
        rule = self._choose_rule("weak", step, step.problem.held_out_labels, step.held_out_scores())
        probability = rule.probability(step.held_out_scores())
        self._add_point("weak", 0, step, rule.labels, probability, rule.threshold, table_rows)

    def _with_curve_folds(self, problem: Problem) -> Problem:
        """The first few folds. Their held-out rows come first among ours, so all models are scored on the same rows."""
        if self.family.slow_steps:
            return problem
        problem = problem.without_refit()
        if self.probe is not None or problem.splitter.time is not None:  # the first periods are not like the rest
            return problem
        labels_a_fold = max(problem.held_out_labels.n_labels, 1) / len(problem.folds)
        n_pairs = ceil(CURVE_LABELS / labels_a_fold / 2) if problem.X.size < COSTLY_CELLS else 1
        return replace(problem, folds=problem.folds[: 2 * n_pairs])

    def _choose_rows(self, problem: Problem) -> None:
        """An animation needs them all."""
        held_out = problem.held_out_labels
        self._sample, self._sample_weight = sample_for_curve(problem, whole=self.probe is not None)
        self._weak_labels = held_out.take(self._sample, self._sample_weight)
        self._inverse_chance = self._sample_weight / held_out.weight[self._sample]
        self._sample_table_rows = self._table_rows[problem.held_out[self._sample]]

    def _start_others(self, problem: Problem) -> None:
        labels = problem.labels
        self._threads = max(cores() // len(problem.folds), 1)
        at_face_value = replace(problem, labels=labels.supervised(labels.naive_labels))
        self._others["ordinary" if self.probe is None else "naive"] = self.family.steps(at_face_value, self.settings)
        if self.truth is None:
            return
        known = self.truth.known[self._table_rows]
        folds = tuple(fold._replace(train=fold.train[known[fold.train]]) for fold in problem.folds)
        if min(len(fold.train) for fold in folds) >= LEAST_TRUE_LABELS:
            full = labels.supervised(self.truth.values[self._table_rows])
            full = replace(full, weight=labels.weight * np.where(known, 1, UNKNOWN_WEIGHT))
            self._others["supervised"] = self.family.steps(replace(problem, labels=full, folds=folds), self.settings)

    def _show(self, role: str, number: int, step: Step) -> None:
        raw_scores = step.held_out_scores()[self._sample]
        calibration = self._calibrate(role, step, raw_scores)
        probability, threshold = calibration.probability(raw_scores), calibration.rule.threshold
        labels = self._calibrations["weak"].rule.labels  # every model is judged under the same view of the marking
        self._add_point(role, number, step, labels, probability, threshold, self._sample_table_rows)
        if self._probe_X is not None:
            surface = calibration.probability(step.scores(self._probe_X))
            posterior = labels.posterior(labels.target.link(probability))
            self.send(Frame(role, number, surface, self._sample_table_rows, posterior, step.votes, threshold))

    def _calibrate(self, role: str, step: Step, raw_scores: np.ndarray) -> _Calibration:
        """The fully labelled model is calibrated by the true labels, and the others by the weak ones."""
        last = self._calibrations.get(role)
        if last is not None and step.number < RECALIBRATE * last.step:
            return last
        labels = self._weak_labels
        if role != "ordinary":
            own = step.problem.held_out_labels
            labels = own.take(self._sample, own.weight[self._sample] * self._inverse_chance)
        scaling = UNCALIBRATED
        if role == "ordinary" or (role != "naive" and not step.calibrated):
            scaling = mix(labels, [raw_scores], last.mix if last else None)
        rule = self._choose_rule(role, step, labels, scaling.scores([raw_scores]))
        calibration = self._calibrations[role] = _Calibration(scaling, rule, step.number, raw_scores)
        if role == "ordinary" and (self._best_ordinary is None or scaling.loss < self._best_ordinary.mix.loss):
            self._best_ordinary = calibration
        return calibration

    def _choose_rule(self, role: str, step: Step, labels: WeakLabels, scores: np.ndarray) -> DecisionRule:
        """As the finished model's is chosen."""
        if role == "naive":
            return DecisionRule(UNCHANGED, step.threshold, labels)
        headline = self.kind.headline(self.settings)
        if role == "ordinary":
            return choose_rule(labels, scores, self.settings, headline)
        return own_rule(labels, scores, step.threshold, self.settings, headline)

    def _add_point(
        self,
        role: str,
        number: int,
        step: Step,
        labels: WeakLabels,
        probability: np.ndarray,
        threshold: float,
        table_rows: np.ndarray,
    ) -> None:
        estimated = point_scores(labels, probability, threshold)
        true = self._true_scores(table_rows, labels.weight, probability, threshold)
        self.points.append(Point(role, number, estimated, true, step.risk_terms() if role == "weak" else {}))
        self.send(self.points[-1])
