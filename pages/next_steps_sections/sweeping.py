"""Sweeps and learning curves: started by a button, run in the background, and saved with the run."""

from __future__ import annotations

from collections.abc import Callable
from threading import Event
from typing import Any

import msgspec
import streamlit as st

from pages.shared import jobs, reviewing
from pages.shared.chart import chart
from pages.shared.reviewing import View
from pages.shared.text import plain
from pages.train_sections import training
from weakcore.analysis.growth import Growth, growth
from weakcore.analysis.sweeps import DIALS, Sweep, sweep, trains
from weakcore.charts.decisions import growth_chart, sweep_chart
from weakcore.charts.tables import sweep_caveat, sweep_rows
from weakcore.training import Follower


def _offer(view: View, name: str, label: str, compute: Callable[[Follower], Sweep | Growth]) -> None:
    key, shelf, run_id = f"sweep-{view.notes.id}-{name}", view.shelf, view.notes.id

    def work(on_event: Callable[[Any], None], cancel: Event) -> None:
        found = msgspec.json.decode(msgspec.json.encode(compute(Follower(on_event, cancel))))
        shelf.annotate(run_id, sweeps=shelf.notes(run_id).sweeps | {name: found})

    job = jobs.find(key)
    if job and job.status == "done" and name in shelf.notes(run_id).sweeps:  # it ended while this page was being drawn
        st.rerun()
    busy = job is not None and job.active
    if st.button(label, type="primary", icon=":material/play_arrow:", disabled=busy) and not busy:
        jobs.submit(key, work)
        st.rerun()
    jobs.watch(key, training.progress)


def _conclude(view: View, text: str) -> None:
    if caveat := sweep_caveat(view):
        (st.warning if view.review.objections else st.caption)(caveat)
    st.markdown(plain(text))


def show_growth(view: View) -> None:
    run, table, found = view.run, view.table, view.sweeps.get("growth")
    metric = run.kind.metrics[run.kind.headline]
    if isinstance(found, Growth):
        _conclude(view, found.conclusion(metric))
        chart(growth_chart(found, metric), "growth", f"{metric} with fewer rows and with fewer labels")
        st.caption(
            f"A curve that still rises at its right end promises more. For fewer labels, {run.kind.fewer_means}. These "
            "are quick models, judged by weak labels that they never saw, so go by the slopes and not the levels."
        )
    elif table is None:
        reviewing.say_no_table()
    else:
        st.markdown("Would more rows help, or more labels? Weakcore trains on less of each, to see what is lost.")
        _offer(view, "growth", "Draw the learning curves", lambda follower: growth(run, table, follower))


def show_sweep(setting: str, view: View) -> None:
    run, table, found, name = view.run, view.table, view.sweeps.get(setting), DIALS[setting].name
    if isinstance(found, Sweep):
        _conclude(view, found.conclusion(run, view.target))
        left, right = st.columns(2, gap="large")
        with left:
            chart(sweep_chart(found, view), "sweep", f"The score and the flagged share at each value of {name}")
            how = "The model was trained again for each value."
            if not trains(run, setting):
                how = "Each score supposes that its value is the true one, so the highest is not the likeliest."
            st.caption(f"{how} The upright line is this run.")
        with right:
            reviewing.show_rows(sweep_rows(found, view), f"The verdict at each value of {name}")
            if any(stop.contradicted for stop in found.stops):
                st.caption("† The data speak against this value, which holds its verdict down.")
    elif table is None and trains(run, setting):
        reviewing.say_no_table()
    else:
        wait = "It trains again for each value." if trains(run, setting) else "It needs no new training."
        st.markdown(f"Would the verdict hold if {name} were not {DIALS[setting].current(run):.3g}? {wait}")
        _offer(view, setting, "Run the sweep", lambda follower: sweep(run, table, setting, follower))
