"""Taking in a file, asking how to read it, and handing one back."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from msgspec.structs import replace

from pages.shared import grid, state
from pages.shared.text import message, plain
from weakcore.errors import InputError
from weakcore.tables.options import ENCODINGS, Ambiguous, ReadOptions
from weakcore.wording import count
lazy from weakcore.tables.encodings import encoding_title, non_ascii_cells_of
lazy from weakcore.tables.table import Table

FORMATS = "CSV, TSV, text, gzip, Excel (.xlsx) or Parquet"
MAY_RENAME_COLUMNS = ("sheet", "encoding", "separator", "header_row", "quotes")
"""After a change to one of these options, types that were set by name may no longer apply."""
Reread = Callable[[ReadOptions], object]


def uploader(label: str, key: str, receive: Callable[[str, bytes], object]) -> None:
    """Hand each uploaded file's name and bytes to `receive`, then empty the widget."""
    turn = st.session_state.setdefault(f"{key}-turn", 0)
    if (file := st.file_uploader(label, key=f"{key}-{turn}")) is not None:
        receive(file.name, file.getvalue())
        st.session_state[f"{key}-turn"] += 1
        st.rerun()


def offer_csv(label: str, make: Callable[[], bytes], table: Table, suffix: str, **style: Any) -> None:
    """A download named after the table, which is made only when it is asked for."""
    name = f"{Path(table.name).stem}-{suffix}.csv"
    st.download_button(label, make, name, "text/csv", on_click="ignore", icon=":material/download:", **style)


def explain(error: InputError, options: ReadOptions, reread: Reread) -> None:
    """Why a file was not read: a question if it has several readings, and otherwise the message and every option."""
    if not isinstance(error, Ambiguous):
        st.error(message(error), icon=":material/error:")
        with st.expander("Say how to read it"):
            overrides(options, None, reread)
        return
    st.info(f"{plain(error.question)} Which is right?", icon=":material/help:")
    answer = state.callback(_set)
    with st.container(horizontal=True):
        for i, (choice, caption) in enumerate(zip(error.choices, error.captions, strict=True)):
            st.button(plain(caption), key=f"answer-{i}", on_click=answer, args=(options, error.option, reread, choice))
    if error.option == "encoding":
        _choose_encoding(options, None, reread)


def account(table: Table, options: ReadOptions, reread: Reread) -> None:
    """How the file was read, which rows were set aside, and the means to read it differently."""
    st.markdown("\n".join(f"- {plain(note)}" for note in table.notes))
    if table.set_aside:
        st.markdown("**What was set aside**")
        rows = [{"Row": row, "Why": reason, "What it says": text} for row, reason, text in table.set_aside[:1000]]
        grid.show(rows, "set-aside", around=30, hide_index=True, alt="Rows that were set aside")
    st.caption("If any of this is wrong, say how to read it.")
    overrides(options, table, reread)


def overrides(options: ReadOptions, table: Table | None, reread: Reread) -> None:
    """A control for each option. `table` is None if the file could not be read."""
    if table is None or table.options.encoding:
        _choose_encoding(options, table, reread)
    choices = {"sheet": table.sheets if table else ()} | ReadOptions.CHOICES
    controls = st.grid(4, min_column_width=160)
    controls.number_input("Header row", min_value=0, value=None, **_control("header_row", options, table, reread))
    for name, offered in choices.items():
        given = getattr(options, name)
        if known := list(dict.fromkeys([*offered, *([given] if given else [])])):
            label = name.replace("_", " ").capitalize()
            controls.selectbox(label, known, index=None, **_control(name, options, table, reread))


def _choose_encoding(options: ReadOptions, table: Table | None, reread: Reread) -> None:
    choice, examples = st.columns([1, 2], vertical_alignment="bottom")
    control = _control("encoding", options, table, reread)
    if table and table.options.encoding:
        control["placeholder"] = f"Found: {encoding_title(table.options.encoding)}"
    control["help"] = "Choose one, or type the name of any other that Python knows, such as mac_roman or cp850."
    known = list(dict.fromkeys([*ENCODINGS, *([options.encoding] if options.encoding else [])]))
    choice.selectbox("Encoding", known, index=None, format_func=encoding_title, accept_new_options=True, **control)
    if table and (cells := non_ascii_cells_of(table.written)):
        examples.text(f"Do these look right?  {'  ·  '.join(cells)}")
    elif table:
        examples.caption("The first rows are plain ASCII, which every encoding reads alike.")


def _control(name: str, options: ReadOptions, table: Table | None, reread: Reread) -> dict[str, Any]:
    """The keywords of a widget that shows and sets one option."""
    found = getattr(table.options, name) if table else None
    text = ReadOptions.HELP[name]
    return state.bound(f"read-{name}", getattr(options, name), partial(_set, options, name, reread)) | {
        "help": text[0].upper() + text[1:],
        "placeholder": "Automatic" if found is None else f"Found: {found}",
    }


def _set(options: ReadOptions, name: str, reread: Reread, value: Any) -> None:
    types = {} if name in MAY_RENAME_COLUMNS else options.types
    reread(replace(options, types=types, **{name: value}))


def size(table: Table) -> str:
    rows, columns = table.frame.shape
    return f"{count(rows, 'row')} and {count(columns, 'column')}"
