"""The run that the Results and Next steps pages are about, and what they share in showing it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from pages.shared import state
from pages.shared.text import plain, when
from weakcore.analysis.beliefs import Beliefs, Listing
from weakcore.analysis.dossier import Dossier, review_of
from weakcore.charts.tables import Rows
from weakcore.runs.review import Review
from weakcore.storage.shelf import RunNotes, RunShelf
from weakcore.storage.workspace import Project
from weakcore.tables.table import Table

T = TypeVar("T")
SHOWN_ROWS, SHOWN_COLUMNS = 200, 60
LOOKS = {
    "feasible": ("green", "check_circle"),
    "marginal": ("orange", "error"),
    "no signal": ("red", "cancel"),
    "too few labels": ("gray", "help"),
}


@dataclass(frozen=True, eq=False)
class View(Dossier):
    shelf: RunShelf
    project: Project | None
    """None for an uploaded run file, whose table is not at hand."""

    @property
    def table(self) -> Table | None:
        return self.project.table if self.project else None

    @property
    def beliefs(self) -> Beliefs:
        return self.remember("beliefs", None, lambda: Beliefs(self.run))

    def remember(self, name: str, depends_on: object, compute: Callable[[], T]) -> T:
        return state.memory().remember(name, (self.notes.id, depends_on), compute)

    def save(self, **changes: Any) -> None:
        self.shelf.annotate(self.notes.id, **changes)

    def download(self, label: str, ending: str, make: Callable[[], bytes | str], **options: Any) -> None:
        """The file is made only once the button is pressed."""
        name = f"{Path(self.run.source.name).stem or 'run'}-{ending}"
        st.download_button(label, make, name, on_click="ignore", icon=":material/download:", **options)


def numbered(shelf: RunShelf) -> dict[str, RunNotes]:
    """Newest first, by a short name that counts from the oldest."""
    runs = shelf.all()
    return {f"Run {len(runs) - k}": notes for k, notes in enumerate(runs)}


def view_of(shelf: RunShelf, notes: RunNotes, project: Project | None, slot: str = "") -> View:
    """What is slow to work out is kept in this tab's memory, for one run in each `slot`."""
    remember = state.memory().remember
    run = remember(f"viewed{slot}", notes.id, lambda: shelf.load(notes.id))
    blank = remember(f"plan{slot}", notes.id, lambda: Review(run.fit))
    review = remember(f"review{slot}", (notes.id, notes.answers), lambda: review_of(run, notes, blank))
    return View(run, notes, review, shelf, project)


def open_page(title: str) -> View:
    """The page's title, beside a choice among the open table's runs and the uploaded ones."""
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.title(title, anchor=False, width="stretch")
    project, uploaded = state.project(), state.workspace().uploaded_runs
    found: dict[str, tuple[str, RunShelf, RunNotes, Project | None]] = {}
    if project:
        found |= {notes.id: (name, project.runs, notes, project) for name, notes in numbered(project.runs).items()}
    found |= {
        notes.id: (f"Uploaded {name.lower()}", uploaded, notes, None) for name, notes in numbered(uploaded).items()
    }
    if not found:
        state.need_run()
    chosen = st.session_state.run_id if st.session_state.get("run_id") in found else next(iter(found))
    heading.selectbox(
        "Run",
        list(found),
        format_func=lambda run_id: f"{found[run_id][0]} · {found[run_id][2].title} · {when(found[run_id][2].created)}",
        label_visibility="collapsed",
        width=520,
        **state.bound("viewed-run", chosen, state.choose_run),
    )
    return view_of(*found[chosen][1:])


def verdict_badge(verdict: str) -> str:
    colour, icon = LOOKS[verdict]
    return f":{colour}[:material/{icon}: {verdict.capitalize()}]"


def show_tabs(view: View, key: str, tabs: Mapping[str, Callable[[View], None]]) -> None:
    """Only the open tab is worked out."""
    for tab, show in zip(st.tabs(list(tabs), key=key, on_change="rerun"), tabs.values(), strict=True):
        if tab.open:
            with tab:
                show(view)


def show_rows(rows: Rows, alt: str) -> None:
    cells = [{plain(name): plain(cell) for name, cell in row.items()} for row in rows]
    st.table(pd.DataFrame(cells), border="horizontal", hide_index=True, alt=alt)


def show_listing(view: View, listing: Listing, alt: str) -> None:
    config = st.column_config
    columns: dict[str, Any] = {
        "weakcore_row": config.NumberColumn("Row", help="Counted from the first row of data", pinned=True),
        "weakcore_bag": "Bag",
        "weakcore_label": "Label",
        "weakcore_chance": config.ProgressColumn(
            "Chance", help="Given both its columns and its weak label", min_value=0, max_value=1, format="%.2f"
        ),
    }
    shown = view.beliefs.frame(listing, view.table).iloc[:, :SHOWN_COLUMNS]
    st.dataframe(shown, hide_index=True, column_config=columns, placeholder="", alt=alt)


def say_no_table() -> None:
    st.info(
        "This run was uploaded without its table, which this part needs. To use it, open the table and train again.",
        icon=":material/info:",
    )
