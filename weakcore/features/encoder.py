"""What the encoders of a category, a date and a free text have in common."""

from typing import Literal

import msgspec
import numpy as np
import pandas as pd

Role = Literal["number", "level", "blank", "term"]
"""What a feature is: a quantity, the 0/1 of a category's level, the 0/1 of a blank cell, or a term's TF-IDF weight."""


class Encoder(msgspec.Struct, frozen=True, dict=True, eq=False):
    """Turns one column into features."""

    column: str
    has_blanks: bool
    """Whether training saw a blank. If so, the last feature is 1 where the cell is blank."""

    @property
    def roles(self) -> list[Role]:
        """The role of each feature."""
        blank: list[Role] = ["blank"] if self.has_blanks else []
        return self._value_roles() + blank

    def encode(self, cells: pd.Series, out: np.ndarray) -> None:
        """Write the features into `out`, of shape (n_rows, n_features), which starts as zeros."""
        is_blank = self._encode_values(cells, out)
        if self.has_blanks:
            out[:, -1] = is_blank

    def _value_roles(self) -> list[Role]:
        raise NotImplementedError

    def _encode_values(self, cells: pd.Series, out: np.ndarray) -> np.ndarray:
        """Write the first features, those of `_value_roles`, and return which cells are blank."""
        raise NotImplementedError
