"""Answering many rows at once: in a table on the page, or in a spreadsheet."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from msgspec import structs

from pages.check_sections.desk import Desk
from pages.shared import grid, reviewing, state, uploads
from pages.shared.text import plain
from weakcore.analysis.answers import ANSWER, CANT_TELL, SHEET_ROWS, answer_sheet, questions, read_answers
from weakcore.errors import InputError
from weakcore.labels.targets import NONE
from weakcore.runs.run import Answers
from weakcore.tables.export import frame_to_csv
from weakcore.tables.reading import read_table


@dataclass
class Editor:
    """Streamlit's editor replays its own edits, so it starts afresh when the answers change by other means."""

    turn: int
    rows: list[int]
    at_start: Answers
    in_step_with: object
    edited: dict[int, list[str]] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"answer-rows-{self.turn}"


def _editor(desk: Desk, answers: Answers) -> Editor:
    """The waiting rows, and then the answered ones, newest first. Once all have an answer, the next rows come."""
    editor, now = st.session_state.get("answer editor"), (desk.opened.notes.id, desk.aimed, answers)
    if editor is not None and editor.key in st.session_state and editor.in_step_with == now:
        is_finished = editor.edited and answers.keys() >= set(editor.rows)
        if not is_finished:
            return editor
    rows = [*desk.waiting(SHEET_ROWS, answers), *reversed(answers)]
    editor = st.session_state["answer editor"] = Editor(editor.turn + 1 if editor else 0, rows, answers, now)
    return editor


def show_table(desk: Desk, answers: Answers) -> None:
    editor, choices, config = _editor(desk, answers), desk.choices, st.column_config
    several = choices.target.allows_several

    def save() -> None:
        editor.in_step_with = None  # so that an answer which is not saved leaves the screen
        cells = {
            editor.rows[place]: cell[ANSWER] for place, cell in st.session_state[editor.key]["edited_rows"].items()
        }
        edited = {row: (cell if several else [cell]) if cell else [] for row, cell in cells.items()}
        reverted = {row: choices.spell(editor.at_start.get(row)) for row in editor.edited if row not in edited}
        desk.save_words(reverted | edited)
        editor.edited, editor.in_step_with = edited, (desk.opened.notes.id, desk.aimed, desk.answers.read())

    words = [choices.spell(editor.at_start.get(row)) for row in editor.rows]
    shown = questions(desk.opened.run, desk.table, np.array(editor.rows, int)).iloc[:, : reviewing.SHOWN_COLUMNS]
    theirs = ["_index", *shown.columns]
    cells: Any = words if several else [next(iter(some), None) for some in words]
    shown.insert(0, ANSWER, pd.Series(cells, index=shown.index, dtype=object))
    kind: Any = config.MultiselectColumn if several else config.SelectboxColumn
    column = kind("True label", options=[*choices.labels, CANT_TELL], pinned=True, width=200 if several else 130)
    grid.show(
        shown,
        "answers",
        around=25,
        draw=st.data_editor,
        key=editor.key,
        on_change=state.callback(save),
        column_config={ANSWER: column, "_index": "Row"},
        disabled=theirs,
        alt="The rows to check",
    )
    none = f" For a row with no tag, choose {plain(NONE)}." * several
    st.caption(
        f"{len(answers):,} answered. Double-click a cell under True label.{none} Work from the top, and don't skip "
        "the hard rows. Earlier answers are at the bottom."
    )


def offer_spreadsheet(desk: Desk) -> None:
    opened, target = desk.opened, desk.choices.target

    def receive(name: str, data: bytes) -> None:
        try:
            sheet = read_table(data, name, matters=lambda column: False)
            desk.save(read_answers(desk.choices, sheet, opened.run.fit.labels.n_rows, desk.answerable()))
        except InputError as error:
            st.session_state.answers_refused = f"{name}: {error}"

    def make_sheet() -> bytes:
        answers = desk.answers.read()
        sheet = answer_sheet(
            structs.replace(opened.run, answers=answers), desk.table, desk.waiting(SHEET_ROWS, answers)
        )
        return frame_to_csv(sheet, desk.table)

    with st.popover("Answer in a spreadsheet", icon=":material/table:"):
        words = f"a name, or {NONE}" if target.has_names else "yes or no"
        words += ", with | between several" * target.allows_several
        st.markdown(f"In the column {plain(ANSWER)}, write {plain(words)}. Write ? if you can't tell.")
        opened.download("Download the rows", "check.csv", make_sheet)
        uploads.uploader("Then upload them, filled in", f"answers-{opened.notes.id}", receive)
