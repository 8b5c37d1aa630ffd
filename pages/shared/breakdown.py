"""A kind's own table about its labels, such as that of the sources of votes."""

import streamlit as st

from pages.shared import grid
from weakcore.labels.kind import Breakdown


def show_breakdown(breakdown: Breakdown) -> None:
    table, config = breakdown.table.reset_index().rename(columns=str.capitalize), st.column_config
    shares = table.select_dtypes("float").columns
    bars = {name: config.ProgressColumn(min_value=0, max_value=100, format="%.0f%%", color="blue") for name in shares}
    percentages = table.assign(**{name: 100 * table[name] for name in shares})
    grid.show(percentages, "breakdown", column_config=bars, hide_index=True, alt=breakdown.title)
    st.caption(breakdown.text)
