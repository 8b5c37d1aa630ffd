"""A run as a notebook shows it. It is plain HTML and SVG, so it needs no script and survives export."""

from collections.abc import Mapping, Sequence
from itertools import starmap
from pathlib import Path

lazy from jinja2 import Template

from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.verdict import Verdict
from weakcore.events import Point, scores_by_step
from weakcore.labels.kind import Kind

WIDTH, HEIGHT = 420, 140
"""Of the plotting area, in pixels."""
LINES = {"weak": ("This model", "#2a7de1"), "ordinary": ("An ordinary model", "#e8833a")}
LEAST_SPAN = 0.1
"""Of the score's axis, so that noise in a flat curve doesn't fill the picture."""


def notebook_html(
    kind: Kind, verdict: Verdict, estimates: Mapping[str, Estimate], headline: str, points: Sequence[Point]
) -> str:
    curves = {role: curve for role in LINES if (curve := scores_by_step(points, role, headline))}
    values = [estimates[headline].value, *(score for curve in curves.values() for score in curve.values())]
    high = min(max(values) + LEAST_SPAN / 2, 1)
    low = max(min(values) - LEAST_SPAN / 2, 0)
    last = max((step for curve in curves.values() for step in curve), default=1)

    def pixel(step: int, score: float) -> tuple[int, int]:
        return round(WIDTH * step / last), round(HEIGHT * (high - score) / (high - low))

    lines = [(*LINES[role], list(starmap(pixel, curve.items()))) for role, curve in curves.items()]
    template = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        verdict=str(verdict),
        explanation=verdict.text,
        scores={title: estimates[name] for name, title in kind.scores.metrics.items() if name in estimates},
        headline=kind.scores.metrics[headline],
        lines=lines,
        width=WIDTH,
        height=HEIGHT,
        low=low,
        high=high,
        last=last,
    )
