"""A finished run: the model, the judgement of it, and all that is needed to show it again without the table."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct

from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.verdict import Verdict, judge
from weakcore.events import Point
from weakcore.labels.base import WeakLabels
from weakcore.model import Model
from weakcore.runs.spec import Spec
from weakcore.tables.options import ReadOptions
from weakcore.training import Fit


class Source(Struct, frozen=True):
    """The file that was trained on, and how it was read."""

    name: str
    options: ReadOptions
    notes: tuple[str, ...]
    scales: dict[str, str] = {}
    """Which of the learned columns held percentages, and which fractions."""


class Run(Struct, frozen=True, eq=False, kw_only=True):
    spec: Spec
    source: Source
    fit: Fit
    points: tuple[Point, ...]
    probability: np.ndarray
    """n x K for the table's own rows.

    A held-out row has its held-out value, since models half remember their labels.
    """
    bag_probability: np.ndarray | None
    """The same for each of its bags."""
    true_scores: dict[str, float]
    """Against the true labels of the held-out rows, if any were given."""
    influence: dict[str, float]
    """The columns that matter most: how far shuffling each moves a probability, on average."""
    threshold: float | None = None
    """The user's own cut on the probability, if one was set in the app."""

    def __post_init__(self) -> None:
        if self.probability.shape != self.fit.labels.face.shape or self.spec.method != self.model.method:
            raise ValueError("the run's parts disagree")

    @property
    def model(self) -> Model:
        return self.fit.model

    @property
    def kind(self) -> type[WeakLabels]:
        return self.model.kind

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.fit.assessment.estimates

    @property
    def naive(self) -> float | None:
        """The estimated headline score of the model that takes the labels at face value, at its best round."""
        return max(
            (point.estimated[self.kind.headline] for point in self.points if point.role == "naive"), default=None
        )

    def verdict(self, target: float | None = None) -> Verdict:
        return judge(
            self.fit.assessment, self.kind, self.spec.settings.target if target is None else target, self.naive
        )

    def summary(self) -> dict[str, Any]:
        """What `weakcore train --json` prints."""
        verdict = self.verdict()
        return {
            "method": self.spec.method,
            "rows": len(self.probability),
            "rows_learned_from": self.fit.rows_used,
            "labels": self.fit.labels.summary().text,
            "features": self.model.features.columns,
            "left_out": self.model.features.left_out,
            "verdict": str(verdict),
            "explanation": verdict.text,
            "estimates": self.estimates,
            "findings": self.fit.assessment.findings,
            "true_scores": self.true_scores,
            "learners": self.fit.tried,
        }
