"""Words that a run suggests as new rules, each added with one click."""

import streamlit as st

from pages.shared import specs, state
from pages.shared.text import plain
from weakcore.analysis.new_rules import suggest_rules
from weakcore.wording import count


def show() -> None:
    """From the open table's chosen run, if that had the kind of label which is chosen now."""
    project, spec = state.need_project(), specs.need_spec()
    if not project.runs.all() or spec.weaken is not None:
        return
    notes, run = state.need_run()
    if run.spec.method != spec.method or run.spec.weaken is not None:
        return
    table = project.table_as_trained(run.source.options)
    suggested = project.remember("new rules", (notes.id, run.model), lambda: suggest_rules(run, table))
    in_use = {word.casefold() for rule in spec.rules for condition in rule.when for word in condition.words}
    if not (fresh := [one for one in suggested if one.word not in in_use]):
        return
    st.markdown("**Words that may make good rules**")
    st.caption("The model believes in the rows that have them. Add those that make sense to you, and train again.")
    with st.container(horizontal=True, key="new-rules"):
        for place, one in enumerate(fresh):
            st.button(
                f"{plain(one.word)}: {plain(one.rule.says)} :gray[+{one.new_rows:,}]",
                key=f"new-rule-{place}",
                icon=":material/add:",
                help=f"It is in {count(one.rows, 'row')}, {one.new_rows:,} of them with no label yet. "
                f"The model agrees on {one.agreement:.0%}.",
                on_click=state.callback(specs.change_rule),
                args=(None, one.rule),
            )
