"""The report: one HTML file that opens offline. It names columns and classes, but holds none of the table's rows."""

from __future__ import annotations

import json
from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from weakcore.analysis.beliefs import Beliefs
from weakcore.analysis.dossier import NO_NOTES, Dossier, review_of
from weakcore.analysis.growth import Growth
from weakcore.analysis.sweeps import DIALS
from weakcore.analysis.trade_off import trade_off, trade_off_curve
from weakcore.charts import complement, decisions, results, tables
from weakcore.charts.curves import curve_chart
from weakcore.runs.command import EDITS_FILE, repeat_command, write_edits
from weakcore.runs.run import Run
from weakcore.storage.shelf import RunNotes


def report_html(run: Run, notes: RunNotes = NO_NOTES) -> str:
    """`notes` brings in the target, threshold, spot check and sweeps of the app."""
    dossier, beliefs, kind = Dossier(run, notes, review_of(run, notes)), Beliefs(run), run.kind
    metric, step = kind.metrics[kind.headline], "Layer" if kind.cascade else "Round"
    final = run.estimates[kind.headline].value
    figures = {
        "verdict": results.verdict_chart(dossier),
        "curve": curve_chart(run.points, kind.headline, metric, step=step, final=final),
        "threshold": decisions.threshold_chart(trade_off_curve(dossier.review, beliefs.highest), dossier.threshold),
        "influence": results.influence_chart(run.influence),
    }
    if (true := run.true_scores.get(kind.headline)) is not None:
        figures["true"] = curve_chart(run.points, kind.headline, metric, true=True, step=step, final=true)
    if dossier.review.counts:
        figures["spot"] = results.spot_check_chart(dossier)
    if run.fit.layers:
        figures["bounds"] = complement.bounds_chart(run.fit.layers, run.model.classes)
    sweeps = {}
    for name, found in dossier.sweeps.items():
        if isinstance(found, Growth):
            sweeps[name] = "What would help", found.conclusion(metric)
            figures[name] = decisions.growth_chart(found, metric)
        else:
            sweeps[name] = f"If {DIALS[found.setting].name} were different", found.conclusion(run, dossier.target)
            figures[name] = decisions.sweep_chart(found, dossier)
    page = files("weakcore.charts").joinpath("report.html").read_text(encoding="utf-8")
    return (
        Environment(autoescape=True, undefined=StrictUndefined)
        .from_string(page)
        .render(
            dossier=dossier,
            run=run,
            tables=tables,
            sweeps=sweeps,
            cut=trade_off(dossier.review, dossier.threshold),
            flagged=beliefs.flagged(dossier.threshold),
            command=repeat_command(run, dossier.target),
            edits=(EDITS_FILE, b64encode(write_edits(run)).decode()),
            figures={name: json.loads(figure.to_json()) for name, figure in figures.items()},
            plotly=get_plotlyjs(),
        )
    )
