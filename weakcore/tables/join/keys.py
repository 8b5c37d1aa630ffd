"""Which rows of two tables have the same key."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.tables.text import NEVER_NAMES, Text, as_mask, as_text, distinct

_LEADING_ZEROS = r"(^|[^\d.,])0+(\d)"


class KeyMatch(NamedTuple):
    """A code stands for one of the table's distinct keys. -1 is a blank, or a key that the table lacks."""

    table_codes: np.ndarray
    file_codes: np.ndarray
    near_codes: np.ndarray
    """For each row of the file whose key the table writes in just one other way, that key's code."""
    is_near: np.ndarray
    """For each row of the file: the table lacks its key, but has it in other case, padding or leading zeros."""
    file_keys: np.ndarray
    """For each row of the file, a code for its own key, which rows share if they would match. -1 is a blank."""


def match_keys(table_cells: pd.Series, file_cells: pd.Series, exact: bool = False) -> KeyMatch:
    """A key matches one that is written alike or else, unless `exact`, the only one that is nearly so."""
    table_codes, keys = distinct(read_key_text(table_cells))
    file_text = read_key_text(file_cells)
    same = _positions(file_text, keys)

    loose_codes, loose_keys = distinct(loosened(keys))
    only_spelling = np.full(len(loose_keys) + 1, -1)  # The last entry is found by the position -1.
    only_spelling[loose_codes] = np.where(np.bincount(loose_codes)[loose_codes] == 1, np.arange(len(keys)), -1)
    loose_text = loosened(file_text)
    loose = np.where(same < 0, _positions(loose_text, loose_keys), -1)
    near_codes = only_spelling[loose]

    file_codes = same if exact else np.maximum(same, near_codes)
    unmatched_keys = distinct(file_text if exact else loose_text)[0]
    file_keys = np.where((file_codes < 0) & (unmatched_keys >= 0), len(keys) + unmatched_keys, file_codes)
    return KeyMatch(table_codes, file_codes, near_codes, loose >= 0, file_keys)


def read_key_text(cells: pd.Series) -> Text:
    """Trimmed text, with 7 for 7.0, which is how a column of ids comes back from a program once it has a blank."""
    text = pc.replace_substring_regex(as_text(cells), r"^(\d+)[.,]0$", r"\1")
    return pc.if_else(as_mask(pc.is_in(text, pa.array(NEVER_NAMES))), None, text)


def loosened(keys: Text) -> Text:
    """What keys share that differ only in case, width, spaces or the leading zeros of a number."""
    folded = pc.utf8_lower(pc.utf8_normalize(keys, "NFKC"))
    unpadded = pc.replace_substring_regex(folded, _LEADING_ZEROS, r"\1\2")
    return pc.replace_substring_regex(unpadded, r"\s+", "")


def _positions(text: Text, keys: Text) -> np.ndarray:
    return np.array(pc.index_in(text, keys).fill_null(-1))
