"""Saved work: reopen or delete tables and runs, and take run files away."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.shared import jobs, state
from pages.shared.text import plain, when
from weakcore.errors import InputError, explain_os_error
from weakcore.storage.run_store import RUN_SUFFIX, RunStore
from weakcore.wording import count


def delete_button(key: str, what: str, delete: Callable[[], None]) -> None:
    with st.popover("Delete", icon=":material/delete:", key=f"delete-{key}", type="tertiary"):
        st.markdown(f"Delete {what}? This can't be undone.")
        st.button("Delete for good", key=f"confirm-{key}", type="primary", on_click=state.callback(delete))


def delete_project(project_id: str) -> None:
    jobs.cancel(jobs.training_key(project_id))
    state.delete_project(project_id)


def list_runs(runs: RunStore) -> None:
    listed, numbers = runs.all(), runs.numbers()
    for notes in listed:
        name = f"Run {numbers.get(notes.id)} · {plain(notes.title)}"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f":material/show_chart: {name} :gray[· {when(notes.created)}]", width="stretch")
            st.download_button(
                "Run file",
                partial(runs.export, notes.id),
                f"run-{notes.id[:6]}{RUN_SUFFIX}",
                key=f"file-{notes.id}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )
            delete_button(notes.id, "this run", partial(runs.delete, notes.id))


st.title("Saved work", anchor=False)
workspace = state.workspace()
try:
    workspace.check_writable()
except OSError as error:
    st.error(plain(f"Nothing new can be saved. {explain_os_error(error)}"), icon=":material/error:")
else:
    st.markdown("Tables, marks, settings and runs are saved as you work. Only you see them, and only you delete them.")
if not workspace.ids():
    st.info("Nothing is saved yet.", icon=":material/info:")
    st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_back:")

for project_id in workspace.ids():
    with st.container(border=True, key=f"project-{project_id}"):
        heading = st.container(horizontal=True, vertical_alignment="center")
        try:
            project = workspace.open(project_id)
        except InputError as error:
            heading.warning(plain(error))
        else:
            by_hand = sum(len(spec.edits) for spec in project.saved.specs.values())
            facts = [when(project.record.stat().st_mtime)]
            if by_hand:
                facts.append(f"{count(by_hand, 'row')} set by you")
            badge = " :blue-badge[Open now]" if project is state.project(check=False) else ""
            heading.markdown(f"**{plain(project.saved.title)}**{badge} :gray[· {' · '.join(facts)}]", width="stretch")
            if heading.button("Open", key=f"open-{project_id}"):
                state.open_project(project)
                st.switch_page("pages/data.py")
            list_runs(project.runs)
        with heading:
            delete_button(project_id, "this table, with its marks and runs", partial(delete_project, project_id))

if workspace.uploaded_runs.all():
    st.subheader("Uploaded runs", anchor=False)
    with st.container(border=True):
        list_runs(workspace.uploaded_runs)
