"""How many rows and folds each preset gets. Work is counted in these, and never in seconds."""

from typing import NamedTuple

import numpy as np

from weakcore.labels.likelihood import WeakLabels
from weakcore.splits.splitter import FoldPlan

MOST_FEATURE_CELLS, MOST_LABEL_CELLS = 60_000_000, 5_000_000
"""So that a wide table, or one with many classes, still fits in about a gigabyte."""
LEAST_ROWS = 2000
PLENTY = 3000
"""With this many informative labels, a tenth of them is enough to judge a model by."""
LONG = 100_000
"""A table with more rows than this gets more work."""


class Budget(NamedTuple):
    most_rows: int
    most_rows_of_several_outputs: int
    rows_a_rare_label: float
    """Beyond this multiple of the rarer label, more rows of the commoner one teach little."""
    always_useful_rows: int
    scarce_folds: FoldPlan
    """Scarce labels are all held out in turn. An even number of folds keeps two cores busy."""
    plentiful_folds: FoldPlan
    plentiful_from: tuple[int, int] = (PLENTY, 12_000)
    """Labels are plentiful above this number of them, on over this number of rows."""

    def n_rows(self, labels: WeakLabels, n_features: int) -> int:
        """How many rows are learned from."""
        marked = int(labels.is_marked.sum())
        one_output = labels.n_outputs == 1
        rarer = min(marked, labels.n_rows - marked) if one_output else labels.n_rows
        most = (self.most_rows if one_output else self.most_rows_of_several_outputs) * effort(labels)
        useful = max(self.rows_a_rare_label * rarer, self.always_useful_rows)
        fits_in_memory = min(MOST_FEATURE_CELLS // n_features, MOST_LABEL_CELLS // labels.n_outputs)
        return int(max(min(most, useful, fits_in_memory), LEAST_ROWS))

    def fold_plan(self, labels: WeakLabels) -> FoldPlan:
        least_labels, least_rows = self.plentiful_from
        plentiful = labels.n_labels > least_labels and labels.n_rows > least_rows
        return self.plentiful_folds if plentiful else self.scarce_folds


def effort(labels: WeakLabels) -> float:
    """From 1 to 2, rising with the square root of the table's length, so that more rows give a better model."""
    return float(np.clip(np.sqrt(labels.weight.sum() / LONG), 1, 2))


# The published methods get no extra effort, as they are slow enough: their useful rows never pass their most.
BLEND = {
    "best": Budget(LONG, LONG, 20, 20_000, FoldPlan(6, 6), FoldPlan(10, 2)),
    "quick": Budget(12_000, 20_000, 6, 6_000, FoldPlan(4, 4), FoldPlan(4, 2), plentiful_from=(PLENTY // 5, 0)),
    "published": Budget(200_000, 200_000, 0, 200_000, FoldPlan(5, 5, refit=True), FoldPlan(5, 1, refit=True)),
}
CASCADE = {
    "best": Budget(30_000, 30_000, 20, 20_000, FoldPlan(5, 5), FoldPlan(5, 5)),
    "quick": Budget(8_000, 8_000, 6, 6_000, FoldPlan(5, 5), FoldPlan(5, 5)),
    "published": Budget(10_000, 10_000, 0, 10_000, FoldPlan(5, 5), FoldPlan(5, 5)),
}
