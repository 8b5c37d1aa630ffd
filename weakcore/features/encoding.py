"""Columns to a matrix of features: decided once at fit, replayed on any later table."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from weakcore.features.columns import describe_columns, take_columns
from weakcore.features.encoders import Category, Date, Terms
from weakcore.features.numeric import Numbers
from weakcore.parallel import each, one_blas_thread
from weakcore.tables.names import find_columns

MOST_LEVELS = 100
ALL_LEVELS = 2_000
ALL_TERMS = 1_000
CHUNK_CELLS = 2_000_000


class Features(msgspec.Struct, frozen=True, dict=True, eq=False):
    """The columns that are learned from, how each is encoded, and why the others were left out."""

    columns: tuple[str, ...]
    left_out: dict[str, str]
    numbers: Numbers
    encoders: tuple[Category | Date | Terms, ...]

    def __post_init__(self) -> None:
        encoded = [*self.numbers.columns, *(encoder.column for encoder in self.encoders)]
        if not len(encoded) == len(self.columns) == len(set(encoded)) or set(encoded) != set(self.columns):
            raise ValueError("columns and their encoders disagree")

    @classmethod
    def fit(cls, frame: pd.DataFrame, keep: Collection[str] = ()) -> "Features":
        """Decide how to encode each column. Those in `keep` are learned from even if they look like ids."""
        described = describe_columns(frame, keep)
        names = [column.name for column in described]
        left_out = {column.name: column.reason for column in described if column.reason}
        # Features follow the names, not the file, so that reordering the columns changes no model.
        order = sorted(range(len(names)), key=lambda i: (len(names[i]), names[i].casefold()))
        numeric, categories, dates, texts = (
            [i for i in order if described[i].kind == kind] for kind in ("number", "category", "date", "text")
        )
        levels = int(np.clip(ALL_LEVELS // max(len(categories), 1), 2, MOST_LEVELS))
        encoders: list[Category | Date | Terms] = [
            *(Category.fit(names[i], frame.iloc[:, i], levels) for i in categories),
            *(Date.fit(names[i], frame.iloc[:, i]) for i in dates),
            *(Terms.fit(names[i], frame.iloc[:, i], max(ALL_TERMS // len(texts), 1)) for i in texts),
        ]
        numbers = Numbers.fit(take_columns(frame, np.array(numeric, dtype=int)), [names[i] for i in numeric])
        features = cls(tuple(name for name in names if name not in left_out), left_out, numbers, tuple(encoders))
        barren = {encoder.column: "Its rows have no word in common." for encoder in encoders if not encoder.roles}
        return features.without(barren) if barren else features

    @cached_property
    def source(self) -> np.ndarray:
        """For each feature, the index in `columns` of the column that it comes from."""
        position = {name: i for i, name in enumerate(self.columns)}
        numbers = np.array([position[name] for name in self.numbers.columns], dtype=int)[self.numbers.source]
        return np.concatenate([numbers, *(np.full(len(e.roles), position[e.column]) for e in self.encoders)])

    @cached_property
    def roles(self) -> np.ndarray:
        """For each feature: "number", "level" (0/1 of a category), "blank" (0/1) or "term" (TF-IDF)."""
        return np.array(self.numbers.roles + [role for encoder in self.encoders for role in encoder.roles], dtype=str)

    def without(self, reasons: Mapping[str, str]) -> "Features":
        """These features less some columns, each with the reason to give the user. The rest keep their order."""
        return Features(
            tuple(name for name in self.columns if name not in reasons),
            self.left_out | dict(reasons),
            self.numbers.without(reasons),
            tuple(encoder for encoder in self.encoders if encoder.column not in reasons),
        )

    def with_date_order(self, order: str) -> "Features":
        """These features, reading 01/02/2024 in this order where their own column was not text that showed one."""
        encoders = (replace(e, order=e.order or order) if isinstance(e, Date) else e for e in self.encoders)
        return replace(self, encoders=tuple(encoders))

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        """A finite float32 matrix with a row for each of the frame's. Columns are matched by name."""
        position = find_columns(frame, self.columns)
        out = np.zeros((len(frame), len(self.roles)), dtype=np.float32)
        start = len(self.numbers.source)
        numeric = np.array([position[name] for name in self.numbers.columns], dtype=int)
        self.numbers.write(take_columns(frame, numeric), out[:, :start])
        for encoder in self.encoders:
            stop = start + len(encoder.roles)
            encoder.write(frame.iloc[:, position[encoder.column]], out[:, start:stop])
            start = stop
        return out

    def through(self, frame: pd.DataFrame, work: Callable[[np.ndarray], np.ndarray], out: np.ndarray) -> np.ndarray:
        """Fill `out` with `work` on each row's features. A long table goes through in chunks, side by side."""
        size = int(np.clip(CHUNK_CELLS // (len(self.roles) + 4 * out.shape[1]), 500, 16_000))

        def chunk(start: int) -> None:
            if len(X := self.transform(frame.iloc[start : start + size])):
                out[start : start + size] = work(X)

        with one_blas_thread():
            each(chunk, range(0, max(len(frame), 1), size))  # even a table without rows must have the columns
        return out
