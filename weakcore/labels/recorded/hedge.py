"""One calibration that does well under all the hypotheses about the marking that the data leave open."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from weakcore.labels.calibration import Calibration
from weakcore.labels.recorded.hypotheses import Hypotheses
from weakcore.labels.recorded.mark_rate import TINY, Bins, fit_sigmoid

OWN_MARKS = 30
"""With this many marks, a tag's calibration is half its own and half that of all tags."""


def hedged_probability(hypotheses: Hypotheses, chance: np.ndarray) -> np.ndarray:
    """(K, bins) the mean of p over the hypotheses, each weighted by its chance and by what a row is worth under it.

    F1 is 2 · TP / (flagged + π), so a row is worth 1 / (flagged + π). About the mean π is flagged.
    """
    prior = hypotheses.prior
    flagged = (chance * prior).sum(axis=(1, 2), keepdims=True)
    weight = chance / (flagged + prior + TINY)
    return np.einsum("khc,khcb->kb", weight / weight.sum(axis=(1, 2), keepdims=True), hypotheses.fit.probability)


def with_mean(probability: np.ndarray, prior: np.ndarray, bins: Bins) -> np.ndarray:
    """The (K, bins) probabilities, with each output's log-odds shifted so that their mean is its `prior`."""
    log_odds = logit(probability.astype(float).clip(TINY, 1 - TINY))

    def excess(shift: float, k: int) -> float:
        return np.average(expit(log_odds[k] + shift), weights=bins.rows[k]) - prior[k]

    most_shift = -3 * logit(TINY)  # enough to take any probability past any prior
    shifts = [brentq(excess, -most_shift, most_shift, args=(k,), xtol=1e-3) for k in range(len(prior))]
    return expit(log_odds + np.array(shifts)[:, None])


def nearest_sigmoid(bins: Bins, probability: np.ndarray) -> Calibration:
    """A logistic regression, on the raw scores, of the (K, bins) probabilities.

    A tag with few marks leans on the mean of the others.
    """
    fit = fit_sigmoid(bins.score, bins.rows * probability, bins.rows, np.ones(1))
    slope = fit.slope / bins.scale[:, 0]
    offset = fit.offset - slope * bins.centre[:, 0]
    n_marks = bins.marks.sum(axis=1) + TINY
    own_share = n_marks / (n_marks + OWN_MARKS)
    slope, offset = (
        own_share * values + (1 - own_share) * np.average(values, weights=n_marks) for values in (slope, offset)
    )
    return Calibration(slope, offset)
