"""A row's main reasons, in plain words."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from weakcore.model import Model
from weakcore.reasons.columns import REFERENCE_ROWS, column_effects, references, typical_rows
from weakcore.reasons.variants import learned_columns
from weakcore.reasons.words import text_columns, word_effects
from weakcore.tables.table import Table
from weakcore.tables.text import spread

MOST_REASONS, MOST_WORDS = 3, 3
LEAST_EFFECT = 0.02
"""In log-odds. A cell that raises the odds by under 2% is no reason."""
LEAST_SHARE = 0.15
"""Nor is one with less than this share of the effect of the row's strongest."""
MOST_CHARACTERS = 60
"""Of a cell that is quoted."""


def main_reasons(
    model: Model, table: Table, rows: np.ndarray, outputs: np.ndarray, influential: Iterable[str] = ()
) -> pd.DataFrame:
    """`reason_1` to `reason_3` for the (n,) `outputs` of these rows, strongest first, and blank if there are fewer.

    In a wide table the `influential` columns are tried first.
    """
    sampled = spread(len(table.frame), REFERENCE_ROWS)
    frame, sample = (learned_columns(model, table.frame.iloc[some]) for some in (rows, sampled))
    written, sample_written = (learned_columns(model, table.as_written(some)) for some in (rows, sampled))
    position = {name: at for at, name in enumerate(frame.columns)}
    priority = [position[name] for name in dict.fromkeys([*influential, *position])]
    effects = column_effects(model, frame, references(model, sample), outputs, priority)

    words = {}
    for name in text_columns(model):
        words[name], strongest = _telling_words(model, frame, name, outputs)
        # A word can raise a score that the rest of its text lowers.
        effects[:, position[name]] = np.where(strongest > 0, np.maximum(effects[:, position[name]], strongest), 0)

    first = np.argsort(-effects, axis=1, kind="stable")[:, :MOST_REASONS]
    strength = np.take_along_axis(effects, first, axis=1)
    is_reason = _stands_out(strength, strength[:, :1])
    reasons = np.full((len(rows), MOST_REASONS), "", object)
    for at in np.unique(first[is_reason]).tolist():
        name = model.features.columns[at]
        row, rank = np.nonzero(is_reason & (first == at))
        if name in words:
            reasons[row, rank] = [f"{name} has {words[name][i]}" for i in row.tolist()]
        else:
            usual = _usual(sample[name], sample_written[name])
            reasons[row, rank] = [_value_reason(name, _spell(cell), usual) for cell in written[name].iloc[row]]
    return pd.DataFrame(reasons, columns=[f"reason_{rank + 1}" for rank in range(MOST_REASONS)], dtype="str")


def _stands_out(effect: np.ndarray, strongest: np.ndarray) -> np.ndarray:
    return effect >= np.maximum(LEAST_EFFECT, LEAST_SHARE * strongest)


def _telling_words(
    model: Model, frame: pd.DataFrame, column: str, outputs: np.ndarray
) -> tuple[dict[int, str], np.ndarray]:
    """For each row that has any, its strongest words in quotes; and the (n,) effect of the first, or 0."""
    found = word_effects(model, frame, column, outputs)
    effect, strongest = found.effect, np.zeros(len(frame))
    np.maximum.at(strongest, found.row, np.where(effect >= LEAST_EFFECT, effect, 0))
    order = np.argsort(-effect, kind="stable")
    telling: dict[int, list[str]] = {}
    for i in order[_stands_out(effect, strongest[found.row])[order]]:
        telling.setdefault(found.row[i], []).append(f"“{_spell(found.word[i])}”")
    return {row: ", ".join(words[:MOST_WORDS]) for row, words in telling.items()}, strongest


def _usual(cells: pd.Series, written: pd.Series) -> str | None:
    """The median as the file writes it. A category has none."""
    filled = np.flatnonzero(cells.notna())
    if cells.dtype.kind not in "iufMm" or not len(filled):
        return None
    median_row = filled[typical_rows(cells.iloc[filled], 1)[0][0]]
    return _spell(written.iloc[median_row])


def _value_reason(column: str, value: str, usual: str | None) -> str:
    return f"{column} is {value}" + ("" if usual in (None, value) else f" (typically {usual})")


def _spell(cell: object) -> str:
    if pd.isna(cell) is True:  # type: ignore[call-overload]
        return "blank"
    text = " ".join((f"{cell:.6g}" if isinstance(cell, float) else str(cell)).split()) or "blank"
    return text if len(text) <= MOST_CHARACTERS else text[: MOST_CHARACTERS - 1] + "…"
