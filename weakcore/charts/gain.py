"""The gain curve of a list: how many should be right, against how far down it one goes."""

import numpy as np
import plotly.graph_objects as go

from weakcore.analysis.hits import HitsCurve
from weakcore.charts.decisions import banded
from weakcore.charts.theme import GREY, WEAK, figure

N_POINTS = 40
NEARLY_ALL = 0.9
"""The chart reaches at least to where this share of the finds is in, so that the curve is seen to level off."""


def gain_chart(curve: HitsCurve, size: int) -> go.Figure:
    """The dot is the list as chosen. The dotted line is what picking among the same entries at random would give."""
    total, all_hits = curve.sizes[-1], curve.draws[0, -1]
    levels_off = curve.sizes[np.argmax(curve.draws[0] >= NEARLY_ALL * all_hits)]
    end = min(max(1.5 * levels_off, 2 * size), total)
    sizes = np.unique(np.r_[np.linspace(0, end, N_POINTS).round(), size]).astype(int).tolist()
    count = {"hovertemplate": "%{y:,.0f}", "mode": "lines"}
    at_random = np.multiply(sizes, all_hits / total)
    return figure(
        *banded(sizes, [curve.hits(one) for one in sizes], "In the model's order", WEAK.colour, **count),
        go.Scatter(x=sizes, y=at_random, name="In any order", line={"color": GREY, "dash": "dot"}, **count),
        go.Scatter(
            x=[size],
            y=[curve.hits(size).value],
            name="Your list",
            marker={"color": WEAK.colour, "size": 11},
            mode="markers",
            hoverinfo="skip",
        ),
        x="Length of the list",
        y="Right, estimated",
        height=260,
        hovermode="x unified",
        showlegend=True,
    )
