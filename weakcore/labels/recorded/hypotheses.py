"""Every hypothesis about the marking, fitted to the held-out rows.

A hypothesis is a curve g and a top propensity e_max (see `propensity`). Under each,
P(marked | f) = e_max · g · p is fitted with p = sigmoid(a · f + b). Axes are K outputs, H curves and C values of e_max,
in that order.
"""

from typing import NamedTuple

import numpy as np

from weakcore.labels.recorded.mark_rate import TINY, Bins, SigmoidFit, fit_sigmoid
from weakcore.labels.recorded.propensity import Curve

GRID_POINTS = 32
"""Values of e_max. Quantiles are interpolated between them."""
IMPOSSIBLE = -1e6
"""A log-likelihood that stands for −∞, and survives subtraction."""
TOP_SHARE = 0.25
"""The top of a ranking holds this share of the marks."""


class Hypotheses(NamedTuple):
    bins: Bins
    curves: tuple[Curve, ...]
    top: np.ndarray
    """e_max. It broadcasts to (K, H, C), as does the next."""
    frequency: np.ndarray
    """c = P(marked | positive) = e_max · mean g."""
    fit: SigmoidFit

    @property
    def log_likelihood(self) -> np.ndarray:
        """(K, H, C). No positive can be marked more than always, and there can't be more positives than rows."""
        enough_rows = self.frequency >= self.bins.recorded_share[:, None, None] - TINY
        return np.where((self.top <= 1 + TINY) & enough_rows, self.fit.log_likelihood, IMPOSSIBLE)

    @property
    def prior(self) -> np.ndarray:
        """(K, H, C) the mean p of all rows."""
        return mean_over(self.fit.probability, self.bins.rows)

    @property
    def purity(self) -> np.ndarray:
        """(K, H, C) the mean p of the marked rows at the top of the ranking."""
        return mean_over(self.fit.probability, self.bins.marks * (self.bins.mark_rank > 1 - TOP_SHARE))


def fit_hypotheses(bins: Bins, curves: tuple[Curve, ...], given_frequency: np.ndarray | None) -> Hypotheses:
    """A (K,) `given_frequency` leaves one e_max for each curve."""
    curve_means = np.array([curve.mean for curve in curves])[:, None]
    if given_frequency is None:
        top = _grid(bins)[None, None]
    else:
        top = given_frequency.clip(bins.recorded_share)[:, None, None] / curve_means
    relative = np.stack([curve.at_mark_rank(bins.mark_rank) for curve in curves], axis=1)  # (K, H, bins)
    propensity = top.clip(max=1)[..., None] * (relative * bins.arrived[:, None])[:, :, None]
    score, marks, rows = (values[:, None, None] for values in (bins.score, bins.marks, bins.rows))
    return Hypotheses(bins, curves, top, top * curve_means, fit_sigmoid(score, marks, rows, propensity))


def _grid(bins: Bins) -> np.ndarray:
    """(C,) values of e_max, even in logs. It can't be far below the rate of marks in the upper half of the marks."""
    in_upper_half = bins.marks.cumsum(axis=1) >= bins.marks.sum(axis=1, keepdims=True) / 2
    lowest = np.clip(bins.mark_rate(in_upper_half) / 2, TINY, 0.5)
    return np.geomspace(lowest, 1, GRID_POINTS)


def mean_over(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The mean of (K, H, C, bins) values over bins with these (K, bins) counts."""
    counts = counts + TINY
    return np.einsum("khcb,kb->khc", values, counts / counts.sum(axis=1, keepdims=True))
