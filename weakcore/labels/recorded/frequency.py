"""How often true positives get recorded, read from held-out scores.

Toward the top of a good ranking nearly every row is positive, so the recorded rate levels off at the frequency c.
We fit rate = c · sigmoid(a · score + b) and profile the likelihood over c.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit, logsumexp

BINS = 24
GRID = 60


def _bins(recorded: np.ndarray, score: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """3 x BINS: mean score, recorded weight and all weight, with the bins finest where the recorded rows are."""
    steps = np.linspace(0, 1, BINS // 2 + 1)[1:]
    reference = np.sort(score[recorded] if recorded.any() else score)
    sample = np.sort(score[:: len(score) // 2000 + 1])
    edges = [
        part[(share * (len(part) - 1)).astype(int)] for part, share in ((reference, steps[:-1]), (sample, 1 - steps**2))
    ]
    code = np.searchsorted(np.sort(np.concatenate(edges)), score)
    total, hits, scores = (np.bincount(code, weight * values, BINS) for values in (1, recorded, score))
    mean = scores / total.clip(1e-12)
    centre = np.average(mean, weights=total)
    return np.array([(mean - centre) / (np.sqrt(np.average((mean - centre) ** 2, weights=total)) + 1e-6), hits, total])


def fit_link(x: np.ndarray, hits: np.ndarray, total: np.ndarray, c: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The best log-likelihood over a ≥ 0 and b, summed over the last axis, and the fitted sigmoid.

    By Fisher scoring.
    """
    share = (hits.sum(-1, keepdims=True) + 0.5) / (total.sum(-1, keepdims=True) + 1)
    prior = (share / c).clip(max=0.95)
    b = np.log(prior / (1 - prior))
    a = np.full_like(b, 0.5)
    for step in range(25):
        p = expit(a * x + b)
        unrecorded = (1 - c * p).clip(1e-9)
        slope, information = (hits - total * c * p) * (1 - p) / unrecorded, total * c * p * (1 - p) ** 2 / unrecorded
        gb, ga, bb, ab, aa = (
            v.sum(-1, keepdims=True) for v in (slope, slope * x, information, information * x, information * x * x)
        )
        ga, aa, bb = ga - 0.01 * a, aa + 0.02, bb + 0.01
        da, db = (bb * ga - ab * gb) / (aa * bb - ab**2), (aa * gb - ab * ga) / (aa * bb - ab**2)
        length = (1 if step < 15 else 0.5) / np.maximum(1, np.maximum(abs(da), abs(db)) / (1 + a / 2))
        a, b = (a + length * da).clip(0), np.where(a + length * da > 0, b + length * db, b + (gb / bb).clip(-1, 1))
    p = expit(a * x + b)
    return (hits * np.log(c * p + 1e-12) + (total - hits) * np.log(1 - c * p + 1e-12)).sum(-1), p


def estimate_frequency(recorded: np.ndarray, scores: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """3 x K: the low end, value and high end of each label's frequency.

    Labels borrow from one another: their frequencies scatter round a common one, by as much as the data show.
    """
    weight = weight / (weight[recorded.any(1)].mean() if recorded.any() else 1)
    x, hits, total = np.stack([_bins(r, s, weight) for r, s in zip(recorded.T, scores.T, strict=True)], axis=1)[
        :, :, None
    ]
    share = (hits.sum(-1) + 0.5) / (total.sum(-1) + 1)
    # Even in log c, with finer steps near 1, where a few percent decide whether any label is missing.
    lowest = np.clip(np.median(share), 1e-5, 0.05) if len(share) == 1 else 0.02
    grid = np.exp(np.linspace(np.log(lowest), 0, GRID * 2))[:-1]
    grid = np.r_[grid[grid < 0.9], 0.9, 0.93, 0.96, 0.98, 0.99, 1.0]
    profile, fitted = fit_link(x, hits, total, grid[:, None])
    profile = np.where(grid >= share.clip(max=1), profile, -1e9)
    profile -= profile.max(1, keepdims=True)
    if len(share) > 1:
        profile = _borrow(profile, np.log(grid))
    best = profile.argmax(1)
    near = profile >= profile.max(1, keepdims=True) - 2
    low, high = grid[near.argmax(1)], grid[::-1][near[:, ::-1].argmax(1)]
    mass = np.exp(profile - profile.max(1, keepdims=True))
    value = np.exp(mass @ np.log(grid) / mass.sum(1))
    # Where even the top of the ranking is mixed, the level is an extrapolation, and the true frequency may be higher.
    at_best, recorded_so_far = fitted[np.arange(len(best)), best], hits[:, 0, ::-1].cumsum(1)[:, ::-1]
    top = hits[:, 0] * (recorded_so_far - hits[:, 0] <= 0.25 * recorded_so_far[:, :1])
    purity = ((top * at_best).sum(1) + 1e-9) / (top.sum(1) + 1e-9)
    purity = np.average(purity, weights=hits.sum((1, 2)) + 1e-9)
    return np.array([np.minimum(low, value), value, np.maximum(high, value) / purity.clip(0.05)]).clip(max=1)


def _borrow(profile: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Each label's log-posterior over the grid, with the common level and the scatter integrated out."""
    scatter = np.array([0.02, 0.1, 0.2, 0.4])[:, None, None]
    prior = np.exp(-0.5 * ((grid[:, None] - grid) / scatter) ** 2).reshape(-1, len(grid)) + 1e-9
    prior /= prior.sum(1, keepdims=True)
    likelihood = np.exp(profile)
    evidence = likelihood @ prior.T
    belief = np.log(evidence).sum(0)
    belief = np.exp(belief - logsumexp(belief))
    return np.log(likelihood * ((belief / evidence) @ prior) + 1e-300)


def uneven_marking(recorded: np.ndarray, probability: np.ndarray, weight: np.ndarray) -> bool:
    """Whether rows clearly apart from the negatives are still marked at very different rates.

    Classes that merely overlap shade into one another, so there are as many rows that are barely possible as rows that
    are doubtful. A crowd of doubtful rows with few barely possible ones is what marking with a bias leaves behind.
    """
    band = np.searchsorted([0.03, 0.2, 0.75], probability)
    negative, barely, doubtful, sure = np.bincount(band, weight, 4) / weight.sum()
    enough = recorded[band == 2].sum() >= 20
    return bool(enough and negative > 0.2 and barely < 0.7 * doubtful and doubtful > 0.5 * sure)
