"""Time and peak memory of everything that a person waits for, on fresh synthetic tables.

    python -m benchmarks.timings [--only SHAPE ...] [--presets PRESET ...] [--training-only]

Each shape runs in a process of its own. A step's memory is the most that this process held during it, table included,
as Linux counts it. `benchmarks.browser` times the app.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec import structs

from benchmarks.tables import make_table
from weakcore.analysis.learning_curves import learning_curves
from weakcore.analysis.sweeps import sweep
from weakcore.charts.report import report_html
from weakcore.evaluation.intervals import true_scores
from weakcore.events import Point
from weakcore.labels import KINDS
from weakcore.learners.callback import Callback
from weakcore.marking.projection import RowMap
from weakcore.runs.inputs import feature_frame, read_labels
from weakcore.runs.run import Run
from weakcore.runs.scoring import score_table
from weakcore.runs.spec import Spec
from weakcore.runs.train import train
from weakcore.settings import PRESETS, Settings
from weakcore.storage.archive import dumps, loads
from weakcore.tables.export import export_csv, frame_to_csv
from weakcore.tables.reading import read_table
from weakcore.tables.table import Table

SIZES = {"1k": 1000, "100k": 100_000, "1m": 1_000_000}
SHAPES: dict[str, tuple[str, int, dict[str, Any]]] = {
    **{f"{size}-{method}": (method, rows, {}) for size, rows in SIZES.items() for method in KINDS},
    "2000-columns": ("pu", 10_000, {"columns": 2000}),
    "200-classes": ("pll", 20_000, {"classes": 200}),
    "200-tags": ("lcforest", 20_000, {"classes": 200}),
    "50000-levels": ("pu", 200_000, {"levels": 50_000}),
    "huge-bags": ("mil", 500_000, {"largest_bag": 10_000, "positives": 0.002}),
    "rare-positives": ("pu", 500_000, {"positives": 0.001}),
}
TEST_ROWS = 20_000


def write(shape: str, path: Path) -> None:
    """The table, then unseen rows of the same population in a second file."""
    method, rows, options = SHAPES[shape]
    frame, spec = make_table(method, rows, seed=7, **options)
    path.write_bytes(frame_to_csv(frame))
    path.with_suffix(".json").write_bytes(msgspec.json.encode(spec))
    make_table(method, min(rows, TEST_ROWS) + 1, seed=7, **options)[0].to_parquet(path.with_suffix(".parquet"))


class Meter:
    """The seconds and the peak GB of named steps."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.peak: dict[str, float] = {}

    def __call__(self, name: str, work: Callable[..., Any], *args: Any) -> Any:
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        self.began = time.perf_counter()
        result = work(*args)
        self.seconds[name] = time.perf_counter() - self.began
        self.peak[name] = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 2**20
        return result

    def first_point(self, event: object) -> None:
        if isinstance(event, Point):
            self.seconds.setdefault("first point", time.perf_counter() - self.began)


def true_score(run: Run, path: Path) -> float:
    """The headline score on the unseen rows."""
    test = Table.from_frame(pd.read_parquet(path.with_suffix(".parquet")))
    truth, probability = run.kind.target.read(test, run.spec, run.model.classes), run.model.probability(test.frame)
    return true_scores(run.kind, truth.values, probability, run.model.threshold)[run.evaluation.headline]


def command(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "weakcore", *map(str, words)], capture_output=True, check=True)


def measure(path: Path, presets: list[str], extras: bool) -> dict[str, dict[str, float]]:
    """Everything after training is timed on the first preset's run."""
    timed, scores = Meter(), {}
    spec = msgspec.json.decode(path.with_suffix(".json").read_bytes(), type=Spec)
    table = timed("read", read_table, path)
    timed("mark", read_labels, table, spec)
    for preset in presets:
        run = timed(preset, train, table, structs.replace(spec, settings=Settings(preset=preset)), timed.first_point)
        scores[preset] = true_score(run, path)
        if not extras or preset != presets[0]:
            continue
        timed("verdict", run.verdict)
        timed("projection", lambda: RowMap(feature_frame(table, spec)).everywhere)
        timed("load", loads, timed("save", dumps, run))
        timed("export", export_csv, table, timed("score all", score_table, run, table))
        timed("report", report_html, run)
        for setting in list(run.kind.sweepable)[:1]:
            timed("sweep", sweep, run, table, setting, Callback())
        timed("learning curves", learning_curves, run, table, Callback())
    if extras:
        marks = ["--method", spec.method, "--truth", "truth", *(f"--label={name}" for name in spec.label)]
        marks += ["--bag", spec.bag] if spec.bag else []
        timed("quick command", command, "train", path, *marks, "--preset", "quick")
        del timed.peak["quick command"]
    return {"Seconds": timed.seconds, "Peak GB": timed.peak, "Headline score on unseen rows": scores}


def read_twice(reader: Callable[[Path], Any], path: Path) -> list[float]:
    timed = Meter()
    for name in ("first", "again"):
        timed(name, reader, path)
    return list(timed.seconds.values())


def race_reading() -> None:
    """Each reader gets a new process five times, in turns."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "table.csv")).write_bytes(frame_to_csv(make_table("pu", 485_000)[0]))
        runs = [[alone(read_twice, reader, path) for reader in (read_table, pd.read_csv)] for _ in range(5)]
        for when, (ours, bare) in zip(("first", "again"), np.median(runs, axis=0).T, strict=True):
            size = path.stat().st_size / 1e6
            print(f"Reading {size:.0f} MB, {when}: {ours:.2f} s, {ours / bare:.2f} times pandas.read_csv")


def alone(work: Callable[..., Any], *args: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *args).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="*", choices=SHAPES, default=SHAPES, metavar="SHAPE", help=" ".join(SHAPES))
    parser.add_argument("--presets", nargs="+", choices=PRESETS, default=list(PRESETS))
    parser.add_argument("--training-only", action="store_true", help="time only reading, marking and training")
    args, results = parser.parse_args(), {}
    if not args.training_only:
        (timed := Meter())("help", command, "--help")
        print(f"weakcore --help: {timed.seconds['help']:.2f} s")
        race_reading()
    for shape in args.only:
        with tempfile.TemporaryDirectory() as folder:
            alone(write, shape, path := Path(folder, "table.csv"))
            results[shape] = alone(measure, path, args.presets, not args.training_only)
        print(f"{shape}: done", file=sys.stderr)
    for title, rows in pd.DataFrame(results).iterrows():
        table = pd.DataFrame(rows.tolist(), rows.index)
        print(f"\n{title}\n{table.to_string(na_rep='', float_format='%.3f')}")


if __name__ == "__main__":
    main()
