"""Marks over time."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from weakcore.charts.theme import ACCENT, WEAK, figure, literal, mark_x, translucent
from weakcore.evaluation.time.timeline import Timeline


def timeline_chart(timeline: Timeline, height: int = 260) -> go.Figure:
    """Marks for each hundred rows. After training, also how many there would be if all had arrived."""

    def on_axis(values: np.ndarray) -> list:
        return list(pd.to_datetime(values, unit="D").round("s") if timeline.is_date else values)

    def steps(marks_a_row: np.ndarray, name: str, **style: object) -> go.Scatter:
        heights = 100 * np.r_[marks_a_row, marks_a_row[-1]]
        trace = go.Scatter(x=on_axis(timeline.edges), y=heights, name=name, mode="lines", hovertemplate="%{y:.3g}")
        return trace.update(line_shape="hv", **style)

    fill = {"fill": "tozeroy", "fillcolor": translucent(WEAK.colour, 0.15)}
    traces = [steps(timeline.marks_a_row, "Marks", line_color=WEAK.colour, **fill)]
    if timeline.arrived is not None and timeline.arrived.min() < 1:
        complete = timeline.marks_a_row.sum() / timeline.arrived.sum()
        allowed_for = complete * timeline.arrived
        traces.append(steps(allowed_for, "As allowed for", line_color=ACCENT, line_dash="dot"))
    chart = figure(
        *traces,
        x=literal(timeline.name),
        y="Marks in 100 rows",
        height=height,
        hovermode="x unified",
        showlegend=True,
        yaxis_rangemode="tozero",
    )
    if timeline.judged_from is not None:
        [start] = on_axis(np.array([timeline.judged_from]))
        mark_x(chart, start, dash="dash")
        chart.add_annotation(
            x=start, y=1, yref="paper", text="Scored from here on", xanchor="left", yanchor="bottom", showarrow=False
        )
    return chart
