"""Plotly charts that update in place. `st.plotly_chart` rebuilds on new data, which flickers and loses the zoom."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st
lazy from plotly.graph_objects import Figure

from pages.shared import state
from pages.shared.server import PLOTLY_URL

SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
MARKUP = '<div class="weakcore-chart" role="figure"></div>'


def chart(
    figure: Figure, key: str, alt: str, on_lasso: Callable[[list[float], list[float]], None] | None = None
) -> None:
    """Draw the figure, with `alt` for screen readers. Text and background follow the page's theme.

    The zoom lasts while `key` and the figure's `layout.uirevision` stay the same. `on_lasso` gets the x and y of the
    corners of an outline that the user draws. In a browser test the chart is `.st-key-<key> .js-plotly-plot`.
    """

    def drawn() -> None:
        if on_lasso and (outline := st.session_state[key].get("outline")):
            on_lasso(*outline)

    mount = st.components.v2.component("weakcore_chart", html=MARKUP, js=SCRIPT, isolate_styles=False)
    data = {
        "figure": figure.to_json(validate=False, remove_uids=False),
        "library": PLOTLY_URL,
        "alt": alt,
        "lasso": on_lasso is not None,
    }
    mount(key=key, data=data, height=figure.layout.height or 320, on_outline_change=state.callback(drawn))
