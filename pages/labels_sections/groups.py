"""Which rows belong together, and the one switch for keeping them so."""

import streamlit as st

from pages.labels_sections import kinds
from pages.shared import specs, state
from pages.shared.text import plain
from weakcore.runs.spec import Spec


def choose(spec: Spec) -> None:
    hint = "Rows of one group, such as one customer, are never split between training and scoring."
    is_on = spec.settings.grouping
    if is_on:
        kinds.pick_id("group", "Groups of related rows (optional)", hint, "Found in training")
    switch = state.bound("grouping", is_on, lambda new: specs.update(grouping=new, group=None))
    st.toggle("Keep related rows together", help=f"{hint} Training also finds repeats and copies itself.", **switch)
    if not is_on:
        st.caption(":material/group_off: If some rows repeat others, the scores will be far too kind.")
    elif (repeated := specs.repeated_id(spec)) and spec.group in (None, repeated):
        st.caption(f":material/group: '{plain(repeated)}' looks like an id that repeats, so rows are grouped by it.")
