"""The one boosting loop: LightGBM on whatever gradient and hessian the labels supply."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import lightgbm
import numpy as np
from msgspec import Struct

from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.leaf_masks import LeafMasks
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.trees import Nodes, Trees, read_booster
from weakcore.settings import Settings
from weakcore.splits.splitter import Fold

FIXED_PARAMS = {
    "objective": "none",
    "metric": "none",
    "verbose": -1,
    # One thread and one way of building histograms give the same model on any machine. Folds run side by side.
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    # One binned table serves learners with different sizes of leaf, and the features hold no blanks.
    "feature_pre_filter": False,
    "use_missing": False,
}
BINNING_PARAMS = ("max_bin", "min_data_in_bin", "bin_construct_sample_cnt")
LEAST_HESSIAN = 1e-12
"""On a hessian of 0, LightGBM silently gives a model that predicts 0."""
MOST_ROUNDS_UNJUDGED, LEAST_JUDGEMENTS = 10, 4
"""Judging costs about as much as a round, and the held-out loss changes little from one to the next."""
MANY_ROWS = 500
"""From so many rows, making the tables of `LeafMasks` takes less time than they save."""
SEEDS = 2**30
"""LightGBM's seeds must fit a 32-bit integer."""


class BoostedTrees(Struct, frozen=True, eq=False, dict=True):
    """Output k is start[k] plus the values of the leaves that a row reaches in trees k, k + K, k + 2K and so on.

    `values` has shape (n_nodes,), and `start` (K,).
    """

    trees: Trees
    values: np.ndarray
    start: np.ndarray

    def __post_init__(self) -> None:
        if self.values.shape != self.trees.left.shape or self.start.ndim != 1 or not len(self.start):
            raise ValueError("the boosted trees' values and nodes disagree")

    @classmethod
    def mean_of(cls, models: Sequence[tuple[Nodes | Trees, np.ndarray]], start: np.ndarray) -> BoostedTrees:
        """From each model's trees and the values of their nodes."""
        trees, values = zip(*models, strict=True)
        mean_values = np.concatenate(values) / len(models)
        return cls(Trees.concatenate(trees), mean_values.astype(np.float32), start)

    @cached_property
    def _masks(self) -> LeafMasks | None:
        return LeafMasks.of(self.trees, self.values)

    def scores(self, X: np.ndarray) -> np.ndarray:
        n_outputs = len(self.start)
        if len(X) >= MANY_ROWS and self._masks:
            return self._masks.sums(X, n_outputs) + self.start
        scores = np.empty((len(X), n_outputs))
        for rows, leaves in self.trees.apply(X):
            values = self.values.take(leaves)
            for output in range(n_outputs):
                scores[rows, output] = values[output::n_outputs].sum(axis=0, dtype=float)
        return scores + self.start


class Boosting(Learner):
    """Newton boosting (Chen and Guestrin, 2016) from the labels' initial scores.

    Each round adds a tree for each output, whose leaves hold −Σ gradient / (Σ curvature + λ) over their rows. Random
    splits resist memorising and best splits find sharp edges, so rounds take turns with them.
    """

    name = "boosted trees"
    patience = 3

    def __init__(self, problem: Problem, n_rounds: int, most_rows: int, params: Mapping[str, Any]) -> None:
        """A fold learns from about `most_rows` of its rows. `params` are LightGBM's."""
        super().__init__(problem)
        self.n_stages, self.most_rows = n_rounds, most_rows
        self.judged_every = int(np.clip(n_rounds // LEAST_JUDGEMENTS, 1, MOST_ROUNDS_UNJUDGED))
        self.params = {**FIXED_PARAMS, "num_class": problem.labels.n_outputs, **params}
        self.start = problem.labels.initial_scores()
        self.binned, self.can_split = _binned(problem, params)

    def train(self, fold: Fold) -> Iterator[Stage]:
        rng = self.problem.rng(Stream.BOOSTING, fold.number)
        rows, labels = self._training_rows(fold, rng)
        params = self.params | {"feature_fraction_seed": int(rng.integers(SEEDS))}
        booster = lightgbm.Booster(params, self.binned.subset(rows.tolist()))
        if len(fold.held_out):
            booster.add_valid(self.binned.subset(fold.held_out.tolist()), "held out")

        def objective(raw: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
            return for_lightgbm(partial(self._derivatives, labels), raw, self.start)

        def scores_of(X: np.ndarray) -> np.ndarray:
            return np.reshape(booster.predict(X, raw_score=True, num_threads=1), (len(X), -1)) + self.start

        held_out_scores = partial(self._running_scores, booster.eval_valid)
        risk_terms = partial(self._risk_terms, labels, booster)
        for number in range(1, self.n_stages + 1):
            self.problem.check_cancelled()
            splits = {"extra_trees": self._splits_at_random(number), "extra_seed": int(rng.integers(SEEDS))}
            # LightGBM keeps its verbosity for each thread, and a fold's rounds may run on different ones.
            booster.reset_parameter(splits | {"verbose": -1})
            if self.can_split:
                booster.update(fobj=objective)
            yield Stage(held_out_scores, partial(read_booster, booster, number), scores_of, risk_terms)

    def merge(self, models: Sequence[tuple[Nodes, np.ndarray]]) -> BoostedTrees:
        return BoostedTrees.mean_of(models, self.start)

    def _training_rows(self, fold: Fold, rng: np.random.Generator) -> tuple[np.ndarray, WeakLabels]:
        return self.problem.subsample(fold.train, self.most_rows, rng)

    def _derivatives(self, labels: WeakLabels, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return labels.gradient(scores), labels.curvature(scores)

    def _splits_at_random(self, round_number: int) -> bool:
        return round_number % 2 == 0

    def _risk_terms(self, labels: WeakLabels, booster: lightgbm.Booster) -> dict[str, float]:
        return {}

    def _running_scores(self, evaluate: Callable[..., Any]) -> np.ndarray:
        """The scores that a booster keeps up to date as it trains. LightGBM shows them only to a metric."""
        seen = [np.empty(0)]

        def metric(raw: np.ndarray, _: object) -> tuple[str, float, bool]:
            seen.append(raw)
            return "", 0.0, True

        evaluate(metric)
        return seen[-1].reshape(-1, len(self.start)) + self.start


class PublishedBoosting(Boosting):
    """The labels' published objective under LightGBM's defaults: from a score of 0, on all rows, with best splits."""

    def __init__(self, problem: Problem, n_rounds: int, settings: Settings) -> None:
        super().__init__(problem, n_rounds, len(problem.X), {})
        self.settings, self.start = settings, np.zeros(problem.labels.n_outputs)

    def _training_rows(self, fold: Fold, rng: np.random.Generator) -> tuple[np.ndarray, WeakLabels]:
        rows, for_training = super()._training_rows(fold, rng)
        return rows, self.problem.labels.take(rows, for_training.weight)

    def _derivatives(self, labels: WeakLabels, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return labels.published_objective(scores, self.settings)

    def _splits_at_random(self, round_number: int) -> bool:
        return False

    def _risk_terms(self, labels: WeakLabels, booster: lightgbm.Booster) -> dict[str, float]:
        return labels.risk_terms(self._running_scores(booster.eval_train))


def for_lightgbm(
    derivatives: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], raw: np.ndarray, start: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and hessian at `start` + `raw`, in the shape of `raw`. `derivatives` works on (n, K) scores."""
    gradient, hessian = derivatives((raw.reshape(len(raw), -1) + start).astype(np.float32))
    return gradient.reshape(raw.shape), np.maximum(hessian, LEAST_HESSIAN).reshape(raw.shape)


def _binned(problem: Problem, params: Mapping[str, Any]) -> tuple[lightgbm.Dataset, bool]:
    """The features in LightGBM's bins, and whether any has several. Without such a one, a round would fail."""
    binning = {name: params[name] for name in BINNING_PARAMS if name in params}
    key = ("bins", *binning.values())
    if key not in problem.cache:
        binned = lightgbm.Dataset(problem.X, np.zeros(len(problem.X)), params=FIXED_PARAMS | binning).construct()
        problem.cache[key] = binned, any(binned.feature_num_bin(column) for column in range(problem.X.shape[1]))
    return problem.cache[key]
