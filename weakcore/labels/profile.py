"""What the names and the first rows of a table's columns say of where its weak labels may be."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weakcore.errors import InputError
from weakcore.settings import Marks
from weakcore.tables.cells import NO, YES, read_flags
from weakcore.tables.options import Ambiguous
from weakcore.tables.sets import read_sets
from weakcore.tables.table import Table
from weakcore.tables.text import fold

LABEL_NAME = re.compile(
    r"(?i)label|target|class|report|flag|positive|outcome|result|confirm|known|churn|fraud|spam|fail|^[sy]$"
)
CANDIDATES_NAME = re.compile(r"(?i)candidate|possible|option|shortlist|maybe|partial")
TAGS_NAME = re.compile(r"(?i)tag|label|genre|topic|categories|keyword")

MOST_FLAG_VALUES, FLAG_ROWS = 6, 200
"""A yes/no column has few spellings, which its first rows show. This spares reading the other columns as flags."""
MOST_NAMES = 100
"""A column of sets with more names, and no telling name of its own, is likelier to be free text."""
LEAST_SEVERAL = 0.02
"""A column holds sets if this share of its cells have several names. Fewer are likelier to be stray commas."""
ROWS_A_NAME = 4
"""Class names recur. Words that each turn up in fewer rows than this are not classes."""


class Guess(NamedTuple):
    marks: Marks
    reason: str
    strength: float
    """About 1 for each clue: the column's contents, its name, and the name of the column that goes with it."""


class SetColumns(NamedTuple):
    """One column of sets, or a family of yes/no columns."""

    columns: tuple[str, ...]
    name: str
    has_empty_rows: bool
    reason: str


class Profile:
    def __init__(self, head: Table, names: Sequence[str]) -> None:
        """`head` is the table's first rows, and `names` the columns that could hold weak labels."""
        self.head, self.names = head, names

    @cached_property
    def flags(self) -> dict[str, np.ndarray]:
        """The columns that mark some rows and not others: 1 for yes, 0 for no and -1 for blank."""
        found = {}
        for name in self.names:
            values = set(map(str, self.head.frame[name].dropna().head(FLAG_ROWS)))
            with suppress(InputError):
                if len(values) <= MOST_FLAG_VALUES and (flags := self._read_flags(name)).min() < flags.max() == 1:
                    found[name] = flags
        return found

    def _read_flags(self, name: str) -> np.ndarray:
        """A column of PASS and FAIL, or of yes and x, still counts. The user then says which values are positive."""
        cells = self.head.cells(name)
        try:
            return read_flags(cells)
        except Ambiguous as error:
            if {*map(fold, error.choices)} <= YES | NO | {"x"}:
                return read_flags(cells, [value for value in error.choices if fold(value) not in NO])
            if len(error.choices) == 2 and LABEL_NAME.search(name):
                return read_flags(cells, error.choices[:1])
            raise

    @cached_property
    def discrete(self) -> list[str]:
        """The other columns that could hold ids or names."""
        return [n for n in self.names if n not in self.flags and self.head.frame[n].dtype.kind not in "fMm"]

    @cached_property
    def sets(self) -> list[SetColumns]:
        return [*self._set_columns(), *self._flag_families()]

    def _set_columns(self) -> Iterator[SetColumns]:
        for name in self.discrete:
            if self.head.frame[name].dtype.kind in "iub":
                continue
            with suppress(InputError):
                values, classes = read_sets(self.head.cells(name))
                most = len(values) / ROWS_A_NAME
                if not (TAGS_NAME.search(name) or CANDIDATES_NAME.search(name)):
                    most = min(most, MOST_NAMES)
                sizes = values.sum(axis=1)
                if (sizes > 1).mean() > LEAST_SEVERAL and len(classes) < most:
                    yield SetColumns((name,), name, not sizes.all(), f"'{name}' holds sets of {len(classes)} names.")

    def _flag_families(self) -> Iterator[SetColumns]:
        families = defaultdict(list)
        for name in self.flags:
            families[re.split(r"[\W_\d]", name)[0]].append(name)
        for stem, names in families.items():
            if len(names) > 1 and any(pattern.search(stem) for pattern in (CANDIDATES_NAME, TAGS_NAME, LABEL_NAME)):
                filled = np.any([self.flags[name] == 1 for name in names], axis=0)
                reason = f"{len(names)} yes/no columns start with '{stem}'."
                yield SetColumns(tuple(names), stem, not filled.all(), reason)

    def guess_sets(self, name_pattern: re.Pattern[str], name_strength: float, empty_rows: bool) -> Iterator[Guess]:
        """Sets may be of several kinds. The name decides; failing that, whether some rows are empty breaks the tie."""
        for found in self.sets:
            strength = 1.2 + 0.2 * (found.has_empty_rows == empty_rows)
            if name_pattern.search(found.name):
                strength += name_strength
            yield Guess(Marks(label=found.columns), found.reason, strength)
