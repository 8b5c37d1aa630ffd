"""The list to hand over: a run's likeliest new finds, with their reasons, and how many of them should be right."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from pathlib import Path

import numpy as np
import pandas as pd

from weakcore.analysis.beliefs import Beliefs, Listing
from weakcore.analysis.hits import HitsCurve
from weakcore.errors import InputError
from weakcore.evaluation.intervals import Estimate
from weakcore.features.ids import COUNTER, ID_NAME, UNIQUE
from weakcore.reasons.plain import main_reasons
from weakcore.runs.inputs import read_labels
from weakcore.runs.run import Run
from weakcore.runs.scoring import read_for
from weakcore.tables.export import beside, export_file
from weakcore.tables.join.match import Match
from weakcore.tables.join.second_file import read_second_file
from weakcore.tables.table import Table
from weakcore.tables.typed_export import Sheet
from weakcore.wording import agreeing, count

DEFAULT_SIZE = 100
CHANCE_DIGITS = 3


class Ranking:
    """All that a run finds which its weak labels don't say, surest first. A list is the start of it."""

    def __init__(self, beliefs: Beliefs) -> None:
        self.run, self.listing = beliefs.run, beliefs.finds()

    def __len__(self) -> int:
        return len(self.listing.rows)

    @cached_property
    def curve(self) -> HitsCurve:
        return HitsCurve.of(self.run, self.listing)

    def size_for(self, top: int | None = None, precision: float | None = None) -> int:
        """`top`, if there are so many, or the most entries of which the share `precision` should be right."""
        if top is not None and precision is not None:
            raise InputError("Choose the list by its length (top) or by its precision, not both.")
        if precision is not None:
            if not isinstance(precision, Real) or not 0 < precision < 1:
                raise InputError(f"The precision is {precision!r}, but must be between 0 and 1, such as 0.8 for 80%.")
            return self.curve.longest_with(precision)
        if top is not None and (not isinstance(top, Integral) or top < 1):
            raise InputError(f"The length of the list is {top!r}. Give a whole number from 1.")
        return min(top or DEFAULT_SIZE, len(self))

    def first(self, size: int) -> Listing:
        return Listing(*(part[:size] for part in self.listing))

    def as_list(self, size: int, table: Table | None) -> RankedList:
        return RankedList(self.run, table, self.first(size), self.curve.hits(size))


@dataclass(frozen=True, eq=False)
class RankedList:
    run: Run
    table: Table | None
    """The run's own. Without it, entries go by their row numbers and have no reasons."""
    listing: Listing
    hits: Estimate
    """How many entries should be right, with a 90% interval."""

    def __len__(self) -> int:
        return len(self.listing.rows)

    @cached_property
    def added(self) -> pd.DataFrame:
        """`rank`, `row` (from 1), any `label`, `chance` and the reasons."""
        run, (rows, classes, chance) = self.run, self.listing
        added = pd.DataFrame({"rank": np.arange(len(rows)) + 1, "row": rows + 1})
        if run.kind.target.has_names:
            added["label"] = np.array(run.model.classes, object)[classes]
        added["chance"] = chance.astype(float).round(CHANCE_DIGITS)
        if self.table is None:
            return added
        return added.join(main_reasons(run.model, self.table, rows, classes, run.influence))

    @cached_property
    def _rows(self) -> Table:
        if self.table is None:
            return Table.from_frame(pd.DataFrame(index=range(len(self))))
        return self.table.take(self.listing.rows)

    @property
    def frame(self) -> pd.DataFrame:
        """`added`, then the row's cells as they were written."""
        return beside(self._rows.written_by_name, self.added, self._rows, ours_first=True)

    @property
    def id_column(self) -> str | None:
        """The first of the user's columns that names its row: a join's key, or an id by its values or its name."""
        ids = {name for name, reason in self.run.model.features.left_out.items() if reason in (UNIQUE, COUNTER)}
        ids |= {join.key for join in self.run.source.joins}
        return next((name for name in self._rows.frame.columns if name in ids or ID_NAME.search(name)), None)

    def describe(self) -> list[str]:
        """Sentences for whoever gets the list. The first says how many should be right."""
        if not len(self):
            return ["The list is empty.", "Nothing new was found, or nothing that is sure enough."]
        these = agreeing(len(self), "this one", f"these {len(self):,}")
        return [
            f"Of {these}, about {self.hits.value:,} should be right.",
            f"Nine times in ten it is from {self.hits.low:,} to {self.hits.high:,}.",
            self.run.kind.wording.finds_text,
            "Only new finds are listed and counted.",
            *self._by_true_labels,
        ]

    @property
    def warning(self) -> str:
        """Why `hits` may be wrong, if there is a reason."""
        if (verdict := self.run.verdict()) not in ("feasible", "marginal"):
            return f"The verdict is “{verdict}”, so this list may be no better than chance."
        faults = [finding.text for finding in self.run.evaluation.findings if finding.serious]
        return f"The estimate may be wrong. {faults[0]}" if faults else ""

    @cached_property
    def _by_true_labels(self) -> list[str]:
        truth = read_labels(self.table, self.run.spec).truth if self.table and self.run.spec.truth else None
        rows, classes, _ = self.listing
        if truth is None or not (known := truth.known[rows]).any():
            return []
        n_right = truth.values[rows, classes][known].sum()
        covered = agreeing(len(self), "it", f"{known.sum():,} of them")
        return [f"Your true labels cover {covered}, and say that {n_right:,} {agreeing(n_right, 'is', 'are')} right."]

    def to_file(self, name: Path | str) -> bytes:
        """The contents of a file with this name, whose ending chooses the format."""
        chance = list(self.added).index("chance")
        sheet = Sheet("List", number_formats={chance: "0%"}, notes=[*self.describe(), self.warning])
        return export_file(self._rows, self.added, Path(name), ours_first=True, sheet=sheet)


def list_rows(run: Run, top: int | None = None, precision: float | None = None) -> Listing:
    """The list's entries: their positions in the run's table, their outputs and their chances."""
    ranking = Ranking(Beliefs(run))
    return ranking.first(ranking.size_for(top, precision))


def make_list(
    run: Run,
    table: Table | pd.DataFrame | Path | str | None = None,
    top: int | None = None,
    precision: float | None = None,
) -> RankedList:
    """The first `top` finds, or as many as keep a `precision`. `table` is the one that the run was trained on.

    Given as a path, it is read as it was then, and any second files are looked for beside it.
    """
    if isinstance(table, Path | str):
        table = _read_again(run, Path(table))
    elif table is not None and not isinstance(table, Table):
        table = Table.from_frame(table)
    if table is not None:
        _check_is_own(run, table)
    ranking = Ranking(Beliefs(run))
    return ranking.as_list(ranking.size_for(top, precision), table)


def _read_again(run: Run, path: Path) -> Table:
    table = read_for(run, path, options=run.source.options)
    for join in run.source.joins:
        if not (second := path.parent / Path(join.file).name).exists():
            raise InputError(f"The run was trained with {join.file} joined to its table. Put that file beside {path}.")
        table = Match(table, read_second_file(table, second, options=join.options), join).joined
    return table


def _check_is_own(run: Run, table: Table) -> None:
    """A run knows its rows by position, so in another table, or a sorted one, it would point at the wrong ones."""
    labels = run.fit.labels
    advice = "A list is of the table that the run was trained on. Give that, unchanged, or use predict for new rows."
    if len(table.joins) < len(run.source.joins):
        raise InputError(f"The run was trained with {run.source.joins[-1].file} joined to its table. Join it again.")
    if len(table.frame) != labels.n_rows:
        raise InputError(
            f"The table has {count(len(table.frame), 'row')}, but the run's had {labels.n_rows:,}. {advice}"
        )
    if not np.array_equal(read_labels(table, run.spec).labels.naive_labels, labels.naive_labels):
        raise InputError(f"The table's labels are not the run's, or its rows are in another order. {advice}")
