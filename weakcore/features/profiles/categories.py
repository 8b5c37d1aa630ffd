"""A category in training, and whether a later file has renamed its levels."""

from typing import Self

import numpy as np
import pandas as pd

from weakcore.features.categories import CategoryEncoder, read_levels
from weakcore.features.profiles.column import ColumnProfile, FilledCells
from weakcore.features.profiles.difference import SIGNIFICANCE, plainly_exceeds

MIN_RENAMED_SHARE = 0.1
"""Levels are renamed when at least this share of the rows has left known levels for unknown ones."""
MIN_LEVELS_KEPT = 0.5
"""Renaming keeps the number of levels. One new month in place of six old ones is just a later file."""
COMPARED_LEVELS = 10
"""Drift is measured on the commonest levels and the rest together, as many rare levels always differ by chance."""
SHOWN_LEVELS = 4
SHOWN_CHARACTERS = 30

RENAMED = "Known values have gone, and unknown ones stand in their place."


class CategoryProfile(ColumnProfile, frozen=True):
    unseen: float
    """The share of filled cells that new rows should have at unknown levels.

    It is the share at levels that were seen once or not stored (Good, 1953).
    """

    @classmethod
    def fit(cls, encoder: CategoryEncoder, cells: pd.Series, n_rows: int) -> Self:
        """`cells` is a sample of the `n_rows` on which the encoder was fitted."""
        positions, is_blank = encoder.look_up(cells)
        counts = np.r_[np.round(encoder.shares * n_rows), 0][positions[~is_blank]]
        return cls(encoder.column, float((~is_blank).mean()), float((counts <= 1).sum() / max(len(counts), 1)))

    def draw(self, encoder: CategoryEncoder, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        shares = encoder.shares.astype(float)
        return rng.choice(np.array(encoder.levels, object), n_rows, p=shares / shares.sum())

    def _compare_filled(self, encoder: CategoryEncoder, cells: pd.Series) -> FilledCells:
        positions, is_blank = encoder.look_up(cells)
        positions = positions[~is_blank]
        n_filled, n_levels = len(positions), len(encoder.levels)
        before = encoder.shares / max(self.filled, encoder.shares.sum())
        shown_before = _describe(pd.Series(before, encoder.levels))
        if not n_filled:
            return FilledCells(0, shown_before, "", 0)

        codes, spellings = read_levels(cells)
        filled_codes = codes[~is_blank]
        spelt = np.array(spellings, object)[filled_codes]
        levels = pd.Series(spelt)
        after = np.bincount(positions, minlength=n_levels + 1)[:n_levels] / n_filled
        gaps = (after - before)[:COMPARED_LEVELS]
        total_variation = (abs(gaps).sum() + abs(gaps.sum())) / 2
        renamed = self._are_renamed(before, after, levels[positions == n_levels], n_filled)
        shown_after = _describe(levels.value_counts(normalize=True))
        return FilledCells(n_filled, shown_before, shown_after, total_variation, RENAMED if renamed else "")

    def _are_renamed(self, before: np.ndarray, after: np.ndarray, unknown: pd.Series, n_filled: int) -> bool:
        """New levels beside the old ones are drift. In place of old ones, they are those under another name."""
        if not plainly_exceeds(len(unknown), n_filled, self.unseen + MIN_RENAMED_SHARE):
            return False
        gone = before[after == 0]
        gone_by_chance = before @ (1 - before) ** n_filled
        all_missed_by_chance = max(1 - gone.sum(), 0) ** n_filled
        if gone.sum() - gone_by_chance < MIN_RENAMED_SHARE or all_missed_by_chance > SIGNIFICANCE:
            return False
        n_gone = min(_effective_number(gone), len(unknown) / 2)  # A few rows can't show many levels.
        return _effective_number(unknown.value_counts().to_numpy()) > MIN_LEVELS_KEPT * n_gone


def _effective_number(sizes: np.ndarray) -> float:
    """(Σs)² / Σs², the inverse Simpson index: how many levels there would be if all were equally common."""
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def _describe(shares: pd.Series) -> str:
    """`shares` is indexed by level, commonest first."""
    shown = [f"{str(level)[:SHOWN_CHARACTERS]} {share:.0%}" for level, share in shares.head(SHOWN_LEVELS).items()]
    return ", ".join(shown) + (", …" if len(shares) > SHOWN_LEVELS else "")
