"""The three widgets of one condition: a column, a test and a value."""

import streamlit as st

from pages.shared import state
from weakcore.rules.matching import tests_for
from weakcore.rules.rule import ANY_WORD, NO_WORD, PATTERN, WITHOUT_VALUE, Condition

WORDS_HELP = "Whole words or phrases in any case, with commas between them. win* also finds winner."
EXAMPLES = {ANY_WORD: "prize, claim, call now", NO_WORD: "feel free, sorry", PATTERN: r"\d{5}|www\."}


def ask(key: str, label: str, start: Condition | None = None) -> Condition | None:
    """Draw the widgets, which at first show `start`. Returns `entered`."""
    frame = state.need_project().table.frame
    names = list(frame.columns)
    first, second, third = st.columns([2, 2, 3])
    at = names.index(start.column) if start and start.column in names else None
    name = first.selectbox(label, names, at, key=f"{key}-column", placeholder="Choose a column")
    if name is None:
        return None
    tests = tests_for(frame[name])
    at = tests.index(start.test) if start and start.test in tests else 0
    test = second.selectbox("Test", tests, at, key=_test_key(key))
    third.text_input(
        "Words" if test in (ANY_WORD, NO_WORD) else "Value",
        start.value if start else "",
        key=f"{key}-value",
        disabled=test in WITHOUT_VALUE,
        placeholder=EXAMPLES.get(test),
        help=WORDS_HELP if test in (ANY_WORD, NO_WORD) else None,
    )
    return entered(key)


def entered(key: str) -> Condition | None:
    """What the widgets hold, once that is a whole condition. A callback sees a value that was typed just before."""
    name, test = st.session_state.get(f"{key}-column"), st.session_state.get(_test_key(key))
    if name is None or test is None:
        return None
    condition = Condition(name, test, "" if test in WITHOUT_VALUE else st.session_state.get(f"{key}-value", ""))
    return condition if condition.is_complete else None


def _test_key(key: str) -> str:
    """Columns of another type have other tests, and so another widget."""
    name, frame = st.session_state.get(f"{key}-column"), state.need_project().table.frame
    return f"{key}-test-{tests_for(frame[name])[0] if name in frame else ''}"
