"""Entering a spot check's answers, by hand or from a file, and what they show."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.shared import reviewing, state, uploads
from pages.shared.chart import chart
from pages.shared.reviewing import OpenRun
from pages.shared.text import plain
from weakcore.analysis import answers
from weakcore.charts.results import spot_check_chart
from weakcore.charts.tables import spot_check_text
from weakcore.checking.answers import Answer
from weakcore.checking.update import LEAST_ANSWERS
from weakcore.errors import InputError
from weakcore.labels.targets import NONE
from weakcore.runs.review import Review
from weakcore.runs.run import Answers
from weakcore.tables.export import frame_to_csv
from weakcore.tables.reading import read_table
from weakcore.tables.table import Table
from weakcore.wording import count

SIZES = (50, 100, 200, 400)


def show(opened: OpenRun) -> None:
    if (table := opened.table) is None:
        reviewing.say_no_table()
        return
    st.markdown(
        "Give the true labels of a few rows drawn at random. They test the assumptions and sharpen the estimates, "
        "and teach the model."
    )
    left, right = st.columns([3, 2], gap="medium")
    with left:
        rows = _sample(opened)
        _editor(opened, table, rows)
    with right:
        _by_file(opened, table, rows)
        with st.card("What the answers show", height="content"):
            _outcome(opened, table, rows)


def _whole_sample(opened: OpenRun) -> np.ndarray:
    return Review(opened.run.as_trained.fit).sample()


def _reach(opened: OpenRun) -> int:
    """How far down the sample the last answer is."""
    return int(np.flatnonzero(np.isin(_whole_sample(opened), list(opened.run.answers))).max(initial=-1)) + 1


def _sample(opened: OpenRun) -> np.ndarray:
    """At least as many rows as it takes to show every answer."""
    whole, reach = _whole_sample(opened), _reach(opened)
    sizes = sorted({min(size, len(whole)) for size in SIZES if size >= reach})
    wanted = st.session_state.get("spot_size", 100)
    size = next((size for size in sizes if size >= wanted), sizes[-1])
    saved = state.bound("spot-size", size, lambda new: st.session_state.update(spot_size=new))
    st.segmented_control(
        "Sample size", sizes, format_func="{} rows".format, required=True, label_visibility="collapsed", **saved
    )
    return whole[:size]


def _add(opened: OpenRun, given: Answers, removed: frozenset[int] = frozenset()) -> Answers:
    """Starts from the answers on disk, which a quick typist has changed since the page was drawn."""
    named = {row: answer.names or () for row, answer in given.items()}
    now = {
        row: names for row, names in (opened.store.notes(opened.notes.id).answers | named).items() if row not in removed
    }
    opened.save(answers=now)
    return {row: Answer(names) for row, names in now.items()}


def _by_file(opened: OpenRun, table: Table, rows: np.ndarray) -> None:
    run, target = opened.run, opened.run.kind.target

    def receive(name: str, data: bytes) -> None:
        try:
            sheet = read_table(data, name, matters=lambda column: False)
            _add(opened, answers.read_answers(run, sheet, _whole_sample(opened)))
        except InputError as error:
            st.session_state.answers_refused = f"{name}: {error}"

    with st.popover("Answer in a spreadsheet", icon=":material/table:"):
        words = f"a name, or {NONE}" if target.has_names else "yes or no"
        words += ", with | between several" * target.allows_several
        st.markdown(f"In the column {plain(answers.ANSWER)}, write {plain(words)}.")
        sheet = answers.answer_sheet(run, table, rows)
        opened.download("Download the sample", "spot-check.csv", lambda: frame_to_csv(sheet, opened.table))
        uploads.uploader("Then upload it, filled in", f"answers-{opened.notes.id}", receive)


def _editor(opened: OpenRun, table: Table, rows: np.ndarray) -> None:
    target, classes, config = opened.run.kind.target, opened.run.model.classes, st.column_config
    several = target.allows_several
    if refused := st.session_state.pop("answers_refused", None):
        st.error(plain(refused), icon=":material/error:")

    # The editor replays its own edits, so it starts afresh when the answers change by other means, and only then.
    seen = st.session_state.setdefault("answering", {"turn": 0})
    key = f"answer-rows-{seen['turn']}"
    if key not in st.session_state or seen.get("state") != (opened.notes.id, len(rows), opened.run.answers):
        seen.update(
            turn=seen["turn"] + 1, state=(opened.notes.id, len(rows), opened.run.answers), start=opened.run.answers
        )
        key = f"answer-rows-{seen['turn']}"

    def save() -> None:
        edited = st.session_state[key]["edited_rows"]
        seen["state"] = None  # so that an answer which is not saved leaves the screen
        cells = {int(rows[i]): cell[answers.ANSWER] for i, cell in edited.items()}
        reverted = seen.get("edited", {}).get(key, set()) - set(cells)
        given = {
            row: Answer(target.answer_names(cell if several else [cell], classes))
            for row, cell in cells.items()
            if cell
        }
        given |= {row: seen["start"][row] for row in reverted if row in seen["start"]}
        now = _add(opened, given, frozenset({*cells, *reverted} - set(given)))
        seen.update(state=(opened.notes.id, len(rows), now), edited={key: set(cells)})

    words = [answers.answer_words(opened.run, seen["start"].get(row)) for row in rows.tolist()]
    shown = answers.questions(opened.run, table, rows).iloc[:, : reviewing.SHOWN_COLUMNS]
    theirs = ["_index", *shown.columns]
    cells: Any = words if several else [next(iter(some), None) for some in words]
    shown.insert(0, answers.ANSWER, pd.Series(cells, index=shown.index, dtype=object))
    kind: Any = config.MultiselectColumn if several else config.SelectboxColumn
    column = kind("True label", options=target.answer_choices(classes), pinned=True, width=200 if several else 130)
    st.data_editor(
        shown,
        key=key,
        on_change=state.callback(save),
        column_config={answers.ANSWER: column, "_index": "Row"},
        disabled=theirs,
        placeholder="",
        alt="The rows of the spot check",
    )
    none = f" For a row with no tag, choose {plain(NONE)}." * several
    st.caption(f"Double-click a cell under True label.{none} Work from the top, and don't skip the hard rows.")


def _outcome(opened: OpenRun, table: Table, rows: np.ndarray) -> None:
    update = opened.run.update
    st.progress(len(update.true.rows) / len(rows), f"{len(update.true.rows)} of {len(rows)} answered")
    if not update.counts:
        st.markdown(f"The answers start to count at {LEAST_ANSWERS}.")
    elif update.objections:
        st.warning(plain(spot_check_text(opened.run)), icon=":material/warning:")
    else:
        st.success(plain(spot_check_text(opened.run)), icon=":material/check:")
    if update.counts:
        chart(spot_check_chart(opened.run), "spot", "The score by the weak labels and by the answers")
    if update.counts and (skipped := _reach(opened) - len(update.true.rows)) > len(update.true.rows) / 10:
        st.warning(f"You skipped {count(skipped, 'row')}. If they are the hard ones, the estimates are biased.")
    if len(clashes := update.truth.clashes if update.counts else np.empty(0, int)):
        listed = ", ".join(str(row + 1) for row in clashes[:10]) + " …" * (len(clashes) > 10)
        st.caption(
            f"{count(len(clashes), 'answer')} can't be squared with the weak label. Rows to look at again: {listed}."
        )
    with st.container(horizontal=True):
        if opened.run.spec.truth and not len(update.true.rows) and st.button("Answer from the true labels"):
            if found := answers.from_truth(opened.run, table, rows):
                _add(opened, found)
                st.rerun()
            st.info("Some of these rows have no true label, and answering only the others could bias the check.")
        if opened.run.answers:
            with st.popover("Clear the answers", icon=":material/ink_eraser:", type="tertiary"):
                st.button(
                    "Clear them for good", type="primary", on_click=state.callback(opened.save), kwargs={"answers": {}}
                )
