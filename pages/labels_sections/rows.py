"""Marking rows directly: by ticking, by lasso, and by editing a row's set."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.labels_sections import conditions
from pages.shared import grid, specs, state
from pages.shared.chart import chart
from pages.shared.text import plain
from weakcore.charts.labels import MOST_POINTS, map_chart
from weakcore.errors import InputError
from weakcore.labels.likelihood import WeakLabels
from weakcore.marking.projection import RowMap, rows_inside
from weakcore.rules.rule import Rule
from weakcore.runs.inputs import feature_frame
from weakcore.tables.sets import split_typed_names
from weakcore.wording import count

PAGE_ROWS = 50
POSITIVE = ("1",)


def mark_positives(labels: WeakLabels) -> None:
    positive = labels.naive_labels[:, 0]
    ways = {"Tick rows": _by_ticking, "Lasso on a map": _by_lasso}
    for tab, way in zip(st.tabs(list(ways), key="way", on_change="rerun"), ways.values(), strict=True):
        if tab.open:
            with tab:
                way(positive)


def edit_sets(labels: WeakLabels) -> None:
    names = np.array(labels.classes, dtype=object)
    column = st.column_config.MultiselectColumn(
        "Labels", options=labels.classes, accept_new_options=True, pinned=True, width="large"
    )
    st.caption("Double-click a row's labels to change them.")
    _editor(
        _search(),
        lambda rows: [list(names[row]) for row in labels.naive_labels[rows]],
        column,
        lambda cell: split_typed_names(cell or (), labels.classes),
    )


def _mark(rows: np.ndarray, names: tuple[str, ...]) -> None:
    """Give the rows that a search or a lasso found this label."""
    if len(rows):
        specs.update(edits=specs.need_spec().edits | dict.fromkeys(rows.tolist(), names), edits_by_rule=True)


def _search() -> np.ndarray | None:
    """The rows that pass a condition, once it is complete."""
    if (condition := conditions.ask("find", "Search in")) is None:
        return None
    try:
        return np.flatnonzero(specs.rule_rows(state.need_project().table, Rule((condition,))))
    except InputError as error:
        st.warning(plain(error))
        return None


def _by_ticking(positive: np.ndarray) -> None:
    column = st.column_config.CheckboxColumn("Positive", pinned=True)
    found = _search()
    if found is not None and positive[found].any():
        label = f"Make unlabelled: {count(int(positive[found].sum()), 'marked row')} found"
        st.button(label, on_click=state.callback(_mark), args=(found[positive[found]], ()))
    _editor(found, lambda rows: positive[rows], column, lambda ticked: POSITIVE if ticked else ())


def _editor(
    found: np.ndarray | None,
    cells: Callable[[np.ndarray], Any],
    column: Any,
    as_names: Callable[[Any], tuple[str, ...]],
) -> None:
    """A page of the table or of the rows `found`, beside one editable column that holds `cells(rows)`."""
    project, table = state.need_table()
    among = np.arange(len(table.frame)) if found is None else found
    if not len(among):
        st.caption("No row passes this test.")
        return
    slot = st.container()
    page = st.pagination(-(-len(among) // PAGE_ROWS), key=f"page-{len(among)}")
    rows = among[(page - 1) * PAGE_ROWS : page * PAGE_ROWS]

    # The editor replays its own edits, so it starts afresh whenever the marks change by other means, such as Undo.
    seen = st.session_state.setdefault("editor", {"turn": 0})
    if seen.get("view") != (view := (project.id, project.revision, rows.tolist())):
        seen.update(turn=seen["turn"] + 1, view=view)
    key, ours = f"rows-{seen['turn']}", " label"  # the table's own names are trimmed

    def as_shown(cell: Any) -> bool:
        """Not so for fox|owl, which is saved as two names, and must be drawn again as two."""
        return not isinstance(cell, list) or as_names(cell) == tuple(cell)

    def save() -> None:
        edited = st.session_state[key]["edited_rows"]
        seen["view"] = None  # so that an edit which is refused leaves the screen
        specs.update(edits=specs.need_spec().edits | {int(rows[i]): as_names(cell[ours]) for i, cell in edited.items()})
        if all(as_shown(cell[ours]) for cell in edited.values()):
            seen["view"] = (view[0], state.need_project().revision, view[2])

    shown = table.as_written(rows).iloc[:, :100].set_axis(rows + 1)
    theirs = ["_index", *shown.columns]
    shown.insert(0, ours, pd.Series(cells(rows), index=shown.index))
    with slot:
        grid.show(
            shown,
            "marks",
            around=20,
            draw=st.data_editor,
            key=key,
            on_change=state.callback(save),
            column_config={ours: column},
            disabled=theirs,
            alt="Rows to mark",
        )


def _by_lasso(positive: np.ndarray) -> None:
    project, table = state.need_table()
    spec = specs.need_spec()

    def new_map() -> RowMap:
        """The rows that are not shown are placed while the user looks, once the page has had time to draw."""
        made = RowMap(feature_frame(table, spec), spec.keep)
        threading.Timer(1, lambda: made.everywhere).start()
        return made

    try:
        with st.spinner("Drawing the map"):
            rows = project.remember("map", (spec.reserved, spec.keep), new_map)
    except InputError as error:
        st.warning(plain(error))
        return
    names = {"Mark as positive": POSITIVE, "Make unlabelled": ()}
    action = st.segmented_control("Drawing round rows will", list(names), default="Mark as positive", required=True)

    def drawn(xs: list[float], ys: list[float]) -> None:
        _mark(rows_inside(rows.everywhere, xs, ys), names[action])

    chart(map_chart(rows.place, positive), "map", "A map on which similar rows lie close together", drawn)
    sampled = " It shows a sample; a lasso takes every row inside it." if len(positive) > MOST_POINTS else ""
    st.caption(
        f"Similar rows lie close together on this map of the first two principal components.{sampled} "
        "A model trained on one drawn region learns to find that region, so mark positives of every sort."
    )


EDITORS = {"marks": mark_positives, "sets": edit_sets}
"""By `Kind.row_editor`."""
