"""The likelihood of bag labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from weakcore.errors import InputError
from weakcore.labels.likelihood import IndicatorLabels
from weakcore.labels.targets import BINARY, Target, softplus

SCORE_GRID = np.linspace(-14, 4, 901)
"""Row probabilities from one in a million to 98%, among which the initial score is looked for."""
NEARLY_SINGLE = 1.5
"""With fewer rows than this in a positive bag, most labels are exact."""


def hazard(scores: np.ndarray, bag: np.ndarray) -> np.ndarray:
    """(bags,) H = −log P(no row of the bag is positive) = Σ_i log(1 + e^f_i), kept above 0."""
    return np.bincount(bag, softplus(scores[:, 0])) + 1e-300


def bag_scores(scores: np.ndarray, bag: np.ndarray) -> np.ndarray:
    """(bags,) the log-odds that any row of the bag is positive: log(e^H − 1)."""
    total = hazard(scores, bag)
    return total + np.log(-np.expm1(-total))


@dataclass(frozen=True, eq=False)
class Bags(IndicatorLabels):
    """`observed` is (n, 1), and holds each row's bag's label. With rows taken as independent (arXiv 2306.11343):

    P(bag is positive) = 1 − Π_i (1 − p_i)
    q_i = p_i / P(bag is positive) in a positive bag, and 0 in a negative one.
    """

    bag: np.ndarray
    """(n,) each row's bag, counted from 0 with no gaps."""

    row_fields: ClassVar = ("observed", "bag")

    @classmethod
    def from_flags(cls, flags: np.ndarray, bag: np.ndarray, ids: pd.Series) -> Self:
        """From each row's flag (1, 0, or -1 for blank), which may be written just once in a bag."""
        says_yes = np.bincount(bag, flags == 1) > 0
        says_no = np.bincount(bag, flags == 0) > 0

        def refuse(wrong: np.ndarray, cause: str) -> None:
            if wrong.any():
                others = f" So do {wrong.sum() - 1:,} more." if wrong.sum() > 1 else ""
                raise InputError(f"Bag {str(ids.iloc[wrong[bag].argmax()])!r} {cause}.{others}")

        refuse(
            says_yes & says_no,
            "has two different labels. A bag has one label, which is positive if any of its rows is: correct it",
        )
        refuse(
            ~says_yes & ~says_no & says_no.any(),
            "has no label, while others say yes or no. Label it, or remove its rows",
        )
        return cls(says_yes[bag, None], bag)

    @classmethod
    def from_rows(cls, positive: np.ndarray, bag: np.ndarray) -> Self:
        """The labels of these bags, given which of the (n, 1) rows are positive."""
        return cls(np.bincount(bag, positive[:, 0])[bag, None] > 0, bag)

    @property
    def target(self) -> Target:
        return BINARY

    @property
    def units(self) -> np.ndarray:
        return self.bag

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.bag)

    @cached_property
    def bag_weight(self) -> np.ndarray:
        return np.bincount(self.bag, self.weight) / self.sizes

    @cached_property
    def bag_label(self) -> np.ndarray:
        return np.bincount(self.bag, self.observed[:, 0]) > 0

    @property
    def n_labels(self) -> int:
        """The bags with the rarer label."""
        return int(min(self.bag_label.sum(), (~self.bag_label).sum()))

    @property
    def is_ambiguous(self) -> bool:
        return bool(self.bag_label.any() and self.sizes[self.bag_label].mean() > NEARLY_SINGLE)

    def take(self, rows: np.ndarray, weight: np.ndarray | None = None) -> Self:
        renumbered = np.unique(self.bag[rows], return_inverse=True)[1]
        weight = self.weight[rows] if weight is None else weight
        return replace(self, observed=self.observed[rows], bag=renumbered, weight=weight)

    def tile(self, times: int) -> Self:
        offsets = len(self.sizes) * np.arange(times)[:, None]
        return replace(super().tile(times), bag=(self.bag + offsets).ravel())

    def initial_scores(self) -> np.ndarray:
        """The one row score that best explains the labels of bags of these sizes."""
        sizes, size_code = np.unique(self.sizes, return_inverse=True)
        positive = np.bincount(size_code, self.bag_weight * self.bag_label)
        negative = np.bincount(size_code, self.bag_weight * ~self.bag_label)
        hazards = np.outer(softplus(SCORE_GRID), sizes)
        losses = hazards @ negative - np.log(-np.expm1(-hazards)) @ positive
        return SCORE_GRID[[np.argmin(losses)]]

    def loss(self, scores: np.ndarray) -> float:
        total = hazard(scores, self.bag)
        return float(self.bag_weight @ np.where(self.bag_label, -np.log(-np.expm1(-total)), total))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        any_positive = -np.expm1(-hazard(scores, self.bag))
        given_positive_bag = (expit(scores) / any_positive[self.bag, None]).clip(max=1)
        return (self.observed * given_positive_bag).astype(scores.dtype)

    def curvature(self, scores: np.ndarray) -> np.ndarray:
        """The supervised curvature times Σ_i p_i / (e^H − 1), the share of it that the bag's label keeps.

        A bag that is surely positive says little about any one row, so boosting may take longer steps there.
        """
        with np.errstate(over="ignore"):
            kept = np.bincount(self.bag, expit(scores[:, 0])) / np.expm1(hazard(scores, self.bag))
        return self.supervised_curvature(scores) * kept.clip(max=1)[self.bag, None]
