"""All the columns of a table in training."""

from collections.abc import Collection, Sequence
from typing import Self

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from weakcore.features.blocks import sample_rows, take_columns
from weakcore.features.categories import CategoryEncoder
from weakcore.features.dates import DateEncoder
from weakcore.features.encoder import Encoder
from weakcore.features.numeric import NumericEncoder
from weakcore.features.profiles.categories import CategoryProfile
from weakcore.features.profiles.column import ColumnProfile
from weakcore.features.profiles.dates import DateProfile
from weakcore.features.profiles.difference import Difference
from weakcore.features.profiles.numbers import NumericProfile
from weakcore.features.profiles.text import TextProfile
from weakcore.features.profiles.units import units_of
from weakcore.features.text import TextEncoder
from weakcore.tables.names import find_columns


class Profile(msgspec.Struct, frozen=True, eq=False):
    """Its parts run parallel to the encoders of the same columns, which its methods take."""

    n_sampled: int
    """The rows that it was made from."""
    numbers: NumericProfile
    others: tuple[ColumnProfile, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame, numbers: NumericEncoder, encoders: Sequence[Encoder]) -> Self:
        sampled = frame.take(sample_rows(frame))
        cells = _named(sampled, [encoder.column for encoder in encoders])
        others = [_fit_column(encoder, cells.iloc[:, i], len(frame)) for i, encoder in enumerate(encoders)]
        return cls(len(sampled), NumericProfile.fit(numbers, _named(sampled, numbers.columns)), tuple(others))

    def describes(self, numbers: NumericEncoder, encoders: Sequence[Encoder]) -> bool:
        profiled = [(profile.column, type(profile)) for profile in self.others]
        encoded = [(encoder.column, _PROFILE_OF[type(encoder)]) for encoder in encoders]
        return self.numbers.columns == numbers.columns and profiled == encoded

    def without(self, names: Collection[str]) -> Self:
        others = tuple(profile for profile in self.others if profile.column not in names)
        return replace(self, numbers=self.numbers.without(names), others=others)

    def with_units(self, written: pd.DataFrame) -> Self:
        return replace(self, numbers=replace(self.numbers, units=self._units(written)))

    def compare(
        self, numbers: NumericEncoder, encoders: Sequence[Encoder], frame: pd.DataFrame, written: pd.DataFrame
    ) -> list[Difference]:
        """The columns of a later file that differ. `written` is `frame` with its cells as the file had them."""
        sampled = frame.take(sample_rows(frame))
        found = self.numbers.compare(numbers, _named(sampled, numbers.columns), self._units(written), self.n_sampled)
        cells = _named(sampled, [encoder.column for encoder in encoders])
        for i, (profile, encoder) in enumerate(zip(self.others, encoders, strict=True)):
            if difference := profile.compare(encoder, cells.iloc[:, i], self.n_sampled):
                found.append(difference)
        return found

    def draw(self, column: str, encoders: Sequence[Encoder], n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """Synthetic cells for one column, like the filled ones of training."""
        for profile, encoder in zip(self.others, encoders, strict=True):
            if profile.column == column:
                return profile.draw(encoder, n_rows, rng)
        return self.numbers.draw(column, n_rows, rng)

    def _units(self, written: pd.DataFrame) -> dict[str, str]:
        sampled = written.take(sample_rows(written))
        return units_of(_named(sampled, self.numbers.columns), self.numbers.columns)


_PROFILE_OF: dict[type, type] = {CategoryEncoder: CategoryProfile, DateEncoder: DateProfile, TextEncoder: TextProfile}


def _fit_column(encoder: Encoder, cells: pd.Series, n_rows: int) -> ColumnProfile:
    if isinstance(encoder, CategoryEncoder):
        return CategoryProfile.fit(encoder, cells, n_rows)
    if isinstance(encoder, DateEncoder):
        return DateProfile.fit(encoder, cells)
    assert isinstance(encoder, TextEncoder)
    return TextProfile.fit(encoder, cells)


def _named(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Just these columns, in this order."""
    position = find_columns(frame, names)
    return take_columns(frame, np.array([position[name] for name in names], dtype=int))
