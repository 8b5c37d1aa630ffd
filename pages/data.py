"""Data: upload a file or pick a sample, and see how it was read."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.data_sections import second_file
from pages.shared import column_types, columns, grid, jobs, samples, specs, state, uploads
from pages.shared.text import plain
from weakcore.errors import InputError
from weakcore.labels import KINDS
from weakcore.storage.project import Project, Saved
from weakcore.tables.options import ReadOptions
lazy from pages.train_sections import training


def receive(name: str, data: bytes) -> None:
    state.open_project(state.workspace().add(data, Saved(name=name)))


def reread(options: ReadOptions) -> None:
    with state.changing() as project:
        read_again = state.workspace().reread(project, options, jobs.is_training(project.id))
    state.open_project(read_again)


def way_on(project: Project, heading: DeltaGenerator) -> None:
    """Straight to training if the labels are clear and nothing has been trained yet; otherwise to Labels."""
    spec, suggested = specs.need_spec(), next(iter(specs.suggestions().values()))
    as_suggested = (spec.method, spec.label, spec.weaken) == (suggested.spec.method, suggested.spec.label, None)
    is_new = not project.runs.all() and not jobs.is_training(project.id)
    if not (suggested.is_clear and as_suggested and is_new and specs.can_train(project)):
        if heading.button(
            "Next: mark the labels", type="primary", icon=":material/arrow_forward:", icon_position="right"
        ):
            st.switch_page("pages/labels.py")
        return
    kind, labels = KINDS[spec.method], specs.marked().labels
    summary = project.remember("summary", labels, lambda: kind.summarise(labels))
    st.markdown(f":material/label: **{plain(kind.wording.title)}: {plain(summary.text)}.** {plain(suggested.reason)}")
    if heading.button("Review the labels"):
        st.switch_page("pages/labels.py")
    if heading.button("Train", type="primary", icon=":material/play_arrow:"):
        training.start()
        st.switch_page("pages/train.py")


def show(project: Project) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    heading.subheader(plain(project.saved.title), anchor=False)
    is_first_reading = project.spec is None
    try:
        with st.spinner("Reading the file"):
            table, spec, kinds = project.table, specs.need_spec(), columns.described(project)
    except InputError as error:
        uploads.explain(error, project.saved.options, reread)
        if project.spec is None:
            heading.button(
                "Discard this file",
                icon=":material/delete:",
                on_click=state.callback(state.delete_project),
                args=(project.id,),
            )
        return
    if is_first_reading:
        st.rerun()  # the path above was drawn before these steps were done
    if waiting := second_file.pending(project):
        second_file.preview(project, waiting)
        return
    way_on(project, heading)
    st.caption(f"{uploads.size(table)}. {plain(' '.join(table.notes))}")
    rows, about, reading, second = st.tabs(
        ["Preview", "Columns", "How it was read", "Add a second file"], key="data-tab"
    )
    shown = columns.preview(table.frame)
    hints = {
        c.name: st.column_config.Column(help=f"{c.kind.capitalize()}. {columns.role(c, spec)}") for c in kinds[:200]
    }
    with rows:
        grid.show(shown, "preview", around=29, column_config=hints, alt="The first rows of the table")
    if left_out := [column.name for column in kinds if columns.role(column, spec).startswith("Left out")]:
        names = ", ".join(left_out[:8]) + (f" and {len(left_out) - 8:,} more" if len(left_out) > 8 else "")
        rows.caption(f"Kept in the output but not learned from: {plain(names)}. The Columns tab says why.")
    with about:
        listed = columns.listing(table, kinds, spec, project.saved.options)
        grid.show(listed, "columns", around=32, hide_index=True, alt="Each column's type and role")
        column_types.choose_type(table, {c.name: c.kind for c in kinds}, project.saved.options, reread)
        columns.choose_features(project)
    with reading:
        uploads.account(table, project.saved.options, reread)
        st.caption("If a change would lose a mark or a run, that work stays in Saved work as a table of its own.")
    with second:
        second_file.offer(project)


st.title("Data", anchor=False)
with st.container():
    if project := state.project():
        show(project)
        st.subheader("Open another table", anchor=False)
    else:
        st.markdown(
            "Bring a table whose labels are incomplete or inexact, and find out whether a model can learn from it."
        )
uploads.uploader(f"Upload a file: {uploads.FORMATS}", "upload", receive)

st.subheader("Or try a sample", anchor=False)
gallery = st.grid(4, min_column_width=200)
for name, sample in sorted(samples.SAMPLES.items(), key=lambda item: item[1].source != "Synthetic"):
    credit = f"{sample.source}. Licence: {sample.licence}."
    origin = "synthetic" if sample.source == "Synthetic" else "real"
    with gallery.card(sample.title, caption=f"{KINDS[sample.spec.method].wording.title} · {origin}", help=credit):
        st.markdown(sample.story)
        st.space("stretch")
        if st.button("Try it", key=f"sample-{name}", width="stretch"):
            samples.open_sample(name)
            st.switch_page("pages/train.py")
