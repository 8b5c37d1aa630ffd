"""One row at a time, answered with one key. The browser holds the next rows, so that it never waits for the server."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.check_sections.desk import Desk
from pages.shared import reviewing, state
from weakcore.analysis.answers import CANT_TELL, sways
from weakcore.checking.answers import Answer
from weakcore.runs.run import Answers, Run

HERE = Path(__file__)
SCRIPT, STYLE, MARKUP = (HERE.with_suffix(ending).read_text(encoding="utf-8") for ending in (".js", ".css", ".html"))
AHEAD, BEHIND = 25, 10
"""The rows that the browser holds: more than anybody answers, or takes back, while the server works on a batch."""
CANT_TELL_KEY, UNDO_KEY = "x", "u"
CLASS_KEYS = "1234567890abcdefghijklmnopqrstvwyz"
"""Further classes are clicked."""


def show(desk: Desk, answers: Answers) -> None:
    key = f"card-{desk.opened.notes.id}"

    def receive() -> None:
        """The browser sends each action again until it hears that it was received, so that none is lost."""
        received = st.session_state.get("actions received", 0)
        actions = [action for action in st.session_state[key].get("actions") or [] if action["number"] > received]
        if actions:
            st.session_state["actions received"] = actions[-1]["number"]
            desk.save_words({int(action["row"]): action["words"] for action in actions})

    target = desk.choices.target
    words = desk.choices.labels
    keys = CLASS_KEYS if target.has_names else [word[0] for word in words]
    data = {
        "rows": _rows(desk, [*list(answers)[-BEHIND:], *desk.waiting(AHEAD, answers)], answers),
        "answered": len(answers),
        "received": st.session_state.get("actions received", 0),
        "question": _question(desk.opened.run),
        "choices": [{"word": word, "key": keys[k] if k < len(keys) else ""} for k, word in enumerate(words)],
        "several": target.allows_several,
        "noTags": desk.choices.spell(Answer(())),
        "cantTell": {"word": CANT_TELL, "key": CANT_TELL_KEY},
        "undoKey": UNDO_KEY,
    }
    mount = st.components.v2.component("weakcore_card", html=MARKUP, css=STYLE, js=SCRIPT)
    mount(key=key, data=data, on_actions_change=state.callback(receive))


def _question(run: Run) -> str:
    target = run.kind.target
    if target.has_names:
        return "Which tags does it truly have?" if target.allows_several else "Which class is it truly?"
    return "Is this row truly a positive?"


def _rows(desk: Desk, rows: list[int], answers: Answers) -> list[dict[str, Any]]:
    """`hidden` and `guess` are shown only once the row is answered."""
    run, table, positions = desk.opened.run, desk.table, np.array(rows, int)
    written, is_hidden = table.as_written(positions), sways(run, table)
    shown, hidden = _cells(written.loc[:, ~is_hidden]), _cells(written.loc[:, is_hidden])
    guesses = _guesses(desk, positions)
    return [
        {"row": row, "cells": cells, "hidden": labels, "guess": guess, "words": desk.choices.spell(answers.get(row))}
        for row, cells, labels, guess in zip(rows, shown, hidden, guesses, strict=True)
    ]


def _cells(frame: pd.DataFrame) -> list[list[tuple[str, str]]]:
    """For each row, its columns' names and values."""
    frame = frame.iloc[:, : reviewing.SHOWN_COLUMNS]
    values = np.where(frame.isna(), "", frame.to_numpy(object))
    return [list(zip(map(str, frame.columns), map(str, row), strict=True)) for row in values]


def _guesses(desk: Desk, rows: np.ndarray) -> list[str]:
    run, choices = desk.opened.run, desk.choices
    probability, names = run.probability[rows], np.array(choices.classes, object)
    predicted = choices.target.decide(probability, run.model.threshold).astype(bool)
    words = [", ".join(choices.spell(Answer(tuple(names[chosen])))) for chosen in predicted]
    if choices.target.allows_several:
        return words
    return [f"{said} (probability {chance:.2f})" for said, chance in zip(words, probability.max(axis=1), strict=True)]
