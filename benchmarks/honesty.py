"""How often the verdict and the intervals are right, on seeded synthetic tasks whose truth is known.

python -m benchmarks.honesty [--preset best] [--runs 100 100 20]
"""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.tasks import Task, make_task
from weakcore.evaluation.intervals import true_scores
from weakcore.labels import KINDS, kind_of
from weakcore.runs.review import Review
from weakcore.settings import PRESETS, Settings
from weakcore.training import fit

ROWS = (200, 2000, 20_000)
CASES: dict[str, dict[str, Any]] = {
    "unrelated": {"apart": 0},
    "learnable": {"apart": 4},
    "five labels": {"apart": 4, "size": 1},
    "broken": {"apart": 2.5, "biased": True},
}


def five_labels(task: Task) -> Task:
    """Five rows keep their true label, and the others say nothing."""
    kept = np.isin(np.arange(len(task.truth)), np.flatnonzero(task.truth.any(1))[:5])[:, None]
    silent = kind_of(task.labels).method == "pll"  # a full set says nothing, as does an empty one of the other kinds
    return task._replace(labels=replace(task.labels, observed=np.where(kept, task.truth, silent)))  # type: ignore[call-arg]


def trial(case: str, method: str, rows: int, seed: int, preset: str) -> dict[str, Any]:
    task = make_task(method, rows, 1000 + seed, **CASES[case])
    task = five_labels(task) if case == "five labels" else task
    found, kind = fit(task.frame, task.labels, Settings(preset=preset, seed=seed)), KINDS[method]
    probability = found.model.probability(task.test_frame)
    true = true_scores(kind, task.test_truth, probability, found.model.threshold)[found.evaluation.headline]
    before = Review(found)
    result: dict[str, Any] = {"case": case, "method": method, "rows": rows, str(before.verdict()): 1}
    reviews = {"": before}
    if case in ("learnable", "broken"):
        checked = before.sample(100)
        reviews[" checked"] = before.answered(checked, task.truth[checked])
    for suffix, review in reviews.items():
        estimate = review.estimates[found.evaluation.headline]
        result |= {
            f"holds{suffix}": estimate.low <= true <= estimate.high,
            f"width{suffix}": estimate.high - estimate.low,
        }
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--preset", choices=PRESETS, default="best")
    parser.add_argument(
        "--runs", type=int, nargs=3, default=[100, 100, 20], metavar="N", help="runs at 200, 2,000 and 20,000 rows"
    )
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    args, results = parser.parse_args(), []
    for case, (rows, runs), method in product(args.cases, zip(ROWS, args.runs, strict=True), KINDS):
        seeds = range(min(runs, 3) if case == "five labels" else runs)
        results += Parallel(-1)(delayed(trial)(case, method, rows, seed, args.preset) for seed in seeds)
        print(case, rows, method, file=sys.stderr)
    verdicts = ["feasible", "marginal", "no signal", "too few labels"]
    table = pd.DataFrame(results).groupby(["case", "rows", "method"], sort=False)
    means = table.mean().filter(regex="^(holds|width)").astype(float).round(2)
    counts = table.sum().reindex(columns=verdicts, fill_value=0).astype(int)
    print(pd.concat([table.size().rename("runs"), counts, means], axis=1).to_string(na_rep=""))


if __name__ == "__main__":
    main()
