"""The list: choose its length, see how many should be right and why each row is on it, and download it."""

from functools import partial
from typing import Any

import streamlit as st

from pages.shared import grid, reviewing, state
from pages.shared.chart import chart
from pages.shared.reviewing import OpenRun
from pages.shared.text import plain
from weakcore.analysis.ranked_list import DEFAULT_SIZE, RankedList, Ranking
from weakcore.charts.gain import gain_chart

SHOWN_ROWS = 500
"""Their reasons take about a second. Those of a longer list are worked out when it is downloaded."""
BY_LENGTH, BY_PRECISION = "By length", "By precision"
DEFAULT_PERCENT = 80


def ranking_of(opened: OpenRun) -> Ranking:
    return opened.remember("ranking", None, lambda: Ranking(opened.beliefs))


def chosen_size(ranking: Ranking) -> int:
    """The length of the list as this tab last chose it, for any page that is about that list."""
    if _choice("way", BY_LENGTH) == BY_PRECISION:
        return ranking.size_for(precision=_choice("percent", DEFAULT_PERCENT) / 100)
    return ranking.size_for(top=_choice("top", DEFAULT_SIZE))


def choices() -> tuple[object, ...]:
    """All that `chosen_size` goes by."""
    return _choice("way", BY_LENGTH), _choice("percent", DEFAULT_PERCENT), _choice("top", DEFAULT_SIZE)


def _choice(name: str, default: Any) -> Any:
    """Kept apart from its widget, whose state is lost when another page is opened."""
    return st.session_state.get(f"list {name}", default)


def _control(name: str, value: Any) -> dict[str, Any]:
    return state.bound(f"list-{name}", value, lambda new: st.session_state.update({f"list {name}": new}))


def show(opened: OpenRun) -> None:
    st.subheader(opened.run.kind.wording.finds_title, anchor=False)
    ranking = ranking_of(opened)
    if not len(ranking):
        st.markdown("The weak labels leave nothing open, so there is nothing to list.")
        return
    size = chosen_size(ranking)
    whole = opened.remember("list", (ranking, size), lambda: ranking.as_list(size, opened.table))
    left, right = st.columns(2, gap="large")
    with left:
        _controls(ranking)
        _promise(whole)
        if size:
            _downloads(opened, whole)
        if opened.run.answers:
            st.caption(
                "Rows that you have answered are not on the list, even those that you confirmed. To hand them over, "
                "download them on Check, under “Answer in a spreadsheet”."
            )
    with right:
        chart(gain_chart(ranking.curve, size), "gain", "How many should be right, against the length of the list")
    if size > SHOWN_ROWS:
        st.caption(f"The first {SHOWN_ROWS:,} are shown. The download has all {size:,}.")
        _rows(opened.remember("list start", ranking, lambda: ranking.as_list(SHOWN_ROWS, opened.table)))
    elif size:
        _rows(whole)


def _controls(ranking: Ranking) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ways = [BY_LENGTH, BY_PRECISION]
        way = st.radio("Choose the list", ways, horizontal=True, **_control("way", _choice("way", BY_LENGTH)))
        if way == BY_LENGTH:
            st.number_input("How many", 1, step=50, width=180, **_control("top", _choice("top", DEFAULT_SIZE)))
        else:
            percent = _control("percent", _choice("percent", DEFAULT_PERCENT))
            st.number_input("Percent that should be right", 1, 99, step=5, width=220, **percent)


def _promise(found: RankedList) -> None:
    headline, *more = found.describe()
    with st.container(key="hits"):
        st.markdown(f"#### {plain(headline)}", anchors=False)
        st.markdown(plain(" ".join(more)))
    if warning := found.warning:
        st.warning(plain(warning), icon=":material/warning:")


def _downloads(opened: OpenRun, found: RankedList) -> None:
    used = state.callback(partial(opened.store.mark_used, opened.notes.id))
    with st.container(horizontal=True, vertical_alignment="center"):
        opened.download("Download for Excel", "list.xlsx", partial(found.to_file, "list.xlsx"), used, type="primary")
        opened.download("Download as CSV", "list.csv", partial(found.to_file, "list.csv"), used)
        st.page_link("pages/score.py", label="Score new rows", icon=":material/upload_file:")


def _rows(found: RankedList) -> None:
    if found.table is None:
        st.caption("This run was uploaded without its table, so its rows go by their numbers and have no reasons.")
    with st.spinner("Finding the reasons"):
        frame = found.frame.iloc[:, : reviewing.SHOWN_COLUMNS]
    config = st.column_config
    hint = "Given both its columns and its weak label"
    ours = {
        "rank": config.NumberColumn("Rank", pinned=True),
        "row": config.NumberColumn("Row", help="Counted from the first row of data"),
        "chance": config.ProgressColumn("Chance", help=hint, min_value=0, max_value=1, format="%.2f"),
    }
    columns = {
        name: ours.get(own, own.replace("_", " ").capitalize())
        for own, name in zip(found.added.columns, frame.columns, strict=False)
    }
    if (id_column := found.id_column) and id_column in frame.columns:  # Otherwise the reasons push it off the screen.
        columns[id_column] = config.Column(pinned=True)
    alt = "The list, with each row's main reasons"
    grid.show(frame, "list", hide_index=True, column_config=columns, alt=alt)
