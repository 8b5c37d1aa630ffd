"""Wide tables in which only some columns bear on the labels, and the rest would drown them.

Each fold chooses by its own training rows, so held-out scores stay honest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import Struct
from scipy.special import ndtr

from weakcore.learners.basis import LinearModel
from weakcore.learners.boosting import BoostedTrees
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.network import Networks
from weakcore.learners.problem import Problem
from weakcore.parallel import each
from weakcore.splits.splitter import Fold

WIDE = 100
LABELS_A_COLUMN = 20
"""With more than this, the learners tell the useful columns themselves."""
FALSE_SHARE, MOST_SHARE, SPARE = 0.3, 0.3, 20
BLOCK = 64


class Narrow(Struct, frozen=True, eq=False, tag="narrow"):
    """The mean of models that each read some of the features."""

    columns: tuple[np.ndarray, ...]
    models: tuple[BoostedTrees | LinearModel | Networks, ...]

    def scores(self, X: np.ndarray) -> np.ndarray:
        pairs = zip(self.models, self.columns, strict=True)
        return np.mean([model.scores(X.take(columns, 1)) for model, columns in pairs], axis=0)


def _standard(x: np.ndarray) -> np.ndarray:
    x -= x.mean(0)
    x /= np.sqrt(np.einsum("ij,ij->j", x, x) / len(x)) + 1e-12
    return x


def _strengths(problem: Problem) -> np.ndarray:
    """Folds x features: the z of a score test on the value or on its distance from the mean, for the best label."""
    labels, width = problem.labels, problem.X.shape[1]
    gradient = labels.gradient(np.tile(labels.initial_scores().astype(np.float32), (labels.n_rows, 1)))
    pulls = np.zeros((len(problem.folds), labels.n_outputs, labels.n_rows), np.float32)
    for pull, fold in zip(pulls, problem.folds, strict=True):
        own = gradient[fold.train] - gradient[fold.train].mean(0)
        pull[:, fold.train] = (own / (np.linalg.norm(own, axis=0) + 1e-12)).T

    def block(start: int) -> np.ndarray:
        problem.check_cancelled()
        x = _standard(_standard(problem.X[:, start : start + BLOCK].clip(-1e15, 1e15)).clip(-4, 4))
        return np.maximum(abs(pulls @ x), abs(pulls @ _standard(abs(x)))).max(1)

    return np.hstack(each(block, range(0, width, BLOCK)))


def _choose(problem: Problem) -> list[np.ndarray]:
    """By Benjamini and Hochberg's rule, with a few features to spare."""
    z, ranks = _strengths(problem), np.arange(1, problem.X.shape[1] + 1)
    # How many features would be this strong by chance, in either shape and with either sign for any label.
    by_chance = 4 * problem.labels.n_outputs * len(ranks) * np.sort(ndtr(-z))
    counts = np.where(by_chance <= FALSE_SHARE * ranks, ranks, 0).max(1)
    if np.median(by_chance[:, 0]) > 0.05 or np.median(counts) > MOST_SHARE * len(ranks):
        return []
    return [np.sort(np.argsort(-own, kind="stable")[: count + SPARE]) for own, count in zip(z, counts, strict=True)]


def screen(problem: Problem) -> list[tuple[np.ndarray, Problem]]:
    """Each fold's features, and the problem on just those. Empty unless some of many stand out."""
    width, labels = problem.X.shape[1], problem.labels
    if width <= WIDE or labels.n_labels > LABELS_A_COLUMN * width:
        return []
    key = ("screen", labels.naive_labels.tobytes())
    if key not in problem.cache:
        problem.cache[key] = [(columns, problem.X.take(columns, 1), {}) for columns in _choose(problem)]
    chosen = problem.cache[key][: len(problem.folds)]
    return [(columns, replace(problem, X=X, cache=shared)) for columns, X, shared in chosen]


class Screened(Learner):
    """Any learner, on each fold's own features."""

    def __init__(self, problem: Problem, make: Callable[[Problem], Learner]) -> None:
        super().__init__(problem)
        self.columns, narrow = zip(*screen(problem), strict=True)
        first, *_ = self.learners = each(make, narrow)
        self.name, self.cost = f"{first.name} on chosen columns", first.cost / 2
        self.stages, self.stride, self.patience = first.stages, first.stride, first.patience

    def train(self, fold: Fold) -> Iterator[Stage]:
        columns, learner = self.columns[fold.number], self.learners[fold.number]
        for stage in learner.train(fold):
            yield stage._replace(
                scores=lambda X, scores=stage.scores: scores(X.take(columns, 1)),  # type: ignore[misc]
                model=lambda model=stage.model: (columns, learner.merge([model()])),  # type: ignore[misc]
            )

    def merge(self, models: Sequence[Any]) -> Narrow:
        return Narrow(*zip(*models, strict=True))


def screened(problem: Problem, make: Callable[[Problem], Learner]) -> Learner:
    """The learner that `make` gives, on chosen features if there is a choice to make."""
    return Screened(problem, make) if screen(problem) else make(problem)
