"""Cells that hold sets of names, as people write them: cat|dog, "cat, dog" or ["cat", "dog"].

A long column can have a million different cells but few names, so Python sees the names and Arrow the cells.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.tables import limits
from weakcore.tables.text import NEVER_NAMES, Text, as_mask, as_text, distinct, fold, tidy

_SEPARATORS = ("|", ";", "\n", "\t", ",", "、", "，")
_RARE_SEPARATORS = ("/", "+", "&", " ")
_LIST = r"(?s)^(\[.*\]|\{.*\}|\(.*,.*\)|set\(\))$"
_ITEM = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s,;|][^,;|]*)""")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\(.)")
_ANY_CLASS = frozenset({"?", "??", "???", "-", "--", "–", "—"})
"""What people write for a set that they don't know."""
_NO_NAMES = NEVER_NAMES | _ANY_CLASS
_LEAST_CELLS_PER_PART = 1.5  # Names such as "New York" give about two parts for each cell; sets give many cells a part.
_LEAST_SHARED_PARTS = 1 / 3  # In sets, the same names come first and later; in "very good", they don't.
_LISTS = pa.list_(pa.large_string())


class _Pieces(NamedTuple):
    """Names as written, each with the index of the cell that it stands in."""

    cell: np.ndarray
    text: Text

    @classmethod
    def of(cls, cell: np.ndarray, lists: Any) -> _Pieces:
        return cls(cell[pc.list_parent_indices(lists).to_numpy()], lists.flatten())


def read_sets(series: pd.Series, known: Collection[str] = ()) -> tuple[np.ndarray, tuple[str, ...]]:
    """Which names each cell holds, as booleans of shape (rows, names), and the sorted names. A blank holds none.

    `known` are names from another column: they are never split, and their spelling is the one used.
    """
    folded_known = {fold(name) for name in known}
    cell_of_row, pieces = _take_apart(series, folded_known)
    cells, spelling_codes, spellings = _spellings_by_cell(pieces)

    rows_with_cell = np.bincount(cell_of_row + 1)[1:]
    n_uses = dict(zip(spellings, np.bincount(spelling_codes, rows_with_cell[cells]), strict=True))
    # Case is ignored, unless it is all that tells two names apart in one cell, or among the known ones.
    case_matters = _differ_only_in_case(cells, spelling_codes, spellings) or len(folded_known) < len(known)
    key = tidy if case_matters else fold
    rarest_first = sorted(spellings, key=lambda spelling: (n_uses[spelling], spelling))
    preferred = {key(spelling): spelling for spelling in [*rarest_first, *known]}  # the last one wins
    name_of_spelling = [preferred[key(spelling)] for spelling in spellings]

    names = tuple(sorted(set(name_of_spelling)))
    limits.check(len(names), "classes", f"Column '{series.name}'")
    limits.check(len(names) * len(series), "label cells (rows times classes)", f"Column '{series.name}'")
    position = {name: i for i, name in enumerate(names)}
    column_of_spelling = np.array([position[name] for name in name_of_spelling], dtype=int)
    n_cells = cell_of_row.max(initial=0) + 1
    holds = np.zeros((n_cells + 1, len(names)), dtype=bool)  # the last row is that of a blank, -1
    holds[cells, column_of_spelling[spelling_codes]] = True
    return holds[cell_of_row], names


def split_typed_names(typed: Iterable[str], known: Sequence[str]) -> tuple[str, ...]:
    """Names that a user entered for one row, where fox|owl is two, and Fox is the `known` fox."""
    spelling = {fold(name): name for name in known}
    names = []
    for entry in typed:
        between_commas = re.split("[;,]", entry)
        if fold(entry) in spelling:
            parts = [entry]
        elif all(fold(part) in spelling for part in between_commas):  # "Smith, J" may be one new name
            parts = between_commas
        else:
            parts = entry.split("|")
        names += [part if part in known else spelling.get(fold(part), tidy(part)) for part in parts]
    return tuple(dict.fromkeys(name for name in names if name in known or name not in _NO_NAMES))


def _spellings_by_cell(pieces: _Pieces) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of a cell and a spelling once, as two arrays of indices, and the tidied spellings."""
    text_codes, texts = distinct(pieces.text)
    tidied = np.array([tidy(text) or None for text in texts.to_pylist()], object)
    spelling_of_text, spellings = pd.factorize(tidied)
    spelling_codes = spelling_of_text[text_codes]
    named = spelling_codes >= 0
    n_spellings = max(len(spellings), 1)
    pairs = _unique(pieces.cell[named] * n_spellings + spelling_codes[named])
    cells, spelling_codes = np.divmod(pairs, n_spellings)
    return cells, spelling_codes, spellings


def _differ_only_in_case(cells: np.ndarray, spelling_codes: np.ndarray, spellings: np.ndarray) -> bool:
    """Whether any cell holds two spellings such as a and A."""
    caseless, _ = pd.factorize(np.array([spelling.casefold() for spelling in spellings], object))
    pairs = cells * len(spellings) + caseless[spelling_codes]
    return len(_unique(pairs)) < len(pairs)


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
    filled = ~as_mask(pc.is_in(cells, pa.array(_blank_spellings(cells, known), pa.string())))
    whole = filled & _are_known(cells, known)
    listed = filled & ~whole & np.array(pc.match_substring_regex(cells, _LIST))
    plain = filled & ~whole & ~listed
    parts = (
        _Pieces(np.flatnonzero(whole), cells.filter(whole)),
        _Pieces.of(np.flatnonzero(listed), pa.array(map(_items, cells.filter(listed).to_pylist()), _LISTS)),
        _split(_Pieces(np.flatnonzero(plain), cells.filter(plain)), known),
    )
    cell_indices, texts = zip(*parts, strict=True)
    return codes, _Pieces(np.concatenate(cell_indices), pa.concat_arrays(texts))


def _blank_spellings(cells: Text, known: set[str]) -> list[str]:
    """A dash or a question mark is a name only if it is a known one, or stands within a set, as in +|-."""
    written = _ANY_CLASS.intersection(cells.filter(pc.is_in(cells, pa.array(_ANY_CLASS))).to_pylist()) - known

    def is_within_a_set(mark: str) -> bool:
        after_another, before_another = rf"[|;,] ?{re.escape(mark)}$", rf"^{re.escape(mark)} ?[|;,]"
        return bool(pc.any(pc.match_substring_regex(cells, f"{after_another}|{before_another}")).as_py())

    return [*NEVER_NAMES, *(mark for mark in written if not is_within_a_set(mark))]


def _are_known(cells: Text, known: set[str]) -> np.ndarray:
    """A cell with a separator that no known name has is none of them, unless it is a number such as 1,0."""
    found = np.full(len(cells), bool(known))
    for mark in "|;,":
        if known and not any(mark in name for name in known):
            may_be_a_number = as_mask(pc.ends_with(cells, "0")) & (mark == ",")
            found &= ~as_mask(pc.match_substring(cells, mark)) | may_be_a_number
    found[found] = [fold(cell) in known for cell in cells.filter(found).to_pylist()]
    return found


def _items(cell: str) -> list[str]:
    """The names in a JSON, Python or database list."""

    def unescape(found: re.Match[str]) -> str:
        if escaped_character := found[1]:
            return escaped_character
        code_units = bytes.fromhex(found[0].replace("\\u", ""))
        return code_units.decode("utf-16-be", "replace")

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
    for mark in marks[1:]:
        pieces = _split_further(pieces, mark, known)
    return pieces


def _split_further(pieces: _Pieces, mark: str, known: set[str]) -> _Pieces:
    """With mixed separators, split at a lesser one only into names that also occur alone."""
    text_codes, texts = distinct(pieces.text)
    folded = {text: fold(text) for text in texts.to_pylist()}
    occur_alone = {"", *known, *folded.values()}
    lists = []
    for text, name in folded.items():
        parts = text.split(mark)
        is_a_set = name not in known and all(fold(part) in occur_alone for part in parts)
        lists.append(parts if is_a_set else [text])
    return _Pieces.of(pieces.cell, pa.array(lists, _LISTS).take(text_codes))


def _separates(mark: str, cells: list[str], known: set[str]) -> bool:
    """Whether a mark that also occurs inside names separates them here: the same few parts recombine freely."""
    split_cells = [[part.strip() for part in cell.split(mark)] for cell in cells if mark in cell]
    first = {parts[0] for parts in split_cells}
    later = {part for parts in split_cells for part in parts[1:]}
    all_parts = first | later
    if split_cells and {fold(part) for part in all_parts} <= known:
        return True
    parts_are_few = len(split_cells) >= _LEAST_CELLS_PER_PART * len(all_parts)
    parts_change_places = len(first & later) >= _LEAST_SHARED_PARTS * len(all_parts)
    parts_occur_alone = all_parts <= set(cells)
    return len(split_cells) > 1 and ((parts_are_few and parts_change_places) or parts_occur_alone)
