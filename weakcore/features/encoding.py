"""Columns to a matrix of features: decided once at fit, replayed on any later table."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from weakcore.features.blocks import take_columns
from weakcore.features.categories import CategoryEncoder
from weakcore.features.columns import Column, ColumnKind, describe_columns
from weakcore.features.dates import DateEncoder
from weakcore.features.encoder import Encoder
from weakcore.features.numeric import NumericEncoder
from weakcore.features.profiles.profile import Profile
from weakcore.features.text import TextEncoder
from weakcore.parallel import each, one_blas_thread
from weakcore.tables.names import find_columns

ONE_HOT_BUDGET = 2_000
TERM_BUDGET = 1_000
"""The features that all categories, and all texts, share out. The matrix is dense, so its width costs memory."""
ONE_HOT_PER_COLUMN = (2, 100)
"""The fewest and most. A level beyond the hundredth has under 1% of the rows, too few to learn much from."""

CHUNK_CELLS = 2_000_000
"""A chunk of so many float32 cells stays in the processor's cache."""
CHUNK_ROWS = (500, 16_000)
"""The fewest and most: smaller chunks are mostly overhead, and larger ones leave cores idle."""
CELLS_PER_OUTPUT = 4
"""The working arrays that a model needs for each of its outputs."""


class Features(msgspec.Struct, frozen=True, dict=True, eq=False):
    """The columns that are learned from, how each is encoded, and why the others were left out."""

    columns: tuple[str, ...]
    left_out: dict[str, str]
    numbers: NumericEncoder
    encoders: tuple[Encoder, ...]
    """One for each column that is not numeric. Their features follow those of `numbers`."""
    profile: Profile | None = None
    """What the columns looked like in training. Runs saved in formats 1 and 2 have none."""

    def __post_init__(self) -> None:
        encoded = [*self.numbers.columns, *(encoder.column for encoder in self.encoders)]
        if sorted(encoded) != sorted(set(self.columns)) or len(encoded) != len(self.columns):
            raise ValueError("columns and their encoders disagree")
        if self.profile and not self.profile.describes(self.numbers, self.encoders):
            raise ValueError("columns and their profiles disagree")

    @classmethod
    def fit(cls, frame: pd.DataFrame, keep: Collection[str] = ()) -> Self:
        """Decide how to encode each column. Those in `keep` are learned from even if they look like ids."""
        described = describe_columns(frame, keep)
        names = [column.name for column in described]
        positions = _positions_by_kind(described)
        max_one_hot = int(np.clip(ONE_HOT_BUDGET // max(len(positions["category"]), 1), *ONE_HOT_PER_COLUMN))
        max_terms = max(TERM_BUDGET // max(len(positions["text"]), 1), 1)
        encoders: list[Encoder] = [
            *(CategoryEncoder.fit(names[i], frame.iloc[:, i], max_one_hot) for i in positions["category"]),
            *(DateEncoder.fit(names[i], frame.iloc[:, i]) for i in positions["date"]),
            *(TextEncoder.fit(names[i], frame.iloc[:, i], max_terms) for i in positions["text"]),
        ]
        numeric = take_columns(frame, np.array(positions["number"], dtype=int))
        numbers = NumericEncoder.fit(numeric, [names[i] for i in positions["number"]])
        left_out = {column.name: column.reason for column in described if column.reason}
        columns = tuple(name for name in names if name not in left_out)
        profile = Profile.fit(frame, numbers, encoders)
        return cls(columns, left_out, numbers, tuple(encoders), profile)._without_wordless_texts()

    @cached_property
    def source(self) -> np.ndarray:
        """For each feature, the position in `columns` of the column that it comes from."""
        position = {name: i for i, name in enumerate(self.columns)}
        numeric = np.array([position[name] for name in self.numbers.columns], dtype=int)
        others = [np.full(len(encoder.roles), position[encoder.column]) for encoder in self.encoders]
        return np.concatenate([numeric[self.numbers.source], *others])

    @cached_property
    def roles(self) -> np.ndarray:
        """For each feature: "number", "level" (0/1 of a category), "blank" (0/1) or "term" (TF-IDF)."""
        return np.array(self.numbers.roles + [role for encoder in self.encoders for role in encoder.roles], dtype=str)

    def encoders_of[E: Encoder](self, encoder_type: type[E]) -> dict[str, E]:
        """The encoders of one kind of column, such as every free text's, by the column's name."""
        return {encoder.column: encoder for encoder in self.encoders if isinstance(encoder, encoder_type)}

    def term_of(self, feature: int) -> str:
        """The word that a feature with the role "term" stands for."""
        terms = [term for encoder in self.encoders_of(TextEncoder).values() for term in encoder.terms]
        return terms[np.count_nonzero(self.roles[:feature] == "term")]

    def without(self, reasons: Mapping[str, str]) -> Self:
        """These features less some columns, each with the reason to give the user. The rest keep their order."""
        return replace(
            self,
            columns=tuple(name for name in self.columns if name not in reasons),
            left_out=self.left_out | dict(reasons),
            numbers=self.numbers.without(reasons),
            encoders=tuple(encoder for encoder in self.encoders if encoder.column not in reasons),
            profile=self.profile and self.profile.without(reasons),
        )

    def without_terms(self, column: str, terms: Collection[str]) -> Self:
        """These features, blind to some terms of a text column."""
        encoders = tuple(
            encoder.without(terms) if isinstance(encoder, TextEncoder) and encoder.column == column else encoder
            for encoder in self.encoders
        )
        return replace(self, encoders=encoders)._without_wordless_texts()

    def _without_wordless_texts(self) -> Self:
        wordless = [encoder.column for encoder in self.encoders if not encoder.roles]
        return self.without(dict.fromkeys(wordless, "Its rows have no word in common.")) if wordless else self

    def with_date_order(self, order: str) -> Self:
        """These features, reading 01/02/2024 in this order where their own column was not text that showed one."""
        encoders = tuple(
            replace(encoder, order=encoder.order or order) if isinstance(encoder, DateEncoder) else encoder
            for encoder in self.encoders
        )
        return replace(self, encoders=encoders)

    def with_units(self, written: pd.DataFrame) -> Self:
        """These features, remembering the units of the cells as they were written, which typed numbers have lost."""
        return replace(self, profile=self.profile and self.profile.with_units(written))

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        """A finite float32 matrix of shape (n_rows, n_features). Columns are matched by name."""
        position = find_columns(frame, self.columns)
        X = np.zeros((len(frame), len(self.roles)), dtype=np.float32)
        numeric = np.array([position[name] for name in self.numbers.columns], dtype=int)
        start = len(self.numbers.source)
        self.numbers.encode(take_columns(frame, numeric), X[:, :start])
        for encoder in self.encoders:
            stop = start + len(encoder.roles)
            encoder.encode(frame.iloc[:, position[encoder.column]], X[:, start:stop])
            start = stop
        return X

    def through(self, frame: pd.DataFrame, work: Callable[[np.ndarray], np.ndarray], out: np.ndarray) -> np.ndarray:
        """Fill `out`, of shape (n_rows, n_outputs), with `work(X)`."""
        return self.in_chunks(frame, lambda rows: work(self.transform(frame.iloc[rows])), out)

    def in_chunks(self, frame: pd.DataFrame, work: Callable[[slice], np.ndarray], out: np.ndarray) -> np.ndarray:
        """Fill `out` with `work(rows)`. A long table goes in chunks whose features fit the cache, side by side."""
        find_columns(frame, self.columns)  # Even a table without rows must have the columns.
        cells_per_row = len(self.roles) + CELLS_PER_OUTPUT * out.shape[1]
        chunk_rows = int(np.clip(CHUNK_CELLS // cells_per_row, *CHUNK_ROWS))

        def fill_chunk(start: int) -> None:
            rows = slice(start, start + chunk_rows)
            out[rows] = work(rows)

        starts = range(0, len(frame), chunk_rows)
        with one_blas_thread():
            each(fill_chunk, starts)
        return out


def _positions_by_kind(columns: list[Column]) -> dict[ColumnKind, list[int]]:
    """Ordered by name (x2 before x10) and not as in the file, so that reordering the columns changes no model."""
    by_name = sorted(range(len(columns)), key=lambda i: (len(columns[i].name), columns[i].name.casefold()))
    positions: dict[ColumnKind, list[int]] = defaultdict(list)
    for i in by_name:
        positions[columns[i].kind].append(i)
    return positions
