"""Scores on held-out rows, round by round."""

from collections.abc import Sequence

import plotly.graph_objects as go

from weakcore.charts.theme import POSSIBLE_SCORES, ROLES, WEAK, figure
from weakcore.events import Point, scores_by_step

MOST_POINTS = 300
FEW_STEPS = 12
"""Up to so many, each step has room for a marker and a tick."""


def curve(points: Sequence[Point], role: str, metric: str, true: bool) -> tuple[list[int], list[float]]:
    """One model's steps and scores, thinned to a bounded number that always includes the last."""
    known = list(scores_by_step(points, role, metric, true).items())
    kept = known[:: -(len(known) // MOST_POINTS + 1)][::-1]
    return [step for step, _ in kept], [value for _, value in kept]


def curve_chart(
    points: Sequence[Point],
    metric: str,
    title: str,
    *,
    true: bool = False,
    step: str = "Round",
    final: float | None = None,
    height: int = 310,
) -> go.Figure:
    """Each model's estimated score, or its true one. `final` is the finished model's, which may blend several learners.

    The two versions of a chart cover the same range, so that they can be read side by side.
    """
    roles = [role for role in ROLES if true or role != "supervised"]
    curves = {(role, is_true): curve(points, role, metric, is_true) for role in ROLES for is_true in (False, True)}
    lines = {role: line for role in roles if (line := curves[role, true])[0]}
    last = max((point.step for point in points), default=1)
    traces = []
    for role, (steps, values) in lines.items():
        name, colour, dash = ROLES[role]
        traces.append(
            go.Scatter(
                x=steps,
                y=values,
                name=name,
                uid=role,
                mode="lines+markers" if last <= FEW_STEPS else "lines",
                line={"color": colour, "dash": dash, "width": 3 if role == "weak" else 2},
                hovertemplate="%{y:.3f}",
            )
        )
    if final is not None:
        marker = {"symbol": "star", "size": 15, "color": WEAK.colour}
        traces.append(
            go.Scatter(x=[last], y=[final], name="Finished model", uid="final", mode="markers", marker=marker)
        )
    both = [value for _, values in curves.values() for value in values]
    both += [] if final is None else [final]
    low, high = min(both, default=0), max(both, default=1)
    margin = max((high - low) * 0.08, 0.02)
    return figure(
        *(traces or [go.Scatter(x=[1, 10], y=[0, 1], mode="none", showlegend=False, hoverinfo="skip")]),
        x=step,
        y=f"{title}, {'true' if true else 'estimated'}",
        height=height,
        showlegend=True,
        margin_t=56,
        hovermode="x unified",
        uirevision=metric,
        xaxis_dtick=1 if last <= FEW_STEPS else None,
        # A fixed range would undo the zoom.
        yaxis_autorangeoptions=POSSIBLE_SCORES | {"include": [low - margin, high + margin]},
        yaxis_hoverformat=".3f",
    )
