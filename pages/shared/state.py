"""Which table and run this tab shows. The truth is on disk; the session only points at it.

A visitor may have several tabs open. So the session holds a `Target`: the table, reading and method that its page
shows. Once the saved work no longer matches it, whatever asks for the project is stopped, and the page is drawn anew.

Keep nothing large in `st.session_state`: use `project.remember`, whose memory is given back when the visitor leaves.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import streamlit as st

from weakcore.errors import InputError, OutOfDate, explain_os_error
from weakcore.storage.project import Project
from weakcore.storage.run_store import RUN_DELETED
from weakcore.storage.workspace import Workspace
lazy from weakcore.runs.run import Run
lazy from weakcore.storage.run_store import RunNotes
lazy from weakcore.tables.table import Table

_tabs: Counter[Project] = Counter()


def workspace() -> Workspace:
    return Workspace(st.session_state.visitor)


def _release(project: Project) -> None:
    _tabs[project] -= 1
    if _tabs[project] <= 0:
        del _tabs[project]
        project.forget()


@st.cache_resource(scope="session", max_entries=1, on_release=_release, show_spinner=False)
def _hold(secret: str, project_id: str) -> Project:
    """Keeps the project in memory until this tab opens another or is closed."""
    project = Workspace(secret).open(project_id)
    _tabs[project] += 1
    return project


def project(check: bool = True) -> Project | None:
    """The project that this tab shows; at first, the one used last."""
    target = st.session_state.get("shown")
    project_id = target.project_id if target else next(iter(workspace().ids()), None)
    if project_id is None:
        return None
    try:
        current = _hold(st.session_state.visitor, project_id)
        if not check:
            return current
        current.check(target or current.target)
    except OutOfDate as error:
        return refuse(error) if check else None
    except InputError:  # Saved work says why it can't be opened
        return None
    st.session_state.shown = current.target
    return current


def open_project(opened: Project) -> None:
    workspace().touch(opened.id)
    st.session_state.shown = opened.target
    project()


def catch_up() -> None:
    """Show this tab's table as it is now or, if it is gone, the one used last."""
    st.session_state.pop("shown_run", None)
    target = st.session_state.pop("shown", None)
    if target and target.project_id in workspace().ids():
        st.session_state.shown = workspace().open(target.project_id).target


def delete_project(project_id: str) -> None:
    workspace().delete(project_id)
    catch_up()


@contextmanager
def changing() -> Iterator[Project]:
    """The project that this tab shows, to be changed while no other tab can."""
    current = need_project()
    with current.changing(st.session_state.shown):
        yield current
        st.session_state.shown = current.target


def callback(action: Callable[..., object]) -> Callable[..., None]:
    """Wrap a widget's callback, so that it acts on what the page showed when the widget was drawn, or not at all.

    If it is refused, or the disk fails, the page says so as it is drawn again.
    """
    drawn_for = st.session_state.get("shown")

    def act(*args: Any, **kwargs: Any) -> None:
        latest, st.session_state.shown = st.session_state.get("shown"), drawn_for
        try:
            action(*args, **kwargs)
        except OutOfDate as error:
            refuse(error)
        except InputError as error:
            st.session_state.refusal = str(error)
        except OSError as error:
            st.session_state.refusal = f"Your change was not saved. {explain_os_error(error)}"
        finally:
            if st.session_state.get("shown") is drawn_for:  # the action did not concern the project
                st.session_state.shown = latest

    return act


def refuse(error: OutOfDate) -> NoReturn:
    """Drop the click or change that led here, and draw the work as it is now, under the error's message."""
    st.session_state.refusal = str(error)
    catch_up()
    st.rerun()


def allow_any_method() -> None:
    """For a change that names its own method, and so is right whichever one another tab has chosen."""
    st.session_state.shown = st.session_state.shown._replace(method=None)


def _send_back(message: str, page: str, label: str) -> NoReturn:
    st.info(message, icon=":material/info:")
    st.page_link(page, label=label, icon=":material/arrow_back:")
    st.stop()


def need_project() -> Project:
    return project() or _send_back("Open a table first: upload a file or pick a sample.", "pages/data.py", "Go to Data")


def need_table() -> tuple[Project, Table]:
    """The open project and its table, or else a pointer to the Data page and the end of this run."""
    current = need_project()
    try:
        return current, current.table
    except InputError:
        _send_back("This file has not been read yet. The Data page says what it needs.", "pages/data.py", "Go to Data")


def need_run() -> tuple[RunNotes, Run]:
    """The open project's newest run."""
    store = need_project().runs
    runs = store.all() or _send_back("Train a model on this table first.", "pages/train.py", "Go to Train")
    return runs[0], store.open(runs[0])


def chosen_run() -> str | None:
    """The id of the run that this tab is about, from page to page and after a reload."""
    if "run_id" not in st.session_state:
        st.session_state.run_id = workspace().chosen_run()
    return st.session_state.run_id


def choose_run(run_id: str | None) -> None:
    """With None, the next page that shows a run chooses the newest."""
    st.session_state.run_id = run_id
    st.session_state.pop("shown_run", None)
    workspace().choose_run(run_id)


def shown_run(run_ids: Sequence[str]) -> str | None:
    """The run that a page shows: the chosen one, or else the first, which is chosen from then on."""
    if "shown_run" not in st.session_state and run_ids:
        if chosen_run() not in run_ids:
            choose_run(run_ids[0])
        st.session_state.shown_run = chosen_run()
    shown = st.session_state.get("shown_run")
    if shown is not None and shown not in run_ids:
        refuse(OutOfDate(RUN_DELETED))
    return shown


def bound(key: str, value: Any, save: Callable[[Any], object]) -> dict[str, Any]:
    """Keywords for a widget that always shows a saved value: `st.slider("Cut", **bound("cut", notes.cut, save))`."""
    # Setting it every time would interrupt a user in mid-change. After a refusal the browser may have missed it.
    if key not in st.session_state or st.session_state[key] != value or st.session_state.get("after_refusal"):
        st.session_state[key] = value

    def save_if_changed() -> None:
        """Streamlit also calls this for a widget that has just left the page, whose value the browser still sends."""
        nonlocal value
        if (new := st.session_state.get(key, value)) != value:
            value = new
            save(new)

    return {"key": key, "on_change": callback(save_if_changed)}
