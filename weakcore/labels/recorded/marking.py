"""What held-out scores say of how positives came to be marked: a posterior over the bias and the label frequency.

Each hypothesis is a curve g and a top propensity c (see `propensity`). Under each, P(marked | f) = c · g · p is fitted
with p = sigmoid(a · f + b). Where the classes are well apart only some hypotheses fit. Where they overlap many do, and
the priors here decide how to hedge. docs/estimates.md has the derivation.

Axes are K outputs, H curves and C values of c, in that order.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, logsumexp, softmax

from weakcore.labels.calibration import Calibration
from weakcore.labels.recorded.mark_rate import TINY, Bins, SigmoidFit, fit_sigmoid
from weakcore.labels.recorded.propensity import RULES, SMOOTH_STEPS, Curve, prior_over_curves
from weakcore.labels.recorded.shoulder import Shoulder

GRID_POINTS = 32
"""Values of c. `_quantiles` interpolates between them."""
RULE_RATES = (0.8, 0.92)
"""Marks look more like a rule's as their rate at the top of the ranking rises through this range."""
IMPOSSIBLE = -1e6
"""A log-likelihood that stands for −∞, and survives subtraction."""

FREQUENCY_SCALE, PRIOR_SCALE = 0.24, 0.3
"""Half-normal priors: marks are more often a minority of the positives, and positives a minority of the rows."""
NEARLY_COMPLETE = 0.0005
"""A floor under the first of those, so that labels may also turn out to be complete."""
SCATTERS = np.array([0.02, 0.1, 0.2, 0.4])
"""Tags' log c scatter round a common level, by one of these standard deviations."""
TAIL = 3
"""No curve is exactly right, so a gain Δ in log-likelihood counts as TAIL · log(1 + Δ / TAIL)."""
WELL_APART, STEP_PENALTY = 0.8, 80
"""A step loses log-chance at this rate as the positives' mean p falls short of that."""
STEP_DOUBT_GIVEN = 0.15
"""A given prior mostly tells a step from its look-alike, and leaves only this share of that loss."""
PRIOR_SLACK = 0.05
"""Even under the right curve, a sigmoid misses a given prior by about this share of it."""

TOP_SHARE = 0.25
"""The top of a ranking holds this share of the marks. Its purity is the mean p of those."""
PURITY_POWER = 2
"""The prior is in proportion to this power of the purity: some kind of row is expected to be mostly positive."""
APART, OVERLAPPING = 0.08, 0.15
"""Where the marked rows' mean 1 − p is under the first, a level rate is trusted to be pure. Over the second, least."""
TRUSTED_TOP = 0.15
"""The purity of a level rate c may be as low as c / TRUSTED_TOP."""
DOUBT_LEVELS = ((np.arange(10) + 0.5) / 10) ** 2
"""Equally likely shares of the way down to that, in logs. Small ones are the likelier."""
LEVELS = (0.05, 0.5, 0.95)
SHOULDER_PENALTY = 10
"""A curve loses this much log-chance if it takes a whole shoulder of the scores to be negatives."""
SHOULDER_SEPARATION = (0.75, 0.85)
"""That sets in over this range of the best separation. Classes that overlap leave a shoulder of doubtful rows."""
OWN_MARKS = 30
"""With this many marks, a tag's calibration is half its own and half that of all tags."""


class Marking(NamedTuple):
    curves: tuple[Curve, ...]
    chance: np.ndarray
    """(H,) the posterior of each curve."""
    gain: np.ndarray
    """(H,) its log-likelihood, less that of marking at random."""
    frequencies: np.ndarray
    """(H, 3, K) the 5%, 50% and 95% points of the label frequency c · mean g, given each curve."""
    calibration: Calibration
    """It hedges over all the hypotheses."""


def infer_marking(
    bins: Bins, marking: str, given_frequency: np.ndarray | None = None, shoulder: Shoulder | None = None
) -> Marking:
    """`marking` is what the user says of it. A (K,) `given_frequency` leaves one c for each curve."""
    curve_prior = prior_over_curves(marking)
    curves = tuple(curve_prior)
    curve_means = np.array([curve.mean for curve in curves])[:, None]
    top = _grid(bins)[None, None] if given_frequency is None else given_frequency[:, None, None] / curve_means
    frequency = top * curve_means

    relative = np.stack([curve.at_mark_rank(bins.mark_rank) for curve in curves], axis=1)  # (K, H, bins)
    propensity = top.clip(max=1)[..., None] * (relative * bins.arrived[:, None])[:, :, None]
    score, marks, rows = (values[:, None, None] for values in (bins.score, bins.marks, bins.rows))
    fit = fit_sigmoid(score, marks, rows, propensity)
    log_likelihood = np.where(top <= 1 + TINY, fit.log_likelihood, IMPOSSIBLE)
    prior = _mean_over(fit.probability, bins.rows)
    purity = _mean_over(fit.probability, bins.marks * (bins.mark_rank > 1 - TOP_SHARE))

    if given_frequency is None:
        enough_rows = frequency >= bins.recorded_share[:, None, None] - TINY
        log_likelihood = np.where(enough_rows, log_likelihood, IMPOSSIBLE)
        top_chance, fit_of_curve, plausibility = _weigh_tops(log_likelihood, top[0, 0], frequency[0], prior, purity)
    else:
        given_prior = (bins.recorded_share / given_frequency).clip(TINY, 1 - TINY)
        top_chance = np.ones_like(top)
        fit_of_curve = (log_likelihood + _agreement(prior, given_prior, bins)).sum(axis=(0, 2))
        plausibility = np.zeros(1)
    log_chance = np.log([*curve_prior.values()]) + _tempered(fit_of_curve, len(bins.marks)) + plausibility
    separation = _separation(bins, fit, top_chance)
    log_chance += (1 if given_frequency is None else STEP_DOUBT_GIVEN) * _step_evidence(curves, bins, separation)

    # A shoulder is evidence enough to bet on, but not to promise on. So the model follows it, and the intervals span
    # the posteriors with and without it.
    hint = 0 if shoulder is None else _shoulder_evidence(shoulder, bins, fit, top_chance, separation)
    hinted_chance = softmax(log_chance + hint)
    chance = (softmax(log_chance) + hinted_chance) / 2
    mean_probability = _hedge(hinted_chance[:, None] * top_chance, fit.probability, prior)
    if given_frequency is None:
        overlap = 1 - (mean_probability * bins.marks).sum() / bins.marks.sum().clip(TINY)
        frequencies = _quantiles(top[0, 0], top_chance, purity, overlap) * curve_means[:, None]
    else:
        frequencies = np.tile(given_frequency, (len(curves), 3, 1))
        if len(curves) > 1:  # a mean over curves, of which none is exactly right, need not keep the prior
            mean_probability = _with_mean(mean_probability, given_prior, bins)
    return Marking(
        curves, chance, fit_of_curve - fit_of_curve[0], frequencies, _nearest_sigmoid(bins, mean_probability)
    )


def _grid(bins: Bins) -> np.ndarray:
    """(C,) values of c, even in log c. It can't be far below the rate of marks in the upper half of the marks."""
    upper = bins.marks.cumsum(axis=1) >= bins.marks.sum(axis=1, keepdims=True) / 2
    upper_rate = (bins.marks * upper).sum() / (bins.rows * bins.arrived * upper).sum().clip(TINY)
    lowest = np.clip(upper_rate / 2, TINY, 0.5)
    return np.geomspace(lowest, 1, GRID_POINTS)


def _mean_over(probability: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(K, H, C) the mean of p over bins with these (K, bins) counts."""
    counts = counts + TINY
    return np.einsum("khcb,kb->khc", probability, counts / counts.sum(axis=1, keepdims=True))


def _weigh_tops(
    log_likelihood: np.ndarray, top: np.ndarray, frequency: np.ndarray, prior: np.ndarray, purity: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (K, H, C) posterior of c given each curve, then two (H,) logs: how well the curve fits, and how plausible
    the frequency and prior are that it needs to do so.
    """
    n_outputs, n_curves, _ = log_likelihood.shape
    best = log_likelihood.max(axis=2)
    relative_fit = log_likelihood - best[:, :, None]
    hedged = n_curves > 1  # under random marking the likelihood is enough, and the prior on log c is flat
    if n_outputs > 1:
        level_prior = hedged * _log_frequency_prior(frequency)
        top_chance, pooled_fit, plausibility = _pool_tags(np.exp(relative_fit), top, level_prior)
        return top_chance, best.sum(axis=0) + pooled_fit, plausibility
    minorities = _log_frequency_prior(frequency) - (prior / PRIOR_SCALE) ** 2 / 2
    log_posterior = relative_fit + hedged * (minorities + PURITY_POWER * np.log(purity + TINY))
    return softmax(log_posterior, axis=2), best[0], logsumexp(log_posterior[0], axis=1)


def _log_frequency_prior(frequency: np.ndarray) -> np.ndarray:
    return np.log(np.exp(-((frequency / FREQUENCY_SCALE) ** 2) / 2) + NEARLY_COMPLETE)


def _pool_tags(
    likelihood: np.ndarray, top: np.ndarray, level_prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`_weigh_tops` for tags, whose log c are normal round a common level. The level and scatter are integrated out."""
    log_top = np.log(top)
    distance = (log_top[:, None] - log_top) / SCATTERS[:, None, None]
    top_prior = softmax(-(distance**2) / 2, axis=2).reshape(-1, len(top)) + TINY**2  # (scatters · levels, C)
    tag_evidence = likelihood @ top_prior.T
    log_evidence = np.log(tag_evidence).sum(axis=0)  # (H, scatters · levels)
    log_posterior = log_evidence + np.tile(level_prior, len(SCATTERS))
    # Dividing by a tag's own evidence leaves the prior that the other tags give it.
    top_chance = likelihood * ((softmax(log_posterior, axis=1) / tag_evidence) @ top_prior)
    pooled_fit = logsumexp(log_evidence, axis=1)
    return top_chance, pooled_fit, logsumexp(log_posterior, axis=1) - pooled_fit


def _agreement(prior: np.ndarray, given_prior: np.ndarray, bins: Bins) -> np.ndarray:
    """(K, H, 1) a normal log-likelihood for the log of each fit's prior, round that of the (K,) given one."""
    variance = PRIOR_SLACK**2 + 1 / (bins.marks.sum(axis=1) + 1)
    error = np.log(prior.clip(TINY) / given_prior[:, None, None])
    return -(error**2) / variance[:, None, None] / 2


def _with_mean(probability: np.ndarray, prior: np.ndarray, bins: Bins) -> np.ndarray:
    """The (K, bins) probabilities, with each output's log-odds shifted so that their mean is its `prior`."""
    log_odds = logit(probability.astype(float).clip(TINY, 1 - TINY))

    def excess(shift: float, k: int) -> float:
        return np.average(expit(log_odds[k] + shift), weights=bins.rows[k]) - prior[k]

    most_shift = -3 * logit(TINY)  # enough to take any probability past any prior
    shifts = [brentq(excess, -most_shift, most_shift, args=(k,), xtol=1e-3) for k in range(len(prior))]
    return expit(log_odds + np.array(shifts)[:, None])


def _tempered(log_likelihood: np.ndarray, n_outputs: int) -> np.ndarray:
    """The log Bayes factor of each curve against the first, which is marking at random.

    Tags share one model, and so their misfits. K of them count as √K.
    """
    gain = (log_likelihood - log_likelihood[0]) / np.sqrt(n_outputs)
    return np.sign(gain) * TAIL * np.log1p(abs(gain) / TAIL)


def _separation(bins: Bins, fit: SigmoidFit, top_chance: np.ndarray) -> np.ndarray:
    """(H,) how well apart each curve leaves the classes: the mean p of its positives, Σ p² / Σ p."""
    positives = (top_chance * _mean_over(fit.probability, bins.rows)).sum(axis=(0, 2))
    sure_positives = (top_chance * _mean_over(fit.probability**2, bins.rows)).sum(axis=(0, 2))
    return sure_positives / positives.clip(TINY)


def _step_evidence(curves: tuple[Curve, ...], bins: Bins, separation: np.ndarray) -> np.ndarray:
    """(H,) logs. A step in the marking looks just like a clear kind of positive beside a diffuse one, all marked at
    random, which is the commoner case. So a step is believed only as far as the top rows are all marked, as by a rule.
    A smooth one is also believed as far as it leaves the classes well apart.
    """
    is_top = bins.mark_rank > 1 - TOP_SHARE
    top_rate = (bins.marks * is_top).sum() / (bins.rows * bins.arrived * is_top).sum().clip(TINY)
    like_a_rule = np.interp(top_rate, RULE_RATES, (TINY, 1))
    well_apart = np.exp(-STEP_PENALTY * (WELL_APART - separation).clip(min=0))
    shapes = np.array([curve.shape for curve in curves])
    is_rule, is_smooth_step = np.isin(shapes, RULES), np.isin(shapes, SMOOTH_STEPS)
    return np.log(np.select([is_rule, is_smooth_step], [like_a_rule, np.maximum(like_a_rule, well_apart)], 1))


def _shoulder_evidence(
    shoulder: Shoulder, bins: Bins, fit: SigmoidFit, top_chance: np.ndarray, separation: np.ndarray
) -> np.ndarray:
    """(H,) logs, for a single output."""
    penalty = SHOULDER_PENALTY * np.interp(separation.max(), SHOULDER_SEPARATION, (0, 1))
    score = (shoulder.score - bins.centre[0]) / bins.scale[0]
    probability = expit(fit.slope[0, ..., None] * score + fit.offset[0, ..., None])
    return logsumexp(-penalty * shoulder.left_negative(probability), b=top_chance[0], axis=1)


def _hedge(chance: np.ndarray, probability: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """(K, bins) the mean of p over the hypotheses, each weighted by its chance and by what a row is worth under it.

    F1 is 2 · TP / (flagged + π), so a row is worth 1 / (flagged + π). About the mean π is flagged.
    """
    flagged = (chance * prior).sum(axis=(1, 2), keepdims=True)
    weight = chance / (flagged + prior + TINY)
    return np.einsum("khc,khcb->kb", weight / weight.sum(axis=(1, 2), keepdims=True), probability)


def _quantiles(top: np.ndarray, top_chance: np.ndarray, purity: np.ndarray, overlap: float) -> np.ndarray:
    """(H, 3, K) quantiles of c, allowing that the rows at the top of the ranking may not all be positive.

    Rows of which a share ρ are positive, marked at c / ρ, look just like pure ones marked at c. No fit can tell them
    apart. There is the more room for it the lower c is, and the more reason to fear it the more the classes overlap.
    """
    doubt = np.interp(overlap, (APART, OVERLAPPING), (0, 1))
    most_purity = (top / TRUSTED_TOP).clip(max=1)[:, None] ** (doubt * DOUBT_LEVELS)  # (C, levels)
    true_top = (top[:, None] * np.maximum(purity[..., None] / most_purity, 1)).clip(max=1)

    # Each value's chance is spread evenly over a step of the grid, so that quantiles don't jump from point to point.
    log_top, step = np.log(top), np.log(top[1] / top[0])
    cell_ends = np.r_[log_top - step / 2, 0]
    cell = np.rint((np.log(true_top) - log_top[0]) / step).astype(int)
    n_outputs, n_curves, n_tops = top_chance.shape
    quantiles = np.empty((n_curves, len(LEVELS), n_outputs))
    for k, h in np.ndindex(n_outputs, n_curves):
        chance = np.bincount(cell[k, h].ravel(), np.repeat(top_chance[k, h], len(DOUBT_LEVELS)), n_tops)
        below = np.r_[0, chance.cumsum()]
        quantiles[h, :2, k] = np.interp(LEVELS[:2], np.r_[0, top_chance[k, h].cumsum()], cell_ends)
        quantiles[h, 2, k] = np.interp(LEVELS[2], below / below[-1], cell_ends)
    return np.exp(quantiles)


def _nearest_sigmoid(bins: Bins, probability: np.ndarray) -> Calibration:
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
