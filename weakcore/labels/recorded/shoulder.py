"""What the spread of the scores says of where the positives are, apart from the marks.

The negatives' scores tend to form one hump, whose upper tail falls ever faster (it is log-concave). Rows in excess of
such a tail form a shoulder, or a second hump, and are likely to be positives even if few of them are marked.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

N_BARS, SMOOTHING = 40, 1.2
"""The histogram's bars, and the deviation in bars of the kernel that smooths it."""
OUTLIERS = 0.002
"""The share of the rows at each end that the histogram leaves out."""
EMPTY_BAR = 1e-5
"""Keeps the log of a bar finite."""
FULL_SHOULDER = 0.1
"""A shoulder with less than this share of the rows may be noise, and counts for less."""


class Shoulder(NamedTuple):
    """The bars of the scores' histogram, from the negatives' peak upward."""

    score: np.ndarray
    rows: np.ndarray
    """As shares of all rows."""
    tail: np.ndarray
    """The part of them that a log-concave tail accounts for."""

    def left_negative(self, probability: np.ndarray) -> np.ndarray:
        """The share of the shoulder that these (..., bars) probabilities take to be negatives."""
        negatives = (1 - probability) * self.rows
        excess = (negatives - self.tail).clip(min=0).sum(axis=-1)
        return excess / max((self.rows - self.tail).sum(), FULL_SHOULDER)


def find_shoulder(score: np.ndarray, weight: np.ndarray) -> Shoulder:
    """From (n,) scores. The negatives' peak is the lowest that is at least half as high as any."""
    low, high = np.quantile(score, [OUTLIERS, 1 - OUTLIERS])
    counts, edges = np.histogram(score, N_BARS, (low, high + EMPTY_BAR), weights=weight)
    rows = gaussian_filter1d(counts / weight.sum(), SMOOTHING)
    stops_rising = np.diff(rows, append=0) <= 0
    peak = np.argmax(stops_rising & (rows >= rows.max() / 2))
    log_rows = np.log(rows[peak:] + EMPTY_BAR)
    steepest_so_far = np.minimum.accumulate(np.diff(log_rows).clip(max=0))
    tail = np.exp(log_rows[0] + np.r_[0, steepest_so_far.cumsum()])
    return Shoulder((edges[peak:-1] + edges[peak + 1 :]) / 2, rows[peak:], tail)
