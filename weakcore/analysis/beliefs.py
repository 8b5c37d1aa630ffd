"""What a run believes about its own table's rows, given both their features and their weak labels."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.parallel import each
from weakcore.runs.run import Run
from weakcore.runs.scoring import bag_predictions
from weakcore.tables.table import Table

MOST_FINDS = 1_000_000
"""More than anyone works through, and about as many as a spreadsheet has rows."""
CHUNK_CELLS = 200_000
"""With many classes, each step on the whole table would take a gigabyte."""
TIE_BREAK = 1e-3
"""The probability's weight beside the belief. Where labels are complete every belief is 0, and it still ranks them."""
LEAST_INTEREST = 1e-6
"""Keeps a find whose belief and probability are both 0 above the cells that are no finds."""


class Listing(NamedTuple):
    """Cells in order of interest: the table row, the class and the belief in it."""

    rows: np.ndarray
    classes: np.ndarray
    chance: np.ndarray


class Beliefs:
    def __init__(self, run: Run) -> None:
        self.run, self.labels, self.kind = run, run.fit.labels, run.kind

    def _by_parts(self, work: Callable[[np.ndarray], np.ndarray], *width: int) -> np.ndarray:
        """`work` on every row, a few at a time."""
        labels, out = self.labels, np.empty((self.labels.n_rows, *width), np.float32)

        def part(rows: np.ndarray) -> None:
            out[rows] = work(rows)

        parts = min(self.run.probability.size // CHUNK_CELLS + 1, labels.n_rows)
        if labels.units.max() + 1 < labels.n_rows:  # rows that share a label can't be taken apart
            parts = 1
        each(part, np.array_split(np.arange(labels.n_rows), parts))
        return out

    @cached_property
    def belief(self) -> np.ndarray:
        return self._by_parts(partial(self.run.fit.posterior, self.run.probability), self.labels.n_outputs)

    @cached_property
    def highest(self) -> np.ndarray:
        """Each row's highest probability. A row is flagged if that is above the threshold."""
        return self.run.probability.max(1)

    def flagged(self, threshold: float) -> int:
        return int((self.highest > threshold).sum())

    @cached_property
    def _offered(self) -> np.ndarray:
        offered = self.kind.finds(self.labels, self.belief)
        offered[self.run.true_labels.rows] = False  # the user knows these already
        return offered

    def finds(self, most: int = MOST_FINDS) -> Listing:
        """The cells that `Wording.finds_text` describes, surest first."""
        belief, offered = self.belief, self._offered

        def interest(rows: np.ndarray) -> np.ndarray:
            return (belief[rows] + TIE_BREAK * self.run.probability[rows] + LEAST_INTEREST) * offered[rows]

        # The best cells lie in the rows with the best single cell, so only those rows' cells are ranked.
        interest_by_row = self._by_parts(lambda rows: interest(rows).max(axis=1))
        best_rows = np.sort(_top(interest_by_row, most))
        interest_by_cell = interest(best_rows).ravel()
        cells = _top(interest_by_cell, most)
        cells = cells[interest_by_cell[cells] > 0]
        place, classes = np.divmod(cells, self.labels.n_outputs)
        rows = best_rows[place]
        return Listing(rows, classes, belief[rows, classes])

    def completed(self, threshold: float) -> pd.DataFrame:
        """Each row's best label that agrees with its weak one. Tags also come as a 0/1 column each."""
        values = self.kind.complete(self.labels, self.belief, threshold)
        return self.kind.target.as_columns(values, self.labels.classes, "completed")

    def bags(self, table: Table | None) -> pd.DataFrame:
        """One row for each bag, with its label and the row that best explains a positive one."""
        assert self.run.bag_probability is not None
        bag, spec = self.labels.units, self.run.spec
        first = np.unique(bag, return_index=True)[1]
        ids = pd.Series(bag[first] + 1, name="bag")
        if table is not None and spec.weaken is None:
            ids = table.cells(str(spec.bag)).iloc[first]
        scores = bag_predictions(ids, np.bincount(bag), self.run.bag_probability)
        reasons = np.flatnonzero(self._offered)
        extra = {
            "bag_label": self.labels.naive_labels[first, 0].astype(int),
            "explaining_row": pd.Series(reasons + 1, index=bag[reasons], dtype="Int64").reindex(scores.index),
        }
        return pd.concat([scores, pd.DataFrame(extra)], axis=1)


def _top(values: np.ndarray, most: int) -> np.ndarray:
    """The positions of the largest values, largest first."""
    few = np.arange(len(values))
    if most < len(values):
        few = np.sort(np.argpartition(-values, most)[:most])
    return few[np.argsort(-values[few], kind="stable")]
