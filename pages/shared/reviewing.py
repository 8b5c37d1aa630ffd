"""The run that a page is about, and what such pages share in showing it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pages.shared import state, tab_memory
from pages.shared.text import plain, when
from weakcore.analysis.beliefs import Beliefs
from weakcore.analysis.learning_curves import LearningCurves
from weakcore.analysis.sweeps import Sweep
from weakcore.charts.tables import Rows
from weakcore.runs.run import Run
from weakcore.storage.project import Project
from weakcore.storage.run_store import RunNotes, RunStore
from weakcore.storage.sweeps import load_sweeps
from weakcore.tables.table import Table

SHOWN_COLUMNS = 60
LOOKS = {
    "feasible": ("green", "check_circle"),
    "marginal": ("orange", "error"),
    "no signal": ("red", "cancel"),
    "too few labels": ("gray", "help"),
}


@dataclass(frozen=True, eq=False)
class OpenRun:
    """A run, and where it is kept. Every fact about the result is the run's."""

    run: Run
    notes: RunNotes
    store: RunStore
    project: Project | None
    """None for an uploaded run file, whose table is not at hand."""

    @property
    def table(self) -> Table | None:
        return self.project.table_as_trained(self.run.source.options) if self.project else None

    @property
    def sweeps(self) -> dict[str, Sweep | LearningCurves]:
        return load_sweeps(self.notes.sweeps, self.run)

    @property
    def beliefs(self) -> Beliefs:
        return self.remember("beliefs", None, lambda: Beliefs(self.run))

    def remember[T](self, name: str, depends_on: object, compute: Callable[[], T]) -> T:
        """Kept until `depends_on` differs, or answers change the run's model."""
        model = (self.notes.id, self.notes.revision, self.run.answers)
        return tab_memory.memory().remember(name, (model, depends_on), compute)

    def save(self, **changes: Any) -> None:
        self.store.annotate(self.notes.id, **changes)

    def download(
        self,
        label: str,
        ending: str,
        make: Callable[[], bytes | str],
        on_click: Callable[[], None] | None = None,
        **options: Any,
    ) -> None:
        """The file is made only once the button is pressed."""
        name = f"{Path(self.run.source.name).stem or 'run'}-{ending}"
        st.download_button(label, make, name, on_click=on_click or "ignore", icon=":material/download:", **options)


def numbered(store: RunStore) -> dict[str, RunNotes]:
    """Newest first, by a short name that counts from the oldest."""
    runs, numbers = store.all(), store.numbers()
    return {f"Run {numbers[notes.id]}": notes for notes in runs if notes.id in numbers}


def open_page(title: str) -> OpenRun:
    """The page's title, beside a choice among the open table's runs and the uploaded ones."""
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.title(title, anchor=False, width="stretch")
    project, uploaded = state.project(), state.workspace().uploaded_runs
    found: dict[str, tuple[str, RunStore, RunNotes, Project | None]] = {}
    if project:
        found |= {notes.id: (name, project.runs, notes, project) for name, notes in numbered(project.runs).items()}
    found |= {
        notes.id: (f"Uploaded {name.lower()}", uploaded, notes, None) for name, notes in numbered(uploaded).items()
    }
    chosen = state.shown_run(list(found)) or state.need_run()[0].id  # with no run, the visitor is sent to Train
    heading.selectbox(
        "Run",
        list(found),
        format_func=lambda run_id: f"{found[run_id][0]} · {found[run_id][2].title} · {when(found[run_id][2].created)}",
        label_visibility="collapsed",
        width=520,
        **state.bound("viewed-run", chosen, state.choose_run),
    )
    _, store, notes, owner = found[chosen]
    if owner and (newest := next(iter(found))) != chosen:
        heading.button(
            f"Show the newest, {found[newest][0]}", type="tertiary", on_click=state.choose_run, args=(newest,)
        )
    run = tab_memory.memory().remember("open run", notes, lambda: store.open(notes))
    return OpenRun(run, notes, store, owner)


def verdict_badge(verdict: str) -> str:
    colour, icon = LOOKS[verdict]
    return f":{colour}[:material/{icon}: {verdict.capitalize()}]"


def show_tabs(opened: OpenRun, key: str, tabs: Mapping[str, Callable[[OpenRun], None]]) -> None:
    """Only the open tab is worked out."""
    for tab, show in zip(st.tabs(list(tabs), key=key, on_change="rerun"), tabs.values(), strict=True):
        if tab.open:
            with tab:
                show(opened)


def show_rows(rows: Rows, alt: str) -> None:
    cells = [{plain(name): plain(cell) for name, cell in row.items()} for row in rows]
    st.table(pd.DataFrame(cells), border="horizontal", hide_index=True, alt=alt)


def say_no_table() -> None:
    st.info(
        "This run was uploaded without its table, which this part needs. To use it, open the table and train again.",
        icon=":material/info:",
    )
