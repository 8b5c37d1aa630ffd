"""Moving a set of chances up or down together, by one shift of their log-odds."""

import numpy as np
from scipy.special import expit, logit

SHIFTS = np.linspace(-10, 10, 81)
"""Beyond these ends a chance is as good as 0 or 1. Between the points its curve is all but straight."""
NEAREST = 1e-3
"""No model has earned a chance nearer to 0 or 1 than this, and no shift would move one that was."""
LOG_ODDS_STEP = 0.05
"""Chances this close are pooled, so that a shift costs the same however many there are."""


def shifted_mean(chance: np.ndarray, shift: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """For each of the (R,) shifts δ, the weighted mean of sigmoid(logit(chance) + δ) over the (m,) chances."""
    steps = np.rint(logit(chance.astype(float).clip(NEAREST, 1 - NEAREST)) / LOG_ODDS_STEP).astype(int)
    mass = np.bincount(steps - steps.min(), weight)
    log_odds = (steps.min() + np.arange(len(mass))) * LOG_ODDS_STEP
    return expit(shift[:, None] + log_odds) @ mass / mass.sum()


def shift_to_match(chance: np.ndarray, mean: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """The inverse of `shifted_mean`: the (R,) shifts that give these means."""
    return np.interp(mean, shifted_mean(chance, SHIFTS, weight), SHIFTS)
