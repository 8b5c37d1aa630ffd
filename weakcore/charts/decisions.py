"""Charts for deciding what to do next: the threshold, the sweeps and the learning curves."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from weakcore.analysis.learning_curves import LearningCurves
from weakcore.analysis.sweeps import Sweep
from weakcore.analysis.trade_off import TradeOff
from weakcore.charts.tables import flagged_title
from weakcore.charts.theme import ACCENT, ALERT, POSSIBLE_SCORES, WEAK, figure, mark_x, translucent
from weakcore.evaluation.intervals import Estimate
from weakcore.runs.run import Run

SECOND = ALERT
UNIT: dict[str, Any] = {"yaxis_range": [0, 1.03], "hovermode": "x unified", "showlegend": True}


def banded(x: Sequence[float], ys: Sequence[Estimate], name: str, colour: str, **more: Any) -> list[go.Scatter]:
    """A line inside the band of its intervals."""
    band = go.Scatter(
        x=[*x, *x[::-1]],
        y=[e.high for e in ys] + [e.low for e in ys[::-1]],
        mode="none",
        fill="toself",
        fillcolor=translucent(colour, 0.15),
        hoverinfo="skip",
        showlegend=False,
    )
    line = go.Scatter(x=x, y=[e.value for e in ys], name=name, line_color=colour, hovertemplate="%{y:.3f}")
    return [band, line.update(**more)]


def threshold_chart(curve: Sequence[TradeOff], threshold: float) -> go.Figure:
    x = [point.threshold for point in curve]
    precision = banded(x, [point.precision for point in curve], "Precision", WEAK.colour, mode="lines")
    recall = banded(x, [point.recall for point in curve], "Recall", SECOND, mode="lines", line_dash="dash")
    found = figure(*precision, *recall, x="Threshold", y="Estimated score", height=300, xaxis_range=[0, 1], **UNIT)
    return mark_x(found, threshold)


def sweep_chart(sweep: Sweep, run: Run) -> go.Figure:
    """The dotted line is the run's own value."""
    x = [outcome.value for outcome in sweep.outcomes]
    scores = [outcome.evaluation.score for outcome in sweep.outcomes]
    needed = [outcome.evaluation.needed(run.target) for outcome in sweep.outcomes]
    flagged = [outcome.flagged for outcome in sweep.outcomes]
    line = {"x": x, "mode": "lines", "hovertemplate": "%{y:.3f}"}
    found = figure(
        *banded(x, scores, run.headline_title, WEAK.colour, mode="lines+markers"),
        go.Scatter(y=needed, name="Needed", line={"color": ACCENT, "dash": "dot"}, **line),
        go.Scatter(y=flagged, name=flagged_title(sweep), line={"color": SECOND, "dash": "dash"}, **line),
        x=run.kind.sweepable[sweep.setting].title,
        y="Estimated score, or share",
        xaxis_hoverformat=".3g",
        **UNIT,
    )
    return mark_x(found, sweep.current)


def learning_curves_chart(found: LearningCurves, metric: str) -> go.Figure:
    looks = {"rows": ("Fewer rows", WEAK.colour, "solid"), "labels": ("Same rows, fewer labels", SECOND, "dash")}
    traces = []
    for what, (name, colour, dash) in looks.items():
        curve = found.curves[what]
        traces += banded(curve.shares, curve.scores, name, colour, mode="lines+markers", line_dash=dash)
    axis = {"type": "log", "tickvals": [0.125, 0.25, 0.5, 1], "ticktext": ["An eighth", "A quarter", "Half", "All"]}
    return figure(
        *traces,
        x="How much was kept",
        y=f"{metric}, estimated",
        xaxis=axis,
        hovermode="x unified",
        showlegend=True,
        yaxis_autorangeoptions=POSSIBLE_SCORES,
    )
