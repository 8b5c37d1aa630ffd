"""Wording that messages, pages and commands share."""

from math import floor, log10

MOST_DECIMALS = 6
"""A share that needs more is less than one row of the longest table."""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def number(value: float) -> str:
    """A score or share, with two decimals or, below 0.1, two significant digits."""
    if not 0 < value < 0.1:
        return f"{value:.2f}"
    return f"{value:.{min(1 - floor(log10(value)), MOST_DECIMALS)}f}"
