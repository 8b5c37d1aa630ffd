"""The true labels that a model may learn from. A column given only for display is never among them."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from msgspec import Struct

from weakcore.labels import kind_of
lazy from weakcore.labels.likelihood import WeakLabels
lazy from weakcore.labels.reading import Truth

Origin = Literal["drawn", "known", "label column"]
"""A row was drawn by us; or the user had its label already; or that label is what the weak one was read from."""


class Answer(Struct, frozen=True):
    """One row's, as the app and the files keep it."""

    names: tuple[str, ...] | None
    """Its true classes: ("1",) for yes, () for no or none. None is "can't tell"."""
    density: float | None = None
    """How much likelier the row was to be drawn than the table's average row, if that is known."""


class TrueLabels(NamedTuple):
    """Those of a rows, as arrays. No row is here twice."""

    rows: np.ndarray
    values: np.ndarray
    """(a, K) bool."""
    origin: np.ndarray
    """(a,) of `Origin`."""
    density: np.ndarray
    """(a,) as in `Answer`, or NaN."""

    @classmethod
    def of(cls, rows: np.ndarray, values: np.ndarray, origin: Origin, density: np.ndarray | float = np.nan) -> Self:
        rows = np.asarray(rows, int)
        return cls(rows, np.asarray(values, bool), np.full(len(rows), origin, "U12"), np.full(len(rows), density))

    @classmethod
    def none(cls, n_outputs: int) -> Self:
        return cls.of(np.empty(0), np.empty((0, n_outputs)), "known")

    @classmethod
    def from_answers(cls, answers: Mapping[int, Answer], classes: Sequence[str]) -> Self:
        """Rows that the user can't tell are left out, which supposes that they are like others of their score."""
        given = {row: answer for row, answer in answers.items() if answer.names is not None}
        values = np.array([[name in (answer.names or ()) for name in classes] for answer in given.values()], bool)
        density = np.array([answer.density for answer in given.values()], float)
        return cls.of(np.array(list(given)), values.reshape(len(given), len(classes)), "drawn", density)

    @classmethod
    def given_with(cls, labels: WeakLabels, known: Truth | None) -> Self:
        """Those that the user had before training: in the weak labels' own column, and as `known`."""
        true = cls.none(labels.n_outputs)
        sources: tuple[tuple[Truth | None, Origin], ...] = (
            (kind_of(labels).known(labels), "label column"),
            (known, "known"),
        )
        for truth, origin in sources:
            if truth is not None:
                true = true.updated(cls.of(np.flatnonzero(truth.known), truth.values[truth.known], origin))
        return true

    @property
    def is_drawn(self) -> np.ndarray:
        return self.origin == "drawn"

    @property
    def is_informative(self) -> np.ndarray:
        """Rows that we didn't draw, if they all have one label, were chosen for it and say nothing of other rows."""
        others_differ = len(np.unique(self.values[~self.is_drawn], axis=0)) > 1
        return self.is_drawn | others_differ

    def take(self, places: np.ndarray) -> Self:
        return type(self)(*(part[places] for part in self))

    def updated(self, newer: Self) -> Self:
        """Both together, by row. Where both have a row, the newer label counts."""
        both = type(self)(*(np.concatenate(parts) for parts in zip(newer, self, strict=True)))
        return both.take(np.unique(both.rows, return_index=True)[1])
