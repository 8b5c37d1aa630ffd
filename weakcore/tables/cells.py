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
_UNKNOWN = BLANKS | {"unlabelled", "unlabeled", "unknown"}


def read_flags(series: pd.Series, positive: Iterable[object] = ()) -> np.ndarray:
    """1 for yes, 0 for an explicit no and -1 for a blank. `positive` names the values that mean yes."""
    codes, values = distinct(as_text(series))
    written = values.to_pylist()
    words = [_flag_word(value) for value in written]
    filled = set(words) - _UNKNOWN
    if wanted := {_flag_word(str(value)) for value in positive}:
        for synonyms in (YES, NO):
            if wanted & synonyms and not wanted & filled:
                wanted |= synonyms
        if filled - NO and not wanted & set(words):
            raise InputError(
                f"Column '{series.name}' has no value {quoted(positive)}. It holds {quoted(written)}. "
                "Name one of these as the positive value."
            )
    else:
        negated = {prefix + word for word in filled for prefix in ("not ", "not_", "no ", "non-", "non", "un")}
        wanted = filled - NO - negated
        initials = bool(filled & {"f", "n"}) and "x" not in wanted  # F beside M, or N beside S, is not a no.
        if (len(wanted) > 1 or initials) and not wanted <= YES:
            choices = sorted(
                {word: value for word, value in zip(words, written, strict=True) if word in filled}.values()
            )
            question = f"Column '{series.name}' holds {quoted(choices)}, and it is unclear which marks a positive."
            raise Ambiguous(question, "positive", choices)
    flags = [1 if word in wanted else -1 if word in _UNKNOWN else 0 for word in words]
    return np.array([*flags, -1], dtype=np.int8)[codes]


def yes_and_no(words: Collection[str]) -> tuple[str, str] | None:
    """The yes and the no, if these folded words are just one of each."""
    yes, no = YES.intersection(words), NO.intersection(words)
    return (*yes, *no) if len(words) == 2 and len(yes) == len(no) == 1 else None  # type: ignore[return-value]


def _flag_word(value: str) -> str:
    word = fold(value)
    if re.fullmatch(r"[-+]?[01][.,]?0*e[-+]?0+", word):
        return str(int(float(word.replace(",", "."))))
    return word[:-1] if word.endswith(".") and word[:-1] in YES | NO else word


def read_keys(series: pd.Series) -> np.ndarray:
    """A code from 0 for each id, in order of first appearance, and -1 for a blank. Case and leading zeros count."""
    if series.dtype.kind in "biufM":
        return pd.factorize(series)[0]
    codes, values = distinct(as_text(series))
    untidy = pc.match_substring_regex(values, r"[^!-~]|[.,]0+$")
    keys = pc.replace_with_mask(values, untidy, pa.array(map(tidy, values.filter(untidy).to_pylist()), values.type))
    found, _ = distinct(pc.if_else(pc.is_in(values, pa.array(NEVER_NAMES)), None, keys))
    return np.append(found, np.int64(-1))[codes]
