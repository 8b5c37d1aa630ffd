"""The widgets that say which columns hold the labels."""

import streamlit as st

from pages.shared import specs, state
from weakcore.errors import InputError
from weakcore.labels.kind import Kind
from weakcore.tables.options import Ambiguous

MOST_VALUES = 500
MARKING_ANSWERS = {
    "unknown": ("I can't be sure", "Such as reports or finds, which favour obvious cases. Weakcore allows for that."),
    "random": ("At random", "Every true case had the same chance. If that is wrong, the scores will be too high."),
    "rule": ("By a rule", "Such as a filter or a search, so the marks are expected to follow the columns."),
}
"""For each value of `Settings.marking`: its answer, and what the answer means."""


def explain(error: InputError) -> str:
    """Why the labels can't be used, with the widget to turn to in place of a command-line option."""
    if isinstance(error, Ambiguous):
        return error.question + " Choose it under “Values that mean positive”." * (error.option == "positive")
    return str(error)


def _names() -> list[str]:
    return list(state.need_project().table.frame.columns)


def _set_columns(field: str, chosen: tuple[str, ...]) -> None:
    """A column that stops being the truth is left out, as learning from it would flatter every score."""
    spec = specs.need_spec()
    former = spec.truth if field == "truth" else ()
    ignore = tuple(name for name in dict.fromkeys((*spec.ignore, *former)) if name not in chosen)
    specs.update(**{field: chosen}, ignore=ignore, positive=spec.positive if field == "truth" else ())


def pick_columns(field: str, label: str, several: bool, hint: str) -> None:
    """Choose the Spec's `label` or `truth`."""
    names = _names()
    saved = [name for name in getattr(specs.need_spec(), field) if name in names]
    if several:
        keywords = state.bound(f"{field}-columns", saved, lambda new: _set_columns(field, tuple(new)))
        st.multiselect(label, names, help=hint, placeholder="No column", **keywords)
    else:
        one = next(iter(saved), None)
        keywords = state.bound(f"{field}-column", one, lambda new: _set_columns(field, () if new is None else (new,)))
        st.selectbox(label, names, index=None, help=hint, placeholder="No column", **keywords)


def pick_id(field: str, label: str, hint: str, placeholder: str = "No column") -> None:
    """Choose the Spec's `bag` or `group`."""
    st.selectbox(label, _names(), index=None, help=hint, placeholder=placeholder, **specs.field(field))


def pick_positive(columns: tuple[str, ...]) -> None:
    project, table = state.need_table()
    if not columns or columns[0] not in table.frame:
        return
    common = project.remember(
        "values", columns[0], lambda: list(table.cells(columns[0]).dropna().value_counts().index[:MOST_VALUES])
    )
    saved = list(specs.need_spec().positive)
    st.multiselect(
        "Values that mean positive",
        list(dict.fromkeys([*common, *saved])),
        placeholder="Automatic: yes, 1, true, or the only value",
        accept_new_options=True,
        **state.bound("positive", saved, lambda new: specs.update(positive=tuple(new))),
    )


def pick_inputs(kind: Kind) -> None:
    """Ask for each of the kind's inputs, in its own words."""
    for field, title, hint in kind.inputs:
        if field == "label":
            pick_columns(field, title, kind.target.has_names, hint)
        elif field == "positive":
            pick_positive(specs.need_spec().label)
        else:
            pick_id(field, title, hint)


def ask_marking() -> None:
    spec = specs.need_spec()
    possible = spec.possible_markings
    st.radio(
        "How did these rows come to be marked, and not the others?",
        possible,
        format_func=lambda marking: MARKING_ANSWERS[marking][0],
        captions=[MARKING_ANSWERS[marking][1] for marking in possible],
        **state.bound("marking", spec.marking, lambda new: specs.update(marking=new)),
    )
    if "random" not in possible:
        st.caption(":material/info: You have marked rows by a rule or a lasso, and such marks are never random.")
