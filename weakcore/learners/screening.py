"""Wide tables in which only some columns bear on the labels, and the rest would drown them.

Each fold chooses by its own training rows, so held-out scores stay honest.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct
from scipy.stats import false_discovery_control, norm

from weakcore.learners.basis import LinearModel
from weakcore.learners.boosting import BoostedTrees
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.network import Networks
from weakcore.learners.problem import Problem
from weakcore.parallel import each
from weakcore.splits.splitter import Fold

WIDE, LABELS_A_COLUMN = 100, 20
"""With no more columns than this, or more labels for each, the learners tell the useful columns themselves."""
TESTS_AN_OUTPUT = 4
"""A column's value and its distance from the mean, each with either sign."""
SIGNIFICANCE = 0.05
"""The strongest column must pass this level, with Bonferroni's correction, or nothing stands out."""
FALSE_DISCOVERY_RATE = 0.3
"""Generous, since losing a useful column costs more than keeping a useless one."""
SPARE_COLUMNS = 20
"""The next strongest are kept too, for the same reason."""
MOST_SHARE = 0.3
"""If more of the columns pass, the signal is spread too widely for screening to help."""
BLOCK_COLUMNS = 64
"""Bounds the working memory."""
MOST_DEVIATIONS, LARGEST_VALUE = 4, 1e15
"""A few wild values can't make a column significant, and no square overflows float32."""
TINY = 1e-12
"""Added to a norm, which a constant column lacks."""


class Narrow(Struct, frozen=True, eq=False):
    """The mean of models that each read some of the features."""

    columns: tuple[np.ndarray, ...]
    models: tuple[BoostedTrees | LinearModel | Networks, ...]

    def scores(self, X: np.ndarray) -> np.ndarray:
        pairs = zip(self.models, self.columns, strict=True)
        return np.mean([model.scores(X.take(columns, axis=1)) for model, columns in pairs], axis=0)


def screened(problem: Problem, make: Callable[[Problem], Learner]) -> Learner:
    """The learner that `make` gives, on chosen features if there is a choice to make."""
    return Screened(problem, make) if screen(problem) else make(problem)


def screen(problem: Problem) -> list[tuple[np.ndarray, Problem]]:
    """Each fold's columns, and the problem on just those. Empty unless some of many stand out."""
    n_features, labels = problem.X.shape[1], problem.labels
    if n_features <= WIDE or labels.n_labels > LABELS_A_COLUMN * n_features:
        return []
    # A pilot has only the first folds of the problem, and can use the whole problem's choice, but not the reverse.
    key = ("screen", labels.naive_labels.tobytes())
    if key not in problem.cache or 0 < len(problem.cache[key]) < len(problem.folds):
        problem.cache[key] = [(columns, problem.X.take(columns, axis=1), {}) for columns in _choose_columns(problem)]
    by_fold = problem.cache[key][: len(problem.folds)]
    return [(columns, replace(problem, X=X, cache=cache)) for columns, X, cache in by_fold]


class Screened(Learner):
    """Any learner, on each fold's own columns."""

    def __init__(self, problem: Problem, make: Callable[[Problem], Learner]) -> None:
        super().__init__(problem)
        self.columns, narrow_problems = zip(*screen(problem), strict=True)
        self.learners = each(make, narrow_problems)
        first = self.learners[0]
        self.name, self.cost = f"{first.name} on chosen columns", first.cost / 2
        self.n_stages, self.judged_every, self.patience = first.n_stages, first.judged_every, first.patience

    def train(self, fold: Fold) -> Iterator[Stage]:
        columns, learner = self.columns[fold.number], self.learners[fold.number]

        def scores(stage: Stage, X: np.ndarray) -> np.ndarray:
            assert stage.scores
            return stage.scores(X.take(columns, axis=1))

        def model(stage: Stage) -> tuple[np.ndarray, Any]:
            return columns, learner.merge([stage.model()])

        for stage in learner.train(fold):
            yield stage._replace(scores=partial(scores, stage), model=partial(model, stage))

    def merge(self, models: Sequence[tuple[np.ndarray, Any]]) -> Narrow:
        columns, narrow_models = zip(*models, strict=True)
        return Narrow(columns, narrow_models)


def _choose_columns(problem: Problem) -> list[np.ndarray]:
    """For each fold, those that pass Benjamini and Hochberg's rule, and a few to spare."""
    z = _score_tests(problem)
    n_features = z.shape[1]
    p_values = (TESTS_AN_OUTPUT * problem.labels.n_outputs * norm.sf(z)).clip(max=1)
    n_passing = (false_discovery_control(p_values, axis=1) <= FALSE_DISCOVERY_RATE).sum(axis=1)
    any_stands_out = n_features * np.median(p_values.min(axis=1)) <= SIGNIFICANCE
    if not any_stands_out or np.median(n_passing) > MOST_SHARE * n_features:
        return []
    strongest_first = np.argsort(-z, axis=1, kind="stable")
    return [np.sort(order[: n + SPARE_COLUMNS]) for order, n in zip(strongest_first, n_passing, strict=True)]


def _score_tests(problem: Problem) -> np.ndarray:
    """(n_folds, n_features) the largest |z| over the outputs, of a column's value and of its distance from the mean.

    By Rao's score test: z = g·x / |g|, where g is the centred gradient at the initial scores on the fold's training
    rows, and x the standardised column. It is about standard normal if the column has no bearing on the labels.
    """
    labels = problem.labels
    gradient = labels.gradient(np.tile(labels.initial_scores().astype(np.float32), (labels.n_rows, 1)))
    directions = np.zeros((len(problem.folds), labels.n_outputs, labels.n_rows), np.float32)
    for direction, fold in zip(directions, problem.folds, strict=True):
        centred = gradient[fold.train] - gradient[fold.train].mean(axis=0)
        direction[:, fold.train] = (centred / (np.linalg.norm(centred, axis=0) + TINY)).T

    def test_block(start: int) -> np.ndarray:
        problem.check_cancelled()
        raw = problem.X[:, start : start + BLOCK_COLUMNS].clip(-LARGEST_VALUE, LARGEST_VALUE)
        value = _standardise(_standardise(raw).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS))
        distance = _standardise(abs(value))
        return np.maximum(abs(directions @ value), abs(directions @ distance)).max(axis=1)

    return np.hstack(each(test_block, range(0, problem.X.shape[1], BLOCK_COLUMNS)))


def _standardise(columns: np.ndarray) -> np.ndarray:
    """In place."""
    columns -= columns.mean(axis=0)
    columns /= np.sqrt(np.einsum("ij,ij->j", columns, columns) / len(columns)) + TINY
    return columns
