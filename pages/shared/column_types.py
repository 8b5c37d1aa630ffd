"""Setting a column's type, and showing the cells that don't fit it."""

from collections.abc import Mapping

import streamlit as st
from msgspec.structs import replace

from pages.shared import grid, state
from pages.shared.text import plain
from pages.shared.uploads import Reread
from weakcore.tables.options import ReadOptions
from weakcore.wording import count
lazy from weakcore.tables.table import Table

MOST_MISFITS_SHOWN = 1_000
TITLES = {
    "number": "Number",
    "category": "Category",
    "text": "Free text",
    "date": "Date",
    "past-date": "Date in the past (55 is 1955)",
    "future-date": "Date in this century (55 is 2055)",
    "year-first-date": "Date with the year first (24/01/31)",
}


def choose_type(table: Table, kinds: Mapping[str, str], options: ReadOptions, reread: Reread) -> None:
    """`kinds` has what each column is taken for now, and `options` what the user has set."""
    names = table.own_columns
    left, right = st.columns(2)
    name = left.selectbox(
        "Set the type of",
        names,
        index=next((names.index(name) for name in table.misfits), None),
        key="typed-column",
        placeholder="Choose a column",
        help="A type that you set holds in training, and for every file that you score.",
    )

    def save(column_type: str | None) -> None:
        types = {column: given for column, given in options.types.items() if column != name}
        reread(replace(options, types=types | ({name: column_type} if name and column_type else {})))

    given = options.types.get(name or "")
    right.selectbox(
        "Type",
        list(TITLES),
        index=None,
        format_func=TITLES.__getitem__,
        placeholder=f"Found: {kinds[name]}" if name and not given else "Automatic",
        disabled=name is None,
        **state.bound("column-type", given, save),
    )
    if name in table.misfits:
        _show_misfits(table, name)
    elif given:
        st.caption(f"Every cell of {plain(name)} fits.")


def _show_misfits(table: Table, name: str) -> None:
    rows = table.misfits[name]
    st.warning(
        f"{count(len(rows), 'cell')} of {plain(name)} did not fit, and will count as blank. Downloads keep the text.",
        icon=":material/warning:",
    )
    shown = rows[:MOST_MISFITS_SHOWN]
    cells = table.written.iloc[shown, list(table.frame.columns).index(name)]
    listed = {"Row of the file": table.row_ids[shown], "Cell": cells.tolist()}
    grid.show(listed, "misfits", around=30, hide_index=True, alt="Cells that do not fit")
