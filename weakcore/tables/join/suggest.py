"""Which columns of two files are likely to be the key."""

from itertools import product

import numpy as np
import pyarrow.compute as pc

from weakcore.errors import InputError
from weakcore.tables.join.append import comparable, has_most_columns, shared_columns
from weakcore.tables.join.keys import loosened, match_keys, read_key_text
from weakcore.tables.table import Table
from weakcore.tables.text import Text, name_key

MOST_COLUMNS = 30
"""Of each file, so many columns with the most distinct values are tried."""
PROFILE_ROWS = 2_000
"""The first rows show which columns those are."""
SAME_NAME = 0.5
"""Columns of one name count as if this share of their keys matched, on top of those that do."""
BY_CHANCE = 2
"""Added to the keys that could match, as a column with a few values, such as 0 and 1, matches any other."""
COUNTER_WEIGHT = 0.25
"""The numbers 1, 2, 3 of a short file's own rows are found among any ids, so their matches count for so little."""
LEAST_SCORE = 0.2
"""With less to speak for it, a pair of columns agrees by chance."""
CLOSE = 0.9
"""Columns of different names are not suggested if another pair has this share of their score."""
PAIRS_COMPARED = 8
"""The best so many pairs are tried on the rows, which takes a join each."""

Pair = tuple[str, str]


def suggest_key(table: Table, file: Table, key: str | None = None, file_key: str | None = None) -> Pair:
    """The table's column and the file's. Either may be given. Raises InputError if no pair stands out."""
    if key is not None and file_key is not None:
        return str(table.cells(key).name), str(file.cells(file_key).name)
    ours, theirs = _candidates(table, key), _candidates(file, file_key)
    scores = {pair: _score(table, file, pair, ours[pair[0]], theirs[pair[1]]) for pair in product(ours, theirs)}
    least = LEAST_SCORE if key is None and file_key is None else 0
    ranked = sorted((pair for pair in scores if scores[pair] > least), key=lambda pair: -scores[pair])[:PAIRS_COMPARED]
    shared = shared_columns(table, file)
    if len(ranked) > 1 and has_most_columns(table, shared):
        scores = {pair: scores[pair] * _agreement(table, file, pair, shared) for pair in ranked}
        ranked.sort(key=lambda pair: -scores[pair])

    has_rival = len(ranked) > 1 and scores[ranked[1]] >= CLOSE * scores[ranked[0]]
    if not ranked or (has_rival and not _have_one_name(ranked[0])):
        raise InputError(
            f"It is unclear which column of {file.name or 'the second file'} has the same ids as one of the table. "
            "Say which column of each is the key (--key and --file-key)."
        )
    return ranked[0]


def _have_one_name(pair: Pair) -> bool:
    return name_key(pair[0]) == name_key(pair[1])


def _score(table: Table, file: Table, pair: Pair, keys: Text, file_keys: Text) -> float:
    """The share of distinct keys that match, less for keys that repeat.

    Repeats cost least in the table, where all the rows of a bag have one key.
    """
    n_shared = pc.sum(pc.is_in(keys, file_keys)).as_py() or 0
    overlap = n_shared / (min(len(keys), len(file_keys)) + BY_CHANCE)
    cells = file.frame[pair[1]]
    if len(file_keys) < len(keys) and cells.dtype.kind in "iu" and (np.diff(cells) == 1).all():
        overlap *= COUNTER_WEIGHT
    distinctness = (len(file_keys) / len(file.frame)) ** (1 / 2) * (len(keys) / len(table.frame)) ** (1 / 4)
    return (overlap + SAME_NAME * _have_one_name(pair)) * distinctness


def _agreement(table: Table, file: Table, pair: Pair, shared: dict[str, str]) -> float:
    """The share of their other cells in which matched rows agree. In files of one layout, they do by the right key."""
    found = match_keys(table.cells(pair[0]), file.cells(pair[1]))
    file_rows = np.flatnonzero(found.file_codes >= 0)[:PROFILE_ROWS]
    if not len(file_rows):
        return 1.0
    codes, first_rows = np.unique(found.table_codes, return_index=True)
    file_codes = found.file_codes[file_rows]
    rows = first_rows[np.searchsorted(codes, file_codes)]
    others = {name: theirs for name, theirs in shared.items() if name != pair[0]}
    our_cells = comparable(table.frame.iloc[rows][list(others)])
    their_cells = comparable(file.frame.iloc[file_rows][list(others.values())])
    return float((our_cells == their_cells).mean())


def _candidates(table: Table, given: str | None) -> dict[str, Text]:
    """Some columns' distinct keys, loosened. Measurements with fractions are no keys."""
    if given is None:
        head = table.frame.head(PROFILE_ROWS)
        names = [name for name, cells in head.items() if cells.dtype.kind != "f" or not (cells % 1 > 0).any()]
        varied = set(head[names].astype("str").nunique().nlargest(MOST_COLUMNS).index)
        columns = [table.cells(str(name)) for name in names if name in varied]
    else:
        columns = [table.cells(given)]
    return {str(cells.name): pc.unique(loosened(pc.unique(read_key_text(cells)).drop_null())) for cells in columns}
