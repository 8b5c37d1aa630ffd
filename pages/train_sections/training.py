"""Starting a run in the background, and drawing what it reports."""

import time
from collections.abc import Callable, Sequence
from threading import Event
from typing import Any

import streamlit as st
lazy from plotly.graph_objects import Figure

from pages.shared import jobs, specs, state, tab_memory
from pages.shared.chart import chart
from pages.shared.text import PRESET_TITLES
from pages.train_sections import cascade
from weakcore.charts.curves import curve_chart
from weakcore.events import Layer, Point, Progress
from weakcore.jobs import Job
from weakcore.labels import KINDS, kind_of
from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.families import family_of
from weakcore.runs.spec import Spec
lazy from weakcore.runs.run import Run
lazy from weakcore.runs.train import train
lazy from weakcore.storage.archive import dumps
lazy from weakcore.storage.table_answers import Question, TableAnswers

FIRST_WAIT = 0.9


def start() -> None:
    """The job's first event is its labels, as the marks may change while it runs. Its result is the saved run's id."""
    project, table = state.need_table()
    spec, labels = specs.need_spec(), specs.marked().labels

    def work(on_event: Callable[[Any], None], cancel: Event) -> str:
        on_event(labels)
        answers = TableAnswers(project, Question.of(spec, labels.classes)).read()
        run = train(table, spec, on_event, cancel, answers=answers)
        return project.runs.add(dumps(run), title(spec)).id

    state.choose_run(None)
    jobs.submit(jobs.training_key(project.id), work)


def title(spec: Spec) -> str:
    kind = KINDS[spec.method]
    given = [f"{name} {value}" for name in kind.options if isinstance(value := getattr(spec.settings, name), float)]
    return ", ".join(
        [
            kind.wording.title,
            PRESET_TITLES[spec.settings.preset].lower(),
            *given,
            *["what-if"] * (spec.weaken is not None),
        ]
    )


def progress(job: Job) -> tuple[float, str]:
    last = next((event for event in reversed(job.events) if isinstance(event, Progress)), Progress(0, "Starting"))
    return last.share, last.stage


def await_first_point(job: Job) -> None:
    seconds = FIRST_WAIT - (time.monotonic() - job.started)
    jobs.wait_briefly(job, lambda: any(isinstance(event, Point) for event in job.events), seconds)


def progress_charts(labels: WeakLabels, events: Sequence[object]) -> None:
    headline = kind_of(labels).headline(specs.need_spec().settings)
    points = [event for event in events if isinstance(event, Point)]
    _charts(labels, points, [event for event in events if isinstance(event, Layer)], headline, {}, {})


def finished_charts(run: Run) -> None:
    final = {name: estimate.value for name, estimate in run.fit.evaluation.estimates.items()}
    _charts(run.fit.labels, run.points, run.fit.layers, run.evaluation.headline, final, run.true_scores)


def _charts(
    labels: WeakLabels,
    points: Sequence[Point],
    layers: Sequence[Layer],
    headline: str,
    final: dict[str, float],
    final_true: dict[str, float],
) -> None:
    """The curves open on the headline score: with rare positives, accuracy is near 1 for any model.

    The place beside the estimated curve goes to a cascade's complement, and otherwise to the true curve.
    """
    kind = kind_of(labels)
    step = family_of(kind).step_name
    offered = [name for name in kind.scores.metrics if name != "prior"]
    metric = st.segmented_control(
        "Score on held-out rows",
        offered,
        default=headline,
        required=True,
        format_func=kind.scores.metrics.__getitem__,
        key=f"metric-{kind.method}-{headline}",
        label_visibility="collapsed",
    )
    name, truth = kind.scores.metrics[metric], any(metric in point.true for point in points)
    has_layers = step == "Layer"
    panels = st.columns(2 if truth or has_layers else 1)

    def figure(true: bool, end: float | None) -> Figure:
        """The curves stand still while the other learners train."""
        return tab_memory.memory().remember(
            f"curve-{true}",
            (kind.method, tuple(points), metric, end),
            lambda: curve_chart(points, metric, name, true=true, step=step, final=end),
        )

    with panels[0], st.card("Estimated from the weak labels", help="All that you can see without true labels."):
        chart(figure(False, final.get(metric)), "curve", f"Estimated {name} for each {step.lower()}")
    if has_layers:
        cascade.show(labels, layers, panels[1])
    if truth:
        with (
            st.container() if has_layers else panels[1],
            st.card("Measured on the true labels", help="For display only: they never steer training."),
        ):
            chart(figure(True, final_true.get(metric)), "true-curve", f"True {name} for each {step.lower()}")
    st.caption(
        "Scores are on held-out rows. "
        + "Accuracy flatters a model when positives are rare, so look at the others too. " * ("f1" in offered)
        + "The ordinary model learns from the weak labels at face value, and its threshold is chosen as ours is. The "
        "star is the finished model, which may blend in other learners."
        " Drag on a chart to zoom, and double-click to go back."
        + " Layer 0 is a first look, with a few trees on a small sample."
        * any(point.step == 0 for point in points)
    )
