"""Charts of the labels as marked."""

from collections.abc import Callable

import numpy as np
import plotly.graph_objects as go

from weakcore.charts.theme import GREY, WEAK, figure, literal
lazy from weakcore.labels.kind import Summary

MOST_POINTS = 3_000


def summary_chart(summary: Summary) -> go.Figure:
    counts = list(summary.counts.values())
    bars = go.Bar(
        x=[literal(name) for name in summary.counts],
        y=counts,
        marker_color=WEAK.colour,
        texttemplate="%{y:,}" if len(counts) <= 8 else None,
        textposition="outside",
        cliponaxis=False,
        hovertemplate="%{x}: %{y:,}<extra></extra>",
    )
    return figure(bars, x=summary.title, height=210, xaxis_type="category", bargap=0.35, dragmode=False)


def map_chart(place: Callable[[np.ndarray], np.ndarray], positive: np.ndarray) -> go.Figure:
    """The rows in two dimensions, ready for a lasso. A large table shows a fixed sample, and some more positives."""
    shown = np.random.default_rng(0).choice(len(positive), min(len(positive), MOST_POINTS), replace=False)
    marked = np.flatnonzero(positive)
    shown = np.union1d(shown, marked[:: len(marked) // 500 + 1])
    points, chosen = place(shown), positive[shown]
    groups = (("Unlabelled", ~chosen, GREY, "circle"), ("Positive", chosen, WEAK.colour, "diamond"))
    traces = [
        go.Scatter(
            x=points[rows, 0].astype(np.float32),
            y=points[rows, 1].astype(np.float32),
            customdata=shown[rows] + 1,
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 6, "opacity": 0.7},
            hovertemplate="Row %{customdata:,}<extra></extra>",
        )
        for name, rows, colour, symbol in groups
    ]
    bare = {"showticklabels": False}
    return figure(
        *traces, height=420, dragmode="lasso", selectionrevision=len(marked), xaxis=bare, yaxis=bare, showlegend=True
    )
