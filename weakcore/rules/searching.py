"""Finding a condition's words or pattern in texts."""

import math
import re
import time
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc
import regex

from weakcore.errors import InputError
from weakcore.features.text import UNSPACED_CLASS
from weakcore.rules.rule import ANY_WORD, NO_WORD, PATTERN, Condition
from weakcore.tables.text import Text, as_mask, fold

PATTERN_SECONDS, SECONDS_PER_CHARACTER = 2.0, 1e-6
"""A pattern's processor time for a whole column. An ordinary one needs under a tenth of the second figure."""
MOST_REPEATS = 100_000
"""Counts such as {50} are unrolled as a pattern is compiled, which no timeout covers, and nested ones multiply."""

_LETTER = rf"[\w--_--{UNSPACED_CLASS}]"
"""Of a script in which words stand apart."""
_IS_LETTER = regex.compile(_LETTER, regex.VERSION1)
_LEAST_COUNT = re.compile(r"\{\s*(\d+)")

Span = tuple[int, int]


class Search:
    """One pass of a condition over the texts of a column."""

    def __init__(self, condition: Condition) -> None:
        self._condition = condition
        self._pattern = _compile(condition)

    def matches(self, texts: Text) -> Iterator[tuple[int, str, list[Span]]]:
        """For each text with a match: its position, the text as it was searched, and where the matches are.

        Raises InputError if a pattern runs out of time.
        """
        is_pattern = self._condition.test == PATTERN
        seconds_left = PATTERN_SECONDS + SECONDS_PER_CHARACTER * (pc.sum(pc.binary_length(texts)).as_py() or 0)
        candidates = np.arange(len(texts)) if is_pattern else _candidates(texts, self._condition)
        for position, written in zip(candidates.tolist(), texts.take(candidates).to_pylist(), strict=True):
            text = written if is_pattern else fold(written)
            started = time.thread_time()
            try:
                found = self._pattern.finditer(text, timeout=max(seconds_left, 0) if is_pattern else None)
                spans = [match.span() for match in found]
            except TimeoutError, MemoryError:
                raise InputError(
                    f"The pattern {self._condition.value} takes too long, and was stopped. Simplify it: the usual "
                    "cause is a repeat inside a repeat, as in (a+)+."
                ) from None
            seconds_left -= time.thread_time() - started
            if spans:
                yield position, text, spans


def _candidates(texts: Text, condition: Condition) -> np.ndarray:
    """Positions of the texts that may have a match. Arrow rules out the others many times faster than Python could.

    Folding only lowers the letters of an ASCII text, so one that matches has each run of letters as it was written.
    """
    wanted = condition.words if condition.test in (ANY_WORD, NO_WORD) else [condition.value]
    longest_runs = [max(re.findall("[a-z]+", fold(one)), key=len, default="") for one in wanted]
    has_run = as_mask(pc.match_substring_regex(texts, "|".join(longest_runs), ignore_case=True))
    return np.flatnonzero(has_run | ~as_mask(pc.string_is_ascii(texts)))


def _compile(condition: Condition) -> regex.Pattern[str]:
    if condition.test == PATTERN:
        return _compile_pattern(condition.value)
    if condition.test in (ANY_WORD, NO_WORD):
        longest_first = sorted(map(fold, condition.words), key=len, reverse=True)
        return regex.compile("|".join(map(_whole_word, longest_first)), regex.VERSION1)
    literal = regex.escape(fold(condition.value))
    return regex.compile({"contains": literal, "starts with": f"^{literal}", "is": f"^{literal}$"}[condition.test])


def _whole_word(word: str) -> str:
    """A pattern for a word or phrase that is not part of a longer word. A star stands for any letters."""
    start = f"(?<!{_LETTER})" if word[0] == "*" or _IS_LETTER.match(word[0]) else ""
    end = f"(?!{_LETTER})" if _IS_LETTER.match(word[-1]) else ""
    pieces = (regex.escape(piece).replace("'", "['’]") for piece in re.split(r"\*+", word.replace("’", "'")))
    return start + f"{_LETTER}*".join(pieces) + end


def _compile_pattern(pattern: str) -> regex.Pattern[str]:
    try:
        if _unrolled_size(pattern) > MOST_REPEATS:
            raise InputError(f"The pattern {pattern} repeats its parts too often. Use smaller counts, or + and *.")
        return regex.compile(pattern, regex.IGNORECASE)
    except InputError:
        raise
    except (regex.error, ValueError, RecursionError, OverflowError) as error:
        raise InputError(
            f"The pattern {pattern} can't be read: {error}. To look for a sign such as ( or *, put \\ before it."
        ) from None


def _unrolled_size(pattern: str) -> int:
    """At most: the counts of all groups multiplied together, and by the largest count of a single item."""
    counts = [
        (pattern[: found.start()].rstrip()[-1:], max(int(found[1]), 1)) for found in _LEAST_COUNT.finditer(pattern)
    ]
    of_groups = math.prod(count for before, count in counts if before == ")")
    return of_groups * max((count for before, count in counts if before != ")"), default=1)
