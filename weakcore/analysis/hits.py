"""How many of a list's first entries should be right. docs/list.md has the method."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.stats import binom

from weakcore.analysis.beliefs import Listing
from weakcore.evaluation.intervals import TAIL, Estimate
from weakcore.labels.odds import SHIFTS, shift_to_match, shifted_mean
from weakcore.runs.run import Run

N_SIZES = 40
"""The lengths at which the curve is worked out, even in log size. Between them it is all but straight."""
LEAST_HELD_OUT = 100
"""A list with fewer held-out entries is too short to be measured on its own."""
LEAST_SHARE_OF_FINDS = 0.5
"""So is one with less than this share of all the expected finds: it holds too few of the labels."""
_ANY_SHIFT = np.r_[0, SHIFTS]
"""If no entry at all was held out, nothing says how far their chances can be trusted."""

ShareRight = Callable[[np.ndarray], np.ndarray]
"""From (m, K) bool cells of the held-out rows to the share that is true: its value, and then draws of it."""


class HitsCurve(NamedTuple):
    sizes: np.ndarray
    """(S,) rising, from 0 to the length of the whole list."""
    draws: np.ndarray
    """(1 + resamples, S) the expected number of right entries among the first so many."""

    @classmethod
    def of(cls, run: Run, listing: Listing) -> Self:
        """`listing` is all of the run's finds, surest first."""
        held_out, n_finds = run.fit.held_out, len(listing.rows)
        if not n_finds:
            return cls(np.zeros(1, int), np.zeros((2, 1)))
        by_true_labels = run.update.counts
        share_right = _by_true_labels(run) if by_true_labels else _by_weak_labels(run)
        place = pd.Index(held_out.rows).get_indexer(pd.Index(listing.rows))
        is_measured = np.isin(place, run.update.truth.places) if by_true_labels else place >= 0
        rank = np.full(held_out.probability.shape, n_finds)
        rank[place[is_measured], listing.classes[is_measured]] = np.flatnonzero(is_measured)

        shortest = _shortest_measurable(listing.chance, is_measured)
        shift = _ANY_SHIFT
        if is_measured.any():
            shift = shift_to_match(listing.chance[:shortest], share_right(rank < shortest))
        sizes = np.unique(np.r_[np.geomspace(1, n_finds, N_SIZES).round().astype(int), shortest])
        precision = [
            share_right(rank < size) if size > shortest else shifted_mean(listing.chance[:size], shift)
            for size in sizes
        ]
        hits = np.maximum.accumulate(np.column_stack(precision) * sizes, axis=1)
        return cls(np.r_[0, sizes], np.pad(hits, ((0, 0), (1, 0))))

    def hits(self, size: int) -> Estimate:
        """The number right among the first `size`. Its 90% interval adds the luck of these very rows."""
        expected = np.array([np.interp(size, self.sizes, draw) for draw in self.draws])
        luck = np.random.default_rng(0).uniform(size=len(expected) - 1)
        counts = binom.ppf(luck, size, (expected[1:] / max(size, 1)).clip(0, 1))
        low, high = np.quantile(counts, [TAIL, 1 - TAIL], method="nearest")
        value = round(expected[0])
        return Estimate(value, min(int(low), value), max(int(high), value))

    def longest_with(self, precision: float) -> int:
        """The longest list of which at least this share should be right. It may be empty."""
        sizes = np.arange(self.sizes[-1] + 1)
        return int(sizes[np.interp(sizes, self.sizes, self.draws[0]) >= precision * sizes][-1])


def _by_true_labels(run: Run) -> ShareRight:
    def share_right(listed: np.ndarray) -> np.ndarray:
        draws = run.update.share_right(listed)
        return np.r_[np.median(draws), draws]

    return share_right


def _by_weak_labels(run: Run) -> ShareRight:
    """Finds that the user knows already are not listed. They are measured with the list, and then taken away."""
    held_out, labels, target = run.fit.held_out, run.fit.held_out_labels, run.kind.target
    scores = target.link(held_out.probability.astype(float))
    if held_out.other_tags_shift is not None:
        scores = scores + held_out.other_tags_shift
    probability, posterior, bootstrap = target.probability(scores), labels.posterior(scores), held_out.bootstrap()
    is_known = np.zeros(run.probability.shape, bool)
    is_known[run.true_labels.rows] = run.true_labels.values
    known_finds = is_known[held_out.rows] & (labels.naive_labels == 0)

    def share_right(listed: np.ndarray) -> np.ndarray:
        known = known_finds & (posterior >= posterior[listed].min())
        n_listed, n_known = (labels.weight @ cells.sum(axis=1) for cells in (listed, known))
        together = run.kind.scores.finds_precision(labels, probability, listed | known, bootstrap)
        return ((together * (n_listed + n_known) - n_known) / n_listed).clip(0, 1)

    return share_right


def _shortest_measurable(chance: np.ndarray, is_held_out: np.ndarray) -> int:
    expected = chance.cumsum(dtype=float)
    enough = (is_held_out.cumsum() >= LEAST_HELD_OUT) & (expected >= LEAST_SHARE_OF_FINDS * expected[-1])
    return int(enough.argmax()) + 1 if enough.any() else len(chance)
