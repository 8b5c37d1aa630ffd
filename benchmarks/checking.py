"""How often the intervals hold once a user has checked rows, on the seeded synthetic tasks of `benchmarks.honesty`.

    python -m benchmarks.checking [--preset quick] [--runs 20] [--only GROUP ...]

A simulated user answers rightly, in batches. "Score" is the headline one of the updated model, on new rows. "Hits" are
those of the lists in `benchmarks.lists`. It prints Markdown tables of the share of intervals that hold.
"""

import argparse
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.honesty import FIRST_SEED, GROUPS, METHODS, Cell
from benchmarks.lists import list_coverage, run_of
from benchmarks.tasks import Task
from weakcore.analysis.answers import from_values
from weakcore.analysis.ranked_list import list_rows
from weakcore.checking.advice import BATCH, advise
from weakcore.checking.design import Design, aimed_design
from weakcore.checking.second_model import learn_second_model
from weakcore.evaluation.intervals import true_scores
from weakcore.learners.callback import Callback
from weakcore.runs.run import Run
from weakcore.settings import PRESETS, Settings

COUNTS = (30, 100, 400)
"""The model of the true labels alone is trained at each. A user who is never told to stop does so at the last."""
TOLD_TO_STOP, AIMED = "told to stop", "50 of the list"
AIMED_ANSWERS, AIMED_LIST = 50, 100


def answered(run: Run, task: Task, drawn: Design) -> Run:
    given = from_values(run.model.classes, drawn.order, task.truth[drawn.order], drawn.by_row)
    return run.with_answers(run.answers | given)


def retrained(run: Run, task: Task) -> Run:
    before, settings = run.as_trained, run.spec.settings
    second = learn_second_model(before.fit, task.frame, before.probability, run.true_labels, settings, Callback())
    return run.with_second_model(second)


def stages(start: Run, task: Task) -> Iterator[tuple[str, Run]]:
    """The run after each of `COUNTS`, when the advice first says to stop, and after checking only its list."""
    run, stopped, n_answers = start, False, 0
    while n_answers < COUNTS[-1]:
        step = min(count for count in COUNTS if count > n_answers) - n_answers if stopped else BATCH
        run, n_answers = answered(run, task, run.rows_to_check(step)), n_answers + step
        if n_answers in COUNTS:
            run = retrained(run, task)
            yield f"{n_answers} answers", run
        if not stopped and (n_answers == COUNTS[-1] or not advise(run.evaluation, n_answers, None).more):
            stopped = True
            yield TOLD_TO_STOP, run
    listed = aimed_design(list_rows(start, top=AIMED_LIST).rows, start.spec.settings.seed)
    yield AIMED, answered(start, task, listed.next_rows(AIMED_ANSWERS, np.empty(0)))


def trial(cell: Cell, seed: int, preset: str) -> list[dict[str, Any]]:
    task = cell.make(cell.rows, FIRST_SEED + seed)
    start, results = run_of(task, Settings(preset=preset, seed=seed, marking=cell.marking)), []
    for stage, run in stages(start, task):
        estimate, probability = run.evaluation.score, run.model.probability(task.test_frame)
        true = true_scores(run.kind, task.test_truth, probability, run.model.threshold)[run.evaluation.headline]
        score = {
            "of": "Score",
            "holds": estimate.low <= true <= estimate.high,
            "width": estimate.high - estimate.low,
            "error": estimate.value - true,
        }
        hits = [{"of": "Hits"} | one for one in list_coverage(run, task.truth)]
        where = {"Kind": METHODS[run.spec.method], "Weak labels": cell.title, "stage": stage, "n": len(run.answers)}
        results += [where | one for one in (score, *hits)]
    return results


def print_coverage(results: pd.DataFrame, by: str) -> None:
    stage_names = [*(f"{count} answers" for count in COUNTS), TOLD_TO_STOP, AIMED]
    columns = [(of, stage) for of in ("Score", "Hits") for stage in stage_names]
    shares = results.pivot_table("holds", by, ["of", "stage"], sort=False).reindex(columns=columns)
    lines = [[by, *map(", ".join, columns)], ["---"] * (len(columns) + 1)]
    lines += [
        [str(name), *("" if np.isnan(share) else f"{share:.0%}" for share in row)] for name, row in shares.iterrows()
    ]
    print(*(f"| {' | '.join(line)} |" for line in lines), sep="\n", end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--preset", choices=PRESETS, default="quick")
    parser.add_argument("--runs", type=int, default=20, help="for each condition")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default one for each core")
    args = parser.parse_args()
    found = []
    with Parallel(args.jobs) as parallel:
        for cell in (cell for group in args.only for cell in GROUPS[group]):
            trials = parallel(delayed(trial)(cell, seed, args.preset) for seed in range(args.runs))
            found += [result for results in trials for result in results]
            print(f"{cell.title}: done", file=sys.stderr)
    results = pd.DataFrame(found)
    at_stop = results[(results.stage == TOLD_TO_STOP) & (results.of == "Score")]
    print(
        f"`{args.preset}`, {args.runs} runs of each. Users are told to stop after {at_stop.n.mean():.0f} on average.\n"
    )
    print_coverage(results, "Weak labels")
    print_coverage(results, "Kind")


if __name__ == "__main__":
    main()
