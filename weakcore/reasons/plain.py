"""A row's main reasons, in plain words."""

from collections.abc import Collection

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
BATCH_ROWS = 2_000
"""A long list is explained in parts, which bounds the memory."""


def main_reasons(
    model: Model, table: Table, rows: np.ndarray, outputs: np.ndarray, influential: Collection[str] = ()
) -> pd.DataFrame:
    """`reason_1` to `reason_3` for the (n,) `outputs` of these rows, strongest first, and blank if there are fewer.

    In a wide table the `influential` columns are tried first.
    """
    parts = np.array_split(np.arange(len(rows)), len(rows) // BATCH_ROWS + 1)
    batches = [_reasons(model, table, rows[part], outputs[part], influential) for part in parts]
    return pd.concat(batches, ignore_index=True)


def _reasons(
    model: Model, table: Table, rows: np.ndarray, outputs: np.ndarray, influential: Collection[str]
) -> pd.DataFrame:
    sampled = spread(len(table.frame), REFERENCE_ROWS)
    frame, sample = (learned_columns(model, table.frame.iloc[some]) for some in (rows, sampled))
    written, sample_written = (learned_columns(model, table.as_written(some)) for some in (rows, sampled))
    position = {name: at for at, name in enumerate(frame.columns)}
    priority = [position[name] for name in dict.fromkeys([*influential, *position])]
    effects = column_effects(model, frame, references(model, sample), outputs, priority)

    words = {}
    for name in text_columns(model):
        at = position[name]
        words[name], effects[:, at] = _telling_words(model, frame, name, outputs, effects[:, at])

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
    model: Model, frame: pd.DataFrame, column: str, outputs: np.ndarray, whole_text: np.ndarray
) -> tuple[dict[int, str], np.ndarray]:
    """For each row that has any, its strongest words in quotes; and the (n,) effect of those words together.

    That is the sum of theirs. Picking the strongest flatters it, so it may pass the effect of the `whole_text` only as
    far as one word does.
    """
    found = word_effects(model, frame, column, outputs)
    effect, strongest = found.effect, np.zeros(len(frame))
    np.maximum.at(strongest, found.row, np.where(effect >= LEAST_EFFECT, effect, 0))
    order = np.argsort(-effect, kind="stable")
    telling: dict[int, list[str]] = {}
    total = np.zeros(len(frame))
    for i in order[_stands_out(effect, strongest[found.row])[order]]:
        if len(words := telling.setdefault(found.row[i], [])) < MOST_WORDS:
            words.append(f"“{_spell(found.word[i])}”")
            total[found.row[i]] += effect[i]
    most_effect = np.maximum(whole_text, strongest)
    return {row: ", ".join(words) for row, words in telling.items()}, np.minimum(total, most_effect)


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
