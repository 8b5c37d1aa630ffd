"""Second files on the command line."""

import sys
from argparse import Namespace
from collections.abc import Sequence

from weakcore.errors import InputError
from weakcore.tables.join.match import Match, match_file
from weakcore.tables.join.second_file import read_second_file
from weakcore.tables.options import Ambiguous, ReadOptions
from weakcore.tables.table import Table


def with_second_files(table: Table, joins: Sequence[Namespace]) -> Table:
    """The table with each --join made. How its keys matched goes to standard error."""
    for given in joins:
        match = match_as_given(table, given)
        print(*match.describe(), sep="\n", file=sys.stderr)
        table = match.joined
        print(*table.joins[-1].describe(), sep="\n", file=sys.stderr)
    return table


def match_as_given(table: Table, given: Namespace) -> Match:
    options = {}
    for pair in given.file_option:
        name, _, value = pair.partition("=")
        if name.replace("-", "_") not in ReadOptions.HELP or not value:
            raise InputError(
                f"--file-option is '{pair}', but must be NAME=VALUE for one of: {', '.join(ReadOptions.HELP)}."
            )
        options[name.replace("-", "_")] = value
    try:
        file = read_second_file(table, given.file, options=ReadOptions(**options))
    except Ambiguous as error:
        offers = " or ".join(f"{error.option}={choice}" for choice in error.choices)
        raise InputError(f"{given.file}: {error.question} Say which with --file-option {offers}.") from None
    except InputError as error:
        raise InputError(f"{given.file}: {error}") from None
    return match_file(table, file, given.key, given.file_key, given.exact_keys, given.append)
