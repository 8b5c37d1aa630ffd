"""What speaks for each curve of the propensity. Every result here has shape (H,), and all but one are logs."""

import numpy as np
from scipy.special import expit, logsumexp

from weakcore.labels.recorded.hypotheses import TOP_SHARE, Hypotheses, mean_over
from weakcore.labels.recorded.mark_rate import TINY
from weakcore.labels.recorded.propensity import RULES, SMOOTH_STEPS, STEPS
from weakcore.labels.recorded.shoulder import Shoulder

TAIL = 8
"""No curve is exactly right, so a gain Δ in log-likelihood counts as TAIL · log(1 + Δ / TAIL)."""
MOST_STEP_LEAD = 4
"""A step may fit best only because p is no sigmoid, which more marks can't rule out. So its lead is capped."""
RULE_RATES = (0.8, 0.92)
"""Marks look more like a rule's as their rate at the top of the ranking rises through this range."""
RULE_RATIO = 8
"""A rule is all or nothing, so where marks look like one, steps above this ratio gain and those under it lose."""
WELL_APART, STEP_PENALTY = 0.8, 80
"""A step loses log-chance at this rate as the separation falls short of that."""
SHOULDER_PENALTY = 10
"""A curve loses this much log-chance if it takes a whole shoulder of the scores to be negatives."""
SHOULDER_SEPARATION = (0.75, 0.85)
"""That sets in over this range of the best separation. Classes that overlap leave a shoulder of doubtful rows."""


def evidence_of_fit(hypotheses: Hypotheses, gain: np.ndarray) -> np.ndarray:
    """From each curve's gain in log-likelihood over random marking. Tags share their misfits, so K count as √K."""
    gain = gain / np.sqrt(len(hypotheses.bins.marks))
    tempered = np.sign(gain) * TAIL * np.log1p(abs(gain) / TAIL)
    is_step = np.array([curve.shape in STEPS for curve in hypotheses.curves])
    return tempered.clip(max=tempered[~is_step].max() + MOST_STEP_LEAD)


def separation(hypotheses: Hypotheses, top_chance: np.ndarray) -> np.ndarray:
    """How well apart each curve leaves the classes: the mean p of its positives, Σ p² / Σ p."""
    positives = (top_chance * hypotheses.prior).sum(axis=(0, 2))
    sure_positives = (top_chance * mean_over(hypotheses.fit.probability**2, hypotheses.bins.rows)).sum(axis=(0, 2))
    return sure_positives / positives.clip(TINY)


def evidence_for_steps(hypotheses: Hypotheses, separation: np.ndarray) -> np.ndarray:
    """A step in the marking looks just like a clear kind of positive beside a diffuse one, all marked at random.

    That is the commoner case. So a step is believed only as far as the top rows are all marked, as by a rule. A smooth
    one is also believed as far as it leaves the classes well apart.
    """
    bins = hypotheses.bins
    shapes, ratios = np.array(hypotheses.curves).T
    top_rate = bins.mark_rate(bins.mark_rank > 1 - TOP_SHARE)
    like_a_rule = np.interp(top_rate, RULE_RATES, (TINY, 1)) * (ratios / RULE_RATIO) ** 2
    well_apart = np.exp(-STEP_PENALTY * (WELL_APART - separation).clip(min=0))
    is_rule, is_smooth_step = np.isin(shapes, RULES), np.isin(shapes, SMOOTH_STEPS)
    return np.log(np.select([is_rule, is_smooth_step], [like_a_rule, np.maximum(like_a_rule, well_apart)], 1))


def evidence_of_shoulder(
    shoulder: Shoulder, hypotheses: Hypotheses, top_chance: np.ndarray, separation: np.ndarray
) -> np.ndarray:
    """For a single output."""
    bins, fit = hypotheses.bins, hypotheses.fit
    penalty = SHOULDER_PENALTY * np.interp(separation.max(), SHOULDER_SEPARATION, (0, 1))
    score = (shoulder.score - bins.centre[0]) / bins.scale[0]
    probability = expit(fit.slope[0, ..., None] * score + fit.offset[0, ..., None])
    # In logs, since with many rows a chance can be so small that `logsumexp` overflows on it as a weight.
    log_chance = np.log(top_chance[0].astype(float) + np.finfo(float).tiny)
    return logsumexp(log_chance - penalty * shoulder.left_negative(probability), axis=1)
