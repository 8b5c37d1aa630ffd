"""True labels that the user has already, to learn from."""

import streamlit as st

from pages.shared import specs, state
from pages.shared.text import plain
from weakcore.errors import InputError
from weakcore.labels import KINDS
from weakcore.runs.inputs import read_known
from weakcore.wording import count


def pick_known() -> None:
    spec, (project, table) = specs.need_spec(), state.need_table()

    def save(chosen: list[str]) -> None:
        """A column that stops being learned from as labels is left out, as it would give them away as a feature."""
        now = specs.need_spec()
        ignore = [name for name in dict.fromkeys((*now.ignore, *now.known)) if name not in chosen]
        specs.update(known=tuple(chosen), ignore=tuple(ignore))

    offered = [name for name in table.frame.columns if name in spec.known or name not in (*spec.label, *spec.truth)]
    st.multiselect(
        "Trusted labels to learn from (optional)",
        offered,
        max_selections=None if KINDS[spec.method].target.has_names else 1,
        help="True labels that you have for some rows, blank elsewhere. They need not be a random sample.",
        placeholder="No column",
        **state.bound("known-columns", [name for name in spec.known if name in offered], save),
    )
    if not spec.known:
        return
    try:
        labels = specs.marked().labels
        known = project.remember("known", (labels, spec.known), lambda: read_known(table, spec, labels))
    except InputError as error:
        st.warning(plain(error), icon=":material/edit:")
    else:
        st.caption(f"Training will learn from the true labels of {count(len(known.rows), 'row')}.")
