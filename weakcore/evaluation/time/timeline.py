"""Marks over time, and the share of them that has arrived."""

from typing import Self

import lightgbm
import numpy as np
from msgspec import Struct, structs
from sklearn.tree import DecisionTreeRegressor

from weakcore.evaluation.time.column import Time, bin_edges
from weakcore.labels.likelihood import WeakLabels
from weakcore.splits.splitter import Splitter

MOST_SPANS, MARKS_A_SPAN, LEAST_SPANS = 40, 15, 4
"""A span with fewer marks would show little but noise."""
PILOT = {
    "objective": "poisson",
    "num_leaves": 8,
    "learning_rate": 0.3,
    "max_bin": 31,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
PILOT_ROUNDS, PILOT_ROWS = 30, 10_000
"""A rough model is enough, as it is only summed over spans."""
LEAST_GAIN = 4.5
"""The log-likelihood that a step in the arrival curve must gain: three standard errors."""
LEAST_ARRIVED = 0.01
"""Above 0, so that a mark in a span that has next to none stays possible."""


class Timeline(Struct, frozen=True, eq=False):
    """The table in B spans of time with about equally many rows."""

    name: str
    is_date: bool
    edges: np.ndarray
    """(B + 1,) in days since 1970, or in the column's own numbers."""
    marks_a_row: np.ndarray
    """(B,)"""
    arrived: np.ndarray | None = None
    """(B,) a positive's chance of having its mark, relative to the span in which that is highest."""
    judged_from: float | None = None
    """Rows from this time on were held out, period by period."""

    @classmethod
    def of(cls, time: Time, labels: WeakLabels) -> Self:
        marks = labels.naive_labels.sum(axis=1)
        edges = bin_edges(time.values, int(np.clip(labels.n_labels // MARKS_A_SPAN, LEAST_SPANS, MOST_SPANS)))
        timeline = cls(time.name, time.is_date, edges, np.empty(0))
        rows = timeline.sum_by_span(time, labels.weight)
        return structs.replace(timeline, marks_a_row=timeline.sum_by_span(time, labels.weight * marks) / rows)

    def span_of(self, values: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges[1:-1], values, side="right")

    def sum_by_span(self, time: Time, values: np.ndarray) -> np.ndarray:
        dated = np.isfinite(time.values)
        return np.bincount(self.span_of(time.values[dated]), values[dated], len(self.edges) - 1)

    def arrived_at(self, values: np.ndarray) -> np.ndarray:
        """`arrived` for rows with these times. A row without a time gets the mean."""
        assert self.arrived is not None
        return np.where(np.isnan(values), self.arrived.mean(), self.arrived[self.span_of(values)])

    def with_arrival(
        self, time: Time, X: np.ndarray, labels: WeakLabels, splitter: Splitter, rng: np.random.Generator
    ) -> Self:
        """Few marks in a span may mean few positives, or marks that have not come. The features tell which.

        A model of the marks that can't see the time says how many a span's rows would have at any other time. The
        ratio of marks to that number is fitted as a step function, by a Poisson regression tree on the spans.
        """
        marks = labels.naive_labels.sum(axis=1).astype(float)
        one_mark = np.average(labels.weight, weights=marks)  # so that counts are of real marks, not weighted ones
        observed = self.sum_by_span(time, labels.weight * marks) / one_mark
        expected = self.sum_by_span(time, labels.weight * _expected_marks(X, labels, splitter, rng)) / one_mark
        if not observed.any():
            return self
        spans = np.arange(len(observed))[:, None]
        steps = DecisionTreeRegressor(criterion="poisson", min_impurity_decrease=LEAST_GAIN / expected.sum())
        # The tree can't make a leaf without marks, so each span gets a sliver of one.
        ratio = steps.fit(spans, observed / expected + LEAST_ARRIVED / 10, expected).predict(spans)
        return structs.replace(self, arrived=(ratio / ratio.max()).clip(LEAST_ARRIVED))


def _expected_marks(X: np.ndarray, labels: WeakLabels, splitter: Splitter, rng: np.random.Generator) -> np.ndarray:
    """(n,) each row's marks as a small model predicts them that learned from the other half of the rows."""
    marks, half = labels.naive_labels.sum(axis=1), splitter.assign_parts(labels, 2, rng)
    expected = np.full(len(X), np.average(marks, weights=labels.weight))
    for k in (0, 1):
        others = np.flatnonzero(half != k)
        kept, weight = splitter.subsample(labels.take(others), PILOT_ROWS, rng)
        rows = others[kept]
        if marks[rows].any() and np.ptp(X[rows], axis=0).any():
            data = lightgbm.Dataset(X[rows], marks[rows], weight=weight / weight.mean(), params=PILOT)
            expected[half == k] = lightgbm.train(PILOT, data, PILOT_ROUNDS).predict(X[half == k], num_threads=1)
    return expected
