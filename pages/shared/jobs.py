"""The server's one job queue, as the current visitor sees it. Work runs in a thread and must make no `st.*` call."""

import os
import time
from collections.abc import Callable

import streamlit as st

from pages.shared import state
from pages.shared.text import message, plain
from weakcore.jobs import Job, JobQueue, Work

QUEUE = JobQueue(slots=int(os.environ.get("WEAKCORE_JOBS", "2")))
FAST_REFRESH_SECONDS = 2.5
"""A job is redrawn twice a second for this long, and then once a second, as each costs the browser a tenth."""
NEARLY_DONE = 0.9
"""Past this share, a job's end is worth a short wait, to show it sooner than the next refresh would."""


def training_key(project_id: str) -> str:
    return f"train-{project_id}"


def is_training(project_id: str) -> bool:
    return (job := find(training_key(project_id))) is not None and job.active


def submit(key: str, work: Work) -> Job:
    """Queue `work(on_event, cancel)`, in place of this visitor's earlier job with the same key."""
    return QUEUE.submit(state.workspace().id, key, work)


def find(key: str) -> Job | None:
    """The visitor's job, also after a reload, until a quarter of an hour after its end."""
    return QUEUE.find(state.workspace().id, key)


def cancel(key: str) -> None:
    QUEUE.cancel(state.workspace().id, key)


def watch(key: str, progress: Callable[[Job], tuple[float, str]], draw: Callable[[Job], None] | None = None) -> None:
    """Show a job: its place in the queue, or a bar with the time left and Cancel, or why it failed.

    `progress` gives the share done and a few plain words. `draw` shows what there is so far, and is called once more
    when the job has ended. Only this part of the page is refreshed until then; at the end the whole page runs again.
    """
    if (first := find(key)) is None:
        return
    was_active, status, interval = first.active, first.status, _refresh_seconds(first)

    @st.fragment(run_every=interval if was_active else None)
    def panel() -> None:
        job = find(key)
        if job is None:
            st.rerun()
        if was_active and (not job.active or job.status != status or _refresh_seconds(job) != interval):
            st.rerun()  # the rest of the page, and this fragment's interval, depend on these
        with st.container():
            if job.active:
                _bar(key, job, *progress(job))
            elif job.status == "failed":
                st.error(message(job.error), icon=":material/error:")
            elif job.status != "done":
                st.info("Cancelled.", icon=":material/cancel:")
        if draw:
            draw(job)
        if job.active and progress(job)[0] > NEARLY_DONE and wait_briefly(job, job.finished.is_set, seconds=0.4):
            st.rerun()

    panel()


def _refresh_seconds(job: Job) -> float:
    just_started = job.status == "running" and time.monotonic() - job.started < FAST_REFRESH_SECONDS
    return 0.5 if just_started else 1


def wait_briefly(job: Job, ready: Callable[[], bool], seconds: float) -> bool:
    """Wait a little for what is about to happen, which would otherwise show only at the next refresh."""
    until = time.monotonic() + seconds
    while job.status == "running" and not ready() and time.monotonic() < until:
        job.finished.wait(0.02)
        st.session_state.get("visitor")  # here Streamlit can break in with a click
    return ready()


def _bar(key: str, job: Job, share: float, text: str) -> None:
    if place := QUEUE.place(job):
        text = f"Waiting for a turn: number {place} in the queue"
    elif (left := job.seconds_left(share)) is not None:
        text += f" · about {left / 60:.0f} minutes left" if left > 100 else f" · about {max(left, 1):.0f} s left"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(max(share, 0.0), 1.0), plain(text))
        st.button("Cancel", key=f"cancel-{key}", icon=":material/stop:", on_click=cancel, args=(key,))
