"""The report: one HTML file that opens offline. It names columns and classes, but holds none of the table's rows."""

import json
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from weakcore.analysis.answers import write_answers
from weakcore.analysis.beliefs import Beliefs
from weakcore.analysis.learning_curves import LearningCurves
from weakcore.analysis.sweeps import Sweep
from weakcore.analysis.trade_off import trade_off, trade_off_curve
from weakcore.charts import bias, complement, decisions, results, tables
from weakcore.charts.curves import curve_chart
from weakcore.charts.timeline import timeline_chart
from weakcore.learners.families import family_of
from weakcore.runs.command import ANSWERS_FILE, EDITS_FILE, repeat_command, write_edits
from weakcore.runs.run import Run


def report_html(run: Run, finished: Mapping[str, Sweep | LearningCurves] | None = None) -> str:
    """`finished` holds any sweeps and learning curves of the run, by name."""
    headline, metric, step = run.evaluation.headline, run.headline_title, family_of(run.kind).step_name
    figures = {
        "verdict": results.verdict_chart(run),
        "curve": curve_chart(run.points, headline, metric, step=step, final=run.fit.evaluation.score.value),
        "threshold": decisions.threshold_chart(trade_off_curve(run), run.threshold),
        "influence": results.influence_chart(run),
    }
    if (true := run.true_scores.get(headline)) is not None:
        figures["true"] = curve_chart(run.points, headline, metric, true=True, step=step, final=true)
    if run.update.counts:
        figures["spot"] = results.answers_chart(run)
    if run.evaluation.by_bias:
        figures["bias"] = bias.bias_chart(run)
    if run.fit.timeline:
        figures["timeline"] = timeline_chart(run.fit.timeline)
    if run.fit.layers:
        figures["bounds"] = complement.bounds_chart(run.fit.layers, run.model.classes)
    sweeps = {}
    for name, found in (finished or {}).items():
        if isinstance(found, LearningCurves):
            sweeps[name] = "What would help", found.conclusion(metric)
            figures[name] = decisions.learning_curves_chart(found, metric)
        else:
            sweeps[name] = f"If {run.kind.sweepable[found.setting].name} were different", found.conclusion(run)
            figures[name] = decisions.sweep_chart(found, run)
    page = files("weakcore.charts").joinpath("report.html").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True, undefined=StrictUndefined)
        .from_string(page)
        .render(
            run=run,
            tables=tables,
            bias=bias,
            sweeps=sweeps,
            cut=trade_off(run, run.threshold),
            flagged=Beliefs(run).flagged(run.threshold),
            command=repeat_command(run),
            edits=(EDITS_FILE, b64encode(write_edits(run)).decode()),
            answers=(ANSWERS_FILE, b64encode(write_answers(run)).decode()),
            figures={name: json.loads(figure.to_json()) for name, figure in figures.items()},
            plotly=get_plotlyjs(),
        )
    )
