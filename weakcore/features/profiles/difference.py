"""How a column of a later file differs from training, and the tests that every kind of column shares."""

import msgspec
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtrc

SIGNIFICANCE = 1e-3
"""How rarely chance may give a difference that is called plain. Ten rows that all agree just reach it."""
MAX_LOST_SHARE = 1 / 3
"""A column is emptied once it has lost more than this share of the values that training had."""
MIN_DRIFT = 0.1
"""A difference in fewer than a tenth of the rows is not worth a line."""
KOLMOGOROV_CRITICAL = 1.95
"""Two samples of one distribution are further apart than this, times √(1/n + 1/m), once in 1,000."""

EMPTIED = "Many of its values are missing."


class Difference(msgspec.Struct, frozen=True):
    """One column, in training and in a later file, in words for the user."""

    column: str
    before: str
    after: str
    problem: str = ""
    """How its meaning has plainly changed. Empty for ordinary drift."""


def plainly_exceeds(count: ArrayLike, total: ArrayLike, share: ArrayLike) -> np.ndarray:
    """Whether `count` of `total` is more than `share`, by a one-sided binomial test. Few rows never show it."""
    return bdtrc(np.asarray(count) - 1, total, np.clip(share, 0, 1)) < SIGNIFICANCE


def is_emptied(n_filled: ArrayLike, n_rows: int, filled_before: ArrayLike) -> np.ndarray:
    most_blank = 1 - (1 - MAX_LOST_SHARE) * np.asarray(filled_before)
    return plainly_exceeds(n_rows - np.asarray(n_filled), n_rows, most_blank)


def has_drifted(distance: ArrayLike, n_before: ArrayLike, n_after: ArrayLike) -> np.ndarray:
    """Whether a distance between two distributions, as a share of the rows, is both sizeable and beyond chance."""
    chance = KOLMOGOROV_CRITICAL * np.sqrt(1 / np.maximum(n_before, 1) + 1 / np.maximum(n_after, 1))
    return np.greater(distance, np.maximum(MIN_DRIFT, chance))


def with_blanks(values: str, filled: float) -> str:
    """A description of the filled cells, and then the share of blank ones."""
    if filled == 0:
        return "all blank"
    blank = f"{1 - filled:.0%}"
    return values if blank == "0%" else f"{values}; {blank} blank"
