"""Scoring copies of rows in which one cell has been replaced."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from weakcore.model import Model
from weakcore.tables.names import select_columns

BATCH_CELLS = 4_000_000
"""Copies are made a few rows at a time, so that a wide table needs tens of megabytes and not gigabytes."""
NEAREST = 1e-12
"""How near a probability may come to 0 or 1, so that its log-odds are finite."""


class Variants(NamedTuple):
    """m copies of rows. Each array has the shape (m,)."""

    row: np.ndarray
    column: np.ndarray
    """The position of the column whose cell is replaced."""
    value: np.ndarray
    """The position of the new cell among that column's replacements."""


def learned_columns(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    """The columns that the model reads, under its names and in its order."""
    return select_columns(frame, model.features.columns).reset_index(drop=True)


def log_odds(probability: np.ndarray) -> np.ndarray:
    """On this scale a cell still shows its effect on a row that is all but certain."""
    return logit(probability.clip(NEAREST, 1 - NEAREST))


def score_variants(
    model: Model, rows: pd.DataFrame, replacements: Mapping[int, pd.Series], variants: Variants
) -> np.ndarray:
    """(m, K) the probabilities of the variants. `replacements` has each changed column's new cells, by its position."""
    pools = [
        pd.concat([cells, replacements[at]], ignore_index=True).array if at in replacements else cells.array
        for at, (_, cells) in enumerate(rows.items())
    ]
    probability = np.empty((len(variants.row), len(model.classes)))
    batch_size = max(BATCH_CELLS // rows.shape[1], 1)
    for start in range(0, len(probability), batch_size):
        row, column, value = (part[start : start + batch_size] for part in variants)
        copies = [pool.take(np.where(column == at, len(rows) + value, row)) for at, pool in enumerate(pools)]
        frame = pd.DataFrame(dict(zip(rows.columns, copies, strict=True)))
        probability[start : start + batch_size] = model.probability(frame)
    return probability
