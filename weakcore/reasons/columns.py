"""What each column did to a row's score: how far the score falls when the cell is replaced by other rows' values.

For row x, column j and output k, with the column's reference values v and their weights w_v:

    effect = log-odds_k(x) − Σ_v w_v · log-odds_k(x with x_j = v).

For a model that is additive in log-odds this is the column's Shapley value. Where columns interact, it is the effect of
one with the others held as they are, so effects need not add up to the score.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.model import Model
from weakcore.reasons.variants import Variants, log_odds, score_variants
from weakcore.reasons.words import text_columns

VARIANTS_A_ROW = 40
"""The predictions that one row's reasons may cost. The columns share them out as reference values."""
MOST_VALUES = 7
"""More reference values hardly change which columns come first."""
REFERENCE_ROWS = 2_000
"""Enough to place a column's quantiles within a few percent."""


class Reference(NamedTuple):
    """A few values that stand for a whole column."""

    values: pd.Series
    weights: np.ndarray


def references(model: Model, sample: pd.DataFrame) -> list[Reference]:
    """One for each of the sample's `learned_columns`. A text is compared with a blank."""
    n_values = int(np.clip(VARIANTS_A_ROW // sample.shape[1], 1, MOST_VALUES))
    texts, no_text = text_columns(model), Reference(pd.Series([None], dtype="str"), np.ones(1))
    found = []
    for name, cells in sample.items():
        if name in texts:
            found.append(no_text)
        else:
            rows, counts = typical_rows(cells, n_values)
            found.append(Reference(cells.iloc[rows], counts / n_values))
    return found


def typical_rows(cells: pd.Series, n_values: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows at the middles of `n_values` equal slices of the sorted column, and how many slices each value fills.

    Values without an order are sorted commonest first. A single slice then gives the commonest.
    """
    has_order = cells.dtype.kind in "iufMm"
    codes = pd.factorize(cells if has_order else cells.astype("str"), sort=True, use_na_sentinel=False)[0]
    rarity = -np.bincount(codes)[codes]
    order = np.argsort(codes, kind="stable") if has_order else np.lexsort((codes, rarity))
    middles = (np.arange(n_values) + 0.5) / n_values if has_order or n_values > 1 else np.zeros(1)
    rows = order[(middles * len(cells)).astype(int)]
    _, first, counts = np.unique(codes[rows], return_index=True, return_counts=True)
    return rows[first], counts


def column_effects(
    model: Model,
    rows: pd.DataFrame,
    reference: Sequence[Reference],
    outputs: np.ndarray,
    priority: Sequence[int] | None = None,
) -> np.ndarray:
    """(n, d) the effects on the (n,) `outputs`, one for each of the rows, which are `learned_columns`.

    With `priority`, an order of the columns, a row's later columns get 0 once it has cost `VARIANTS_A_ROW`.
    """
    order = range(len(reference)) if priority is None else priority
    column = np.concatenate([np.full(len(reference[at].weights), at) for at in order])
    value = np.concatenate([np.arange(len(reference[at].weights)) for at in order])
    weight = np.concatenate([reference[at].weights for at in order])
    changes_cell = np.hstack([_differs(rows.iloc[:, at], reference[at].values) for at in order])
    if priority is not None:
        changes_cell &= changes_cell.cumsum(axis=1) <= VARIANTS_A_ROW
    row, change = np.nonzero(changes_cell)

    replacements = {at: one.values for at, one in enumerate(reference)}
    before = model.probability(rows)[row, outputs[row]]
    after = score_variants(model, rows, replacements, Variants(row, column[change], value[change]))
    fall = log_odds(before) - log_odds(after[np.arange(len(row)), outputs[row]])
    effects = np.zeros(rows.shape)
    np.add.at(effects, (row, column[change]), weight[change] * fall)
    return effects


def _differs(cells: pd.Series, values: pd.Series) -> np.ndarray:
    """(n, values) bool. A blank differs from everything, which costs a prediction and changes no effect."""
    return cells.to_numpy(object, na_value=np.nan)[:, None] != values.to_numpy(object, na_value=np.nan)
