"""Cells that hold sets of names, as people write them: cat|dog, "cat, dog" or ["cat", "dog"].

A long column can have a million different cells but few names, so Python sees the names and Arrow the cells.
"""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.tables import limits
from weakcore.tables.text import NEVER_NAMES, Text, as_text, distinct, fold, tidy

_SEPARATORS = ("|", ";", "\n", "\t", ",", "、", "，")
_RARE_SEPARATORS = ("/", "+", "&", " ")
_LIST = r"(?s)^(\[.*\]|\{.*\}|\(.*,.*\)|set\(\))$"
_ITEM = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s,;|][^,;|]*)""")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\(.)")
_LISTS = pa.list_(pa.large_string())


class _Pieces(NamedTuple):
    """Names as written, each with the index of the cell that it stands in."""

    cell: np.ndarray
    text: Text

    @classmethod
    def of(cls, cell: np.ndarray, lists: Any) -> "_Pieces":
        return cls(cell[pc.list_parent_indices(lists).to_numpy()], lists.flatten())


def read_sets(series: pd.Series, known: Collection[str] = ()) -> tuple[np.ndarray, tuple[str, ...]]:
    """Which names each cell holds, as a row-by-name matrix, and the sorted names. A blank cell holds none.

    `known` are names from another column: they are never split, and their spelling is the one used.
    """
    codes, pieces = _take_apart(series, folded := {fold(name) for name in known})
    piece, texts = distinct(pieces.text)
    tidied, spellings = pd.factorize(np.array([tidy(text) or None for text in texts.to_pylist()], object))
    named, size = tidied[piece] >= 0, max(len(spellings), 1)
    cell, spelt = np.divmod(_unique(pieces.cell[named] * size + tidied[piece[named]]), size)
    counts = dict(zip(spellings, np.bincount(spelt, np.bincount(codes + 1)[1:][cell]), strict=True))
    # Case is ignored, unless it is all that tells two names apart in one cell, or among the known ones.
    caseless = pd.factorize(np.array([name.casefold() for name in spellings], object))[0]
    key = tidy if len(_unique(cell * size + caseless[spelt])) < len(cell) or len(folded) < len(known) else fold
    spelling = {key(name): name for name in [*sorted(counts, key=lambda name: (counts[name], name)), *known]}
    names = tuple(sorted({spelling[key(name)] for name in spellings}))
    limits.check(len(names), "classes", f"Column '{series.name}'")
    limits.check(len(names) * len(series), "label cells (rows times classes)", f"Column '{series.name}'")
    position = {name: i for i, name in enumerate(names)}
    matrix = np.zeros((codes.max(initial=0) + 2, len(names)), dtype=bool)
    matrix[cell, np.array([position[spelling[key(name)]] for name in spellings], dtype=int)[spelt]] = True
    return matrix[codes], names


def _unique(values: np.ndarray) -> np.ndarray:
    """By sorting, which is many times faster than `np.unique`'s hashing when most values differ."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]


def _take_apart(series: pd.Series, known: set[str]) -> tuple[np.ndarray, _Pieces]:
    """Each cell's index among the distinct cells (-1 for a blank), and the pieces of those."""
    if series.dtype == object and any(pd.api.types.is_list_like(cell) for cell in series):
        given = (cell if pd.api.types.is_list_like(cell) else [cell] for cell in series)
        held = pd.Series([frozenset(str(name) for name in cell if not pd.isna(name)) for cell in given])
        codes, sets = pd.factorize(held)
        return codes, _Pieces.of(np.arange(len(sets)), pa.array(map(list, sets), _LISTS))
    codes, cells = distinct(as_text(series))
    filled = ~np.array(pc.is_in(cells, pa.array(NEVER_NAMES)))
    whole = filled & _are_known(cells, known)
    listed = filled & ~whole & np.array(pc.match_substring_regex(cells, _LIST))
    plain = filled & ~whole & ~listed
    parts = (
        _Pieces(np.flatnonzero(whole), cells.filter(whole)),
        _Pieces.of(np.flatnonzero(listed), pa.array(map(_items, cells.filter(listed).to_pylist()), _LISTS)),
        _split(_Pieces(np.flatnonzero(plain), cells.filter(plain)), known),
    )
    return codes, _Pieces(np.concatenate([part.cell for part in parts]), pa.concat_arrays([p.text for p in parts]))


def _are_known(cells: Text, known: set[str]) -> np.ndarray:
    """A cell with a separator that no known name has is none of them, unless it is a number such as 1,0."""
    found = np.full(len(cells), bool(known))
    for mark in "|;,":
        if known and not any(mark in name for name in known):
            found &= ~np.array(pc.match_substring(cells, mark)) | np.array(pc.ends_with(cells, "0")) & (mark == ",")
    found[found] = [fold(cell) in known for cell in cells.filter(found).to_pylist()]
    return found


def _items(cell: str) -> list[str]:
    """The names in a JSON, Python or database list."""

    def unescape(found: re.Match[str]) -> str:
        return found[1] or bytes.fromhex(found[0].replace("\\u", "")).decode("utf-16-be", "replace")

    inside = "" if cell == "set()" else cell[1:-1]
    items = list(map("".join, _ITEM.findall(inside)))
    return [_ESCAPE.sub(unescape, item) for item in items] if "\\" in inside else items


def _split(cells: _Pieces, known: set[str]) -> _Pieces:
    """Split on the column's separator. A name may hold other separators, as "Smith, J" does in "Smith, J|Jones"."""
    marks = [mark for mark in _SEPARATORS if pc.any(pc.match_substring(cells.text, mark)).as_py()]
    if not marks:
        texts = cells.text.to_pylist()
        marks = [mark for mark in _RARE_SEPARATORS if _separates(mark, texts, known)][:1]
    pieces = _Pieces.of(cells.cell, pc.split_pattern(cells.text, marks[0])) if marks else cells
    for mark in marks[1:]:  # Mixed separators: split further only into names that also occur alone.
        piece, texts = distinct(pieces.text)
        names = {text: fold(text) for text in texts.to_pylist()}
        alone = {"", *known, *names.values()}
        parts = [
            text.split(mark) if name not in known and all(fold(p) in alone for p in text.split(mark)) else [text]
            for text, name in names.items()
        ]
        pieces = _Pieces.of(pieces.cell, pa.array(parts, _LISTS).take(piece))
    return pieces


def _separates(mark: str, cells: list[str], known: set[str]) -> bool:
    """Whether a mark that also occurs inside names separates them here: the same few parts recombine freely."""
    parts = [[part.strip() for part in cell.split(mark)] for cell in cells if mark in cell]
    first, later = {members[0] for members in parts}, {part for members in parts for part in members[1:]}
    if parts and {fold(part) for part in first | later} <= known:
        return True
    recombine = len(parts) >= 1.5 * len(first | later) and len(first & later) >= len(first | later) / 3
    return len(parts) > 1 and (recombine or first | later <= set(cells))
