"""A finished run: the fit, all that is needed to show it again without the table, and what its user has added."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, structs

from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.truth import Measured, in_light_of
from weakcore.evaluation.verdict import Evaluation, Verdict, judge
from weakcore.events import Point
from weakcore.findings import GiveAway
from weakcore.labels.kind import Kind
from weakcore.model import Model
from weakcore.runs.review import Review
from weakcore.runs.spec import Spec
from weakcore.tables.join.choices import Join
from weakcore.tables.options import ReadOptions
from weakcore.training import Fit

Answers = dict[int, tuple[str, ...]]
"""Row position to the names of its true label."""


class Source(Struct, frozen=True):
    """The file that was trained on, and how it was read."""

    name: str
    options: ReadOptions
    notes: tuple[str, ...]
    scales: dict[str, str] = {}
    """Which of the learned columns held percentages, and which fractions."""
    joins: tuple[Join, ...] = ()


class Run(Struct, frozen=True, dict=True, eq=False, kw_only=True):
    """Pages, reports and commands all read a result's threshold, estimates and verdict from here."""

    spec: Spec
    source: Source
    fit: Fit
    points: tuple[Point, ...]
    probability: np.ndarray
    """(n, K) for the table's own rows. A held-out row has its held-out value, as models half remember their labels."""
    bag_probability: np.ndarray | None
    """The same for each of its bags, if it has any."""
    measured: Measured | None
    """The scores against the true labels of the held-out rows, if any were given."""
    influence: dict[str, float]
    """The columns that matter most: how far shuffling each moves a probability, on average."""
    word_influence: dict[str, dict[str, float]] = {}
    """For each text column, its most telling words: how far a probability falls without each."""
    user_threshold: float | None = None
    """The user's own cut on the probability, for exports."""
    answers: Answers = {}
    """The user's spot check."""

    def __post_init__(self) -> None:
        labels = self.fit.labels
        if self.probability.shape != (labels.n_rows, labels.n_outputs) or self.spec.method != self.model.method:
            raise ValueError("the run's parts disagree")

    def with_choices(self, threshold: float | None, target: float | None, answers: Answers) -> Run:
        """The run with what the user has set since training. Without a new target, the spec's stays."""
        settings = structs.replace(self.spec.settings, target=self.target if target is None else target)
        spec = structs.replace(self.spec, settings=settings)
        return structs.replace(self, spec=spec, user_threshold=threshold, answers=answers)

    @property
    def model(self) -> Model:
        return self.fit.model

    @property
    def kind(self) -> Kind:
        return self.model.kind

    @property
    def target(self) -> float | None:
        """The headline score that the user needs."""
        return self.spec.settings.target

    @property
    def threshold(self) -> float:
        """The cut in force. Until the user sets one, a row that needs a class gets its likeliest, however unsure."""
        if self.user_threshold is not None:
            return self.user_threshold
        return self.kind.target.cut_in_force(self.model.threshold)

    @cached_property
    def review(self) -> Review:
        review = Review(self.fit)
        if not self.answers:
            return review
        rows = np.intersect1d(list(self.answers), review.sample())
        values = [np.isin(self.model.classes, self.answers[row]) for row in rows]
        return review.answered(rows, np.array(values))

    @cached_property
    def evaluation(self) -> Evaluation:
        """The fit's, in the light of any answers and any column of true labels."""
        return in_light_of(self.review.evaluation, self.measured, self.kind)

    @property
    def true_scores(self) -> dict[str, float]:
        return {} if self.measured is None else {name: one.value for name, one in self.measured.scores.items()}

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.evaluation.estimates

    @property
    def left_out(self) -> dict[str, str]:
        """What `keep` would put back, with the reasons: the columns left out, and the texts that lost some words."""
        giveaways = [one for one in self.fit.evaluation.findings if isinstance(one, GiveAway) and not one.serious]
        return {name: one.text for one in giveaways for name in one.columns} | self.model.features.left_out

    @property
    def headline_title(self) -> str:
        return self.kind.scores.metrics[self.evaluation.headline]

    def verdict(self, target: float | None = None) -> Verdict:
        return judge(self.evaluation, self.kind, self.target if target is None else target)

    def summary(self) -> dict[str, Any]:
        """What `weakcore train --json` prints."""
        verdict, breakdown = self.verdict(), self.kind.breakdown(self.fit.labels)
        return {
            "method": self.spec.method,
            "rows": len(self.probability),
            "rows_learned_from": self.fit.rows_used,
            "labels": self.kind.summarise(self.fit.labels).text,
            **({breakdown.title.lower(): breakdown.records()} if breakdown else {}),
            "features": self.model.features.columns,
            "left_out": self.model.features.left_out,
            "verdict": str(verdict),
            "explanation": verdict.text,
            "estimates": self.estimates,
            "findings": self.evaluation.findings,
            "true_scores": self.true_scores,
            "learners": self.fit.learners,
        }
