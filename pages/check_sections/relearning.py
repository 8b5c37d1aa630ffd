"""Training on the true labels in the background, whenever there are enough new ones to make a difference."""

from collections.abc import Callable
from threading import Event
from typing import Any

import streamlit as st

from pages.shared import jobs
from pages.shared.reviewing import OpenRun
from weakcore.checking.second_model import LEAST_ROWS
from weakcore.learners.callback import Callback
from weakcore.runs.run import Run
from weakcore.runs.train import train_on_true_labels

LEAST_NEW, LEAST_GROWTH = 20, 0.2
"""Fewer new answers than this, or than this share of the true labels so far, would give much the same model."""


def is_due(saved: Run, run: Run) -> bool:
    """`saved` is the run as its file has it, and so as it was last trained."""
    taken_back = not saved.answers.items() <= run.answers.items()
    if taken_back and saved.second is not None:
        return True
    n_new, n_labels = len(run.answers.items() - saved.answers.items()), len(run.true_labels.rows)
    return run.learns_from_answers and n_labels >= LEAST_ROWS and n_new >= max(LEAST_NEW, LEAST_GROWTH * n_labels)


def show(opened: OpenRun) -> None:
    store, run_id, answers = opened.store, opened.notes.id, opened.run.answers
    key = f"relearn-{run_id}"

    def work(on_event: Callable[[Any], None], cancel: Event) -> None:
        assert opened.table is not None
        run = store.load(run_id).with_answers(answers)
        store.rewrite(run_id, train_on_true_labels(run, opened.table, Callback(cancel=cancel)))

    job = jobs.find(key)
    is_running = job is not None and job.active
    was_stopped = job is not None and job.status != "done" and st.session_state.get(key) == answers
    if not is_running and not was_stopped and is_due(store.load(run_id), opened.run):
        st.session_state[key] = answers  # one that fails or is cancelled is tried again only after further answers
        jobs.submit(key, work)
    jobs.watch(key, lambda job: (0, "Training on your answers. You can go on answering"))
    if opened.run.second is not None:
        st.caption("A model of the true labels alone helps, and has been blended in.")
