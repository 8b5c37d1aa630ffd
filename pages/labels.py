"""Labels: say what kind of weak label the table has and where, and see how it was read."""

import streamlit as st

from pages.labels_sections import groups, kinds, known, rows, rules, time
from pages.shared import new_rules, specs, state, uploads
from pages.shared.breakdown import show_breakdown
from pages.shared.chart import chart
from pages.shared.text import message, plain
from weakcore.charts.labels import summary_chart
from weakcore.errors import InputError
from weakcore.labels import KINDS
from weakcore.tables.export import export_csv
from weakcore.wording import count

st.title("Labels", anchor=False)
project = state.need_project()
spec = specs.need_spec()
kind = KINDS[spec.method]
suggested = next(iter(specs.suggestions().values()))
what_if = spec.weaken is not None


def weakening_slider(name: str) -> None:
    def save(value: float) -> None:
        specs.update(weaken={**(spec.weaken or {}), name: value})

    title, low, high, default, step = kind.sliders[name]
    value = type(default)((spec.weaken or {}).get(name, default))
    st.slider(title, low, high, step=step, **state.bound(f"weaken-{name}", value, save))


left, right = st.columns([3, 2], gap="large")
with left:
    st.radio(
        "What kind of labels do you have?",
        list(KINDS),
        format_func=lambda name: (
            f"**{KINDS[name].wording.title}**" + " :blue-badge[Suggested]" * (name == suggested.spec.method)
        ),
        captions=[plain(each.wording.applies) for each in KINDS.values()],
        **state.bound("method", spec.method, specs.choose_method),
    )
    st.caption(f":material/lightbulb: {plain(suggested.reason)}")
    st.toggle(
        "My labels are complete: what if I had only weak ones?",
        help="Makes weak labels from a fully labelled column, to see what cheaper labelling would cost.",
        wrap=True,
        **state.bound("what-if", what_if, specs.switch_what_if),
    )
    if what_if:
        kinds.pick_columns(
            "truth", "Fully labelled column", kind.target.has_names, "The weak labels are drawn from it."
        )
        if kind.takes("positive"):
            kinds.pick_positive(spec.truth)
        for name in kind.sliders:
            weakening_slider(name)
        if "marking" in kind.options:
            st.caption(":material/casino: These marks are drawn at random, and training is told so.")
    else:
        kinds.pick_inputs(kind)
        if "marking" in kind.options:
            kinds.ask_marking()
    first, second = st.columns(2)
    if not what_if:
        with first:
            hint = "Only to show how close the weak labels came. They never steer training, and may be partly blank."
            kinds.pick_columns("truth", "True labels (optional)", kind.target.has_names, hint)
    with first if what_if else second:
        groups.choose(spec)
    known.pick_known()
    time.pick_time()

labels, breakdown, said = None, None, "Nothing to learn from yet"
with right, st.card("Your labels", height="content") as card:
    card.header_extras.button(
        "Undo", icon=":material/undo:", on_click=state.callback(specs.undo), disabled=not project.can_undo
    )
    try:
        labels = ready = specs.marked().labels
        kind.validate(ready)  # labels that are not yet enough to train on can still be edited below
    except InputError as error:
        st.warning(message(kinds.explain(error)), icon=":material/edit:")
        if kind.takes_rules and not what_if and not spec.label:
            st.markdown(
                ":material/arrow_downward: [Label rows with rules](#rules), such as a few keywords. To sort rows into "
                "classes, choose “Labels that may be wrong”, and type a class under “The rule says”."
            )
    else:
        summary = project.remember("summary", ready, lambda: kind.summarise(ready))
        breakdown = project.remember("breakdown", ready, lambda: kind.breakdown(ready))
        st.markdown(f"**{(said := plain(summary.text))}**")
        chart(summary_chart(summary), "summary", summary.text)
        if st.button(
            "Next: train", type="primary", icon=":material/arrow_forward:", icon_position="right", width="stretch"
        ):
            st.switch_page("pages/train.py")
        uploads.offer_csv(
            "Download the marked labels",
            lambda: export_csv(project.table, kind.as_columns(ready)),
            project.table,
            "labels",
            width="stretch",
        )

if labels is not None and labels.n_labels:
    with right:
        time.show_marks_over_time(labels)

if kind.takes_rules and not what_if:
    rules.show()
    new_rules.show()

if breakdown:
    st.subheader(breakdown.title, anchor=False)
    show_breakdown(breakdown)

if kind.row_editor and labels is not None and not what_if:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Mark rows yourself", anchor=False, width="content")
        st.caption(
            f"{count(len(spec.edits), 'row')} set by you. {said}." if spec.edits else "Optional", width="stretch"
        )
        if spec.edits:
            st.button(
                "Clear",
                icon=":material/ink_eraser:",
                on_click=state.callback(specs.update),
                kwargs={"edits": {}, "edits_by_rule": False},
            )
        st.button(
            "Undo",
            key="undo-rows",
            icon=":material/undo:",
            on_click=state.callback(specs.undo),
            disabled=not project.can_undo,
        )
    rows.EDITORS[kind.row_editor](labels)
