"""How often a list's interval holds the number of its entries that are right, on seeded synthetic tasks.

python -m benchmarks.lists [--preset quick] [--runs 20] [--rows 2000]
"""

import argparse
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.tasks import Task, make_task
from weakcore.analysis.beliefs import Beliefs
from weakcore.analysis.ranked_list import Ranking
from weakcore.labels import KINDS
from weakcore.runs.run import Run, Source
from weakcore.runs.spec import Spec
from weakcore.settings import PRESETS, Settings
from weakcore.tables.options import ReadOptions
from weakcore.training import fit

CASES: dict[str, dict[str, Any]] = {
    "apart": {"apart": 4},
    "overlapping": {"apart": 2},
    "biased": {"apart": 2.5, "biased": True},
}
LISTS: dict[str, dict[str, Any]] = {
    "top 20": {"top": 20},
    "top 100": {"top": 100},
    "top 500": {"top": 500},
    "80% right": {"precision": 0.8},
}


def simulated_run(method: str, case: str, rows: int, seed: int, preset: str) -> tuple[Run, np.ndarray]:
    """A run without curves, and its table's (n, K) true labels."""
    task, settings = make_task(method, rows, 2000 + seed, **CASES[case]), Settings(preset=preset, seed=seed)
    return run_of(task, settings), task.truth


def run_of(task: Task, settings: Settings) -> Run:
    fitted = fit(task.frame, task.labels, settings)
    return Run(
        spec=Spec(method=fitted.model.method, settings=settings),
        source=Source("", ReadOptions(), ()),
        fit=fitted,
        points=(),
        probability=fitted.table_probability(task.frame, lambda: None),
        bag_probability=None,
        measured=None,
        influence={},
    )


def list_coverage(run: Run, truth: np.ndarray) -> list[dict[str, Any]]:
    """For each of `LISTS` that is not empty: whether its interval holds, and its width and error per entry."""
    ranking, results = Ranking(Beliefs(run)), []
    for name, choice in LISTS.items():
        if size := ranking.size_for(**choice):
            rows, classes, _ = ranking.first(size)
            right, hits = truth[rows, classes].sum(), ranking.curve.hits(size)
            shares = {"width": (hits.high - hits.low) / size, "error": (hits.value - right) / size}
            results.append({"list": name, "holds": hits.low <= right <= hits.high} | shares)
    return results


def trial(method: str, case: str, rows: int, seed: int, preset: str) -> list[dict[str, Any]]:
    results = list_coverage(*simulated_run(method, case, rows, seed, preset))
    return [{"method": method, "case": case} | result for result in results]


def coverage(runs: int = 20, rows: int = 2000, preset: str = "quick") -> pd.DataFrame:
    """A row for each list of each simulated run, for every kind of label and each of `CASES`."""
    trials = (
        delayed(trial)(method, case, rows, seed, preset) for method, case, seed in product(KINDS, CASES, range(runs))
    )
    return pd.DataFrame([result for results in Parallel(-1)(trials) for result in results])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--preset", choices=PRESETS, default="quick")
    parser.add_argument("--runs", type=int, default=20, metavar="N", help="for each kind and case")
    parser.add_argument("--rows", type=int, default=2000, metavar="N")
    args = parser.parse_args()
    results = coverage(args.runs, args.rows, args.preset)
    for cells in (["method", "case"], ["method", "list"], ["method"]):
        print(results.groupby(cells, sort=False)[["holds", "width", "error"]].mean().round(2), end="\n\n")


if __name__ == "__main__":
    main()
