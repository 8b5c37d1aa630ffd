"""The path from a file to an answer, above each of its pages: where the user is, and what is done."""

import streamlit as st

from pages.shared import specs, state
from weakcore.storage.project import Project

STEPS = {
    "data": ("Data", "table"),
    "labels": ("Labels", "label"),
    "train": ("Train", "show_chart"),
    "results": ("Results", "fact_check"),
    "check": ("Check", "rule"),
    "use": ("Use", "format_list_numbered"),
}
"""Each step's title and icon, by the name of its page."""


def show(here: str) -> None:
    project = state.project(check=False)
    done = _done(project) if project else set()
    with st.container(horizontal=True, gap="xxsmall", key="path"):
        for number, (name, (title, _)) in enumerate(STEPS.items(), start=1):
            icon = ":material/check_circle:" if name in done else f":material/counter_{number}:"
            label = f"**{title}**" if name == here else title if name in done else f":gray[{title}]"
            st.page_link(f"pages/{name}.py", label=label, icon=icon)


def _done(project: Project) -> set[str]:
    runs = project.runs.all()
    is_done = {
        "data": project.spec is not None,
        "labels": bool(runs) or (project.spec is not None and specs.can_train(project)),
        "train": bool(runs),
        "results": any(notes.id == state.chosen_run() for notes in runs),
        "check": project.answers_path.exists() or any(notes.answers for notes in runs),
        "use": any(project.runs.is_used(notes.id) for notes in runs),
    }
    return {name for name, done in is_done.items() if done}
