"""Whether a file to score still means what the training file did."""

import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.errors import ChangedColumnsWarning
from weakcore.features.encoding import Features
from weakcore.features.profiles.difference import Difference
from weakcore.tables.names import find_columns
from weakcore.tables.text import spread

PROBED_ROWS = 300
"""The rows on which a column's effect is measured, which gives it to about a tenth of its size."""
MIN_EFFECT = 0.1
"""A column matters if it moves the probabilities by this share of how much they differ between rows."""
MIN_VARIATION = 0.02
"""Probabilities are taken to differ by at least this much, as those of a few similar rows hardly do."""
MAX_PROBED_COLUMNS = 20
"""With more changed columns than this, they are only judged together."""
LISTED_COLUMNS = 5

CHANGED = "Some columns no longer mean what they did in training, so the predictions would be wrong."

Probability = Callable[[pd.DataFrame], np.ndarray]
"""A model, from rows to probabilities of shape (n_rows, n_classes)."""


class Comparison(NamedTuple):
    changed: list[Difference]
    """The columns that matter to the model and have plainly changed their meaning."""
    drifted: list[Difference]
    """Every other column that differs."""

    def describe_changed(self) -> str:
        """A line for each changed column, with old beside new."""
        lines = [CHANGED] + [
            f"'{change.column}': {change.problem} In training: {change.before}. Now: {change.after}."
            for change in self.changed[:LISTED_COLUMNS]
        ]
        if len(self.changed) > LISTED_COLUMNS:
            lines.append(f"And {len(self.changed) - LISTED_COLUMNS:,} more.")
        return "\n".join(lines)

    def warn(self, stacklevel: int) -> None:
        """Warn of any changed columns. `stacklevel` counts from the caller."""
        if self.changed:
            warnings.warn(self.describe_changed(), ChangedColumnsWarning, stacklevel=stacklevel + 1)


def compare_with_training(
    features: Features, probability: Probability, frame: pd.DataFrame, written: pd.DataFrame | None = None
) -> Comparison:
    """How `frame` differs from the table that `features` were fitted on. `written` has its cells with their units."""
    if features.profile is None or frame.empty:
        return Comparison([], [])
    find_columns(frame, features.columns)  # so that one message names all that are missing
    written = frame if written is None else written
    differences = features.profile.compare(features.numbers, features.encoders, frame, written)
    suspects = [difference.column for difference in differences if difference.problem]
    changed = set(_columns_that_matter(suspects, features, probability, frame)) if suspects else set()
    return Comparison(
        [difference for difference in differences if difference.column in changed],
        [difference for difference in differences if difference.column not in changed],
    )


def _columns_that_matter(
    suspects: list[str], features: Features, probability: Probability, frame: pd.DataFrame
) -> list[str]:
    """Those whose new cells give other probabilities than cells like training's would.

    Influence in training would not tell: a weak column that is a thousand times too large can decide every row.
    """
    assert features.profile is not None
    rng = np.random.default_rng(0)
    rows = frame.take(np.resize(spread(len(frame), PROBED_ROWS), PROBED_ROWS))
    position = find_columns(rows, suspects)
    drawn = {name: features.profile.draw(name, features.encoders, PROBED_ROWS, rng) for name in suspects}

    def probability_with_new(columns: Sequence[str]) -> np.ndarray:
        """With the file's own cells in these columns, and synthetic ones in the other suspects."""
        mixed = rows.copy(deep=False)
        for name in drawn.keys() - set(columns):
            mixed.isetitem(position[name], drawn[name])
        return probability(mixed)

    restored = probability_with_new([])
    variation = max(abs(restored - restored.mean(axis=0)).max(axis=1).mean(), MIN_VARIATION)

    def matter(columns: Sequence[str]) -> bool:
        moved = abs(probability_with_new(columns) - restored).max(axis=1).mean()
        return bool(moved >= MIN_EFFECT * variation)

    if not matter(suspects):
        return []
    if not 1 < len(suspects) <= MAX_PROBED_COLUMNS:
        return suspects
    return [name for name in suspects if matter([name])] or suspects
