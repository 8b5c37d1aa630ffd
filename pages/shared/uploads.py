"""Taking in a file, asking how to read it, and handing one back."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st
from msgspec.structs import replace

from pages.shared import state
from pages.shared.text import plain
from weakcore.errors import InputError
from weakcore.tables.options import ENCODINGS, Ambiguous, ReadOptions
from weakcore.wording import count

if TYPE_CHECKING:
    from weakcore.tables.table import Table

FORMATS = "CSV, TSV, text, gzip, Excel (.xlsx) or Parquet"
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
        st.error(plain(error), icon=":material/error:")
        with st.expander("Say how to read it"):
            overrides(options, None, reread)
        return
    st.info(f"{plain(error.question)} Which is right?", icon=":material/help:")
    with st.container(horizontal=True):
        for i, choice in enumerate(error.choices):
            st.button(plain(choice), key=f"answer-{i}", on_click=_set, args=(options, error.option, reread, choice))


def account(table: Table, options: ReadOptions, reread: Reread) -> None:
    """How the file was read, which rows were set aside, and the means to read it differently."""
    st.markdown("\n".join(f"- {plain(note)}" for note in table.notes))
    if table.set_aside:
        st.markdown(f"**{count(len(table.set_aside), 'row')} of the file set aside**")
        rows = [{"Row": row, "Why": reason, "What it says": text} for row, reason, text in table.set_aside[:1000]]
        st.dataframe(rows, hide_index=True, alt="Rows that were set aside")
    st.caption("If any of this is wrong, say how to read it.")
    overrides(options, table, reread)


def overrides(options: ReadOptions, table: Table | None, reread: Reread) -> None:
    choices = {"sheet": table.sheets if table else (), "encoding": ENCODINGS} | ReadOptions.CHOICES
    grid = st.grid(len(ReadOptions.HELP), min_column_width=140)
    for name, text in ReadOptions.HELP.items():
        found = getattr(table.options, name) if table else None
        given = getattr(options, name)

        def save(value: Any, name: str = name) -> None:
            _set(options, name, reread, value)

        label, shared = name.replace("_", " ").capitalize(), state.bound(f"read-{name}", given, save)
        shared |= {
            "help": text[0].upper() + text[1:],
            "placeholder": "Automatic" if found is None else f"Found: {found}",
        }
        if name not in choices:
            grid.number_input(label, min_value=0, value=None, **shared)
        elif known := list(dict.fromkeys([*choices[name], *([given] if given else [])])):
            grid.selectbox(label, known, index=None, **shared)


def _set(options: ReadOptions, name: str, reread: Reread, value: Any) -> None:
    reread(replace(options, **{name: value}))


def size(table: Table) -> str:
    rows, columns = table.frame.shape
    aside = f", {count(len(table.set_aside), 'row')} set aside" if table.set_aside else ""
    return f"{count(rows, 'row')} and {count(columns, 'column')}{aside}"
