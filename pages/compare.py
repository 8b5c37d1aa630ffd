"""Compare: this table's runs side by side."""

import streamlit as st

from pages.shared import reviewing, state
from pages.shared.chart import chart
from weakcore.charts import tables
from weakcore.charts.compare import overlay_chart, scores_chart
from weakcore.runs.run import Run

MOST_RUNS = 6

st.title("Compare", anchor=False)
state.need_run()
project = state.need_project()
saved = reviewing.numbered(project.runs)
if len(saved) == 1:
    st.info("This table has one run so far. Change a setting and train again to compare.", icon=":material/info:")
    st.page_link("pages/train.py", label="Go to Train", icon=":material/arrow_back:")
    st.stop()

chosen = st.multiselect(
    "Runs",
    list(saved),
    default=list(saved)[:3][::-1],
    format_func=lambda name: f"{name} · {saved[name].title}",
    max_selections=MOST_RUNS,
    key=f"compared-{project.id}-{'-'.join(saved)}",
    placeholder="Choose the runs to compare",
    label_visibility="collapsed",
)
runs = {name: project.runs.open(saved[name]) for name in chosen}
if not runs:
    st.stop()
metrics = {metric: title for one in runs.values() for metric, title in one.kind.scores.metrics.items()}


def estimate(run: Run, metric: str) -> str:
    found, true = run.estimates.get(metric), run.true_scores.get(metric)
    if found is None:
        return ""
    return tables.with_span(found) + ("" if true is None else f", true {tables.number(true)}")


differing = tables.differing_settings(runs)
answered = {name: str(len(one.true_labels.rows)) for name, one in runs.items()}
rows = [{"": "Verdict"} | {name: one.verdict().capitalize() for name, one in runs.items()}, *differing]
own_cuts = {name: one.kind.target.cut_in_force(one.model.threshold) for name, one in runs.items()}
rows += [{"": "Model's threshold"} | {name: f"{cut:.2f}" for name, cut in own_cuts.items()}] * any(own_cuts.values())
rows += [{"": "True labels"} | answered] * any(len(one.true_labels.rows) for one in runs.values())
rows += [{"": title} | {name: estimate(one, metric) for name, one in runs.items()} for metric, title in metrics.items()]
reviewing.show_rows(rows, "Each run's verdict, the settings that differ, and its scores")
same = "Settings that are not listed are the same." if differing else "These runs have the same settings."
st.caption(f"{same} Where intervals overlap widely, the difference may be chance.")

offered = [metric for metric in metrics if metric != "prior"]
headline = next(iter(runs.values())).evaluation.headline
metric = st.segmented_control("Score", offered, default=headline, required=True, format_func=metrics.__getitem__)
left, right = st.columns([2, 3])
with left, st.card("Finished models"):
    chart(scores_chart(runs, metric, metrics[metric]), "finished", "Each run's estimate and interval")
with right, st.card("As training went") as card:
    true = any(metric in one.true_scores for one in runs.values()) and card.header_extras.toggle("True scores")
    chart(overlay_chart(runs, metric, metrics[metric], true), "overlay", "Each run's curve on held-out rows")
