"""A run as a notebook shows it. It is plain HTML and SVG, so it needs no script and survives export."""

from collections.abc import Mapping, Sequence
from math import isfinite
from pathlib import Path

from jinja2 import Template

from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.verdict import Verdict
from weakcore.events import Point
from weakcore.labels.kind import Kind

WIDTH, HEIGHT = 420, 140
"""Of the plotting area, in pixels."""
LINES = {"weak": ("This model", "#2a7de1"), "ordinary": ("An ordinary model", "#e8833a")}
LEAST_SPAN = 0.1
"""Of the score's axis, so that noise in a flat curve doesn't fill the picture."""


def notebook_html(
    kind: Kind, verdict: Verdict, estimates: Mapping[str, Estimate], headline: str, points: Sequence[Point]
) -> str:
    drawn = [one for one in points if one.role in LINES and isfinite(one.estimated.get(headline, float("nan")))]
    values = [point.estimated[headline] for point in drawn] + [estimates[headline].value]
    high = min(max(values) + LEAST_SPAN / 2, 1)
    low = max(min(values) - LEAST_SPAN / 2, 0)
    last = max((point.step for point in drawn), default=1)

    def place(point: Point) -> tuple[int, int]:
        return round(WIDTH * point.step / last), round(HEIGHT * (high - point.estimated[headline]) / (high - low))

    lines = [(*LINES[role], [place(point) for point in drawn if point.role == role]) for role in LINES]
    template = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        verdict=str(verdict),
        explanation=verdict.text,
        scores={title: estimates[name] for name, title in kind.scores.metrics.items() if name in estimates},
        headline=kind.scores.metrics[headline],
        lines=[line for line in lines if line[2]],
        width=WIDTH,
        height=HEIGHT,
        low=low,
        high=high,
        last=last,
    )
