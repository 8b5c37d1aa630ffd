"""Results: the verdict, what it rests on, and the files to take away."""

import pandas as pd
import streamlit as st

from pages.results_sections import details
from pages.shared import reviewing, shell
from pages.shared.chart import chart
from pages.shared.text import plain
from weakcore.charts.report import report_html
from weakcore.charts.results import verdict_chart
from weakcore.runs.scoring import predictions
from weakcore.storage.shelf import RUN_SUFFIX
from weakcore.tables.export import export_csv, frame_to_csv
from weakcore.tables.table import Table

shell.guard(__file__)


def verdict(view: reviewing.View) -> None:
    metric = view.run.kind.metrics[view.run.kind.headline]
    left, right = st.container(border=True, key="verdict").columns([4, 3], gap="large")
    with left:
        st.header(reviewing.verdict_badge(view.verdict), anchor=False)
        st.markdown(plain(view.verdict.text))
        details.target(view, f"{metric} that you need")
    with right:
        chart(verdict_chart(view), "standing", f"{metric} of this model, beside guessing and the score that is needed")


def downloads(view: reviewing.View) -> None:
    run, table, beliefs, cut = view.run, view.table, view.beliefs, view.notes.threshold

    def beside_rows(added: pd.DataFrame) -> bytes:
        """Without the table, rows go by their numbers."""
        return export_csv(table or Table.from_frame(pd.DataFrame({"row": added.index + 1})), added)

    with st.container(horizontal=True, vertical_alignment="center"):
        view.download(
            "Download predictions" + ("" if cut is None else f" at {cut:.2f}"),
            "predictions.csv",
            lambda: beside_rows(predictions(run, run.probability, cut)),
            type="primary",
            help="Your own rows and columns, with a prediction and probabilities.",
        )
        hint = "One HTML file that opens offline. It holds none of your rows."
        view.download("Download the report", "report.html", lambda: report_html(run, view.notes), help=hint)
        with st.popover("More files"):
            view.download(
                "Completed tag matrix" if run.kind.cascade else "Completed labels",
                "completed.csv",
                lambda: beside_rows(beliefs.completed(view.threshold)),
                help="Your rows, each with the best guess that agrees with its weak label.",
            )
            if run.kind.bagged:
                view.download("Bag scores", "bags.csv", lambda: frame_to_csv(beliefs.bags(table), table))
            view.download("Run file", f"run{RUN_SUFFIX}", lambda: view.shelf.export(view.notes.id))
        st.space("stretch")
        st.page_link("pages/next_steps.py", label="Spot check and next steps", icon=":material/arrow_forward:")


view = reviewing.open_page("Results")
verdict(view)
with st.container():
    details.findings(view)
    if view.project is None:
        st.caption("This run was uploaded without its table, so its rows go by their numbers.")
downloads(view)
tabs = {
    "Scores": details.scores,
    view.run.kind.leads_title: details.leads,
    "Threshold": details.threshold,
    "Columns": details.influential_columns,
    "Learners": details.learners,
    "Repeat this run": details.repeat,
}
reviewing.show_tabs(view, f"results-{view.run.kind.method}", tabs)
