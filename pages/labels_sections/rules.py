"""The saved list of rules, and the form that adds or edits one."""

from dataclasses import dataclass

import numpy as np
import streamlit as st
from msgspec.structs import replace

from pages.labels_sections import conditions
from pages.shared import columns, grid, specs, state
from pages.shared.text import plain
from weakcore.errors import InputError
from weakcore.labels import KINDS
from weakcore.rules.matching import tested_cells
from weakcore.rules.rule import ANY_WORD, JOINS, YES, Condition, Rule, rules_to_json
from weakcore.tables.text import spread
from weakcore.wording import count

SHOWN_ROWS = 5
FORM_LABELS = {"and": "All of them (AND)", "or": "Any of them (OR)"}


@dataclass
class Form:
    """A new form has a new key, and so its widgets start afresh."""

    project_id: str
    editing: Rule | None = None
    n_conditions: int = 1
    number: int = 0

    @property
    def key(self) -> str:
        return f"rule-{self.number}"


def show() -> None:
    spec = specs.need_spec()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Rules", anchor="rules", width="content")
        st.caption("Label many rows at once. The model then looks for others like them.", width="stretch")
        if spec.rules:
            hint = "For the command line's `--rules`."
            saved = rules_to_json(spec.rules)
            st.download_button("Download the rules", saved, "rules.json", on_click="ignore", help=hint)
    with st.container():
        _suggest_another_kind()
        for place, rule in enumerate(spec.rules):
            _show_saved(place, rule)
    with st.container(border=True, key="rule-form"):
        _show_form()


# The list


def _suggest_another_kind() -> None:
    spec = specs.need_spec()
    fitting = [kind for kind in KINDS.values() if all(kind.can_use_rule(rule.says) for rule in spec.active_rules)]
    best, title = fitting[0], fitting[0].wording.title
    if KINDS[spec.method] not in fitting:
        why = f"A rule that says no, or names a class, needs **{title}**, where each rule casts votes and is rated."
    elif best.method != spec.method and spec.active_rules and not spec.label:
        why = f"While every rule says yes, **{title}** finds more of the rows that they miss."
    else:
        if not spec.label and len({rule.says for rule in spec.active_rules}) == 1 and best.can_use_rule("no"):
            st.caption(":material/lightbulb: These rules name only one class. Add a rule for another, to find more.")
        return
    st.info(f"{why} Your rules go with you, and any other labels stay here.", icon=":material/lightbulb:")
    switch = state.callback(specs.choose_method)
    st.button(f"Switch to {title[0].lower()}{title[1:]}", on_click=switch, args=(best.method,))


def _show_saved(place: int, rule: Rule) -> None:
    def switch(on: bool) -> None:
        specs.change_rule(rule, replace(rule, on=on))

    with st.container(border=True, key=f"saved-rule-{place}", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.toggle("On", **state.bound(f"rule-on-{place}", rule.on, switch))
            st.markdown(f"**{plain(rule.says)}** where {plain(rule)}", width="stretch")
            edit, delete = state.callback(_start_form), state.callback(specs.change_rule)
            st.button("Edit", key=f"edit-rule-{place}", icon=":material/edit:", on_click=edit, args=(rule,))
            st.button(
                "Delete", key=f"delete-rule-{place}", icon=":material/delete:", on_click=delete, args=(rule, None)
            )
        if (rows := _find(rule)) is not None:
            with st.expander(_count(rows) + ("" if rule.on else ". Switched off")):
                _show_rows(rule, rows, str(place))


def _find(rule: Rule) -> np.ndarray | None:
    try:
        return np.flatnonzero(specs.rule_rows(state.need_project().table, rule))
    except InputError as error:
        st.warning(plain(error))
        return None


def _count(rows: np.ndarray) -> str:
    return f"{count(len(rows), 'row')} found ({len(rows) / len(state.need_project().table.frame):.1%})"


def _show_rows(rule: Rule, rows: np.ndarray, name: str) -> None:
    """A few from all over the table, with the tested columns first."""
    table = state.need_project().table
    if len(rows):
        shown = table.as_written(rows[spread(len(rows), SHOWN_ROWS)])
        order = dict.fromkeys([*(tested_cells(table, condition).name for condition in rule.when), *shown.columns])
        grid.show(columns.preview(shown[list(order)]), f"found-{name}", around=30, alt="Some of the rows found")


# The form


def _start_form(editing: Rule | None = None) -> None:
    number = st.session_state.rule_form.number + 1 if "rule_form" in st.session_state else 0
    st.session_state.rule_form = Form(state.need_project().id, editing, len(editing.when) if editing else 1, number)


def _current_form() -> Form:
    form: Form | None = st.session_state.get("rule_form")
    rules = specs.need_spec().rules
    if form is None or form.project_id != state.need_project().id or form.editing not in (None, *rules):
        _start_form()
    return st.session_state.rule_form


def _likeliest_condition() -> Condition | None:
    """Keywords in the first column of free text."""
    texts = [column.name for column in columns.described(state.need_project()) if column.kind == "text"]
    return Condition(texts[0], ANY_WORD) if texts else None


def _show_form() -> None:
    form, spec = _current_form(), specs.need_spec()
    old = form.editing
    for place in range(form.n_conditions):
        start = old.when[place] if old and place < len(old.when) else _likeliest_condition()
        joined = f"{st.session_state.get(f'{form.key}-join', old.join if old else JOINS[0]).capitalize()} where"
        conditions.ask(f"{form.key}-{place}", joined if place else "Rows where", start)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        answers = list(dict.fromkeys([YES, "no", *(rule.says for rule in spec.rules)]))
        classes = [rule.says for rule in spec.rules if rule.says not in (YES, "no")]
        likeliest = classes[-1] if classes else YES  # among classes, a slip must not add one named "yes"
        st.selectbox(
            "The rule says",
            answers,
            answers.index(old.says if old else likeliest),
            key=f"{form.key}-says",
            accept_new_options=True,
            help="Yes, no, or type the name of a class.",
            width=180,
        )
        if form.n_conditions > 1:
            at, title = JOINS.index(old.join) if old else 0, FORM_LABELS.__getitem__
            st.selectbox("Conditions to pass", JOINS, at, title, key=f"{form.key}-join", width=200)
        label = "Save the rule" if old else "Add the rule"
        st.button(label, key="save-rule", icon=":material/check:", on_click=state.callback(_save), args=(form,))
        more = (form, "n_conditions", form.n_conditions + 1)
        hint = "A condition that is left empty is dropped."
        st.button("Another condition", icon=":material/add:", on_click=setattr, args=more, help=hint)
        if old:
            st.button("Cancel", on_click=state.callback(_start_form))
    st.checkbox(
        "Hide what the rule tests from the learner",
        old.hide if old else True,
        key=f"{form.key}-hide",
        help="Otherwise the model just learns your rule back. A free text loses only the rule's words; "
        "any other column is left out. Switching the rule off gives them back.",
    )

    if (draft := _entered(form)) and (rows := _find(draft)) is not None:
        has_phrase = any(" " in word for one in draft.when if one.test == ANY_WORD for word in one.words)
        st.markdown(f"**{_count(rows)}.**" + " Put commas between separate words." * (has_phrase and not len(rows)))
        _show_rows(draft, rows, "draft")


def _entered(form: Form) -> Rule | None:
    when = tuple(filter(None, (conditions.entered(f"{form.key}-{place}") for place in range(form.n_conditions))))
    if not when:
        return None
    return Rule(
        when,
        says=(st.session_state.get(f"{form.key}-says") or "").strip() or YES,
        join=st.session_state.get(f"{form.key}-join", JOINS[0]),
        on=form.editing is None or form.editing.on,
        hide=st.session_state.get(f"{form.key}-hide", True),
    )


def _save(form: Form) -> None:
    table = state.need_project().table
    if (rule := _entered(form)) is None:
        raise InputError("The rule is not complete. Choose a column, and give a value.")
    specs.rule_rows(table, rule)  # one that can't be applied is not saved
    specs.change_rule(form.editing, rule)
    _start_form()
