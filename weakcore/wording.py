"""Wording that messages, pages and commands share."""

import re
from math import floor, log10

MOST_DECIMALS = 6
"""A share that needs more is less than one row of the longest table."""


def count(number: int, noun: str) -> str:
    """Such as "1 row", "2 classes" or "1,200 entries"."""
    return f"{number:,} {noun if number == 1 else _plural(noun)}"


def _plural(noun: str) -> str:
    if re.search("[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else f"{noun}s"


def agreeing(number: int, singular: str, plural: str) -> str:
    """The word that goes with a count, such as "is" or "are"."""
    return singular if number == 1 else plural


def number(value: float) -> str:
    """A score or share, with two decimals or, below 0.1, two significant digits."""
    if not 0 < value < 0.1:
        return f"{value:.2f}"
    return f"{value:.{min(1 - floor(log10(value)), MOST_DECIMALS)}f}"
