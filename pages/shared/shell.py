"""What surrounds every page."""

import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import streamlit as st

from pages.shared import faults, jobs, path, server, state, visitor
from pages.shared.text import message, plain
from weakcore.errors import InputError, OutOfDate

HERE = Path(__file__).parent
STYLE = """<style>
.stMainBlockContainer { padding: 3.8rem 2.5rem 4rem; max-width: 96rem }
.weakcore-chart { margin-right: 28px }
.weakcore-chart .modebar { right: -28px !important; width: 28px }
@media (max-width: 640px) { .stMainBlockContainer { padding-inline: 1rem } }
.st-key-path { margin: 0.2rem 0 -0.5rem }
.stSidebar[data-collapsed="false"] { width: 220px !important }
div:has(> .st-key-refusal-message) { position: sticky; top: 3.8rem; z-index: 1000 }
.st-key-refusal-message { background: Canvas; border-radius: 0.5rem }
</style>"""
ENGINE = ("weakcore.runs.train", "weakcore.storage.archive", "weakcore.tables.reading", "weakcore.charts.curves")
_warm_up = threading.Thread(target=lambda: list(map(import_module, ENGINE)), daemon=True)
"""Imports the engine while the first page is being read. Later pages wait for it: two threads that import the same
packages at once can each be handed a half-made one."""


def run(pages: dict[str, list[Any]]) -> None:
    """Run the chosen page for a known visitor. An InputError that it lets through is shown as a message."""
    # Our icon comes first, or the browser would fetch the page's own from Google's font server.
    st.set_page_config(page_icon=str(HERE / "icon.svg"), layout="wide", initial_sidebar_state=220)
    page = st.navigation(pages, expanded=True)
    st.set_page_config(f"{page.title} · Weakcore")
    st.logo(str(HERE / "logo.svg"), icon_image=str(HERE / "icon.svg"), size="large")
    st.html(STYLE)
    server.release_memory_on_leaving()
    with st.sidebar:
        status = st.container()
        visitor.recognise()
    if _warm_up.is_alive():
        _warm_up.join()
    if st.session_state.get("page") != page.url_path:
        st.session_state.page = page.url_path
        state.catch_up()
    with st.container(key="refusal-message"):  # always there, so that a message gives no widget another place
        if refusal := st.session_state.pop("refusal", None):
            st.error(message(refusal), icon=":material/sync_problem:")
    st.session_state.after_refusal = refusal is not None
    try:
        with status:
            _status()
        if page.url_path in path.STEPS:
            path.show(page.url_path)
        page.run()
    except OutOfDate as error:
        state.refuse(error)
    except (InputError, OSError) as error:
        faults.show(error)
    with suppress(RuntimeError):  # it has been started before
        _warm_up.start()


def _status() -> None:
    if project := state.project(check=False):  # a page that doesn't show the table is not out of date
        st.caption(f":material/table: {plain(project.saved.title)}")
        if jobs.is_training(project.id):
            st.page_link("pages/train.py", label="See the training", icon=":material/pending:")
