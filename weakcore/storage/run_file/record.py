"""What every stored record has in common."""

from typing import Any

from msgspec import Struct

Document = dict[str, Any]
"""A JSON object of an older version, with its arrays read in."""


class Record(Struct, eq=False):
    """A part of a stored format. Its field names, types and tag are the format, so the engine's can change freely.

    `of` makes a record from the engine's object, and `restore` makes that object again. Fields hold JSON values,
    other records, or NumPy arrays of numbers. JSON has no NaN: a number that may be missing is `float | None`.
    """
