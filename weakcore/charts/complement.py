"""LCForest's label complement, layer by layer. Each chart shows the last of the layers that it is given."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from weakcore.charts.theme import ALERT, FULL, GREY, WEAK, figure, literal, translucent
from weakcore.events import Layer
from weakcore.learners.lcforest.complement import ROUNDING

MOST_LABELS = 30
MOST_ROWS = 70
STATES = {"Not recorded": translucent(GREY, 0.25), "Recorded": GREY, "Added": WEAK.colour, "Withdrawn": ALERT}
ADDED, WITHDRAWN = (list(STATES).index(name) for name in ("Added", "Withdrawn"))


def _shown_labels(layer: Layer) -> np.ndarray:
    return np.sort(np.argsort(-layer.recorded, kind="stable")[:MOST_LABELS])


def _label_axis(labels: np.ndarray, classes: Sequence[str]) -> dict[str, object]:
    names = [literal(classes[k], 24) for k in labels]
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": names,
        "autorange": "reversed",
        "showgrid": False,
        "ticklabelstandoff": 6,
    }


def bounds_chart(layers: Sequence[Layer], classes: Sequence[str]) -> go.Figure:
    """Each label's recorded and added cells against its bound, and the layer at which its flag was set."""
    layer, shown = layers[-1], _shown_labels(layers[-1])
    y, needed = np.arange(len(shown)), np.ceil(layer.bound - ROUNDING)  # the least count that sets a flag
    flags = [
        f"{layer.counts[k]:,} of {needed[k]:,.0f}, "
        + next((f"flag at layer {one.number}" for one in layers if one.flagged[k]), "no flag")
        for k in shown
    ]
    counts = {"Recorded": layer.recorded, "Added": layer.counts - layer.recorded}
    bars = [
        go.Bar(x=values[shown], y=y, name=name, orientation="h", marker_color=STATES[name], hovertemplate="%{x:,}")
        for name, values in counts.items()
    ]
    tick = {"symbol": "line-ns-open", "size": 18, "color": ALERT, "line_width": 3}
    bound = go.Scatter(x=needed[shown], y=y, name="Bound", mode="markers", marker=tick, hovertemplate="%{x:,.0f}")
    names = _label_axis(shown, classes)
    return figure(
        *bars,
        bound,
        go.Scatter(yaxis="y2"),  # an axis is drawn only if a trace uses it
        x="Rows with the tag",
        height=max(280, 100 + 22 * len(shown)),
        barmode="stack",
        hovermode="y unified",
        legend_traceorder="normal",
        yaxis=names,
        yaxis2=names | {"ticktext": flags, "side": "right", "overlaying": "y", "matches": "y", "automargin": True},
    )


def layers_used(layers: Sequence[Layer]) -> str:
    """Which layers the model predicts with, if they were tested. Those that help come first."""
    if len(layers) < 2 or layers[-1].helps is None:
        return ""
    n_used = sum(bool(layer.helps) for layer in layers)
    if n_used == 1:
        return (
            "**No further layer helped.** Layer 2 did not predict held-out rows clearly better than layer 1, so the "
            "model uses layer 1 alone. The complement still shows which tags are likely to be missing."
        )
    note = f"**The model uses {n_used} layers.** Each predicted held-out rows better than the one before."
    return note if n_used == len(layers) else f"{note} Layer {len(layers)} did not, and is left out."


def changes_chart(layers: Sequence[Layer]) -> go.Figure:
    """The cells that each layer added and withdrew and, with true labels, how many in its complement are right."""
    x = [layer.number for layer in layers]
    changes = {
        "Added": [layer.added.sum() for layer in layers],
        "Withdrawn": [layer.withdrawn.sum() for layer in layers],
    }
    traces = [go.Bar(x=x, y=y, name=name, marker_color=STATES[name]) for name, y in changes.items()]
    totals = [("Complement", [len(layer.cells) for layer in layers], GREY, "solid")]
    if right := [layer.right.sum() for layer in layers if layer.right is not None]:
        totals.append(("Of which right", right, FULL.colour, FULL.dash))
    traces += [
        go.Scatter(x=x, y=y, name=name, mode="lines+markers", line={"color": colour, "dash": dash})
        for name, y, colour, dash in totals
    ]
    height = max(280, 100 + 22 * len(_shown_labels(layers[-1])))
    return figure(*traces, x="Layer", y="Cells", height=height, xaxis_dtick=1, hovermode="x unified")


def cell_states(layers: Sequence[Layer], recorded: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For the given rows, each cell's position in STATES. A cell is withdrawn if only an earlier layer had it."""
    states, place = recorded[rows].astype(np.int8), np.full(len(recorded), -1)
    place[rows] = np.arange(len(rows))
    for layer in layers:
        states[states == ADDED] = WITHDRAWN
        cell_rows = layer.cells[:, 0]
        is_shown = place[cell_rows] >= 0
        cells = layer.cells[is_shown]
        states[place[cells[:, 0]], cells[:, 1]] = ADDED
    return states


def heatmap(layers: Sequence[Layer], recorded: np.ndarray, classes: Sequence[str]) -> go.Figure:
    """Rows by labels. The rows are a sample of those that the first layer changed, so they stay put as layers pass."""
    changed = np.unique(layers[0].cells[:, 0])
    pool = changed if len(changed) else np.arange(len(recorded))
    rows = pool[np.linspace(0, len(pool) - 1, min(len(pool), MOST_ROWS)).astype(int)]
    shown = _shown_labels(layers[-1])
    states = cell_states(layers, recorded, rows)[:, shown].T
    cells = go.Heatmap(
        z=states,
        x=[f"{row + 1:,}" for row in rows],
        text=np.array(list(STATES))[states],
        zmin=-0.5,
        zmax=3.5,
        colorscale=[((i + edge) / 4, colour) for i, colour in enumerate(STATES.values()) for edge in (0, 1)],
        showscale=False,
        xgap=2,
        ygap=2,
        hovertemplate="Row %{x}, %{y}: %{text}<extra></extra>",
    )
    legend = [go.Bar(x=[None], y=[None], name=name, marker_color=colour) for name, colour in STATES.items()]
    xaxis, yaxis = {"type": "category", "showgrid": False, "nticks": 12}, _label_axis(shown, classes)
    return figure(
        cells, *legend, x="Row", height=max(310, 110 + 14 * len(shown)), showlegend=True, xaxis=xaxis, yaxis=yaxis
    )
