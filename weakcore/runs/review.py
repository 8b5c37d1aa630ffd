"""A fit's estimates and verdict in the light of a spot check. The answers never reach the model."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from msgspec import structs

from weakcore.errors import InputError
from weakcore.evaluation.intervals import Estimate, scores_of
from weakcore.evaluation.spot_check import Sample, combine, disagrees
from weakcore.evaluation.verdict import SURE, Assessment, Verdict, judge
from weakcore.labels.base import Finding, WeakLabels
from weakcore.labels.draws import Z90, Draws
from weakcore.training import Fit

LEAST_ANSWERS = 30
LEAST_FOUND = 10
"""To overturn "no signal" or "too few labels", this many answers must be positives or name a class."""
MOST_CLASHES = 2
"""This many answers that the weak labels rule out are no longer put down to a slip."""


class Review:
    """`Review(fit).sample(100)` draws rows, and `.answered(rows, values)` has the new `estimates` and `verdict()`."""

    def __init__(self, fit: Fit, plan: Sample | None = None) -> None:
        self.fit, self.kind = fit, fit.model.kind
        self.plan = plan or Sample(fit.held_labels, fit.held.probability, fit.model.threshold, fit.held.groups)
        self._places, self._values = np.empty(0, int), np.empty((0, fit.labels.width), bool)

    def sample(self, size: int | None = None) -> np.ndarray:
        """The table rows to ask about. A larger sample starts with the smaller one."""
        return self.fit.held.rows[self.plan.order[:size]]

    def answered(self, rows: np.ndarray, values: np.ndarray) -> Review:
        """The review given the true labels, n x K of 0/1, of these rows of the sample."""
        place = dict(zip(self.sample().tolist(), self.plan.order.tolist(), strict=True))
        if strays := [row for row in rows if row not in place]:
            raise InputError(f"Row {strays[0] + 1:,} is not in the sample. Rows chosen another way would bias it.")
        review = Review(self.fit, self.plan)
        review._places = np.array([place[row] for row in rows], int)
        review._values = np.asarray(values, bool).reshape(len(rows), self.fit.labels.width)
        return review

    @property
    def count(self) -> int:
        return len(self._places)

    @property
    def counts(self) -> bool:
        """There are enough answers to move the estimates."""
        return self.count >= LEAST_ANSWERS

    @cached_property
    def weighed(self) -> tuple[WeakLabels, np.ndarray, Draws]:
        return self.plan.weigh(self._places, self._values)

    @cached_property
    def _drawn(self) -> dict[str, np.ndarray]:
        exact, probability, draws = self.weighed
        found = scores_of(exact, probability, self.fit.model.threshold, draws)
        return {name: drawn for name, drawn in found.items() if name not in self.kind.weak_only}

    @cached_property
    def answers_alone(self) -> dict[str, Estimate]:
        return {name: combine(name, drawn, None, self.fit.held.unseen) for name, drawn in self._drawn.items()}

    @cached_property
    def clashes(self) -> np.ndarray:
        """The answered table rows whose true label the weak label had ruled out."""
        return np.sort(self.fit.held.rows[self._places[self.plan.clashes(self._places, self._values)]])

    @cached_property
    def objections(self) -> list[str]:
        """Where the answers speak against the assumptions, once there are enough."""
        if not self.counts:
            return []
        weak, found = self.fit.assessment.estimates, []
        if len(self.clashes) >= MOST_CLASHES:
            found.append(f"{len(self.clashes)} answers are labels that the weak labels had ruled out.")
        for name in (self.kind.headline, "prior"):
            if name in weak and disagrees(weak[name], self._drawn[name]):
                found.append(
                    f"{self.kind.metrics[name]} is {self.answers_alone[name].value:.2f} by the answers, "
                    f"but {weak[name].value:.2f} by the weak labels."
                )
        return found

    @property
    def alone(self) -> bool:
        """The weak estimates are set aside: the answers contradict them, or they were in doubt already."""
        before = self.fit.assessment
        doubted = before.signal < SURE or before.evidence < self.kind.least_evidence
        return self.counts and (doubted or bool(self.objections) or any(f.serious for f in before.findings))

    def revise(self, weak: dict[str, Estimate], drawn: dict[str, np.ndarray]) -> dict[str, Estimate]:
        """Weak estimates with the answers' draws of some of them taken in."""
        kept = {} if self.alone else {name: weak[name] for name in drawn if not disagrees(weak[name], drawn[name])}
        return weak | {name: combine(name, drawn[name], kept.get(name), self.fit.held.unseen) for name in drawn}

    @cached_property
    def assessment(self) -> Assessment:
        before = self.fit.assessment
        if not self.counts:
            return before
        estimates = self.revise(before.estimates, self._drawn)
        findings = [structs.replace(finding, serious=False) for finding in before.findings]
        if self.objections:
            text = " ".join(["The spot check contradicts the assumptions.", *self.objections])
            findings.insert(0, Finding("spot check", text))
        after = structs.replace(before, estimates=estimates, findings=tuple(findings))
        if not self.alone:
            return after
        exact, probability, _ = self.weighed
        after, score = structs.replace(after, guess=exact.guess(probability)), estimates[self.kind.headline]
        lead = (score.value - after.guess) / max((score.value - score.low) / Z90, 1e-3)
        if lead < SURE or self._values.any(1).sum() < LEAST_FOUND:
            return after
        return structs.replace(after, signal=lead, evidence=max(before.evidence, self.kind.least_evidence))

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.assessment.estimates

    def verdict(self, target: float | None = None, naive: float | None = None) -> Verdict:
        """`naive` is itself a weak estimate, so it is not quoted where those are set aside."""
        if not self.counts:
            return judge(self.assessment, self.kind, target, naive)
        check = f"a spot check of {self.count} rows"
        if self.alone:
            why = "contradicts the weak estimate" if self.objections else "needs none of the assumptions"
            return judge(self.assessment, self.kind, target, None, f"That rests on {check} alone, which {why}.")
        basis = f"That rests on {self.assessment.evidence:,} {self.kind.evidence_name} and on {check}, which agree."
        return judge(self.assessment, self.kind, target, naive, basis)
