"""The likelihood of bag labels."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.labels.bags.clustering import ClusteringFit, ClusteringModel, hazard
from weakcore.labels.likelihood import IndicatorLabels
from weakcore.labels.targets import BINARY, Target, sigmoid, softplus
from weakcore.settings import Settings

SCORE_GRID = np.linspace(-14, 4, 901)
"""Row probabilities from one in a million to 98%, among which the initial score is looked for."""
MOST_WITNESSES = 0.9
"""Were more of a positive bag's rows positive than this share, its label would hardly be weak."""
NEARLY_SINGLE = 1.5
"""With fewer rows than this in a positive bag, most labels are exact."""
INDEPENDENT = np.empty(0)
"""The clustering of rows that are taken as independent."""
CLEAR_GAIN = 3.0
"""Positives are taken to cluster if that adds this much log-likelihood, which random bags do about once in 140."""
ENTROPY_STRENGTH = 0.2
"""As for marked positives, of which clustered bags are the mirror image."""


def log_expm1(x: np.ndarray) -> np.ndarray:
    """log(e^x − 1) for x > 0, without overflow."""
    return x + np.log(-np.expm1(-x))


def bag_scores(scores: np.ndarray, bag: np.ndarray, clustering: np.ndarray = INDEPENDENT) -> np.ndarray:
    """(bags,) the log-odds that any row of the bag is positive.

    They are log(e^H − 1) for independent rows, and otherwise the ratio of the two likelihoods in `ClusteringModel`.
    """
    if not clustering.size:
        return log_expm1(hazard(scores, bag))
    shift, rate_logit, exposed = clustering
    log_exposed_and_none = np.log(exposed) - np.bincount(bag) * np.logaddexp(0, rate_logit)
    log_negative = np.logaddexp(np.log1p(-exposed), log_exposed_and_none)
    return log_expm1(hazard(scores + shift, bag)) + log_exposed_and_none - log_negative


@dataclass(frozen=True, eq=False)
class Bags(IndicatorLabels):
    """`observed` is (n, 1), and holds each row's bag's label.

    Positives arise in exposed bags, as `clustering` sets out. The score f is a row's log-odds given its own features
    alone. Given also that its bag is exposed, as a positive bag is, they are f + δ. With H the `hazard`:

        loss = H(f)                                    for a negative bag,
        loss = H(f) − log(e^H(f + δ) − 1) + m·δ        for a positive bag of m rows,
        q_i  = sigmoid(f_i + δ) / (1 − e^−H(f + δ))    in a positive bag, and 0 in a negative one.

    δ = 0 takes rows as independent, and is the published loss −log(1 − Π_i (1 − p_i)) (arXiv 2306.11343). In a bag
    with many positives the loss becomes that of positive-unlabelled learning in a mirror: a negative row shows itself
    by being in a bag that is not exposed, with probability 1 − e^−δ.
    """

    bag: np.ndarray
    """(n,) each row's bag, counted from 0 with no gaps."""
    clustering: np.ndarray = field(default_factory=INDEPENDENT.copy)
    """(3,) δ, logit w and ρ. Empty where rows are taken as independent."""
    witness_share: np.ndarray = field(default_factory=lambda: np.empty(0))
    """(3,) the low end, value and high end of the share of positives in positive bags. Empty until estimated."""
    confounded: np.ndarray = field(default_factory=lambda: np.zeros(1, bool))
    """(1,) positive bags differ as wholes, so the scores can't show how many of their rows are positive."""
    credible_share: float = 1.0
    """Clustering with a higher witness share than this is put down to whole bags that differ. See `spread`."""
    published: bool = False
    """Rows stay independent in the loss, and clustering enters the estimates alone."""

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
    def n_examples(self) -> float:
        if not (self.shift and self.witness_share.size and self.n_labels):
            return self.n_labels
        witnesses_a_bag = self.witness_share[1] * self.sizes[self.bag_label].mean()
        return self.n_labels * max(witnesses_a_bag, 1)

    @property
    def is_ambiguous(self) -> bool:
        return bool(self.bag_label.any() and self.sizes[self.bag_label].mean() > NEARLY_SINGLE)

    @property
    def knowable_share(self) -> float:
        """The positive rows of positive bags."""
        return MOST_WITNESSES

    def take(self, rows: np.ndarray, weight: np.ndarray | None = None) -> Self:
        renumbered = np.unique(self.bag[rows], return_inverse=True)[1]
        weight = self.weight[rows] if weight is None else weight
        return replace(self, observed=self.observed[rows], bag=renumbered, weight=weight)

    def tile(self, times: int) -> Self:
        offsets = len(self.sizes) * np.arange(times)[:, None]
        return replace(super().tile(times), bag=(self.bag + offsets).ravel())

    @property
    def shift(self) -> float:
        """δ."""
        return float(self.clustering[0]) if self.clustering.size else 0.0

    def initial_scores(self) -> np.ndarray:
        """The one row score that best explains the labels of bags of these sizes."""
        sizes, size_code = np.unique(self.sizes, return_inverse=True)
        positive = np.bincount(size_code, self.bag_weight * self.bag_label)
        exposed_hazards = np.outer(softplus(SCORE_GRID + self.shift), sizes)
        losses = softplus(SCORE_GRID) * self.weight.sum() - log_expm1(exposed_hazards) @ positive
        return SCORE_GRID[[np.argmin(losses)]]

    def loss(self, scores: np.ndarray) -> float:
        scores = scores.astype(float)  # a positive bag's loss is a small difference of large sums
        plain_hazard = hazard(scores, self.bag)
        exposed_hazard = hazard(scores + self.shift, self.bag) if self.shift else plain_hazard
        explained = log_expm1(exposed_hazard) - self.sizes * self.shift
        return float(self.bag_weight @ (plain_hazard - self.bag_label * explained))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        exposed_scores = scores + self.shift
        any_positive = -np.expm1(-hazard(exposed_scores, self.bag))
        given_positive_bag = (sigmoid(exposed_scores) / any_positive[self.bag, None]).clip(max=1)
        return (self.observed * given_positive_bag).astype(scores.dtype)

    def curvature(self, scores: np.ndarray) -> np.ndarray:
        """The supervised curvature times the share of it that the bag's label keeps.

        With u = sigmoid(f + δ), that share is Σ_i u_i / (e^H − 1) for independent rows, and (1 − e^−δ)·u in a bag with
        many positives, which is the Fisher information. The first is weighted by e^−δ, so that they sum to at most 1.
        A label that says little about a row lets boosting take longer steps there.
        """
        exposed_scores = scores + self.shift
        exposed_probability = sigmoid(exposed_scores)
        with np.errstate(over="ignore"):
            by_bag = np.bincount(self.bag, exposed_probability[:, 0]) / np.expm1(hazard(exposed_scores, self.bag))
        independence = np.exp(-self.shift)
        kept = independence * by_bag.clip(max=1)[self.bag, None] + (1 - independence) * exposed_probability
        return self.supervised_curvature(scores) * kept

    def entropy_gradient(self, scores: np.ndarray) -> np.ndarray | float:
        """Of the entropy of clustered positive bags' rows, which moves the boundary to where rows are sparse."""
        if not self.shift:
            return 0.0
        strength = ENTROPY_STRENGTH * (1 - np.exp(-self.shift)) * self.observed
        return -(strength * self.supervised_curvature(scores)).astype(scores.dtype) * scores.clip(-3, 3)

    def with_settings(self, settings: Settings) -> Self:
        return replace(self, published=settings.preset == "published")

    def without_parameters(self) -> Self:
        return type(self)(self.observed, self.bag, weight=self.weight)

    def fit_parameters(self, held_out: Self, scores: np.ndarray) -> Self:
        """Rows stay independent unless the scores clearly cluster, and not merely because whole bags differ."""
        if self.confounded[0] or not (held_out.is_ambiguous and held_out.n_labels):
            return self
        independent_labels = held_out.without_parameters()
        model = ClusteringModel(scores, held_out.bag, held_out.bag_label, held_out.bag_weight)
        independent = model.fit_independent(independent_labels.initial_scores()[0])
        best = model.fit_clustered(independent)
        if best.log_likelihood - independent.log_likelihood < CLEAR_GAIN or best.shift <= 0:
            share = independent.witness_share
            most = max(model.witness_share_end(best, +1), share)
            return replace(self, clustering=INDEPENDENT, witness_share=np.array([share, share, most]))
        clustering = np.r_[best.shift, best.parameters[2:]]
        if best.witness_share > self.credible_share:
            clustering = clustering if self.shift else INDEPENDENT  # learners that began on one loss keep to it
            return replace(self, clustering=clustering, witness_share=np.empty(0), confounded=np.ones(1, bool))
        clustering = INDEPENDENT if self.published else clustering
        return replace(self, clustering=clustering, witness_share=_clustered_witness_share(model, best))


def _clustered_witness_share(model: ClusteringModel, best: ClusteringFit) -> np.ndarray:
    """(3,) the profile-likelihood range, with room at the high end for positives that look just like negatives.

    Bag labels can't count those once positives cluster: a bag is positive with or without them. The high end allows
    for as many again as the fit expects the scores to miss, a share 1 − recall of the positives.
    """
    low = min(model.witness_share_end(best, -1), best.witness_share)
    high = max(model.witness_share_end(best, +1), best.witness_share)
    return np.array([low, best.witness_share, min(high * (2 - best.recall), 1)])
