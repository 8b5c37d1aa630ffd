"""What the profiles of a category, a date and a free text have in common."""

from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd

from weakcore.features.profiles.difference import EMPTIED, Difference, has_drifted, is_emptied, with_blanks


class FilledCells(NamedTuple):
    """How the filled cells of a later file compare with those of training."""

    n_filled: int
    before: str
    after: str
    distance: float
    """The share of them that would have to change for the two to look alike."""
    problem: str = ""


class ColumnProfile(msgspec.Struct, frozen=True):
    """One column in training. Its methods take the column's encoder, which knows its levels or terms."""

    column: str
    filled: float
    """The share of rows that had a value."""

    def compare(self, encoder: Any, cells: pd.Series, n_training: int) -> Difference | None:
        """How these cells differ, or None if they look as the `n_training` profiled rows did."""
        found = self._compare_filled(encoder, cells)
        filled = found.n_filled / len(cells)
        problem = EMPTIED if is_emptied(found.n_filled, len(cells), self.filled) else found.problem
        values_drifted = has_drifted(found.distance, self.filled * n_training, found.n_filled)
        blanks_drifted = has_drifted(abs(filled - self.filled), n_training, len(cells))
        if not (problem or values_drifted or blanks_drifted):
            return None
        return Difference(
            self.column, with_blanks(found.before, self.filled), with_blanks(found.after, filled), problem
        )

    def draw(self, encoder: Any, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """Synthetic cells like the filled ones of training."""
        raise NotImplementedError

    def _compare_filled(self, encoder: Any, cells: pd.Series) -> FilledCells:
        raise NotImplementedError
