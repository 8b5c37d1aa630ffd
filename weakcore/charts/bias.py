"""How the score and the share of positives move with the bias in the marking: a chart, and what it says."""

import plotly.graph_objects as go

from weakcore.charts.decisions import SECOND, UNIT, banded
from weakcore.charts.tables import needed_title, number
from weakcore.charts.theme import ACCENT, WEAK, figure
from weakcore.runs.run import Run

ALT = "The score and the share of positives under each bias in the marking"


def bias_chart(run: Run) -> go.Figure:
    """A hollow dot is a bias that the data speak against. The axis gives each one's chance."""
    by_bias = run.evaluation.by_bias
    places = list(range(len(by_bias)))
    marker = {"symbol": ["circle" if under.is_open else "circle-open" for under in by_bias], "size": 10}
    look = {"mode": "lines+markers", "marker": marker}
    scores = banded(places, [under.score for under in by_bias], run.headline_title, WEAK.colour, **look)
    priors = banded(places, [under.prior for under in by_bias], "Share of positives", SECOND, line_dash="dash", **look)
    needed = go.Scatter(
        x=places,
        y=[run.evaluation.needed(run.target)] * len(places),
        name=needed_title(run),
        mode="lines",
        line={"color": ACCENT, "dash": "dot"},
        hovertemplate="%{y:.3f}",
    )
    ticks = [f"{_name(under.ratio).capitalize()}<br>{under.chance:.0%} likely" for under in by_bias]
    return figure(
        *scores,
        *priors,
        needed,
        x="How much more often obvious cases were marked than subtle ones",
        y="Estimated score, or share",
        xaxis={"tickvals": places, "ticktext": ticks},
        **UNIT,
    )


def bias_text(run: Run) -> str:
    """What the biases that the data leave open come to."""
    left_open = [under for under in run.evaluation.by_bias if under.is_open]
    weakest, strongest = left_open[0].ratio, left_open[-1].ratio
    if strongest == 1:
        found = "the marks look random"
    elif weakest == 1:
        found = f"the marks may be random, or those cases marked up to {strongest:g} times as often as subtle ones"
    else:
        times = f"{weakest:g}" if weakest == strongest else f"{weakest:g} to {strongest:g}"
        found = f"those cases seem to have been marked {times} times as often as subtle ones"
    scores = _range([under.score.value for under in left_open])
    priors = _range([under.prior.value for under in left_open])
    return (
        "The obvious cases are often the ones that get marked, and then more positives are hidden than it seems. "
        f"Here {found}. {run.headline_title} is then about {scores}, and the "
        f"share of positives {priors}. The intervals span every bias that the data leave open."
    )


def _name(ratio: float) -> str:
    return "at random" if ratio == 1 else f"{ratio:g} times"


def _range(values: list[float]) -> str:
    low, high = number(min(values)), number(max(values))
    return low if low == high else f"{low} to {high}"
