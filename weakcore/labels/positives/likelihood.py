"""The PU likelihood, and the published PU risks."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import expit

from weakcore.errors import InputError
from weakcore.labels.recorded.likelihood import Recorded
from weakcore.labels.targets import BINARY, Target, softplus
from weakcore.settings import Settings

STRAY_BLANKS = 0.05
"""With no more than this share of blanks among the unmarked rows, 0 or "no" is just how unlabelled is written."""


@dataclass(frozen=True, eq=False)
class Positives(Recorded):
    """`Recorded` labels with one output: `observed` is (n, 1), and true on the marked rows."""

    said_no: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """Positions in the whole table of the rows that say "no". They are known negatives."""

    @classmethod
    def from_flags(cls, flags: np.ndarray, marked: np.ndarray) -> Self:
        """`flags` are the column's 1, 0 and -1 for blank, and `marked` is (n, 1), with any edits."""
        unmarked = flags[~marked[:, 0]]
        has_three_values = (unmarked < 0).sum() > STRAY_BLANKS * len(unmarked)
        return cls(marked, said_no=np.flatnonzero((flags == 0) & ~marked[:, 0] & has_three_values))

    @property
    def target(self) -> Target:
        return BINARY

    @property
    def hides_positives(self) -> bool:
        return self.is_ambiguous

    def with_settings(self, settings: Settings) -> Self:
        """A given prior π fixes c = marked share / π."""
        if settings.prior is None:
            return self
        marked = np.average(self.observed[:, 0], weights=self.weight)
        if settings.prior < marked and not np.isclose(settings.prior, marked):
            raise InputError(
                f"The prior is {settings.prior:.4g}, but {marked:.4g} of the rows are already marked positive. The "
                "prior is the share of positives among all rows, marked ones too: raise it, or leave it out to have "
                "it estimated."
            )
        return self.with_frequency(min(self.recorded_share[0] / settings.prior, 1))

    def risk_terms(self, scores: np.ndarray) -> dict[str, float]:
        """The unbiased risk of du Plessis, Niu and Sugiyama (NeurIPS 2014), and its three terms:

            risk = π · R_P(+) − π · R_P(−) + R_U(−)

        R_P is the mean log loss of the marked rows, taken as positive or as negative, and R_U that of all rows.
        """
        f = scores[:, 0]
        row_share = self.weight / self.weight.sum()
        positive_share = row_share * (self.observed / self.propensity)[:, 0]  # sums to π
        loss_as_negative = softplus(f)
        loss_as_positive = loss_as_negative - f
        positive = float(positive_share @ loss_as_positive)
        correction = float(positive_share @ loss_as_negative)
        unlabelled = float(row_share @ loss_as_negative)
        risk = positive - correction + unlabelled
        return {"positive": positive, "correction": correction, "unlabelled": unlabelled, "risk": risk}

    def published_objective(self, scores: np.ndarray, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
        """The gradient of n times the risk is p − s/c.

        The non-negative risk (Kiryo and others, NeurIPS 2017) steps up R_U(−) − π · R_P(−) while that is negative.
        The marked rows' term has no curvature, so the hessian is the bound (1 + s/c) / 4.
        """
        probability = expit(scores)
        positive_weight = self.observed / self.propensity  # s / c: the positives that a row stands for
        gradient = probability - positive_weight
        if settings.risk == "non-negative":
            terms = self.risk_terms(scores)
            if terms["unlabelled"] < terms["correction"]:
                gradient = (positive_weight - 1) * probability
        weight = self.weight[:, None]
        return weight * gradient, weight * (1 + positive_weight) / 4
