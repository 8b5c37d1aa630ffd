"""The look of every chart. The colours read well on light and dark pages alike, so a figure needs no theme."""

import html
from typing import Any, NamedTuple

import plotly.graph_objects as go


class Role(NamedTuple):
    """Roles differ in dash as well as in colour, which comes from the colour-blind-safe Okabe-Ito set."""

    title: str
    colour: str
    dash: str


WEAK = Role("Weak-label model", "#2B83D6", "solid")
NAIVE = Role("Naive model", "#DB8F00", "dash")
ORDINARY = NAIVE._replace(title="Ordinary model")
FULL = Role("Fully labelled model", "#009E73", "dashdot")
ROLES = {"weak": WEAK, "ordinary": ORDINARY, "naive": NAIVE, "supervised": FULL}

GREY = "#8B93A1"
"""Unlabelled rows, guessing and other backdrops."""
ALERT = "#D55E00"
ACCENT = "#CC79A7"
CLASSES = ("#2B83D6", "#DB8F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8E6BD9", "#B8AD1E", "#9C6B4E", GREY)
GRID = "rgba(139, 147, 161, 0.22)"
CLEAR = "rgba(0, 0, 0, 0)"
POSSIBLE_SCORES = {"clipmin": -0.005, "clipmax": 1.005}
"""An axis's `autorangeoptions` for a score: 0 to 1, and room for the width of a line."""

_AXIS = {
    "gridcolor": GRID,
    "linecolor": GRID,
    "zeroline": False,
    "automargin": True,
    "title": {"standoff": 8, "font": {"size": 13}},
}
_TEMPLATE = go.layout.Template(
    layout={
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "colorway": CLASSES,
        "font": {"size": 13},
        "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
)


def figure(*traces: Any, x: str = "", y: str = "", height: int = 320, **layout: Any) -> go.Figure:
    """A figure in the house style, with axis titles `x` and `y`. Other keywords go to Plotly's layout."""
    titles = {"xaxis_title_text": x, "yaxis_title_text": y}
    return go.Figure(traces, {"template": _TEMPLATE, "height": height}).update_layout(**(titles | layout))


def mark_x(chart: go.Figure, x: object, colour: str = GREY, dash: str = "dot") -> go.Figure:
    """Add an upright line across the whole plot."""
    return chart.add_shape(type="line", x0=x, x1=x, y0=0, y1=1, yref="paper", line={"color": colour, "dash": dash})


def literal(text: object, width: int = 40) -> str:
    """A user's text for a chart, shortened: Plotly would otherwise act on its tags, `%{fields}` and `$maths$`."""
    text = str(text)
    short = text if len(text) <= width else text[: width - 1] + "…"
    return html.escape(short, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"
