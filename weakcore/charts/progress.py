"""The headline score against the number of answers."""

from collections.abc import Mapping

import plotly.graph_objects as go

from weakcore.charts.decisions import banded
from weakcore.charts.theme import ACCENT, WEAK, figure
from weakcore.evaluation.intervals import Estimate

LEAST_SPAN = 30
"""The axis starts out this long, so that the first answers are seen to be few."""


def progress_chart(scores: Mapping[int, Estimate], title: str, needed: float) -> go.Figure:
    """The band is the 90% interval, and the dotted line the score that the verdict answers to."""
    n_answers, end = list(scores), max(*scores, LEAST_SPAN)
    first = scores[n_answers[0]]
    start = go.Scatter(x=[0, 0], y=[first.low, first.high], mode="lines", line_color=WEAK.colour, hoverinfo="skip")
    bar = go.Scatter(x=[0, end], y=[needed] * 2, mode="lines", line={"color": ACCENT, "dash": "dot"}, hoverinfo="skip")
    return figure(
        *banded(n_answers, list(scores.values()), title, WEAK.colour, mode="lines+markers"),
        start,
        bar,
        x="Answers",
        y=f"{title}, with its 90% interval",
        height=260,
        showlegend=False,
        margin_t=8,
    ).add_annotation(x=end, y=needed, xanchor="right", yanchor="top", text=f"Needed: {needed:.2f}", showarrow=False)
