"""Label cells as people write them: yes/no marks, sets of names, and the ids of bags and groups."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.errors import InputError
from weakcore.tables import limits
from weakcore.tables.options import Ambiguous
from weakcore.tables.text import BLANKS, NEVER_NAMES, as_text, distinct, fold, quoted, tidy

_YES = {"1", "+1", "+", "yes", "y", "true", "t", "positive", "pos", "✓", "✔", "ja", "wahr", "oui", "vrai", "sí", "si"}
_NO = {"0", "-1", "−1", "no", "n", "false", "f", "negative", "neg", "nein", "falsch", "non", "faux", "falso"}
_UNKNOWN = BLANKS | {"unlabelled", "unlabeled", "unknown"}
_SEPARATORS = ("|", ";", "\n", "\t", ",", "、", "，")
_RARE_SEPARATORS = ("/", "+", "&", " ")
_LIST = re.compile(r"\[.*\]|\{.*\}|\(.*,.*\)|set\(\)", re.DOTALL)
_ITEM = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s,;|][^,;|]*)""")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\(.)")


def read_flags(series: pd.Series, positive: Iterable[object] = ()) -> np.ndarray:
    """1 for yes, 0 for an explicit no and -1 for a blank. `positive` names the values that mean yes."""
    codes, values = distinct(as_text(series))
    written = values.to_pylist()
    words = [_flag_word(value) for value in written]
    filled = set(words) - _UNKNOWN
    if wanted := {_flag_word(str(value)) for value in positive}:
        for synonyms in (_YES, _NO):
            if wanted & synonyms and not wanted & filled:
                wanted |= synonyms
        if filled - _NO and not wanted & set(words):
            raise InputError(
                f"Column '{series.name}' has no value {quoted(positive)}. It holds {quoted(written)}. "
                "Name one of these as the positive value."
            )
    else:
        negated = {prefix + word for word in filled for prefix in ("not ", "not_", "no ", "non-", "non", "un")}
        wanted = filled - _NO - negated
        initials = bool(filled & {"f", "n"}) and "x" not in wanted  # F beside M, or N beside S, is not a no.
        if (len(wanted) > 1 or initials) and not wanted <= _YES:
            choices = sorted(
                {word: value for word, value in zip(words, written, strict=True) if word in filled}.values()
            )
            question = f"Column '{series.name}' holds {quoted(choices)}, and it is unclear which marks a positive."
            raise Ambiguous(question, "positive", choices)
    flags = [1 if word in wanted else -1 if word in _UNKNOWN else 0 for word in words]
    return np.array([*flags, -1], dtype=np.int8)[codes]


def _flag_word(value: str) -> str:
    word = fold(value)
    if re.fullmatch(r"[-+]?[01][.,]?0*e[-+]?0+", word):
        return str(int(float(word.replace(",", "."))))
    return word[:-1] if word.endswith(".") and word[:-1] in _YES | _NO else word


def read_keys(series: pd.Series) -> np.ndarray:
    """A code from 0 for each id, in order of first appearance, and -1 for a blank. Case and leading zeros count."""
    if series.dtype.kind in "biufM":
        return pd.factorize(series)[0]
    codes, values = distinct(as_text(series))
    untidy = pc.match_substring_regex(values, r"[^!-~]|[.,]0+$")
    keys = pc.replace_with_mask(values, untidy, pa.array(map(tidy, values.filter(untidy).to_pylist()), values.type))
    return np.append(distinct(pc.if_else(pc.is_in(values, pa.array(NEVER_NAMES)), None, keys))[0], -1)[codes]


def read_sets(series: pd.Series, known: Collection[str] = ()) -> tuple[np.ndarray, tuple[str, ...]]:
    """Which names each cell holds, as a row-by-name matrix, and the sorted names. A blank cell holds none.

    `known` are names from another column: they are never split, and their spelling is the one used.
    """
    codes, sets = _distinct_sets(series, {fold(name) for name in known})
    counts: Counter[str] = Counter()
    for members, count in zip(sets, np.bincount(codes[codes >= 0], minlength=len(sets)).tolist(), strict=True):
        counts.update(dict.fromkeys(members, count))
    # Case is ignored, unless it is all that tells two names in one cell apart.
    key = tidy if any(len({name.casefold() for name in members}) < len(set(members)) for members in sets) else fold
    if len({fold(name) for name in known}) < len(known):
        key = tidy
    spelling = {key(name): name for name in [*sorted(counts, key=lambda name: (counts[name], name)), *known]}
    names = tuple(sorted({spelling[key(name)] for name in counts}))
    limits.check(len(names), "classes", f"Column '{series.name}'")
    limits.check(len(names) * len(series), "label cells (rows times classes)", f"Column '{series.name}'")
    position = {name: i for i, name in enumerate(names)}
    position = {name: position[spelling[key(name)]] for name in counts}
    matrix = np.zeros((len(sets) + 1, len(names)), dtype=bool)
    rows = np.repeat(np.arange(len(sets)), [len(members) for members in sets])
    matrix[rows, np.array([position[name] for members in sets for name in members], dtype=int)] = True
    return matrix[codes], names


def _distinct_sets(series: pd.Series, known: set[str]) -> tuple[np.ndarray, list[list[str]]]:
    """Each cell's index among the distinct cells (-1 for a blank), and the names in each of those."""
    if series.dtype == object and any(pd.api.types.is_list_like(cell) for cell in series):
        given = (cell if pd.api.types.is_list_like(cell) else [cell] for cell in series)
        held = pd.Series([frozenset(tidy(str(name)) for name in cell if not pd.isna(name)) for cell in given])
        codes, uniques = pd.factorize(held)
        return codes, [sorted(members - {""}) for members in uniques]
    codes, values = distinct(as_text(series))
    cells = ["" if cell in NEVER_NAMES else cell for cell in values.to_pylist()]
    lists = {cell: _items(cell) for cell in cells if _LIST.fullmatch(cell) and fold(cell) not in known}
    pieces = _split([cell for cell in cells if cell not in lists], known) | lists
    tidied = {piece: tidy(piece) for members in pieces.values() for piece in members}
    return codes, [[tidied[piece] for piece in pieces[cell] if tidied[piece]] for cell in cells]


def _items(cell: str) -> list[str]:
    """The names in a JSON, Python or database list."""

    def unescape(found: re.Match[str]) -> str:
        return found[1] or bytes.fromhex(found[0].replace("\\u", "")).decode("utf-16-be", "replace")

    inside = "" if cell == "set()" else cell[1:-1]
    return [_ESCAPE.sub(unescape, "".join(item)) for item in _ITEM.findall(inside)]


def _split(cells: list[str], known: set[str]) -> dict[str, list[str]]:
    """Split on the column's separator. A name may hold other separators, as "Smith, J" does in "Smith, J|Jones"."""
    unknown = [cell for cell in cells if fold(cell) not in known] if known else cells
    present = [mark for mark in _SEPARATORS if any(mark in cell for cell in unknown)]
    marks = present or [mark for mark in _RARE_SEPARATORS if _separates(mark, unknown, known)]
    whole = {cell: [cell] for cell in cells}
    if not marks:
        return whole
    pieces = whole | {cell: cell.split(marks[0]) for cell in unknown}
    for mark in present[1:]:  # Mixed separators: split further only into names that also occur alone.
        names = {piece: fold(piece) for piece in {piece for members in pieces.values() for piece in members}}
        alone = known | set(names.values())
        mixed = {name for name in names if names[name] not in known and all(fold(p) in alone for p in name.split(mark))}
        for cell, members in pieces.items():
            pieces[cell] = [part for name in members for part in (name.split(mark) if name in mixed else [name])]
    return pieces


def _separates(mark: str, cells: list[str], known: set[str]) -> bool:
    """Whether a mark that also occurs inside names separates them here: the same few parts recombine freely."""
    parts = [[part.strip() for part in cell.split(mark)] for cell in cells if mark in cell]
    first, later = {members[0] for members in parts}, {part for members in parts for part in members[1:]}
    if parts and {fold(part) for part in first | later} <= known:
        return True
    recombine = len(parts) >= 1.5 * len(first | later) and len(first & later) >= len(first | later) / 3
    return len(parts) > 1 and (recombine or first | later <= set(cells))
