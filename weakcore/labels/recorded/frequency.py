"""The posterior of the top propensity e_max given each curve, and the range of the label frequency that follows."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from weakcore.labels.recorded.hypotheses import Hypotheses
from weakcore.labels.recorded.mark_rate import TINY

FREQUENCY_SCALE, PRIOR_SCALE = 0.22, 0.3
"""Half-normal priors: marks are more often a minority of the positives, and positives a minority of the rows."""
NEARLY_COMPLETE = 0.0005
"""A floor under the first of those, so that labels may also turn out to be complete."""
PURITY_POWER = 2
"""The prior is in proportion to this power of the purity: some kind of row is expected to be mostly positive."""
TAG_SCALE, TAG_SCALE_BY_MARKS = 0.1, 2.7
"""A tag's prior has the first as its scale, or the second times its recorded share if that shows it to be common.
Otherwise, where the features are weak, a slight misfit puts every tag on most rows."""
SCATTERS = np.array([0.02, 0.1, 0.2, 0.4])
"""Tags' log e_max scatter round a common level, by one of these standard deviations."""
PRIOR_SLACK = 0.05
"""Even under the right curve, a sigmoid misses a given prior by about this share of it."""

APART, OVERLAPPING = 0.08, 0.15
"""Where the marked rows' mean 1 − p is under the first, a level rate is trusted to be pure. Over the second, least."""
TRUSTED_TOP = 0.15
"""The purity of a level rate e_max may be as low as e_max / TRUSTED_TOP."""
DOUBT_LEVELS = ((np.arange(10) + 0.5) / 10) ** 2
"""Equally likely shares of the way down to that, in logs. Small ones are the likelier."""
LOW, MIDDLE, HIGH = 0.05, 0.5, 0.95


class TopPosterior(NamedTuple):
    chance: np.ndarray
    """(K, H, C) of each e_max, given the curve."""
    log_likelihood: np.ndarray
    """(H,) how well each curve fits."""
    log_plausibility: np.ndarray
    """(H,) how plausible the frequency and prior are that it needs to do so."""


def weigh_tops(hypotheses: Hypotheses) -> TopPosterior:
    """Under random marking alone the likelihood is enough, and the prior on log e_max is flat.

    `hypotheses.prior` is the class prior π. The other priors are Bayesian ones, as log densities.
    """
    log_likelihood = hypotheses.log_likelihood
    n_outputs, n_curves, _ = log_likelihood.shape
    uses_priors = 1 if n_curves > 1 else 0
    best = log_likelihood.max(axis=2)
    relative_fit = log_likelihood - best[:, :, None]
    frequency_prior = np.log(np.exp(-((hypotheses.frequency[0] / FREQUENCY_SCALE) ** 2) / 2) + NEARLY_COMPLETE)
    if n_outputs > 1:
        scale = np.maximum(TAG_SCALE, TAG_SCALE_BY_MARKS * hypotheses.bins.recorded_share)[:, None, None]
        minority_prior = -((hypotheses.prior / scale) ** 2) / 2
        tag_prior = uses_priors * minority_prior / np.sqrt(n_outputs)  # K count as √K
        top, level_prior = hypotheses.top[0, 0], uses_priors * frequency_prior
        pooled = _pool_tags(np.exp(relative_fit), np.exp(tag_prior.astype(float)), top, level_prior)
        return pooled._replace(log_likelihood=pooled.log_likelihood + best.sum(axis=0))
    minority_prior = -((hypotheses.prior / PRIOR_SCALE) ** 2) / 2
    # Not for tags: a rare one has no rows that it is sure on, and many such would speak for heavy bias.
    purity_prior = PURITY_POWER * np.log(hypotheses.purity + TINY)
    log_posterior = relative_fit + uses_priors * (frequency_prior + minority_prior + purity_prior)
    return TopPosterior(softmax(log_posterior, axis=2), best[0], logsumexp(log_posterior[0], axis=1))


def _pool_tags(likelihood: np.ndarray, tag_prior: np.ndarray, top: np.ndarray, level_prior: np.ndarray) -> TopPosterior:
    """Tags' log e_max are normal round a common level. The level and the scatter are integrated out.

    `likelihood` and `tag_prior` are (K, H, C), `top` is (C,), and the log density `level_prior` is (H, C).
    """
    log_top = np.log(top)
    distance = (log_top[:, None] - log_top) / SCATTERS[:, None, None]
    top_prior = softmax(-(distance**2) / 2, axis=2).reshape(-1, len(top)) + TINY**2  # (scatters · levels, C)
    pooled_fit = logsumexp(np.log(likelihood @ top_prior.T).sum(axis=0), axis=1)
    plausible_fit = likelihood * tag_prior
    tag_evidence = plausible_fit @ top_prior.T
    log_evidence = np.log(tag_evidence).sum(axis=0)  # (H, scatters · levels)
    log_posterior = log_evidence + np.tile(level_prior, len(SCATTERS))
    # Dividing by a tag's own evidence leaves the prior that the other tags give it.
    chance = plausible_fit * ((softmax(log_posterior, axis=1) / tag_evidence) @ top_prior)
    return TopPosterior(chance, pooled_fit, logsumexp(log_posterior, axis=1) - pooled_fit)


def weigh_given_tops(hypotheses: Hypotheses, given_prior: np.ndarray) -> TopPosterior:
    """Each curve has one e_max. The log of its fit's prior is taken as normal, round that of the (K,) given one."""
    variance = PRIOR_SLACK**2 + 1 / (hypotheses.bins.marks.sum(axis=1) + 1)
    ratio_to_given = hypotheses.prior.clip(TINY) / given_prior[:, None, None]
    error = np.log(ratio_to_given)
    log_likelihood = hypotheses.log_likelihood - error**2 / variance[:, None, None] / 2
    return TopPosterior(np.ones_like(error), log_likelihood.sum(axis=(0, 2)), np.zeros(1))


def frequency_quantiles(hypotheses: Hypotheses, top_chance: np.ndarray, overlap: float) -> np.ndarray:
    """(H, 3, K) the low end, median and high end of the label frequency. `overlap` is the marked rows' mean 1 − p.

    The high end allows that the rows at the top of the ranking may not all be positive. Rows of which a share ρ are
    positive, marked at e_max / ρ, look just like pure ones marked at e_max. No fit can tell them apart. There is the
    more room for it the lower e_max is, and the more reason to fear it the more the classes overlap.
    """
    top = hypotheses.top[0, 0]
    doubt = np.interp(overlap, (APART, OVERLAPPING), (0, 1))
    most_purity = (top / TRUSTED_TOP).clip(max=1)[:, None] ** (doubt * DOUBT_LEVELS)  # (C, levels)
    doubted_top = (top[:, None] * np.maximum(hypotheses.purity[..., None] / most_purity, 1)).clip(max=1)

    # Each value's chance is spread evenly over a step of the grid, so that quantiles don't jump from point to point.
    log_top, step = np.log(top), np.log(top[1] / top[0])
    cell_ends = np.r_[log_top - step / 2, 0]
    doubted_cell = np.rint((np.log(doubted_top) - log_top[0]) / step).astype(int)

    def quantile(level: float, chance: np.ndarray) -> float:
        return float(np.interp(level, np.r_[0, chance.cumsum() / chance.sum()], cell_ends))

    n_outputs, n_curves, n_tops = top_chance.shape
    log_quantiles = np.empty((n_curves, 3, n_outputs))
    for k, h in np.ndindex(n_outputs, n_curves):
        chance = top_chance[k, h]
        doubted = np.bincount(doubted_cell[k, h].ravel(), np.repeat(chance, len(DOUBT_LEVELS)), n_tops)
        log_quantiles[h, :, k] = quantile(LOW, chance), quantile(MIDDLE, chance), quantile(HIGH, doubted)
    curve_means = np.array([curve.mean for curve in hypotheses.curves])
    return np.exp(log_quantiles) * curve_means[:, None, None]
