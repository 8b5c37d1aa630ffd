"""The three MNIST experiments, and LCForest as more tags go missing, on files that you name.

    python -m benchmarks.experiments --digits DIGITS.csv --tags TAGS.csv --out experiments.html

DIGITS has feature columns and the digit in `target`; the experiments were published on 50 principal components of
MNIST.
TAGS has feature columns and complete 0/1 columns named `label_*`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import plotly.express as px

from weakcore import Settings, Spec, read_table, train
from weakcore.settings import PRESETS

Experiment = tuple[str, pd.DataFrame, Spec]


def digit_experiments(path: Path, preset: str) -> Iterator[Experiment]:
    frame = read_table(path).frame
    digit, rng = frame.pop("target").to_numpy(int), np.random.default_rng(0)
    odd = digit % 2
    spec = Spec(
        method="pu",
        truth=("truth",),
        weaken={"labelled": min(1000 / odd.sum(), 0.5)},
        settings=Settings(preset=preset, prior=0.5),
    )
    yield "PU: odd digits, 1,000 labelled", frame.assign(truth=odd), spec

    sets = (rng.random((len(digit), 10)) < 0.2) | (digit[:, None] == np.arange(10))
    alone = np.flatnonzero(sets.sum(1) == 1)
    sets[alone, (digit[alone] + rng.integers(1, 10, len(alone))) % 10] = True
    candidates = ["|".join(map(str, np.flatnonzero(row))) for row in sets]
    spec = Spec(method="pll", label=("candidates",), truth=("truth",), settings=Settings(preset=preset))
    yield "PLL: at least two candidates", frame.assign(truth=digit, candidates=candidates), spec

    spec = Spec(method="mil", truth=("truth",), weaken={"size": 4}, settings=Settings(preset=preset))
    yield "MIL: a nine in bags of 4", frame.assign(truth=(digit == 9) * 1), spec


def tag_experiments(path: Path, preset: str) -> Iterator[Experiment]:
    frame = read_table(path).frame
    for missing in (0, 0.3, 0.5, 0.7):
        spec = Spec(
            method="lcforest",
            truth=tuple(frame.filter(regex="^label_").columns),
            weaken={"missing": missing},
            settings=Settings(preset=preset),
        )
        yield f"LCForest: {missing:.0%} missing", frame, spec


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--digits", type=Path)
    parser.add_argument("--tags", type=Path)
    parser.add_argument("--preset", choices=PRESETS, default="best")
    parser.add_argument("--out", type=Path, default=Path("experiments.html"))
    args = parser.parse_args()
    if not (args.digits or args.tags):
        parser.error("name a file with --digits or --tags")
    points = []
    for path, experiments in ((args.digits, digit_experiments), (args.tags, tag_experiments)):
        for title, frame, spec in experiments(path, args.preset) if path else ():
            run = train(frame, spec, probe=frame[:1])
            metric = next(iter(run.kind.scores.metrics))
            points += [(f"{title} ({metric})", point.role, point.step, point.true[metric]) for point in run.points]
            last = ", ".join(f"{role} {value:.3f}" for _, role, _, value in points[-3:])
            print(f"{title}: final model's {metric} {run.true_scores[metric]:.3f}; the curves end at {last}")
    curves = pd.DataFrame(points, columns=["experiment", "model", "round or layer", "held-out score"])
    figure = px.line(
        curves,
        "round or layer",
        "held-out score",
        color="model",
        facet_col="experiment",
        facet_col_wrap=3,
        facet_row_spacing=0.12,
    )
    figure.update_xaxes(matches=None, showticklabels=True).update_yaxes(matches=None, showticklabels=True)
    figure.for_each_annotation(lambda title: title.update(text=title.text.partition("=")[2])).write_html(args.out)


if __name__ == "__main__":
    main()
