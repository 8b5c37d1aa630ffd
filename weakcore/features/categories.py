"""A category as features: one-hot for its common levels, and frequency encoding for a long tail."""

import re
from collections import Counter
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from weakcore.features.encoder import Encoder, Role
from weakcore.tables.cells import NO, YES, yes_and_no
from weakcore.tables.text import BLANKS, as_text, distinct, fold

MAX_STORED_LEVELS = 50_000
"""Bounds the run file. Rarer levels count as never seen."""

_LEADING_ZEROS_OR_FULL_STOP = re.compile(r"^0+(?=\d+$)|(?<=\w\w)\.$")
_NEEDS_FOLDING = r"[^ -~]|  |^0|\.$|[.,]0+$"
"""Any other trimmed value needs only lower case, which Arrow gives many times faster than `fold`."""
_AMOUNT = re.compile(r"[$€£¥]? ?(-?\d+(?:\.\d+)?) ?(?:[^\W\d]*|[%$€£])")


def read_levels(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's index into a list of levels, which ignore case, padding and leading zeros.

    A blank is the level "". The list ends with it, so that the index -1 of an empty cell finds it too.
    """
    codes, spellings = distinct(as_text(cells))
    levels = pc.ascii_lower(spellings).to_pylist()
    for i in np.flatnonzero(pc.match_substring_regex(spellings, _NEEDS_FOLDING)).tolist():
        levels[i] = _LEADING_ZEROS_OR_FULL_STOP.sub("", fold(levels[i]))
    return codes, [*("" if level in BLANKS else level for level in levels), ""]


class CategoryEncoder(Encoder, frozen=True):
    """A 0/1 feature for each of the first `n_one_hot` levels and, if there are more, how common the row's level is."""

    levels: tuple[str, ...]
    """Commonest first."""
    shares: np.ndarray
    """The share of training rows at each level, of shape (n_levels,)."""
    n_one_hot: int

    def __post_init__(self) -> None:
        if self.shares.shape != (len(self.levels),) or not 0 <= self.n_one_hot <= len(self.levels):
            raise ValueError("levels and their shares disagree")
        if not ((self.shares >= 0) & (self.shares <= 1)).all():
            raise ValueError("a share is out of range")

    @classmethod
    def fit(cls, name: str, cells: pd.Series, max_one_hot: int) -> Self:
        codes, levels = read_levels(cells)
        rows_per_spelling = np.bincount(codes % len(levels), minlength=len(levels))
        counts: Counter[str] = Counter()
        for level, n_rows in zip(levels, rows_per_spelling.tolist(), strict=True):
            counts[level] += n_rows
        has_blanks = counts.pop("") > 0
        commonest = sorted(counts, key=lambda level: (-counts[level], level))
        one_hot = commonest[:max_one_hot]
        # In the long tail, a level seen once is treated like one never seen.
        tail = [level for level in commonest[max_one_hot:MAX_STORED_LEVELS] if counts[level] > 1]
        shares = np.array([counts[level] / len(cells) for level in one_hot + tail], dtype=np.float32)
        return cls(name, has_blanks, tuple(one_hot + tail), shares, len(one_hot))

    def look_up(self, cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's position in `levels`, which is `len(levels)` if it has none, and which cells are blank."""
        codes, levels = read_levels(cells)
        known = self._positions_of_numbers if cells.dtype.kind in "iuf" else self._positions
        positions = np.array([known.get(level, len(self.levels)) for level in levels])
        is_blank = np.array([not level for level in levels])
        return positions[codes], is_blank[codes]

    @property
    def _has_tail(self) -> bool:
        return len(self.levels) > self.n_one_hot

    def _value_roles(self) -> list[Role]:
        one_hot: list[Role] = ["level"] * self.n_one_hot
        return [*one_hot, "number"] if self._has_tail else one_hot

    def _encode_values(self, cells: pd.Series, out: np.ndarray) -> np.ndarray:
        positions, is_blank = self.look_up(cells)
        rows = np.flatnonzero(positions < self.n_one_hot)
        out[rows, positions[rows]] = 1
        if self._has_tail:
            out[:, self.n_one_hot] = np.pad(self.shares, (0, 1))[positions]  # 0 for an unknown level
        return is_blank

    @cached_property
    def _positions(self) -> dict[str, int]:
        """A later file may spell a yes/no column in another way, as a workbook has TRUE for a German CSV's WAHR."""
        positions = {level: position for position, level in enumerate(self.levels)}
        if pair := yes_and_no(self.levels):
            yes, no = pair
            return dict.fromkeys(YES, positions[yes]) | dict.fromkeys(NO, positions[no])
        return positions

    @cached_property
    def _positions_of_numbers(self) -> dict[str, int]:
        """A later file that happens to have only "2 years" or "10%" arrives as the numbers 2 and 10."""
        numbers = {}
        for level, position in reversed(self._positions.items()):  # The commoner of two levels wins.
            if amount := _AMOUNT.fullmatch(level):
                numbers[fold(str(float(amount[1])))] = position
        return numbers | self._positions
