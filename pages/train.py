"""Train: choose the settings, start a run in the background, and watch its curves grow."""

import streamlit as st

from pages.labels_sections import kinds
from pages.shared import columns, jobs, new_rules, specs, state
from pages.shared.text import PRESET_TITLES, message, plain
from pages.train_sections import training
from weakcore.charts.tables import with_span
from weakcore.errors import InputError
from weakcore.findings import GiveAway
from weakcore.jobs import Job
from weakcore.labels import KINDS
from weakcore.learners.families import family_of
from weakcore.settings import METRICS, PRESETS, RISKS

heading = st.container(horizontal=True, vertical_alignment="center", gap="medium")
heading.title("Train", anchor=False, width="content")
project = state.need_project()
spec = specs.need_spec()
kind, key = KINDS[spec.method], jobs.training_key(project.id)
job = jobs.find(key)


def share(name: str, label: str, hint: str, placeholder: str, low: float = 0.0001) -> None:
    st.number_input(
        label, low, 0.9999, None, 0.05, "%g", help=hint, placeholder=placeholder, width=185, **specs.field(name)
    )


def more_settings() -> None:
    with st.container(horizontal=True):
        share(
            "target",
            f"{kind.scores.metrics[kind.headline(spec.settings)]} that you need",
            "The verdict answers to it.",
            "No target",
        )
        if "metric" in kind.options:
            hint = "The threshold is chosen for it, and the verdict answers to it."
            titles = kind.scores.metrics.__getitem__
            st.selectbox("Headline score", METRICS, format_func=titles, help=hint, width=185, **specs.field("metric"))
        if "missing" in kind.options:
            share("missing", "Share of tags missing", "Of all true tags, such as 0.3.", "Estimate it", 0.0)
        if "risk" in kind.options and spec.settings.preset == "published":
            st.selectbox(
                "Risk", RISKS, help="The non-negative risk resists overfitting.", width=185, **specs.field("risk")
            )
        label = f"Limit on {family_of(kind).step_name.lower()}s"
        st.number_input(label, 1, 5000, None, placeholder="As in the preset", width=185, **specs.field("rounds"))
        st.number_input(
            "Seed", 0, 2**32 - 1, help="The same seed gives the same result.", width=185, **specs.field("seed")
        )
    columns.choose_features(project, state.need_run()[1].left_out if project.runs.all() else None)


def show_finished() -> None:
    notes, run = state.need_run()
    estimate, score = run.evaluation.score, run.headline_title
    checked = " with your true labels" if run.update.counts else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f":material/flag: **Training finished: {run.verdict()}.** {score} is estimated at "
            f"{with_span(estimate)}{checked}. "
            f":gray[Run {project.runs.numbers()[notes.id]} · {plain(notes.title)}]",
            width="stretch",
        )
        if st.button("See the results", type="primary", icon=":material/arrow_forward:", icon_position="right"):
            state.choose_run(notes.id)
            st.switch_page("pages/results.py")
    for finding in run.evaluation.findings:
        advice = " To learn from it anyway, open More settings." * (
            isinstance(finding, GiveAway) and not finding.serious
        )
        st.caption(f":material/info: {plain(finding.text)}{advice}")


def draw(job: Job | None) -> None:
    """The job's events so far, or else the newest run. Both fill the same places, so the charts keep their zoom."""
    outcome = st.container()
    if job and job.active:
        training.await_first_point(job)
        if job.events:
            training.progress_charts(job.events[0], job.events[1:])
    elif project.runs.all():
        with outcome:
            show_finished()
        training.finished_charts(state.need_run()[1])
        if spec.rules:
            new_rules.show()
    elif not problem:
        outcome.info("Press Train, and the curves grow here. You can visit other pages meanwhile.")
        training.progress_charts(labels, [])  # empty axes, for which the browser fetches Plotly in good time


problem = ""
try:
    labels = specs.marked().labels
    kind.validate(labels)
    labels.with_settings(spec.settings)
    made = ", made from the true labels" * (spec.weaken is not None)
    summary = project.remember("summary", labels, lambda: kind.summarise(labels))
    heading.caption(f"{plain(project.saved.title)}: {plain(summary.text)}{made}")
except InputError as error:
    problem = kinds.explain(error)

with st.container(horizontal=True, vertical_alignment="bottom"):
    method = state.bound("train-method", spec.method, specs.choose_method)
    st.selectbox("Method", list(KINDS), format_func=lambda name: KINDS[name].wording.title, width=235, **method)
    if "prior" in kind.options:
        hint = "The share of true positives among all rows, marked or not, such as 0.3."
        share("prior", "Share of positives (prior)", hint, "Estimate it")
    if "theta" in kind.options:
        hint = "How sure a layer must be before a missing tag is added."
        st.slider("Confidence needed (θ)", 0.05, 1.0, step=0.05, help=hint, width=185, **specs.field("theta"))
    hint = "\n\n".join(f"**{PRESET_TITLES[name]}**: {text}" for name, text in PRESETS.items())
    preset = specs.field("preset")
    st.segmented_control(
        "Preset", list(PRESETS), required=True, format_func=PRESET_TITLES.__getitem__, help=hint, **preset
    )
    with st.popover("More settings"):
        more_settings()
    blocked = bool(problem) or jobs.is_training(project.id)
    st.button(
        "Train",
        type="secondary" if project.runs.all() else "primary",
        icon=":material/play_arrow:",
        disabled=blocked,
        on_click=state.callback(training.start),
    )

if problem:
    st.warning(message(problem), icon=":material/edit:")
    st.page_link("pages/labels.py", label="Check the labels", icon=":material/arrow_back:")
if job:
    jobs.watch(key, training.progress, draw)
else:
    draw(None)
