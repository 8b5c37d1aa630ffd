"""Seconds for each feature around training, in Python and on the command line, on synthetic tables.

    python -m benchmarks.feature_timings [--rows N ...]

Models are `quick` ones, beside which a feature's own cost shows best. `benchmarks.browser` times the app.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import json, structs

from benchmarks.tables import make_table
from benchmarks.timings import SIZES, Meter, alone, command
from weakcore import Condition, Rule, Settings, Spec, make_list, match_file, read_table, train
from weakcore.analysis.answers import from_truth
from weakcore.runs.inputs import read_labels
from weakcore.tables.export import frame_to_csv

N_ANSWERS, LIST_LENGTH, MOST_TEXTS = 100, 500, 100_000
RULE = Rule((Condition("measure_0", "is at least", "2"),))


def messages(n_rows: int) -> pd.DataFrame:
    """Thirty words each, by Zipf's law. A fifth of them favour some words, and a third of those are marked."""
    rng = np.random.default_rng(0)
    vocabulary = np.array(["".join(rng.choice(list("abcdefghijklmnop"), size)) for size in rng.integers(2, 10, 30_000)])
    words = rng.zipf(1.2, (n_rows, 30)) % len(vocabulary)
    is_positive = rng.random(n_rows) < 0.2
    words[is_positive, :3] = rng.integers(100, 400, (is_positive.sum(), 3))
    is_marked = is_positive & (rng.random(n_rows) < 1 / 3)
    return pd.DataFrame({"text": [" ".join(vocabulary[row]) for row in words], "label": is_marked})


def measure(n_rows: int, folder: Path) -> dict[str, float]:
    timed, quick = Meter(), Settings(preset="quick")
    frame, spec = make_table("pu", n_rows, seed=11)
    (path := folder / "table.csv").write_bytes(frame_to_csv(frame))
    table, spec = read_table(path), structs.replace(spec, truth=(), ignore=("truth",), settings=quick)
    marked_ids = frame.loc[read_labels(table, spec).labels.is_marked, ["id"]]
    (known := folder / "known.csv").write_bytes(frame_to_csv(marked_ids))

    plain = structs.replace(quick, marking="random", grouping=False)
    train(table.head(500), spec)  # so that no step pays for the imports
    timed("Train: random marks, no search for repeats", train, table, structs.replace(spec, settings=plain))
    run = timed("Train: allowing for bias, with all checks", train, table, spec)
    timed("Train: by time", train, table, structs.replace(spec, time="opened"))
    timed("Train: with a rule", train, table, structs.replace(spec, rules=(RULE,)))
    rows, density = timed("Check: draw rows", run.rows_to_check, N_ANSWERS)
    with_truth = structs.replace(run, spec=structs.replace(spec, truth=("truth",)))
    answers = from_truth(with_truth, table, dict(zip(rows.tolist(), density.tolist(), strict=True)))
    timed("Check: update the model", run.with_answers, answers)
    timed("A list with reasons", lambda: make_list(run, table, top=LIST_LENGTH).to_file("list.csv"))
    timed("Join a second file", lambda: match_file(table, known).joined)
    votes, votes_spec = make_table("noisy", n_rows, seed=11)
    timed("Train: votes", train, votes, structs.replace(votes_spec, settings=quick))
    if n_rows <= MOST_TEXTS:
        timed("Train `best`: free text", train, messages(n_rows), Spec(method="pu", label=("label",)))

    saved, sheet = folder / "run.weakcore", folder / "check.csv"
    options = ["--method", "pu", "--label", "in_known", "--ignore", "label", "--ignore", "truth", "--preset", "quick"]
    options += ["--join", str(known), "--time", "opened", "--rule", json.encode(RULE).decode()]
    options += ["--out", str(saved), "--rows-to-check", str(sheet)]
    timed("Command: train with a join, a time and a rule", command, "train", path, *options)
    timed("Command: list", command, "list", saved, path, "--top", LIST_LENGTH, "--out", folder / "list.csv")
    return timed.seconds | {"Peak GB": max(timed.peak.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", nargs="+", type=int, default=list(SIZES.values()))
    found = {}
    for n_rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            found[n_rows] = alone(measure, n_rows, Path(folder))
    print(pd.DataFrame(found).round(2).to_string())


if __name__ == "__main__":
    main()
