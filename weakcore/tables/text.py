"""Cells as text: trimming, the spellings of a blank, and when two spellings mean the same."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

type Text = Any
"""An Arrow array of strings, in which a blank cell is null."""

MOST_MISFITS = 0.05
"""The share of a column's filled cells that may be something else, such as "tbd", with the column still typed."""

LEAST_ALIKE = 0.8
"""The share of a sample that must look like a type before the whole column is tried. It allows for sampling error."""

_SAMPLE = 200  # With this many cells, a column with `MOST_MISFITS` all but never falls below `LEAST_ALIKE`.
_ERRORS = ("#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#SPILL!", "#CALC!")
NEVER_NAMES = frozenset({"", "NULL", "null", "NaN", "nan", "N/A", "n/a", "<NA>", "NaT", "\\N", *_ERRORS})
"""Blanks as programs write them. Unlike None and NA, nobody calls a class or a bag by these."""

BLANKS = frozenset(
    {word.lower() for word in NEVER_NAMES} | {"na", "n.a.", "none", "nil", "missing", "(blank)", "(null)"}
) | {"-", "--", "–", "—", "?", "."}
_BLANK_SPELLINGS = pa.array(sorted(NEVER_NAMES | {f(b) for b in BLANKS for f in (str.lower, str.upper, str.title)}))
PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"
_STR = pd.StringDtype("pyarrow", na_value=np.nan)
_WHOLE = re.compile(r"^(-?\d+)[.,]0+$")


def trim(text: Text) -> Text:
    """Drop stray spaces, and make empty cells null."""
    trimmed = pc.utf8_trim(text, PADDING)
    text = text if trimmed.equals(text) else trimmed  # so that the typed and the written column share their memory
    return _without(text, pc.equal(pc.binary_length(text), 0))


def _without(text: Text, mask: Text) -> Text:
    return pc.if_else(mask, None, text) if pc.any(mask).as_py() else text


def as_mask(found: Text) -> np.ndarray:
    """Arrow's answer to a test on cells, as NumPy booleans. A blank cell fails every test."""
    return np.array(found.fill_null(False))


def as_text(cells: pd.Series) -> Text:
    """Any column as trimmed text."""
    return trim(pa.array(cells.astype("str"), pa.large_string(), from_pandas=True))


def as_column(text: Text) -> pd.api.extensions.ExtensionArray:
    """Text as a pandas column, without a copy."""
    return pd.arrays.ArrowStringArray(text, dtype=_STR)  # type: ignore[call-arg]


def drop_blanks(text: Text) -> Text:
    """Make NA, n/a, - and the like null."""
    return _without(text, pc.is_in(text, _BLANK_SPELLINGS))


def distinct(text: Text) -> tuple[np.ndarray, Text]:
    """Each cell's index among the distinct values (-1 for a blank), and those values."""
    coded = pc.dictionary_encode(text)
    if isinstance(coded, pa.ChunkedArray):
        coded = coded.combine_chunks()
    return coded.indices.fill_null(-1).to_numpy(), coded.dictionary


def tidy(value: str) -> str:
    """One spelling for a name: composed accents, single spaces, and 1 for 1.0."""
    composed = unicodedata.normalize("NFC", value)
    single_spaced = " ".join(composed.split())
    return _WHOLE.sub(r"\1", single_spaced)


def fold(value: str) -> str:
    """What two spellings share when they differ only in case, width, spaces or a trailing .0."""
    return tidy(unicodedata.normalize("NFKC", value)).casefold()


def name_key(name: str) -> str:
    """What "order_value" and "Order Value" share, as names of columns."""
    return fold(name).replace("_", "").replace(" ", "")


def spread(rows: int, most: int) -> np.ndarray:
    """The positions of a repeatable sample of at most `most` rows, in order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False, shuffle=False))


def sample(text: Text, most: int) -> Text:
    """A repeatable sample of the filled cells."""
    rows = spread(len(text) - text.null_count, most)
    if text.null_count:
        filled = np.flatnonzero(np.array(text.is_valid()))
        rows = filled[rows]
    chosen = np.zeros(len(text), dtype=bool)
    chosen[rows] = True
    return text.filter(chosen)  # `take` would first join the chunks of the whole column


def sample_values(text: Text) -> Text:
    """A few cells that are no kind of blank."""
    few = drop_blanks(sample(text, _SAMPLE)).drop_null()
    mostly_blanks = len(text) > _SAMPLE and len(few) < _SAMPLE / 4
    return sample(drop_blanks(text), _SAMPLE) if mostly_blanks else few


def unique_names(names: Iterable[object]) -> list[str]:
    """Column names as strings, with a number added to each repeat."""
    written = [str(name) for name in names]
    taken = set(written)
    if len(taken) == len(written):
        return written
    repeats: dict[str, int] = {}
    for position, name in enumerate(written):
        repeats[name] = repeats.get(name, 0) + 1
        if repeats[name] > 1:
            while f"{name} ({repeats[name]})" in taken:
                repeats[name] += 1
            written[position] = f"{name} ({repeats[name]})"
    return written


def quoted(values: Iterable[object], most: int = 5) -> str:
    """A few values for a message."""
    shown = [str(value) for value in values]
    listed = ", ".join(f"'{value[:60]}'" for value in shown[:most])
    return listed + (f" and {len(shown) - most:,} more" if len(shown) > most else "")
