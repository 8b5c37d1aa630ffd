"""A fit's evaluation in the light of a spot check. The answers never reach the model."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from msgspec import structs

from weakcore.errors import InputError
from weakcore.evaluation.bootstrap import Z90
from weakcore.evaluation.intervals import Estimate, draw_true_scores
from weakcore.evaluation.signal import CLEAR_SIGNAL
from weakcore.evaluation.spot_check import WeightedAnswers, combine, disagrees
from weakcore.evaluation.verdict import Evaluation, Verdict, judge
from weakcore.findings import SpotCheckDisagrees
from weakcore.labels.metrics import Draws
from weakcore.training import Fit

LEAST_ANSWERS = 30
"""With fewer, a stratum of the sample may have none."""
LEAST_FOUND = 10
"""To overturn "no signal" or "too few labels", this many answers must be positives or name a class."""
MOST_CLASHES = 2
"""This many answers that the weak labels rule out are no longer put down to a slip."""


class Review:
    """`Review(fit).sample(100)` draws rows, and `.answered(rows, values)` has the new `estimates` and `verdict()`."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.kind = fit, fit.model.kind
        self._places = np.empty(0, int)  # of the answered rows, among the held-out ones
        self._values = np.empty((0, fit.labels.n_outputs), bool)

    def sample(self, size: int | None = None) -> np.ndarray:
        """The table rows to ask about. A larger sample starts with the smaller one."""
        return self.fit.held_out.rows[self.fit.sampling_plan.order[:size]]

    def answered(self, rows: np.ndarray, values: np.ndarray) -> Review:
        """The review given the true labels, (n, K) of 0/1, of these rows of the sample."""
        place = dict(zip(self.sample().tolist(), self.fit.sampling_plan.order.tolist(), strict=True))
        if strays := [row for row in rows if row not in place]:
            raise InputError(f"Row {strays[0] + 1:,} is not in the sample. Rows chosen another way would bias it.")
        review = Review(self.fit)
        review._places = np.array([place[row] for row in rows], int)
        review._values = np.asarray(values, bool).reshape(len(rows), self.fit.labels.n_outputs)
        return review

    @property
    def n_answers(self) -> int:
        return len(self._places)

    @property
    def has_enough_answers(self) -> bool:
        """Enough to move the estimates."""
        return self.n_answers >= LEAST_ANSWERS

    @cached_property
    def weighted(self) -> WeightedAnswers:
        return self.fit.sampling_plan.weigh(self._places, self._values)

    @cached_property
    def _draws(self) -> Draws:
        truth, probability, bootstrap = self.weighted
        return draw_true_scores(self.kind, truth, probability, self.fit.model.threshold, bootstrap)

    @cached_property
    def answers_alone(self) -> dict[str, Estimate]:
        return {name: combine(name, draws, None, self.fit.held_out.unseen) for name, draws in self._draws.items()}

    @cached_property
    def clashes(self) -> np.ndarray:
        """The answered table rows whose true label the weak label had ruled out."""
        impossible = self.fit.sampling_plan.clashes(self._places, self._values)
        return np.sort(self.fit.held_out.rows[self._places[impossible]])

    @cached_property
    def objections(self) -> list[str]:
        """Where the answers speak against the assumptions, once there are enough."""
        if not self.has_enough_answers:
            return []
        weak, objections = self.fit.evaluation.estimates, []
        if len(self.clashes) >= MOST_CLASHES:
            objections.append(f"{len(self.clashes)} answers are labels that the weak labels had ruled out.")
        for name in (self.fit.evaluation.headline, "prior"):
            if name in weak and disagrees(weak[name], self._draws[name]):
                objections.append(
                    f"{self.kind.scores.metrics[name]} is {self.answers_alone[name].value:.2f} by the answers, "
                    f"but {weak[name].value:.2f} by the weak labels."
                )
        return objections

    @property
    def rests_on_answers_alone(self) -> bool:
        """The weak estimates are set aside: the answers contradict them, or they were in doubt already."""
        before = self.fit.evaluation
        doubted = (
            before.signal < CLEAR_SIGNAL
            or before.n_labels < self.kind.scores.min_labels
            or any(finding.serious for finding in before.findings)
        )
        return self.has_enough_answers and (doubted or bool(self.objections))

    def revise(self, weak: dict[str, Estimate], draws: Draws) -> dict[str, Estimate]:
        """Weak estimates with the answers' draws of some of them taken in."""
        revised = dict(weak)
        for name, values in draws.items():
            trusted = not self.rests_on_answers_alone and not disagrees(weak[name], values)
            revised[name] = combine(name, values, weak[name] if trusted else None, self.fit.held_out.unseen)
        return revised

    @cached_property
    def evaluation(self) -> Evaluation:
        before = self.fit.evaluation
        if not self.has_enough_answers:
            return before
        findings = [one if one.lasting else structs.replace(one, serious=False) for one in before.findings]
        if self.objections:
            text = " ".join(["The spot check contradicts the assumptions.", *self.objections])
            findings.insert(0, SpotCheckDisagrees(text))
        after = structs.replace(before, estimates=self.revise(before.estimates, self._draws), findings=tuple(findings))
        check = f"a spot check of {self.n_answers} rows"
        if not self.rests_on_answers_alone:
            labels = f"{before.n_labels:,} {self.kind.wording.labels_name}"
            return structs.replace(after, basis=f"That rests on {labels} and on {check}, which agree.")
        why = "contradicts the weak estimate" if self.objections else "needs none of the assumptions"
        return self._by_answers_alone(structs.replace(after, basis=f"That rests on {check} alone, which {why}."))

    def _by_answers_alone(self, evaluation: Evaluation) -> Evaluation:
        """The baseline and the signal come from the answers too. The comparison is a weak estimate, so it goes."""
        truth, _, bootstrap = self.weighted
        baseline = self.kind.target.baseline(bootstrap.mean(truth)[0], evaluation.headline)
        evaluation = structs.replace(evaluation, baseline=baseline, comparison=None)
        score = evaluation.score
        standard_error = max((score.value - score.low) / Z90, 1e-3)
        lead = (score.value - baseline) / standard_error
        if lead < CLEAR_SIGNAL or self._values.any(axis=1).sum() < LEAST_FOUND:
            return evaluation
        return structs.replace(evaluation, signal=lead, n_labels=max(evaluation.n_labels, self.kind.scores.min_labels))

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.evaluation.estimates

    def verdict(self, target: float | None = None) -> Verdict:
        return judge(self.evaluation, self.kind, target)
