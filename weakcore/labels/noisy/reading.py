"""From a frame with a column for each source to its votes."""

from collections import Counter

import numpy as np
import pandas as pd

from weakcore.labels.noisy.likelihood import Votes
from weakcore.labels.noisy.reliability import NO_VOTE
from weakcore.tables import limits
from weakcore.tables.cells import NO, YES
from weakcore.tables.text import NEVER_NAMES, as_text, distinct, fold, tidy, unique_names

ABSTENTIONS = frozenset({*map(fold, NEVER_NAMES), "?", "-", "--", "–", "—", "abstain"})
SNORKEL_ABSTENTION = "-1"
OPPOSITES = {"1": "0", "true": "False", "yes": "no", "y": "n", "x": "no"}
OPPOSITES |= {"0": "1", "false": "True", "no": "yes", "n": "y"}
"""The other class, where the sources only ever name one."""


def read_votes(frame: pd.DataFrame) -> Votes:
    """Cells are class names, whatever their case, and a blank is no vote.

    If only one class is named, the rows without a vote make up another.
    """
    columns = [distinct(as_text(cells)) for _, cells in frame.items()]
    spellings = [[tidy(value) for value in values.to_pylist()] for _, values in columns]
    keys = _class_keys([[fold(spelling) for spelling in column] for column in spellings])

    uses: Counter[tuple[str, str]] = Counter()
    for (codes, _), column_keys, column_spellings in zip(columns, keys, spellings, strict=True):
        counts = np.bincount(codes[codes >= 0], minlength=len(column_keys))
        for key, spelling, count in zip(column_keys, column_spellings, counts.tolist(), strict=True):
            uses[key, spelling] += count
    rarest_first = sorted(uses, key=lambda pair: (uses[pair], pair))
    name_of = {key: spelling for key, spelling in rarest_first if key}  # the last one wins
    names = list(name_of.values())
    if len(names) == 1:
        names.append(OPPOSITES.get(fold(names[0]), f"not {names[0]}"))
    classes = tuple(sorted(names, key=_numbers_first))
    limits.check(len(classes), "classes", "The votes")
    limits.check(len(classes) * len(frame), "label cells (rows times classes)", "The votes")

    position = {key: classes.index(name) for key, name in name_of.items()}
    votes = np.empty(frame.shape, np.int16)
    for source, ((codes, _), column_keys) in enumerate(zip(columns, keys, strict=True)):
        class_of_code = [*(position.get(key, NO_VOTE) for key in column_keys), NO_VOTE]  # a blank's code is -1
        votes[:, source] = np.array(class_of_code)[codes]
    return Votes.from_codes(votes, tuple(unique_names(frame.columns)), classes)


def _class_keys(words: list[list[str]]) -> list[list[str]]:
    """For each source's distinct folded cells, what those of one class share, or "" for no vote."""
    abstentions = ABSTENTIONS | ({SNORKEL_ABSTENTION} if _is_snorkel_matrix(words) else set())
    named = {word for column in words for word in column} - abstentions
    is_yes_or_no = named <= YES | NO and bool(named & YES) and bool(named & NO) and not {"0", "-1"} <= named

    def key(word: str) -> str:
        if word in abstentions:
            return ""
        return str(word in YES) if is_yes_or_no else word

    return [[key(word) for word in column] for column in words]


def _is_snorkel_matrix(words: list[list[str]]) -> bool:
    """Classes count from 0 and −1 is no vote. Unlike people on a scale from −1, most sources name just one class."""
    named = {word for column in words for word in column} - {SNORKEL_ABSTENTION}
    one_sided = [SNORKEL_ABSTENTION in column and len(column) <= 2 for column in words]
    counts_from_zero = "0" in named and all(word.isdigit() for word in named)
    return counts_from_zero and len(words) > 1 and 2 * sum(one_sided) >= len(words)


def _numbers_first(name: str) -> tuple[float, str]:
    """So that 2 comes before 10."""
    number = pd.to_numeric(name, errors="coerce")
    return (np.inf if np.isnan(number) else number), name
