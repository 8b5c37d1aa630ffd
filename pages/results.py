"""Results: the verdict, what it rests on, and the files to take away."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.results_sections import details, question
from pages.shared import reviewing
from pages.shared.breakdown import show_breakdown
from pages.shared.chart import chart
from pages.shared.text import plain
from weakcore.charts.report import report_html
from weakcore.charts.results import verdict_chart
from weakcore.evaluation.in_brief import NextStep
from weakcore.runs.scoring import predictions
from weakcore.storage.run_store import RUN_SUFFIX
from weakcore.tables.export import export_csv, frame_to_csv
from weakcore.tables.table import Table

PAGES = {
    NextStep.MORE_LABELS: "labels",
    NextStep.BETTER_COLUMNS: "data",
    NextStep.CHECK: "check",
    NextStep.CHECK_MORE: "check",
    NextStep.USE: "use",
}


def verdict(opened: reviewing.OpenRun) -> None:
    metric = opened.run.headline_title
    left, right = st.container(border=True, key="verdict").columns([4, 3], gap="large")
    with left:
        found = opened.run.verdict()
        colour, icon = reviewing.LOOKS[found]
        st.header(f":{colour}[:material/{icon}: {plain(found.brief.headline)}]", anchor=False)
        st.markdown(f"**{plain(found.brief.everyday)}**")
        st.markdown(plain(found.brief.hinge))
        next_step(found.brief.step, can_act=opened.project is not None)
    with right:
        chart(
            verdict_chart(opened.run),
            "standing",
            f"{metric} of this model, beside guessing and the score that is needed",
        )
        details.target(opened, f"{metric} that you need")
    left.caption(plain(found.brief.in_scores))


def next_step(step: NextStep, can_act: bool) -> None:
    """The page's main action. A finding is settled by the buttons under it, and an uploaded run has no table."""
    if step not in PAGES or not can_act:
        st.markdown(f"**Next:** {step.value}")
    elif st.button(step.value.rstrip("."), type="primary", icon=":material/arrow_forward:", icon_position="right"):
        st.switch_page(f"pages/{PAGES[step]}.py")


def downloads(opened: reviewing.OpenRun) -> None:
    run, beliefs, cut = opened.run, opened.beliefs, opened.run.user_threshold

    def beside_rows(added: pd.DataFrame) -> bytes:
        """Without the table, rows go by their numbers."""
        return export_csv(opened.table or Table.from_frame(pd.DataFrame({"row": added.index + 1})), added)

    with st.container(horizontal=True, vertical_alignment="center"):
        opened.download(
            "Download predictions" + ("" if cut is None else f" at {cut:.2f}"),
            "predictions.csv",
            lambda: beside_rows(predictions(run, run.probability, cut)),
            help="Your own rows and columns, with a prediction and probabilities.",
        )
        hint = "One HTML file that opens offline. It holds none of your rows."
        opened.download("Download the report", "report.html", lambda: report_html(run, opened.sweeps), help=hint)
        with st.popover("More files"):
            opened.download(
                "Completed labels",
                "completed.csv",
                lambda: beside_rows(beliefs.completed(opened.run.threshold)),
                help="Your rows, each with the best guess that agrees with its weak label.",
            )
            if run.bag_probability is not None:
                opened.download(
                    "Bag scores", "bags.csv", lambda: frame_to_csv(beliefs.bags(opened.table), opened.table)
                )
            opened.download("Run file", f"run{RUN_SUFFIX}", lambda: opened.store.export(opened.notes.id))
        links = st.container(horizontal=True, width="content")
        links.page_link("pages/use.py", label="Make a list of finds", icon=":material/format_list_numbered:")
        links.page_link("pages/next_steps.py", label="What would help", icon=":material/signpost:")


opened = reviewing.open_page("Results")
verdict(opened)
with st.container():
    details.findings(opened)
    question.answers(opened)
    if opened.project is None:
        st.caption("This run was uploaded without its table, so its rows go by their numbers.")
downloads(opened)
about_labels = {}
if breakdown := opened.remember("breakdown", None, lambda: opened.run.kind.breakdown(opened.run.fit.labels)):
    show = partial(show_breakdown, breakdown)
    about_labels[breakdown.title] = lambda _: show()
tabs = {
    "Scores": details.scores,
    **about_labels,
    **({"Bias in the marking": details.marking_bias} if opened.run.evaluation.by_bias else {}),
    "Threshold": details.threshold,
    **({"Over time": details.over_time} if opened.run.fit.timeline else {}),
    "Columns": details.influential_columns,
    "Learners": details.learners,
    "Repeat this run": details.repeat,
}
reviewing.show_tabs(opened, f"results-{opened.run.spec.method}", tabs)
