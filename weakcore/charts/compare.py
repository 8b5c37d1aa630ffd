"""Charts of several runs at once. A run has the same colour in each."""

from collections.abc import Mapping
from itertools import cycle

import plotly.graph_objects as go

from weakcore.charts.curves import FEW_STEPS, curve
from weakcore.charts.results import dots, rows_figure
from weakcore.charts.theme import CLASSES, POSSIBLE_SCORES, figure, literal
from weakcore.learners.families import family_of
from weakcore.runs.run import Run

DASHES = ("solid", "dash", "dot", "dashdot")


def scores_chart(runs: Mapping[str, Run], metric: str, title: str) -> go.Figure:
    traces = [
        dots([one.estimates[metric]], [k], colour)
        for k, (one, colour) in enumerate(zip(runs.values(), cycle(CLASSES)))
        if metric in one.estimates
    ]
    return rows_figure(
        *traces,
        names=[literal(name) for name in runs],
        x=f"{title}, with its 90% interval",
        height=300,
        xaxis_autorangeoptions=POSSIBLE_SCORES,
    )


def overlay_chart(runs: Mapping[str, Run], metric: str, title: str, true: bool) -> go.Figure:
    """Each run's weak-label model, round by round or layer by layer."""
    traces = []
    for (name, one), colour, dash in zip(runs.items(), cycle(CLASSES), cycle(DASHES)):
        steps, values = curve(one.points, "weak", metric, true)
        mode, line = "lines+markers" if len(steps) <= FEW_STEPS else "lines", {"color": colour, "dash": dash}
        traces.append(go.Scatter(x=steps, y=values, name=literal(name), mode=mode, line=line))
    step = " or ".join(dict.fromkeys(family_of(one.kind).step_name.lower() for one in runs.values()))
    layout = {"showlegend": True, "hovermode": "x unified", "yaxis_hoverformat": ".3f", "uirevision": metric}
    return figure(
        *traces,
        x=step.capitalize(),
        y=f"{title}, {'true' if true else 'estimated'}",
        height=300,
        yaxis_autorangeoptions=POSSIBLE_SCORES,
        **layout,
    )
