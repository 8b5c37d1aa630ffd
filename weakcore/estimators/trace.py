"""An estimator's curve. Few users look at it, so `fit` only keeps a sample of each step's held-out scores."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from weakcore.evaluation.intervals import point_scores
from weakcore.events import Point, Progress
from weakcore.labels import kind_of
from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.blend import mix
from weakcore.learners.callback import Callback
from weakcore.learners.step import Step
from weakcore.runs.curves import own_rule, sample_for_curve
from weakcore.settings import Settings


class SampledStep(NamedTuple):
    number: int
    labels: WeakLabels
    scores: np.ndarray
    calibrated: bool
    threshold: float

    def point(self, settings: Settings) -> Point:
        scores = self.scores if self.calibrated else mix(self.labels, [self.scores]).scores([self.scores])
        rule = own_rule(self.labels, scores, self.threshold, settings, kind_of(self.labels).headline(settings))
        return Point("weak", self.number, point_scores(rule.labels, rule.probability(scores), rule.threshold), {})


class Trace(Callback):
    def __init__(self, on_event: Callable[[Progress], None] | None, cancel: threading.Event | None) -> None:
        super().__init__(on_event, cancel)
        self.steps: list[SampledStep] = []

    def on_step(self, step: Step) -> None:
        if not self.steps:
            self._rows, weight = sample_for_curve(step.problem)
            self._labels = step.problem.held_out_labels.take(self._rows, weight)
        scores = step.held_out_scores()[self._rows]
        self.steps.append(SampledStep(step.number, self._labels, scores, step.calibrated, step.threshold))
