"""A first guess at what a second file holds."""

from typing import NamedTuple

from weakcore.labels import KINDS
from weakcore.labels.profile import Profile
from weakcore.marking.suggest import MOST_CELLS, MOST_ROWS
from weakcore.tables.names import TRUTH_NAME
from weakcore.tables.table import Table

TRUTH = "truth"
NAMED_CLUE = 1.45
"""Columns beside a list of positives, such as the kind of fraud, can look like labels. Above this strength
the name speaks for it too."""
FEW_COLUMNS = 2
"""In a file with no more than its key and these, a column of yes and no is the label, whatever it is called."""


class Use(NamedTuple):
    role: str
    """The method whose weak labels the columns are, or `TRUTH`."""
    columns: tuple[str, ...]


def suggest_use(table: Table) -> Use:
    """For the file that was joined last. If none of its columns looks like a label, being in the file is the label."""
    joined = table.joins[-1]
    in_file, *theirs = joined.columns
    truth = tuple(name for name in theirs if TRUTH_NAME.search(name))
    if truth or TRUTH_NAME.search(joined.join.file):
        return Use(TRUTH, truth or tuple(theirs[-1:]) or (in_file,))

    # Only the matched rows are looked at, as the blanks of the others would make any column look like marks.
    matched = table.frame[in_file].notna().to_numpy().nonzero()[0][: min(MOST_ROWS, MOST_CELLS // (len(theirs) + 1))]
    names = [joined.join.key, *theirs]
    profile = Profile(Table.from_frame(table.as_written(matched)[names]), names)
    least = 0 if len(theirs) == 1 else NAMED_CLUE
    guesses = [
        (guess.strength, Use(method, guess.marks.label))
        for method, kind in KINDS.items()
        for guess in kind.suggest(profile)
        if guess.marks.label and set(guess.marks.label) <= set(theirs) and guess.strength > least
    ]
    if guesses:
        return max(guesses, key=lambda pair: pair[0])[1]
    marks_rows = next(method for method, kind in KINDS.items() if kind.row_editor == "marks")
    says_yes_or_no = [name for name in theirs if name in profile.flags and len(theirs) <= FEW_COLUMNS]
    return Use(marks_rows, (*says_yes_or_no, in_file)[:1])
