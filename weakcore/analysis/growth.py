"""Would more rows help, or more labels? Learning curves from subsamples of what is there."""

from __future__ import annotations

from contextlib import suppress
from itertools import product

import numpy as np
from msgspec import Struct

from weakcore.analysis.sweeps import in_parallel
from weakcore.errors import InputError
from weakcore.evaluation.intervals import DRAWS, Estimate, intervals, scores_of
from weakcore.labels.draws import Draws
from weakcore.learners.folds import deal, thin
from weakcore.learners.presets import row_budget
from weakcore.runs.run import Run
from weakcore.runs.train import fit_inputs
from weakcore.settings import Settings
from weakcore.splits.groups import join_groups
from weakcore.tables.table import Table
from weakcore.training import Follower, fit

SHARES = (0.125, 0.25, 0.5)
TEST_CELLS = 50_000
ENOUGH = 400
"""Test parts are added, up to three, until they hold this many informative labels."""
WORTHWHILE = 0.02
"""A smaller gain may be the luck of training, which resampling the test rows does not show."""


class Curve(Struct, frozen=True):
    shares: tuple[float, ...]
    scores: tuple[Estimate, ...]
    gain: Estimate | None
    """What the last doubling added to the headline score. None if half was too little to train on."""


class Growth(Struct, frozen=True, tag="growth"):
    curves: dict[str, Curve]
    """"rows": fewer rows, labelled as densely as now. "labels": all the rows, with fewer labels."""
    sampled: bool
    """The table is so large that a quick model learns from a sample of even half of it."""

    def conclusion(self, metric: str) -> str:
        rows, labels = self.curves["rows"].gain, self.curves["labels"].gain
        if rows is None or labels is None:
            return "Half of the data is too little to train on, so get more of both rows and labels."
        helps = [gain.low > 0 and gain.value >= WORTHWHILE for gain in (rows, labels)]
        if all(helps):
            advice = "More labels should help, and so should more rows."
        elif any(helps):
            advice = "More labels on the rows that you have should help." if helps[1] else "More rows should help."
        elif max(rows.high, labels.high) >= 2 * WORTHWHILE:
            advice = "The curves are too noisy to say that more rows or labels would help."
        else:
            advice = "More rows or labels would add only a little, so better columns are likelier to help."
        if self.sampled:
            advice += " The table is large enough for these models to learn from a sample, which flattens the curves."
        by_rows, by_labels = (f"{g.value:+z.2f} ({g.low:+z.2f} to {g.high:+z.2f})" for g in (rows, labels))
        return f"{advice} The last doubling of the rows moved {metric} by {by_rows}, and of the labels by {by_labels}."


def growth(run: Run, table: Table, follower: Follower) -> Growth:
    """Quick models on subsamples, all scored on the same test rows, so that their differences are steady."""
    (frame, groups, _), columns = fit_inputs(table, run.spec), run.model.features.columns
    frame, labels, held = frame[list(columns)], run.fit.labels, run.fit.held
    rng, settings = np.random.default_rng(0), Settings(preset="quick", theta=run.spec.settings.theta)
    together = labels.unit
    for codes in (groups, _spread(held.groups, held.rows, labels.n)):
        together = together if codes is None else join_groups(together, codes)
    tests, luck = _test_parts(run, rng), rng.permutation(together.max() + 1)[together] / (together.max() + 1)
    points = [("rows", 1.0), *product(("rows", "labels"), SHARES[::-1])]

    def predict(task: tuple[tuple[str, float], tuple[np.ndarray, np.ndarray]]) -> np.ndarray | None:
        follower.pulse()
        (what, share), (test, _) = task
        of_rows, of_labels = (share, 1.0) if what == "rows" else (1.0, share)
        rows = np.flatnonzero(~np.isin(together, together[held.rows[test]]) & (luck < of_rows))
        with suppress(InputError):  # too little is left to train on
            if len(rows):
                some = labels.take(rows).fewer(of_labels, np.random.default_rng(1))
                own = None if groups is None else groups[rows]
                model = fit(frame.iloc[rows], some, settings, own, columns, Follower(cancel=follower.cancel)).model
                # Shifted, so that every model's own threshold falls at one half.
                return model.probability(frame.iloc[held.rows[test]], follower.pulse) + 0.5 - model.threshold
        return None

    predicted = iter(in_parallel(predict, list(product(points, tests)), follower, "models"))
    test, weight = (np.concatenate(part) for part in zip(*tests, strict=True))
    judged, draws = run.fit.held_labels.take(test, weight), Draws(weight, held.groups[test], DRAWS)
    drawn = {}
    for point in points:
        parts = [part for _ in tests if (part := next(predicted)) is not None]
        if len(parts) == len(tests):
            drawn[point] = scores_of(judged, np.concatenate(parts).clip(0, 1), 0.5, draws)[labels.headline]
    if points[0] not in drawn:
        raise InputError("There are too few rows or labels to draw learning curves. Get more of both.")
    sampled = row_budget(labels, len(run.model.features.roles), settings.preset) < labels.n / 2
    return Growth({what: _curve(what, drawn) for what in ("rows", "labels")}, sampled)


def _spread(codes: np.ndarray, rows: np.ndarray, n: int) -> np.ndarray:
    spread = np.full(n, -1)
    spread[rows] = codes
    return spread


def _test_parts(run: Run, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """Positions among the held-out rows, with weights. Each part stands for about a fifth of the table."""
    held, labels = run.fit.held, run.fit.held_labels
    parts = max(1, round(5 * held.weight.sum() / run.fit.labels.n))
    part, found = deal(labels, held.groups, parts, rng), []
    for k in range(min(part.max() + 1, 3, -(-ENOUGH * parts // max(labels.evidence, 1)))):
        rows = np.flatnonzero(part == k)
        kept, weight = thin(labels.take(rows), max(TEST_CELLS // labels.width, 2000), rng)
        found.append((rows[kept], weight))
    return found


def _curve(what: str, drawn: dict[tuple[str, float], np.ndarray]) -> Curve:
    own = {share: drawn[what, share] for share in SHARES if (what, share) in drawn} | {1.0: drawn["rows", 1.0]}
    gain = None
    if 0.5 in own:
        change = own[1.0] - own[0.5]
        gain = Estimate(float(change[0]), *np.quantile(change, [0.05, 0.95]).tolist())
    return Curve(tuple(own), tuple(intervals({"": scores})[""] for scores in own.values()), gain)
