"""Sweeps and learning curves: started by a button, run in the background, and saved with the run."""

from collections.abc import Callable
from threading import Event
from typing import Any

import streamlit as st

from pages.shared import jobs, reviewing
from pages.shared.chart import chart
from pages.shared.reviewing import OpenRun
from pages.shared.text import plain
from pages.train_sections import training
from weakcore.analysis.learning_curves import LearningCurves, learning_curves
from weakcore.analysis.sweeps import Sweep, current_value, sweep, trains_again
from weakcore.charts.decisions import learning_curves_chart, sweep_chart
from weakcore.charts.tables import sweep_caveat, sweep_rows
from weakcore.learners.callback import Callback
from weakcore.storage.sweeps import dump_sweep


def _offer(opened: OpenRun, name: str, label: str, compute: Callable[[Callback], Sweep | LearningCurves]) -> None:
    key, store, run_id = f"sweep-{opened.notes.id}-{name}", opened.store, opened.notes.id

    def work(on_event: Callable[[Any], None], cancel: Event) -> None:
        found = dump_sweep(compute(Callback(on_event, cancel)))
        store.annotate(run_id, sweeps=store.notes(run_id).sweeps | {name: found})

    job = jobs.find(key)
    if job and job.status == "done" and name in store.notes(run_id).sweeps:  # it ended while this page was being drawn
        st.rerun()
    busy = job is not None and job.active
    if st.button(label, type="primary", icon=":material/play_arrow:", disabled=busy) and not busy:
        jobs.submit(key, work)
        st.rerun()
    jobs.watch(key, training.progress)


def _conclude(opened: OpenRun, text: str) -> None:
    if caveat := sweep_caveat(opened.run):
        (st.warning if opened.run.update.objections else st.caption)(caveat)
    st.markdown(plain(text))


def show_learning_curves(opened: OpenRun) -> None:
    run, table, found = opened.run, opened.table, opened.sweeps.get("growth")
    metric = run.headline_title
    if isinstance(found, LearningCurves):
        _conclude(opened, found.conclusion(metric))
        chart(learning_curves_chart(found, metric), "growth", f"{metric} with fewer rows and with fewer labels")
        st.caption(
            "A curve that still rises at its right end promises more. For fewer labels, "
            f"{run.kind.wording.degraded}. These are quick models, judged by weak labels that they never saw, so go by "
            "the slopes and not the levels."
        )
    elif table is None:
        reviewing.say_no_table()
    else:
        st.markdown("Would more rows help, or more labels? Weakcore trains on less of each, to see what is lost.")
        _offer(opened, "growth", "Draw the learning curves", lambda callback: learning_curves(run, table, callback))


def show_sweep(setting: str, opened: OpenRun) -> None:
    run, table, found, name = (
        opened.run,
        opened.table,
        opened.sweeps.get(setting),
        opened.run.kind.sweepable[setting].name,
    )
    if isinstance(found, Sweep):
        _conclude(opened, found.conclusion(run))
        left, right = st.columns(2, gap="large")
        with left:
            chart(sweep_chart(found, run), "sweep", f"The score and the flagged share at each value of {name}")
            how = "The model was trained again for each value."
            if not trains_again(run, setting):
                how = "Each score supposes that its value is the true one, so the highest is not the likeliest."
            st.caption(f"{how} The upright line is this run.")
        with right:
            reviewing.show_rows(sweep_rows(found, run), f"The verdict at each value of {name}")
            if any(outcome.contradicted for outcome in found.outcomes):
                st.caption("† The data speak against this value, which holds its verdict down.")
    elif table is None and trains_again(run, setting):
        reviewing.say_no_table()
    else:
        wait = "It trains again for each value." if trains_again(run, setting) else "It needs no new training."
        st.markdown(f"Would the verdict hold if {name} were not {current_value(run, setting):.3g}? {wait}")
        _offer(opened, setting, "Run the sweep", lambda callback: sweep(run, table, setting, callback))
