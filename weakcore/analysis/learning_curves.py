"""Would more rows help, or more labels? Learning curves from subsamples of what is there."""

from contextlib import suppress
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct

from weakcore.analysis.batch import each_with_progress
from weakcore.errors import InputError
from weakcore.evaluation.bootstrap import N_RESAMPLES, Bootstrap
from weakcore.evaluation.intervals import Estimate, draw_scores, intervals
from weakcore.evaluation.time.column import TimeChoice, date_columns
from weakcore.learners.callback import Callback
from weakcore.learners.families import family_of
from weakcore.runs.inputs import FitInputs, fit_inputs
from weakcore.runs.run import Run
from weakcore.settings import Settings
from weakcore.splits.groups import join_groups
from weakcore.splits.splitter import Splitter, Subsample
from weakcore.tables.table import Table
from weakcore.training import fit

SHARES = (0.125, 0.25, 0.5)
TEST_SHARE = 0.2
"""Each test part stands for this share of the table."""
TEST_CELLS, LEAST_TEST_ROWS = 50_000, 2000
"""A larger part is sampled, as it would be slow to score and no more telling."""
ENOUGH_LABELS, MOST_TEST_PARTS = 400, 3
"""Test parts are added until they hold this many informative labels. Each costs seven more fits."""
WORTHWHILE = 0.02
"""A smaller gain may be the luck of training, which resampling the test rows does not show."""


class Curve(Struct, frozen=True):
    shares: tuple[float, ...]
    scores: tuple[Estimate, ...]
    gain: Estimate | None
    """What the last doubling added to the headline score. None if half was too little to train on."""


class LearningCurves(Struct, frozen=True):
    curves: dict[str, Curve]
    """"rows": fewer rows, labelled as densely as now. "labels": all the rows, with fewer labels."""
    sampled: bool
    """The table is so large that a quick model learns from a sample of even half of it."""

    def conclusion(self, metric: str) -> str:
        rows, labels = self.curves["rows"].gain, self.curves["labels"].gain
        if rows is None or labels is None:
            return "Half of the data is too little to train on, so get more of both rows and labels."
        rows_help, labels_help = (gain.low > 0 and gain.value >= WORTHWHILE for gain in (rows, labels))
        if rows_help and labels_help:
            advice = "More labels should help, and so should more rows."
        elif labels_help:
            advice = "More labels on the rows that you have should help."
        elif rows_help:
            advice = "More rows should help."
        elif max(rows.high, labels.high) >= 2 * WORTHWHILE:
            advice = "The curves are too noisy to say that more rows or labels would help."
        else:
            advice = "More rows or labels would add only a little, so better columns are likelier to help."
        if self.sampled:
            advice += " The table is large enough for these models to learn from a sample, which flattens the curves."
        by_rows, by_labels = (f"{g.value:+z.2f} ({g.low:+z.2f} to {g.high:+z.2f})" for g in (rows, labels))
        return f"{advice} The last doubling of the rows moved {metric} by {by_rows}, and of the labels by {by_labels}."


class _Size(NamedTuple):
    """How much of the data a model gets."""

    rows: float = 1.0
    labels: float = 1.0


def learning_curves(run: Run, table: Table, callback: Callback) -> LearningCurves:
    """Quick models on subsamples, all scored on the same test rows, so that their differences are steady."""
    run = run.as_trained
    inputs, columns = fit_inputs(table, run.spec), run.model.features.columns
    frame, labels, held_out = inputs.frame[list(columns)], run.fit.labels, run.fit.held_out
    # The run's checks have passed these columns, but a date must lose its calendar again, and a text its leaked words.
    trimmed = {*date_columns(run.model.features, inputs.keep), *run.left_out}
    keep = tuple(name for name in columns if name not in trimmed)
    given = inputs.settings
    settings = Settings(
        preset="quick", theta=given.theta, marking=given.marking, metric=given.metric, grouping=given.grouping
    )
    times = _times(run, inputs)
    rng = np.random.default_rng(0)
    splitter = _table_splitter(run, inputs.groups)
    tests, rank = _test_parts(run, rng), splitter.random_ranks(rng)
    sizes = [_Size(), *(_Size(rows=share) for share in SHARES[::-1]), *(_Size(labels=share) for share in SHARES[::-1])]

    def predict(task: tuple[_Size, Subsample]) -> np.ndarray | None:
        """The test rows' probabilities, shifted so that the model's own threshold falls at one half."""
        callback.check_cancelled()
        size, test = task
        test_rows = held_out.rows[test.rows]
        rows = np.flatnonzero(splitter.apart_from(test_rows) & (rank < size.rows))
        if not len(rows):
            return None
        fewer = run.kind.degrade(labels.take(rows), size.labels, np.random.default_rng(1))
        groups = None if inputs.groups is None else inputs.groups[rows]
        time: TimeChoice = False if times is None else times.iloc[rows]
        with suppress(InputError):  # too little is left to train on
            model = fit(frame.iloc[rows], fewer, settings, groups, keep, callback.silent(), time, inputs.rules).model
            probability = model.probability(frame.iloc[test_rows], callback.check_cancelled)
            return (probability + 0.5 - model.threshold).clip(0, 1)
        return None

    predictions = iter(each_with_progress(predict, list(product(sizes, tests)), callback, "models"))
    places, weight = (np.concatenate(part) for part in zip(*tests, strict=True))
    test_labels = run.fit.held_out_labels.take(places, weight)
    bootstrap = Bootstrap(weight, held_out.groups[places], N_RESAMPLES)
    draws = {}
    for size in sizes:
        parts = [part for _ in tests if (part := next(predictions)) is not None]
        if len(parts) == len(tests):
            draws[size] = draw_scores(test_labels, np.concatenate(parts), 0.5, bootstrap)[run.evaluation.headline]
    if _Size() not in draws:
        raise InputError("There are too few rows or labels to draw learning curves. Get more of both.")
    budget = family_of(run.kind).budgets[settings.preset].n_rows(labels, len(run.model.features.roles))
    return LearningCurves({what: _curve(what, draws) for what in _Size._fields}, sampled=budget < labels.n_rows / 2)


def _times(run: Run, inputs: FitInputs) -> pd.Series | None:
    """The time that the run went by, whether the user chose it or it was found."""
    if run.fit.timeline is None:
        return None
    return inputs.time if isinstance(inputs.time, pd.Series) else inputs.frame[run.fit.timeline.name]


def _table_splitter(run: Run, given_groups: np.ndarray | None) -> Splitter:
    """Over all of the table's rows: bags, the user's groups, and those that training found among held-out rows."""
    groups = run.fit.table_groups
    return Splitter(groups if given_groups is None else join_groups(groups, given_groups))


def _test_parts(run: Run, rng: np.random.Generator) -> list[Subsample]:
    """Positions among the held-out rows, with weights."""
    held_out, labels = run.fit.held_out, run.fit.held_out_labels
    splitter = Splitter(held_out.groups)
    n_parts = max(1, round(held_out.weight.sum() / run.fit.labels.n_rows / TEST_SHARE))
    part = splitter.assign_parts(labels, n_parts, rng)
    n_needed = ceil(ENOUGH_LABELS * n_parts / max(labels.n_labels, 1))
    budget = max(TEST_CELLS // labels.n_outputs, LEAST_TEST_ROWS)
    tests = []
    for k in range(min(part.max() + 1, MOST_TEST_PARTS, n_needed)):
        places = np.flatnonzero(part == k)
        kept, weight = splitter.subsample(labels.take(places), budget, rng)
        tests.append(Subsample(places[kept], weight))
    return tests


def _curve(what: str, draws: dict[_Size, np.ndarray]) -> Curve:
    by_share = {share: draws[size] for share in (*SHARES, 1.0) if (size := _Size(**{what: share})) in draws}
    gain = None
    if 0.5 in by_share:
        change = by_share[1.0] - by_share[0.5]
        gain = Estimate(float(change[0]), *np.quantile(change, [0.05, 0.95]).tolist())
    return Curve(tuple(by_share), tuple(intervals({"": scores})[""] for scores in by_share.values()), gain)
