"""How held-out scores spread within bags and between them.

Positive bags can score high for two reasons: many of their rows are positive, or all their rows differ a little, as
the parts of a lot share an oven. Only the first says which rows are positive.
"""

from typing import NamedTuple

import numpy as np
from scipy.stats import f as f_distribution

BAG_EFFECT_LEVEL = 0.01
"""Of the F-test of whether negative rows differ from bag to bag."""
SMALL_BAG_EFFECT, LARGE_BAG_EFFECT = 0.03, 0.1
"""Shares of the negative rows' variance that lie between bags. The folds' models differ by about the first anyway."""
NEARLY_ALL = 0.9
"""A shift of a whole bag reads as a witness share of about 1."""
STANDING_OUT = 2.5
"""Rows stand out if scores vary this many times as much within positive bags as within negative ones.

On synthetic lots, effects of whole bags gave ratios below 2, and clustered positives among such effects above 3.
"""
FLAT = 0.1
"""Scores don't tell a bag's rows apart if less than this share of their variance lies within bags."""


class Spread(NamedTuple):
    """A one-way analysis of variance by bag."""

    within: float
    between: float
    """The two mean squares."""
    total: float
    n_rows: int
    n_bags: int


def spread_of(scores: np.ndarray, bag: np.ndarray) -> Spread:
    """Of (n,) scores, with n above 0. The bags' codes may have gaps."""
    _, code, sizes = np.unique(bag, return_inverse=True, return_counts=True)
    bag_means = (np.bincount(code, scores) / sizes)[code]
    n_rows, n_bags = len(scores), len(sizes)
    within = np.sum((scores - bag_means) ** 2) / max(n_rows - n_bags, 1)
    between = np.sum((bag_means - scores.mean()) ** 2) / max(n_bags - 1, 1)
    return Spread(within, between, scores.var(ddof=n_rows > 1), n_rows, n_bags)


def credible_witness_share(scores: np.ndarray, bag: np.ndarray, in_positive_bag: np.ndarray) -> float:
    """The highest witness share that can be believed, from (n,) arrays. Above it, whole bags may be what differs.

    Negative bags show how far bags differ for reasons other than positive rows. If they don't, any share is credible.
    If they differ much, and no rows stand out within positive bags, no clustering at all is.
    """
    if in_positive_bag.all() or not in_positive_bag.any():
        return 1.0
    negative = spread_of(scores[~in_positive_bag], bag[~in_positive_bag])
    if not 1 < negative.n_bags < negative.n_rows:
        return 1.0
    critical_ratio = f_distribution.isf(BAG_EFFECT_LEVEL, negative.n_bags - 1, negative.n_rows - negative.n_bags)
    bag_effect = 1 - negative.within / max(negative.total, 1e-12)
    if negative.between <= critical_ratio * negative.within or bag_effect < SMALL_BAG_EFFECT:
        return 1.0
    positive = spread_of(scores[in_positive_bag], bag[in_positive_bag])
    rows_stand_out = positive.within > STANDING_OUT * negative.within
    return NEARLY_ALL if rows_stand_out or bag_effect < LARGE_BAG_EFFECT else 0.0


def is_flat_within_bags(scores: np.ndarray, bag: np.ndarray, in_positive_bag: np.ndarray) -> bool:
    """Whether the rows of a positive bag all get about the same score. All are (n,)."""
    if not in_positive_bag.any():
        return False
    return bool(spread_of(scores[in_positive_bag], bag[in_positive_bag]).within < FLAT * scores.var())
