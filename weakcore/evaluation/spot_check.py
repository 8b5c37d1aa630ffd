"""Scores from the true labels of a small stratified random sample of the held-out rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weakcore.evaluation.bootstrap import Z90, Bootstrap
from weakcore.evaluation.intervals import Estimate, intervals
from weakcore.labels.likelihood import WeakLabels

MOST_ROWS = 400
DRAWS = 1500
BANDS = 3
IMAGINED = 40
"""The rows that spell out each stratum's prior. Together they count as one answer."""
BLIND = (0.5, 0.7)
"""The beta distribution of how much of that prior ignores the model."""
KNOWN_SHARE = 0.1
"""This much of the sample goes to rows that the weak label should settle, to see whether it does."""
TRUST, ERROR_IF_WRONG = 0.5, 0.12
"""Before the answers: the chance that the assumptions hold, and the usual error of a weak estimate if they don't."""
BEYOND = 1 / 3
"""An end of a weak interval gives way only if this share of the answers' draws lie beyond it."""


class Reweighted(Bootstrap):
    """Resamples whose row weights are given, one line of `weights` for each."""

    def __init__(self, weights: np.ndarray) -> None:
        super().__init__(weights[0])
        self.n_resamples, self._weights = len(weights) - 1, weights

    def total(self, values: np.ndarray) -> np.ndarray:
        return self._weights @ values


class WeightedAnswers(NamedTuple):
    truth: np.ndarray
    probability: np.ndarray
    bootstrap: Bootstrap


@dataclass(frozen=True, eq=False)
class SamplingPlan:
    """A sampling plan for held-out rows. Rows are counted as `labels` counts them."""

    labels: WeakLabels
    probability: np.ndarray
    threshold: float
    groups: np.ndarray

    @cached_property
    def scores(self) -> np.ndarray:
        return self.labels.target.link(self.probability.astype(float))

    @cached_property
    def possible(self) -> np.ndarray:
        """n x K: 0 where the weak label rules a true label out, 1 where it demands it, and otherwise in between."""
        return self.labels.posterior(np.zeros_like(self.scores)).round(12)

    @cached_property
    def known(self) -> np.ndarray:
        return (self.possible % 1 == 0).all(1)

    @cached_property
    def _design(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's stratum, and each stratum's share of the sample.

        Flagged and other rows are cut into bands by how wrong the model expects to be. Half of the sample is spread
        evenly, and half goes where it cuts the variance most (Neyman's allocation).
        """
        predicted, weight = self.labels.target.decide(self.probability, self.threshold), self.labels.weight
        belief = self.labels.posterior(self.scores)
        doubt = np.sqrt(abs(predicted - belief).sum(1) + 0.1 * np.average(belief.sum(1), weights=weight))
        side = predicted.any(1) + 2 * self.known
        stratum = side * BANDS + (self.known & (predicted != self.possible).any(1))
        for rows in (np.flatnonzero(side == flagged) for flagged in (0, 1)):
            rows = rows[np.argsort(doubt[rows], kind="stable")]
            mass = (weight * doubt)[rows]
            stratum[rows] += (BANDS * (mass.cumsum() - mass / 2) / mass.sum()).astype(int)
        codes, stratum = np.unique(stratum, return_inverse=True)
        open_ = (codes < 2 * BANDS) | self.known.all()
        neyman = np.bincount(stratum, weight * doubt) * open_
        share = neyman / neyman.sum() + open_ / open_.sum()
        return stratum, np.where(open_, share / 2 * (1 - KNOWN_SHARE), KNOWN_SHARE / max((~open_).sum(), 1))

    @cached_property
    def order(self) -> np.ndarray:
        """The rows to ask about. However many are taken from the front, they make a stratified random sample."""
        (stratum, share), rng = self._design, np.random.default_rng(0)
        shuffled = rng.permutation(len(stratum))
        drawn = [shuffled[stratum[shuffled] == k][:MOST_ROWS] for k in range(len(share))]
        turn = np.concatenate([(np.arange(len(rows)) + 0.5) / share[k] for k, rows in enumerate(drawn)])
        rows = np.concatenate(drawn)[np.argsort(turn, kind="stable")][:MOST_ROWS]
        # Shuffled ten at a time, so that a row's place gives no hint of what the model thinks.
        return rows[np.argsort(np.arange(len(rows)) // 10 + rng.random(len(rows)))]

    def clashes(self, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Which of these rows' true labels are impossible, if their weak labels mean what they are taken to mean."""
        return (abs(self.possible[rows] - values) == 1).any(1) | (
            self.labels.target.decide(values * 1.0) != values
        ).any(1)

    @cached_property
    def _imagined(self) -> tuple[np.ndarray, np.ndarray]:
        """Some rows of each stratum, with labels drawn in turn from another row's scores and from their own."""
        (stratum, share), labels, rng = self._design, self.labels, np.random.default_rng(3)
        rows = np.concatenate([rng.choice(np.flatnonzero(stratum == k), IMAGINED) for k in range(len(share))])
        others = rng.choice(labels.n_rows, labels.n_rows, p=labels.weight / labels.weight.sum())
        belief = labels.posterior(self.scores)[rows]
        belief[::2] = labels.posterior(self.scores[others])[rows[::2]]
        return rows, labels.target.decide(
            labels.target.probability(labels.target.link(belief) + rng.logistic(size=belief.shape))
        )

    def weigh(self, rows: np.ndarray, values: np.ndarray) -> WeightedAnswers:
        """The sampled rows, with their true `values`, weighted to stand for new data.

        This is a Bayesian bootstrap within each stratum. So that ten right out of ten is no certainty, a stratum also
        gets one answer's worth of imagined rows.
        """
        (stratum, share), labels, rng = self._design, self.labels, np.random.default_rng(1)
        imagined, made_up = self._imagined
        every = np.r_[rows, imagined]
        blind = np.r_[BLIND[0] / sum(BLIND), rng.beta(*BLIND, DRAWS)][:, None]
        counts = np.where(np.arange(len(imagined)) % 2, 1 - blind, blind) * 2 / IMAGINED
        counts = np.c_[np.ones((len(counts), len(rows))), counts]
        weights = np.vstack([counts[0], rng.gamma(counts[1:]) + 1e-30]) * labels.weight[every]
        inside = stratum[:, None] == np.arange(len(share))
        sizes = Bootstrap(labels.weight, self.groups, DRAWS).mean(inside)
        weights *= labels.weight.sum() * (sizes / (weights @ inside[every]))[:, stratum[every]]
        return WeightedAnswers(np.vstack([values, made_up]), self.probability[every], Reweighted(weights))


def disagrees(weak: Estimate, drawn: np.ndarray) -> bool:
    """Whether the answers' draws and the weak estimate are further apart than chance makes them one time in twenty."""
    spread = (weak.high - weak.value, weak.value - weak.low)[bool(np.median(drawn) < weak.value)] / Z90
    gap = drawn - weak.value + spread * np.random.default_rng(2).standard_normal(len(drawn))
    return bool(min((gap >= -0.005).mean(), (gap <= 0.005).mean()) < 0.025)


def combine(name: str, drawn: np.ndarray, weak: Estimate | None, unseen: float) -> Estimate:
    """The 90% interval of the answers' draws, with the weak estimate, if any, as a prior that may have been wrong."""
    weight = np.ones(len(drawn))
    if weak is not None:
        below, above = max(weak.value - weak.low, 0.002) / Z90, max(weak.high - weak.value, 0.002) / Z90
        weight = np.zeros(len(drawn))
        for chance, extra in ((TRUST, 0.0), (1 - TRUST, ERROR_IF_WRONG)):
            low, high = np.hypot(below, extra), np.hypot(above, extra)
            z = (drawn - weak.value) / np.where(drawn < weak.value, low, high)
            weight += chance * np.exp(-z * z / 2) / (low + high) + 1e-12
    weighed = np.quantile(drawn, np.r_[0.5, np.linspace(0, 1, 201)], weights=weight, method="inverted_cdf")
    found = intervals({name: weighed}, unseen=unseen)[name]
    if weak is None:
        return found
    low = max(found.low, weak.low) if (drawn < weak.low).mean() < BEYOND else found.low
    high = min(found.high, weak.high) if (drawn > weak.high).mean() < BEYOND else found.high
    return Estimate(float(np.clip(found.value, low, high)), low, high)
