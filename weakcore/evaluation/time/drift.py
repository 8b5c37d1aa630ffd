"""How far a score moves from one period to the next, so that its interval holds for a period that is still to come.

Period k's true score is θ_k = θ + τ · z_k, and is estimated with the sampling variance v_k: the random-effects model
of meta-analysis. A later period's differs from the mean of K earlier ones by τ · √(1 + 1/K) · z (Higgins, Thompson and
Spiegelhalter, 2009). A few periods say little about τ, so it is integrated out, not estimated.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri, softmax

from weakcore.evaluation.bootstrap import Bootstrap
from weakcore.evaluation.intervals import Estimate
from weakcore.labels.metrics import Draws

USUAL_DRIFT = 0.06
"""The median of τ's half-Cauchy prior, in units of √(θ(1 − θ)): 0.03 for a score of one half."""
N_RESAMPLES = 60
"""Enough for a variance."""
GRID = (np.arange(100) + 0.5) / 100
"""Evenly spaced quantiles, which stand for a distribution."""


def with_drift(
    estimates: dict[str, Estimate],
    draw: Callable[[np.ndarray, Bootstrap], Draws],
    period: np.ndarray,
    weight: np.ndarray,
    groups: np.ndarray,
) -> dict[str, Estimate]:
    """The estimates, each interval widened by the drift. Independent errors add as squares.

    `draw(rows, bootstrap)` gives the scores of some of the held-out rows, of which the arrays have an entry each.
    """
    by_period = []
    for number in np.unique(period):
        rows = np.flatnonzero(period == number)
        by_period.append(draw(rows, Bootstrap(weight[rows], groups[rows], N_RESAMPLES)))
    widened = {}
    for name, estimate in estimates.items():
        value = estimate.value
        reach = _reach(np.array([draws[name] for draws in by_period]), value)
        below, above = np.hypot(value - estimate.low, reach), np.hypot(estimate.high - value, reach)
        widened[name] = Estimate(value, float(max(value - below, 0)), float(min(value + above, 1)))
    return widened


def _reach(draws: np.ndarray, score: float) -> float:
    """The 95% point of a later period's difference from the mean, given draws of shape (periods, 1 + resamples)."""
    n_periods = len(draws)
    drift = USUAL_DRIFT * np.sqrt(score * (1 - score)) * np.tan(np.pi / 2 * GRID)
    log_likelihood = np.zeros(len(drift))
    if n_periods > 1:
        # Doubt that all periods share, such as that about the prior, cancels in their differences from the mean.
        deviations = draws - draws.mean(axis=0)
        sampling_variance = deviations[:, 1:].var(axis=1) * n_periods / (n_periods - 1)
        precision = 1 / (sampling_variance + drift[:, None] ** 2 + 1e-12)
        mean = precision @ draws[:, 0] / precision.sum(axis=1)
        misfit = (precision * (draws[:, 0] - mean[:, None]) ** 2).sum(axis=1)
        log_likelihood = (np.log(precision).sum(axis=1) - np.log(precision.sum(axis=1)) - misfit) / 2
    differences = np.outer(drift, ndtri(GRID)) * np.sqrt(1 + 1 / n_periods)
    weights = np.repeat(softmax(log_likelihood), len(GRID))
    return float(np.quantile(differences.ravel(), 0.95, weights=weights, method="inverted_cdf"))
