"""The likelihood of votes that may be wrong."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from weakcore.labels.calibration import UNCHANGED, Calibration
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.noisy.reliability import (
    NO_VOTE,
    Reliability,
    count_votes,
    estimate_reliability,
    find_rules,
    skill_beside_model,
    weigh_votes,
)
from weakcore.labels.targets import MULTICLASS, Target
from weakcore.settings import Settings

SUREST = 0.2
"""The model votes on this share of the rows that it gives each class. Its own mistakes are rare among them."""
LEAST_EVIDENCE = -30.0
"""No class is ruled out more firmly than this, so that float32 can hold the likelihood."""
LEAST_CURVATURE = 0.05
"""The share of a true label's curvature that a row keeps though its votes say nothing."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Votes(WeakLabels):
    """Each of J sources names one class for a row, or none. As in Raykar and others (JMLR 2010), the classifier and the
    sources' reliabilities are learned in turn. With L_ik = P(row i's votes | y = k), which `reliability` derives:

    loss = −Σ_i w_i · log Σ_k p_ik · L_ik
    q_k ∝ p_k · L_k
    """

    votes: np.ndarray
    """(n, J) int16: a position in `classes`, or `NO_VOTE`."""
    sources: tuple[str, ...]
    evidence: np.ndarray
    """(n, K) log L, with a largest value of 0 in each row."""
    emphasis: np.ndarray
    """(n,) a factor on each row's loss. It is 1 except `for_training`."""
    coverage: np.ndarray
    skill: np.ndarray
    copies: np.ndarray
    prior: np.ndarray
    """These four are the `Reliability`."""

    row_fields: ClassVar = ("votes", "evidence", "emphasis")

    @classmethod
    def from_codes(cls, votes: np.ndarray, sources: tuple[str, ...], classes: tuple[str, ...]) -> Self:
        """With the reliabilities that the votes alone show."""
        votes = votes.astype(np.int16)
        reliability = estimate_reliability(votes, len(classes))
        rows = {"votes": votes, "evidence": _evidence(votes, reliability), "emphasis": np.ones(len(votes), np.float32)}
        return cls(sources=sources, classes=classes, **rows, **reliability._asdict())

    @property
    def target(self) -> Target:
        return MULTICLASS

    @property
    def reliability(self) -> Reliability:
        return Reliability(self.coverage, self.skill, self.copies, self.prior)

    # The likelihood

    def initial_scores(self) -> np.ndarray:
        return self.target.link(self.prior)

    def loss(self, scores: np.ndarray) -> float:
        joint = self.target.probability(scores) * self._likelihood
        return float(-(self.weight * self.emphasis) @ np.log(joint.sum(axis=1)))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        return self.target.probability(scores + self.evidence)

    def gradient(self, scores: np.ndarray) -> np.ndarray:
        return super().gradient(scores) * self.emphasis[:, None]

    def curvature(self, scores: np.ndarray) -> np.ndarray:
        return self.supervised_curvature(scores) * (self.emphasis * self.certainty.clip(LEAST_CURVATURE))[:, None]

    def for_training(self) -> Self:
        """Rows with doubtful votes count for less.

        The likelihood takes rows to err independently, so a thousand doubtful votes for one class add up to a
        certainty. But a poor rule makes the same mistake on all rows that are alike.
        """
        return replace(self, emphasis=np.where(self.is_marked, self.certainty, 1).astype(np.float32))

    @cached_property
    def _likelihood(self) -> np.ndarray:
        return np.exp(self.evidence)

    @cached_property
    def vote_posterior(self) -> np.ndarray:
        """(n, K) u: the belief in each class from the votes alone."""
        return self.posterior(self.initial_scores().astype(np.float32))

    @cached_property
    def certainty(self) -> np.ndarray:
        """(n,) from 0 to 1: the share of `vote_posterior` that is not just the prior."""
        return (1 - self._likelihood.min(axis=1) / (self._likelihood @ self.prior)).clip(0, 1)

    # The reliabilities

    def fit_parameters(self, held_out: Self, scores: np.ndarray) -> Self:
        """The model's surest predictions join the sources, on the rows that it never saw."""
        model_votes = _surest_predictions(self.target.probability(scores))
        skill = skill_beside_model(self.votes, self.reliability, np.column_stack([held_out.votes, model_votes]))
        reliability = self.reliability._replace(skill=skill)
        return replace(self, skill=skill, evidence=_evidence(self.votes, reliability))

    def calibrate(self, scores: np.ndarray, settings: Settings) -> tuple[Self, Calibration]:
        """The classes' shares, as the model sees them. Those among the votes depend on which rules were written."""
        totals = self.weight @ self.posterior(scores) + self.min_weight
        reliability = self.reliability._replace(prior=totals / totals.sum())
        return replace(self, prior=reliability.prior, evidence=_evidence(self.votes, reliability)), UNCHANGED

    def for_rows_of(self, other: Self) -> Self:
        return replace(super().for_rows_of(other), evidence=_evidence(other.votes, self.reliability))

    @property
    def source_accuracy(self) -> np.ndarray:
        """(J,) the share of each source's votes that are right: θ + (1 − θ)·π_v, over the classes v that it names."""
        with np.errstate(invalid="ignore"):  # NaN for a source without votes
            right_by_chance = self.coverage @ self.prior / self.coverage.sum(axis=1)
        return self.skill + (1 - self.skill) * right_by_chance

    # What splits and checks may ask

    @cached_property
    def is_marked(self) -> np.ndarray:  # type: ignore[override]
        return np.asarray((self.votes != NO_VOTE).any(axis=1))

    @property
    def n_labels(self) -> int:
        return int(self.is_marked.sum())

    @property
    def is_unnamed(self) -> np.ndarray:
        """(K,) bool: no source ever names the class, which is the "no" of rules that only say yes."""
        return np.asarray(~self.coverage.any(axis=0))

    @cached_property
    def naive_labels(self) -> np.ndarray:  # type: ignore[override]
        """The classes with the most votes. A row without any is of the unnamed class, or else a tie of them all."""
        counts = count_votes(self.votes, self.n_outputs) + 0.5 * self.is_unnamed
        return counts == counts.max(axis=1, keepdims=True)

    @property
    def rule_share(self) -> float:
        """The share of all votes that rules cast."""
        votes_cast = self.coverage.sum(axis=1)
        return float(votes_cast @ find_rules(self.coverage) / max(votes_cast.sum(), 1e-12))

    @property
    def are_from_rules(self) -> bool:
        return self.rule_share > 0.5

    @property
    def is_ambiguous(self) -> bool:
        """Rules are made of the columns, and people read them, so it is no leak if a column predicts the votes."""
        return False


def _evidence(votes: np.ndarray, reliability: Reliability) -> np.ndarray:
    return weigh_votes(votes, reliability).clip(LEAST_EVIDENCE)


def _surest_predictions(probability: np.ndarray) -> np.ndarray:
    """(n,) the likeliest class on the `SUREST` of the rows that are given it, and `NO_VOTE` on the others."""
    predicted, confidence = probability.argmax(axis=1), probability.max(axis=1)
    surest = np.full(len(predicted), NO_VOTE)
    for k in np.unique(predicted):
        rows = np.flatnonzero(predicted == k)
        by_confidence = rows[np.argsort(-confidence[rows], kind="stable")]
        surest[by_confidence[: int(np.ceil(SUREST * len(rows)))]] = k
    return surest
