"""How often the verdict and the intervals are right, on seeded synthetic tasks whose truth is known.

    python -m benchmarks.honesty [--preset quick] [--runs 40] [--scale 1] [--only GROUP ...]

It prints a Markdown table. Scores are the headline one, on new rows. A false promise is a "feasible" whose interval
starts more than 0.05 above the true score.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from benchmarks.conditions import bag_column, clustered, five_labels, geometric, late, linear, marked, step, tagged
from benchmarks.tasks import Task, make_task
from weakcore.evaluation.intervals import Estimate, true_scores
from weakcore.labels import kind_of
from weakcore.runs.review import Review
from weakcore.settings import PRESETS, Settings
from weakcore.training import fit

FAR = 0.05
CHECKED_ROWS = 100
FIRST_SEED = 1000
"""The tests use the first few."""
VERDICTS = ("feasible", "marginal", "no signal", "too few labels")
METHODS = {"pu": "PU", "pll": "PLL", "mil": "MIL", "lcforest": "Tags", "noisy": "Votes"}
AT_RANDOM = geometric(1)


class Cell(NamedTuple):
    title: str
    rows: int
    make: Callable[[int, int], Task]
    """From the number of rows and a seed."""
    marking: str = "unknown"


GROUPS = {
    "random": [
        *(Cell(f"{name}, as the method assumes", 2000, partial(make_task, method)) for method, name in METHODS.items()),
        Cell("PU, said to be marked at random", 2000, partial(make_task, "pu"), "random"),
        Cell("Tags, said to be missing at random", 2000, partial(make_task, "lcforest"), "random"),
    ],
    "biased": [
        Cell("PU, obvious ones marked 3 times as often", 3000, partial(marked, bias=geometric(3))),
        Cell("PU, 10 times", 3000, partial(marked, bias=geometric(10))),
        Cell("PU, 10 times, classes overlapping", 3000, partial(marked, bias=geometric(10), apart=1.8)),
        Cell("PU, 6 times, rising evenly", 3000, partial(marked, bias=linear(6))),
        Cell("PU, the most obvious 30% 8 times", 3000, partial(marked, bias=step(8, 0.3))),
        Cell("PU, 10 times by an unrelated column", 3000, partial(marked, bias=geometric(10), obvious=False)),
        Cell("PU, 50 times, beyond the stated ratio", 3000, partial(marked, bias=geometric(50))),
    ],
    "rare": [
        Cell("PU, 3% positive", 8000, partial(marked, bias=AT_RANDOM, prior=0.03)),
        Cell("PU, 3% positive, obvious ones 5 times", 8000, partial(marked, bias=geometric(5), prior=0.03)),
    ],
    "late": [
        Cell("PU, marks 60 days late", 4000, partial(late, delay=60, bias=AT_RANDOM)),
        Cell("PU, 30 days late, 5 times, drifting", 4000, partial(late, delay=30, bias=geometric(5), drift=0.15)),
    ],
    "clustered": [
        Cell("MIL, half of 10 rows positive", 3000, partial(clustered, sizes=(10, 10), exposed=0.3, rate=0.5)),
        Cell(
            "MIL, 5 to 40 rows, the rate varying",
            4000,
            partial(clustered, sizes=(5, 40), exposed=0.5, rate=0.3, varying=True),
        ),
        Cell(
            "MIL, 70% of 4 rows, classes overlapping",
            3000,
            partial(clustered, sizes=(4, 4), exposed=0.25, rate=0.7, apart=1.8),
        ),
        Cell("MIL, signal only in a bag's own column", 3000, bag_column),
    ],
    "tags": [
        Cell("Tags, obvious ones recorded 10 times as often", 2000, partial(tagged, bias=geometric(10))),
        Cell("Tags, the most obvious half 4 times", 2000, partial(tagged, bias=step(4, 0.5))),
    ],
    "broken": [
        Cell("PLL, the nearest wrong class joins", 2000, partial(make_task, "pll", apart=2.5, biased=True)),
        Cell("MIL, half of lone positives missed", 2000, partial(make_task, "mil", apart=2.5, biased=True)),
        Cell("Votes, all wrong together on a fifth", 2000, partial(make_task, "noisy", apart=2.5, biased=True)),
    ],
    "unrelated": [
        Cell(f"{name}, unrelated to the features", 1000, partial(make_task, method, apart=0))
        for method, name in METHODS.items()
    ],
    "few": [Cell(f"{name}, five labels", 200, partial(five_labels, method=method)) for method, name in METHODS.items()],
}


class Trial(NamedTuple):
    true: float
    verdict: str
    estimate: Estimate
    checked: Estimate
    """After checking rows."""


def run_trial(cell: Cell, rows: int, seed: int, preset: str) -> Trial:
    task = cell.make(rows, FIRST_SEED + seed)
    found = fit(task.frame, task.labels, Settings(preset=preset, seed=seed, marking=cell.marking))
    headline, probability = found.evaluation.headline, found.model.probability(task.test_frame)
    true = true_scores(kind_of(task.labels), task.test_truth, probability, found.model.threshold)[headline]
    review = Review(found)
    sample = review.sample(CHECKED_ROWS)
    checked = review.answered(sample, task.truth[sample])
    return Trial(true, str(review.verdict()), review.estimates[headline], checked.estimates[headline])


def summarise(trials: list[Trial]) -> dict[str, str]:
    """The table's cells for one condition, by their column's title."""
    true = np.array([trial.true for trial in trials])
    verdicts = np.array([trial.verdict for trial in trials])
    value, low, high = np.array([(t.estimate.value, t.estimate.low, t.estimate.high) for t in trials]).T
    return {
        "True score": f"{true.mean():.2f}",
        "Mean error": f"{np.abs(value - true).mean():.3f}",
        "Hold": f"{np.mean((low <= true) & (true <= high)):.0%}",
        "Width": f"{np.mean(high - low):.2f}",
        "Hold, checked": f"{np.mean([t.checked.low <= t.true <= t.checked.high for t in trials]):.0%}",
        **{verdict.capitalize(): str(np.sum(verdicts == verdict)) for verdict in VERDICTS},
        "False promises": str(np.sum((verdicts == "feasible") & (true < low - FAR))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--preset", choices=PRESETS, default="quick")
    parser.add_argument("--runs", type=int, default=40, help="for each condition")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each condition's number of rows")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default one for each core")
    args = parser.parse_args()
    table = []
    with Parallel(args.jobs) as parallel:
        for cell in (cell for group in args.only for cell in GROUPS[group]):
            rows = round(cell.rows * args.scale)
            trials = parallel(delayed(run_trial)(cell, rows, seed, args.preset) for seed in range(args.runs))
            table.append({"Weak labels": cell.title, "Rows": f"{rows:,}", **summarise(trials)})
            print(f"{cell.title}: done", file=sys.stderr)
    print(f"`{args.preset}`, {args.runs} runs of each. Verdicts and false promises are counts of runs.\n")
    for line in (list(table[0]), ["---"] * len(table[0]), *(row.values() for row in table)):
        print("|", " | ".join(line), "|")


if __name__ == "__main__":
    main()
