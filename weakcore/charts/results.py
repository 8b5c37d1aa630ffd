"""Charts of one finished run."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from weakcore.charts.tables import needed_title
from weakcore.charts.theme import ACCENT, FULL, GREY, ORDINARY, WEAK, figure, literal, mark_x
from weakcore.evaluation.intervals import Estimate
from weakcore.events import LearnerScore
from weakcore.runs.run import Run

MOST_COLUMNS = MOST_WORDS = 15


def dots(estimates: Sequence[Estimate], places: Sequence[Any], colour: str | Sequence[str], **more: Any) -> go.Scatter:
    """Each estimate as a dot on the bar of its interval."""
    return go.Scatter(
        x=[e.value for e in estimates],
        y=list(places),
        mode="markers",
        marker={"color": colour, "size": 12},
        error_x={
            "array": [e.high - e.value for e in estimates],
            "arrayminus": [e.value - e.low for e in estimates],
            "color": colour if isinstance(colour, str) else GREY,
            "thickness": 3,
            "width": 0,
        },
        customdata=[[e.low, e.high] for e in estimates],
        hovertemplate="%{x:.3f} (%{customdata[0]:.3f} to %{customdata[1]:.3f})<extra></extra>",
        cliponaxis=False,
    ).update(**more)


def rows_figure(*traces: Any, names: Sequence[str], row: int = 34, **layout: Any) -> go.Figure:
    """A figure with a line for each name, from the top. Traces use y = 0, 1, 2, so that names may repeat."""
    axis = {"tickvals": list(range(len(names))), "ticktext": list(names), "range": [len(names) - 0.5, -0.5]}
    usual: dict[str, Any] = {"height": 80 + row * len(names), "showlegend": False, "dragmode": False}
    return figure(*traces, yaxis=axis | {"showgrid": False, "ticklabelstandoff": 8}, **(usual | layout))


def verdict_chart(run: Run) -> go.Figure:
    """The model's headline score beside what it has to beat, with a line at the score that is needed."""
    evaluation = run.evaluation
    score, need = evaluation.score, evaluation.needed(run.target)
    bars = [("This model", score.value, WEAK.colour), (ORDINARY.title, evaluation.comparison, ORDINARY.colour)]
    bars = [bar for bar in (*bars, ("Guessing", evaluation.baseline, GREY)) if bar[1] is not None]
    names, values, colours = zip(*bars, strict=True)
    trace = go.Bar(x=values, orientation="h", width=0.55, marker={"color": colours, "opacity": 0.55}, hoverinfo="skip")
    found = rows_figure(
        trace,
        dots([score], [0], WEAK.colour),
        names=[f"{name} <b>{value:.2f}</b>" for name, value in zip(names, values, strict=True)],
        height=170,
        x=f"{run.headline_title}, estimated",
        xaxis_range=[0, 1.02],
    )
    mark_x(found, need, ACCENT)
    text = f"{needed_title(run)} {need:.2f}"
    side = "right" if need > 0.6 else "left" if need < 0.2 else "center"
    return found.add_annotation(x=need, y=1, yref="paper", yanchor="bottom", xanchor=side, text=text, showarrow=False)


def answers_chart(run: Run) -> go.Figure:
    """The headline score by the weak labels, by the answers, and as the verdict takes it."""
    lines = {
        "Weak labels alone": (run.as_trained.fit.evaluation.score, WEAK.colour),
        "Answers, before they taught": (run.update.score_by_answers, FULL.colour),
        "Used for the verdict": (run.evaluation.score, ACCENT),
    }
    traces = [dots([score], [k], colour) for k, (score, colour) in enumerate(lines.values())]
    return rows_figure(*traces, names=list(lines), x=f"{run.headline_title}, with its 90% interval")


def influence_chart(run: Run) -> go.Figure:
    """A bar for each column, and under a text column one for each of its words."""
    columns = list(run.influence.items())[:MOST_COLUMNS]
    n_texts = sum(name in run.word_influence for name, _ in columns)
    lines = []
    for name, value in columns:
        lines.append((literal(name, 28), value, WEAK.colour))
        for word, fall in list(run.word_influence.get(name, {}).items())[: MOST_WORDS // max(n_texts, 1)]:
            lines.append((f"“{literal(word, 26)}”", fall, ACCENT))
    names, values, colours = zip(*lines, strict=True)
    bars = go.Bar(x=values, orientation="h", marker_color=colours, hovertemplate="%{x:.3f}<extra></extra>")
    change = "shuffling the column, or taking out the word," if n_texts else "shuffling the column"
    return rows_figure(bars, names=names, row=26, x=f"How far {change} moves a probability", margin_t=8)


def blend_chart(learners: Sequence[LearnerScore]) -> go.Figure:
    """Each learner's share of the finished model."""
    bars = go.Bar(
        x=[one.weight for one in learners],
        orientation="h",
        marker_color=WEAK.colour,
        text=[f"{one.weight:.0%}" if one.weight >= 0.005 else "not used" for one in learners],
        textposition="outside",
        hoverinfo="skip",
    )
    axis = {"range": [0, 1.15], "tickformat": ".0%", "tickvals": [0, 0.25, 0.5, 0.75, 1]}
    names = [literal(one.name.capitalize()) for one in learners]
    return rows_figure(bars, names=names, row=30, x="Share of the blend", xaxis=axis, margin_t=8)
