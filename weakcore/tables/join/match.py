"""What joining a second file would do, and doing it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import structs

from weakcore.errors import InputError
from weakcore.tables.join.append import append_rows, check_can_append, comparable, find_giveaways, shared_columns
from weakcore.tables.join.choices import Join, Joined
from weakcore.tables.join.keys import KeyMatch, match_keys
from weakcore.tables.join.second_file import read_second_file
from weakcore.tables.join.suggest import suggest_key
from weakcore.tables.options import ReadOptions
from weakcore.tables.reading import read_table
from weakcore.tables.table import Table
from weakcore.tables.text import as_text, name_key, quoted
from weakcore.wording import count

Given = Table | pd.DataFrame | Path | str
_EXAMPLES = 5


def match_file(
    table: Given,
    file: Given,
    key: str | None = None,
    file_key: str | None = None,
    exact: bool = False,
    append: bool = False,
) -> Match:
    """How the keys of a second file match the table's. Nothing is changed: `.joined` is the new table.

    A key that is not named is suggested. With `append`, the file's rows that the table lacks become rows of it.
    """
    ours = _as_table(table, read_table)
    theirs = _as_table(file, lambda path: read_second_file(ours, path))
    key, file_key = suggest_key(ours, theirs, key, file_key)
    options = ReadOptions(**{name: getattr(theirs.options, name) for name in ReadOptions.HELP})
    join = Join(file=theirs.name or "labels.csv", options=options, key=key, file_key=file_key, exact=exact)
    match = Match(ours, theirs, join)
    return match.appending() if append else match


def _as_table(given: Given, read: Callable[[Path | str], Table]) -> Table:
    if isinstance(given, Path | str):
        return read(given)
    return given if isinstance(given, Table) else Table.from_frame(given)


@dataclass(frozen=True, eq=False)
class Match:
    table: Table
    file: Table
    join: Join

    @cached_property
    def _keys(self) -> KeyMatch:
        return match_keys(self.table.cells(self.join.key), self.file.cells(self.join.file_key), self.join.exact)

    @cached_property
    def _shared(self) -> dict[str, str]:
        return shared_columns(self.table, self.file) | {self.join.key: self.join.file_key}

    @cached_property
    def matched_rows(self) -> np.ndarray:
        """The positions of the table's rows whose key is in the file."""
        file_codes = self._keys.file_codes
        return np.flatnonzero(np.isin(self._keys.table_codes, file_codes[file_codes >= 0]))

    @cached_property
    def keys(self) -> pd.DataFrame:
        """A row for each distinct key of the file: how it is written there and in the table, and how often."""
        found = self._keys
        codes, first, repeats = np.unique(found.file_keys, return_index=True, return_counts=True)
        in_order = np.argsort(first)
        first, repeats = (values[in_order][codes[in_order] >= 0] for values in (first, repeats))
        in_table = pd.Series(self.table.cells(self.join.key).array).groupby(found.table_codes).agg(["first", "size"])
        in_table = in_table.drop(index=-1, errors="ignore")
        counterpart = np.maximum(found.file_codes, found.near_codes)[first]
        return pd.DataFrame(
            {
                "key": self.file.cells(self.join.file_key).array[first],
                "matched": found.file_codes[first] >= 0,
                "written_differently": found.is_near[first],
                "key_in_table": in_table["first"].reindex(counterpart).array,
                "rows_in_file": repeats,
                "rows_in_table": in_table["size"].reindex(found.file_codes[first], fill_value=0).array,
            }
        )

    def describe(self, examples: bool = True) -> list[str]:
        """Sentences for the user. The first says how many keys matched."""
        keys, join = self.keys, self.join

        def such_as(chosen: pd.DataFrame) -> str:
            return f": {quoted(chosen['key'], _EXAMPLES)}" if examples else ""

        lines = [
            f"{keys['matched'].sum():,} of the {count(len(keys), 'key')} in {join.file} ('{join.file_key}') matched, "
            f"on {len(self.matched_rows):,} of the table's {count(len(self.table.frame), 'row')} ('{join.key}')."
        ]
        near = keys[keys["written_differently"]]
        if len(alike := near[near["key_in_table"].notna()]):
            pair = f", as '{alike['key'].iloc[0]}' and '{alike['key_in_table'].iloc[0]}'" if examples else ""
            done = "Not matched, though they" if join.exact else "Matched, though they"
            lines.append(f"{done} differ in case, padding or leading zeros{pair}: {count(len(alike), 'key')}.")
        remarks = {
            "Not matched, as the table writes them in several ways": near[near["key_in_table"].isna()],
            "Not in the table": keys[~keys["matched"] & ~keys["written_differently"]],
            "On several rows of the file, whose different values are joined by |": keys[keys["rows_in_file"] > 1],
            "On several rows of the table, which all get the file's values": keys[keys["rows_in_table"] > 1],
        }
        lines += [f"{what} ({count(len(some), 'key')}){such_as(some)}." for what, some in remarks.items() if len(some)]
        if n_blank := int((self._keys.file_keys < 0).sum()):
            lines.append(f"Without a key, and so not used: {count(n_blank, 'row')} of the file.")
        if join.appended:
            lines.append(f"Appended to the table: {count(len(join.appended), 'row')}.")
        return lines

    @cached_property
    def missing_rows(self) -> np.ndarray:
        """The positions of the file's rows that the table surely lacks: one a key, if the table has one a key."""
        found = self._keys
        rows = np.flatnonzero((found.file_codes < 0) & (found.file_keys >= 0) & ~found.is_near)
        filled = found.table_codes[found.table_codes >= 0]
        if len(filled) and filled.max() + 1 < len(filled):
            return rows
        return np.sort(rows[np.unique(found.file_keys[rows], return_index=True)[1]])

    def appending(self) -> Match:
        """This match, with `missing_rows` appended. Raises InputError if the file lacks the table's columns."""
        if len(self.missing_rows):
            check_can_append(self.table, self._shared)
        appended = tuple(self.file.row_ids[self.missing_rows].tolist())
        return replace(self, join=structs.replace(self.join, appended=appended))

    @cached_property
    def joined(self) -> Table:
        """The table with a column that says which rows are in the file, and with the file's own columns."""
        table, join, found = self.table, self.join, self._keys
        if not len(self.matched_rows) and not join.appended:
            raise InputError(
                f"No key of {join.file} ('{join.file_key}') is in the table ('{join.key}'). Choose other key columns"
                + (", or append the file's rows." if len(self._shared) > 1 else ".")
            )
        row_keys, giveaways = found.table_codes, {}
        if join.appended:
            rows = np.flatnonzero(np.isin(self.file.row_ids, join.appended))
            if len(rows) < len(join.appended):
                raise InputError(f"{join.file} has lost rows that were appended from it. Use the file as it was.")
            table = append_rows(table, self.file, self._shared, rows, join.appended_ids(len(table.joins)))
            giveaways = find_giveaways(table, len(rows), self.matched_rows)
            giveaways.pop(join.key, None)
            row_keys = np.r_[row_keys, found.file_keys[rows]]

        added = self._added_columns(table, row_keys)
        frame = pd.concat([table.frame, added], axis=1)
        frame.attrs = table.frame.attrs
        joined = Joined(join, tuple(added.columns), giveaways)
        return replace(
            table,
            frame=frame,
            written=pd.concat([table.written, added], axis=1),
            notes=(*table.notes, *self.describe(examples=False), *joined.describe()),
            joins=(*table.joins, joined),
        )

    def _added_columns(self, table: Table, row_keys: np.ndarray) -> pd.DataFrame:
        """A column that only repeats one of the table's is not added. A name that is taken gets the file's."""
        stem = re.sub(r"\W+", "_", Path(self.join.file).name.split(".")[0]).strip("_") or "file"
        file_keys = self._keys.file_keys
        in_file = np.isin(row_keys, file_keys[file_keys >= 0])
        columns = [(f"in_{stem}", pd.Series("yes", range(len(row_keys)), dtype="str").where(in_file))]
        ours = {theirs: name for name, theirs in self._shared.items()}
        for name in self.file.frame.columns.drop(self.join.file_key):
            if name not in ours or not self._repeats(ours[name], name):
                cells = _one_value_a_key(pd.Series(as_text(self.file.cells(name)), dtype="str"), file_keys)
                columns.append((name, cells.reindex(row_keys).reset_index(drop=True)))

        taken, added = set(map(name_key, table.frame.columns)), {}
        for name, cells in columns:
            while name_key(name) in taken:
                name = f"{name} ({stem})"
            taken.add(name_key(name))
            added[name] = cells
        return pd.DataFrame(added)

    def _repeats(self, name: str, file_name: str) -> bool:
        """Whether every matched row of the file has a value that the table has under the same key."""
        found = self._keys
        matched = np.flatnonzero(found.file_codes >= 0)
        ours = comparable(self.table.frame[[name]].iloc[self.matched_rows])[:, 0]
        theirs = comparable(self.file.frame[[file_name]].iloc[matched])[:, 0]
        known = set(zip(found.table_codes[self.matched_rows], ours, strict=True))
        return known.issuperset(zip(found.file_codes[matched], theirs, strict=True))


def _one_value_a_key(cells: pd.Series, keys: np.ndarray) -> pd.Series:
    """Indexed by key. Different values under one key become a set, as in a file with one tag a row."""
    pairs = pd.DataFrame({"key": keys, "value": cells})[keys >= 0].dropna().drop_duplicates()
    several = pairs["key"].duplicated(keep=False)
    sets = pairs[several].groupby("key")["value"].agg("|".join)
    return pd.concat([pairs[~several].set_index("key")["value"], sets]).astype("str")
