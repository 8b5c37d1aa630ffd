"""Label cells as people write them: yes/no marks, and the ids of bags and groups."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.errors import InputError
from weakcore.tables.options import Ambiguous
from weakcore.tables.text import BLANKS, NEVER_NAMES, as_text, distinct, fold, quoted, tidy

YES = {"1", "+1", "+", "yes", "y", "true", "t", "positive", "pos", "✓", "✔", "ja", "wahr", "oui", "vrai", "sí", "si"}
NO = {"0", "-1", "−1", "no", "n", "false", "f", "negative", "neg", "nein", "falsch", "non", "faux", "falso"}
_TICK = "x"
_UNKNOWN = BLANKS | {"unlabelled", "unlabeled", "unknown"}
_UNDECIDED = re.compile(r"pending|suspect|unclear|unsure|undecided|inconclusive|maybe|tbd|(in|under) (review|progress)")
_NEGATIONS = ("not ", "not_", "no ", "non-", "non", "un")


def read_flags(series: pd.Series, positive: Iterable[object] = (), others_are_no: bool = True) -> np.ndarray:
    """1 for yes, 0 for no and -1 for a blank. `positive` names the values that mean yes.

    A value that is neither positive nor a spelling of no, such as "ham" beside "spam", is a no if `others_are_no`, and
    otherwise a blank. One that says that the matter is open, such as "pending", is never a no.
    """
    codes, values = distinct(as_text(series))
    written = values.to_pylist()
    words = [_flag_word(value) for value in written]
    if positive := [str(value) for value in positive]:
        wanted = _named_positives(str(series.name), written, words, positive)
    else:
        wanted = _evident_positives(str(series.name), written, words)
    says_no = NO | _negated(wanted)

    def flag(word: str) -> int:
        if word in wanted:
            return 1
        return 0 if word in says_no or (others_are_no and not _is_open(word)) else -1

    return np.array([*map(flag, words), -1], dtype=np.int8)[codes]


def leaves_open(series: pd.Series) -> np.ndarray:
    """Which cells are empty, or say no more than an empty one, as NA and "pending" do."""
    codes, values = distinct(as_text(series))
    is_open = [_is_open(_flag_word(value)) for value in values.to_pylist()]
    return np.array([*is_open, True])[codes]  # the code of an empty cell, -1, finds the last


def _is_open(word: str) -> bool:
    return word in _UNKNOWN or _UNDECIDED.match(word) is not None


def _named_positives(column: str, written: list[str], words: list[str], positive: list[str]) -> set[str]:
    """The named words. To name one spelling of yes, or of no, is to name them all."""
    wanted, filled = set(map(_flag_word, positive)), set(words) - _UNKNOWN
    other_codes = any(len(word) == 1 for word in filled - YES - NO - {_TICK})  # such as the grades 1, 2 and 3
    for spellings in (YES | {_TICK}, NO):
        if wanted & spellings - {_TICK} and not (other_codes and wanted & filled):
            wanted |= spellings
    if {"0", "-1"} <= filled and len(named := {"0", "-1"} & set(map(_flag_word, positive))) == 1:
        wanted -= {"0", "-1"} - named  # -1, 0 and 1 are three values
    if filled - NO and not wanted & set(words):
        raise InputError(
            f"Column '{column}' has no value {quoted(positive)}. It holds {quoted(written)}. "
            "Name one of these as the positive value."
        )
    return wanted


def _evident_positives(column: str, written: list[str], words: list[str]) -> set[str]:
    """The spellings of yes, or the only word that is not a no."""
    filled = set(words) - _UNKNOWN
    wanted = filled - NO - _negated(filled)
    initials = bool(filled & {"f", "n"}) and _TICK not in wanted  # F beside M, or N beside S, is not a no.
    if wanted <= YES or (len(wanted) == 1 and not initials):
        return wanted
    one_spelling_each = {word: value for word, value in zip(words, written, strict=True) if word in filled}
    choices = sorted(one_spelling_each.values())
    question = f"Column '{column}' holds {quoted(choices)}, and it is unclear which marks a positive."
    raise Ambiguous(question, "positive", choices)


def _negated(words: Collection[str]) -> set[str]:
    return {prefix + word for word in words for prefix in _NEGATIONS}


def yes_and_no(words: Collection[str]) -> tuple[str, str] | None:
    """The yes and the no, if these folded words are just one of each."""
    yes, no = YES.intersection(words), NO.intersection(words)
    return (yes.pop(), no.pop()) if len(words) == 2 and len(yes) == len(no) == 1 else None


def _flag_word(value: str) -> str:
    """The folded value, with 1 for 1.00E+00 and yes for "yes."."""
    word = fold(value)
    if re.fullmatch(r"[-+]?[01][.,]?0*e[-+]?0+", word):
        return str(int(float(word.replace(",", "."))))
    bare = word.removesuffix(".")
    return bare if bare in YES or bare in NO else word


def read_keys(series: pd.Series) -> np.ndarray:
    """A code from 0 for each id, in order of first appearance, and -1 for a blank. Case and leading zeros count."""
    if series.dtype.kind in "biufM":
        return pd.factorize(series)[0]
    spelling_codes, spellings = distinct(as_text(series))
    may_be_untidy = pc.match_substring_regex(spellings, r"[^!-~]|[.,]0+$")  # only these need pass through Python
    tidied = pa.array(map(tidy, spellings.filter(may_be_untidy).to_pylist()), spellings.type)
    keys = pc.replace_with_mask(spellings, may_be_untidy, tidied)
    is_blank = pc.is_in(spellings, pa.array(NEVER_NAMES))
    key_codes, _ = distinct(pc.if_else(is_blank, None, keys))
    return np.append(key_codes, np.int64(-1))[spelling_codes]
