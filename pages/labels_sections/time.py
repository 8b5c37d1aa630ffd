"""Which column says when each row arose, and the marks over that time."""

import numpy as np
import streamlit as st

from pages.shared import columns, specs, state
from pages.shared.chart import chart
from pages.shared.text import plain
from weakcore.charts.timeline import timeline_chart
from weakcore.errors import InputError
from weakcore.evaluation.time.column import find_time, read_time
from weakcore.evaluation.time.timeline import Timeline
from weakcore.labels.likelihood import WeakLabels
from weakcore.splits.splitter import Splitter

SAMPLE_ROWS = 20_000
"""The chart is drawn from a sample, so that a click on a long table stays quick."""
CHOICES: dict[str | bool, str] = {
    "auto": "A date along which the marks vary, if any",
    False: "None: dates are just features",
}


def pick_time() -> None:
    """Offered only where the table has a date, or a column was chosen already."""
    project, spec = state.need_project(), specs.need_spec()
    if not (dates := _dates()) and spec.time in CHOICES:
        return
    numbers = [column.name for column in columns.described(project) if column.kind in ("number", "id")]
    st.selectbox(
        "When did each row arise?",
        list(dict.fromkeys([*CHOICES, *dates, *numbers, spec.time])),
        format_func=lambda choice: CHOICES.get(choice, str(choice)),
        help="The model is then kept from learning the calendar, and is scored on later rows than it learned from. "
        "A date that describes a row, such as a birth date, is just a feature.",
        **specs.field("time"),
    )


def show_marks_over_time(labels: WeakLabels) -> None:
    spec = specs.need_spec()
    depends_on = (labels, spec.time, spec.reserved, spec.keep)
    try:
        timeline = state.need_project().remember("timeline", depends_on, lambda: _timeline(labels))
    except InputError as error:
        st.warning(plain(error), icon=":material/schedule:")
        return
    if timeline is not None:
        with st.card("Marks over time", height="content"):
            chart(timeline_chart(timeline, height=210), "timeline", "Marks in every hundred rows, over time")
            st.caption(f"Training will allow for this, and score the model on later rows by {plain(timeline.name)}.")


def _dates() -> list[str]:
    reserved = specs.need_spec().reserved
    described = columns.described(state.need_project())
    return [column.name for column in described if column.kind == "date" and column.name not in reserved]


def _timeline(labels: WeakLabels) -> Timeline | None:
    spec, frame = specs.need_spec(), state.need_project().table.frame
    dates = [name for name in _dates() if name not in spec.keep]
    if spec.time is False or (spec.time == "auto" and not dates):
        return None
    rows, weight = Splitter.subsample(labels, SAMPLE_ROWS, np.random.default_rng(0))
    labels = labels.take(rows, weight)
    name = find_time(frame[dates].iloc[rows], labels, dates) if spec.time == "auto" else spec.time
    return Timeline.of(read_time(frame[name].iloc[rows]), labels) if name in frame else None
