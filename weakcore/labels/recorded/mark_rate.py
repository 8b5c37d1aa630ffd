"""How the rate of marks rises along a held-out ranking, and the fit of P(marked | f) = e · sigmoid(a · f + b) to it."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from weakcore.labels.targets import sigmoid

EDGES = 11
"""Bins are cut at this many places in each of three ways. Finer ones change the fit by less than its noise."""
N_BINS = 3 * EDGES + 1
SAMPLED_ROWS = 2000
"""Enough to place the edges by."""
MOST_POOLS = 16
"""A fit for each of many rare tags is slow, and follows the noise in their few marks."""
SLOPE_RIDGE = 0.01
"""Keeps the slope finite where the classes are perfectly apart."""
DAMPING = 0.01
"""Added to the Fisher information, which is singular where no row is in doubt."""
MOST_STEPS, FULL_STEPS = 24, 14
"""Fisher scoring can circle an optimum that fits badly, so its later steps are halved."""
SETTLED = 0.01
"""A fit stops when its next step would gain less log-likelihood than this."""
TINY = 1e-7


class Bins(NamedTuple):
    """Held-out rows in order of their score. Each array has shape (K, bins), and a bin may be empty."""

    score: np.ndarray
    """The mean score, less `centre` and over `scale`."""
    rows: np.ndarray
    marks: np.ndarray
    arrived: np.ndarray
    """The rows' mean chance that a mark has had time to arrive."""
    centre: np.ndarray
    scale: np.ndarray
    """(K, 1), as is `centre`."""

    @property
    def mark_rank(self) -> np.ndarray:
        """The share of the marks that rank below the middle of each bin."""
        below = self.marks.cumsum(axis=1) - self.marks / 2
        return below / self.marks.sum(axis=1, keepdims=True).clip(TINY)

    @property
    def recorded_share(self) -> np.ndarray:
        """(K,) the share of rows that will have a mark, once all have arrived."""
        return self.marks.sum(axis=1) / (self.rows * self.arrived).sum(axis=1).clip(TINY)

    def mark_rate(self, among: np.ndarray) -> float:
        """The same over all outputs, in the bins that this (K, bins) mask picks."""
        return float((self.marks * among).sum() / (self.rows * self.arrived * among).sum().clip(TINY))


def pool_outputs(observed: np.ndarray) -> np.ndarray:
    """(K,) the pool of each output. Many are pooled by how common they are, into pools with about as many marks."""
    n_marks = observed.sum(axis=0)
    if len(n_marks) <= MOST_POOLS:
        return np.arange(len(n_marks))
    rarest_first = np.argsort(n_marks, kind="stable")
    marks_before = np.empty_like(n_marks)
    marks_before[rarest_first] = n_marks[rarest_first].cumsum() - n_marks[rarest_first]
    return np.unique(MOST_POOLS * marks_before // (n_marks.sum() + 1), return_inverse=True)[1]


def bin_by_score(
    observed: np.ndarray, scores: np.ndarray, weight: np.ndarray, arrived: np.ndarray, pool: np.ndarray
) -> Bins:
    """From (n, K) marks and scores, (n,) weights and chances of arrival, and the (K,) `pool_outputs`.

    From here on, a pool's cells are the rows of one output. A marked row counts as one observation.
    """
    is_marked = observed.any(axis=1)
    weight = weight / (weight[is_marked].mean() if is_marked.any() else 1)
    totals = np.empty((4, pool.max() + 1, N_BINS))
    for k in range(pool.max() + 1):
        outputs = np.flatnonzero(pool == k)
        marked, score = observed.T[outputs].ravel(), scores.T[outputs].ravel()
        cell_weight, cell_arrived = np.tile(weight, len(outputs)), np.tile(arrived, len(outputs))
        code = np.searchsorted(_edges(marked, score), score)
        totals[:, k] = [np.bincount(code, cell_weight * values, N_BINS) for values in (1, marked, score, cell_arrived)]
    rows, marks, score_total, arrived_total = totals
    mean_score = score_total / rows.clip(TINY)
    centre = np.average(mean_score, axis=1, weights=rows, keepdims=True)
    scale = np.sqrt(np.average((mean_score - centre) ** 2, axis=1, weights=rows, keepdims=True)) + TINY
    standard = np.where(rows > 0, (mean_score - centre) / scale, 0)
    return Bins(standard, rows, marks, arrived_total / rows.clip(TINY), centre, scale)


def _edges(marked: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Cuts among the marks, finest among the lowest; among all rows, finest among the highest; and at even steps."""
    sample = np.sort(score[:: len(score) // SAMPLED_ROWS + 1])
    of_marks = np.sort(score[marked]) if marked.any() else sample
    levels = np.linspace(0, 1, EDGES + 2)[1:-1]
    among_marks = of_marks[(levels**1.5 * len(of_marks)).astype(int)]
    among_rows = sample[((1 - levels**2) * len(sample)).astype(int)]
    evenly = np.linspace(of_marks[len(of_marks) // 200], among_marks[-1], EDGES)
    return np.sort(np.concatenate([among_marks, among_rows, evenly]))


class SigmoidFit(NamedTuple):
    slope: np.ndarray
    offset: np.ndarray
    log_likelihood: np.ndarray
    probability: np.ndarray
    """p in each bin. The other arrays lack this last axis."""


def fit_sigmoid(score: np.ndarray, marks: np.ndarray, rows: np.ndarray, propensity: np.ndarray) -> SigmoidFit:
    """Maximise Σ marks · log(e · p) + (rows − marks) · log(1 − e · p) over a ≥ 0 and b, with p = sigmoid(a · f + b).

    The arguments broadcast to (..., bins), and each leading index is a fit of its own. All are made at once, by
    Fisher scoring, and each drops out when it has settled.
    """
    arrays = np.broadcast_arrays(score, marks, rows, propensity)
    shape = arrays[0].shape
    data = np.array(arrays, np.float32).reshape(4, -1, shape[-1])
    score, marks, rows, propensity = data
    prior = (marks.sum(axis=1) + 0.5) / ((rows * propensity).sum(axis=1) + 1)
    offset = logit(prior.clip(max=0.95))
    slope = np.ones_like(offset)
    active = np.arange(len(offset))
    for step in range(MOST_STEPS):
        slope_step, offset_step, gain = _scoring_step(slope[active], offset[active], *data[:, active])
        length = 1 if step < FULL_STEPS else 0.5
        slope[active] += length * slope_step
        offset[active] += length * offset_step
        active = active[gain > SETTLED]
        if not len(active):
            break
    probability = _sigmoid(slope, offset, score)
    rate = (propensity * probability).astype(float).clip(TINY**2, 1 - TINY)
    log_likelihood = (marks * np.log(rate) + (rows - marks) * np.log1p(-rate)).sum(axis=1)
    slope, offset, log_likelihood = (values.reshape(shape[:-1]) for values in (slope, offset, log_likelihood))
    return SigmoidFit(slope, offset, log_likelihood, probability.reshape(shape))


def _sigmoid(slope: np.ndarray, offset: np.ndarray, score: np.ndarray) -> np.ndarray:
    return sigmoid((slope[:, None] * score + offset[:, None]).clip(-30, 30))


def _scoring_step(
    slope: np.ndarray,
    offset: np.ndarray,
    score: np.ndarray,
    marks: np.ndarray,
    rows: np.ndarray,
    propensity: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One step of Fisher scoring for a and b, and about twice the log-likelihood that it should gain."""
    probability = _sigmoid(slope, offset, score)
    rate = propensity * probability
    sensitivity = (1 - probability) / (1 - rate).clip(TINY)
    gradient = (marks - rows * rate) * sensitivity  # by the log-odds, as is the information
    information = rows * rate * (1 - probability) * sensitivity

    gradient_b = gradient.sum(axis=1)
    gradient_a = np.vecdot(gradient, score) - SLOPE_RIDGE * slope
    information_bb = information.sum(axis=1, dtype=float) + DAMPING
    information_ab = np.vecdot(information, score).astype(float)
    information_aa = np.vecdot(information, score**2) + SLOPE_RIDGE + DAMPING
    determinant = (information_aa * information_bb - information_ab**2).clip(DAMPING**2)
    step_a = (information_bb * gradient_a - information_ab * gradient_b) / determinant
    step_b = (information_aa * gradient_b - information_ab * gradient_a) / determinant

    at_bound = slope + step_a <= 0
    step_a = np.where(at_bound, -slope, step_a)
    step_b = np.where(at_bound, gradient_b / information_bb, step_b)
    gain = abs(step_a * gradient_a) + abs(step_b * gradient_b)
    trust_radius = 1 + slope / 2
    shrink = np.maximum(1, np.maximum(abs(step_a), abs(step_b)) / trust_radius)
    return step_a / shrink, step_b / shrink, gain
