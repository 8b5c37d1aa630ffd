"""The one boosting loop: LightGBM on whatever gradient and hessian the labels supply."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import lightgbm
import numpy as np
from msgspec import Struct

from weakcore.learners.learner import Learner, Stage
from weakcore.learners.problem import Problem
from weakcore.learners.trees import Nodes, Trees, read_booster
from weakcore.settings import Settings
from weakcore.splits.splitter import Fold

BASE = {
    "objective": "none",
    "metric": "none",
    "verbose": -1,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "feature_pre_filter": False,
    "use_missing": False,
}
LEAST_HESSIAN = 1e-12


class BoostedTrees(Struct, frozen=True, eq=False, tag="boosted trees"):
    trees: Trees
    values: np.ndarray
    """What each node adds to its tree's output. Tree t serves output t mod K."""
    start: np.ndarray

    def __post_init__(self) -> None:
        if self.values.shape != self.trees.left.shape or self.start.ndim != 1 or not len(self.start):
            raise ValueError("the boosted trees' values and nodes disagree")

    def scores(self, X: np.ndarray) -> np.ndarray:
        n_outputs = len(self.start)
        scores = np.empty((len(X), n_outputs))
        for rows, leaves in self.trees.apply(X):
            values = self.values.take(leaves)
            for output in range(n_outputs):
                scores[rows, output] = values[output::n_outputs].sum(axis=0, dtype=float)
        return scores + self.start


class Boosting(Learner):
    name = "boosted trees"

    def __init__(
        self, problem: Problem, rounds: int, rows: int, params: Mapping[str, Any], published: Settings | None = None
    ) -> None:
        """With `published`, that objective is followed from a score of 0, as its authors do."""
        super().__init__(problem)
        self.stages, self.stride, self.patience = rounds, max(1, min(10, rounds // 4)), 3
        self.rows, self.published = rows, published
        self.params = {**BASE, "num_class": problem.labels.n_outputs, **params}
        self.start = np.zeros(problem.labels.n_outputs) if published else problem.labels.initial_scores()
        binning = {name: value for name, value in params.items() if "bin" in name}
        key = ("bins", *binning.values())
        if key not in problem.cache:
            data = lightgbm.Dataset(problem.X, np.zeros(len(problem.X)), params=BASE | binning).construct()
            problem.cache[key] = data, any(data.feature_num_bin(j) for j in range(problem.X.shape[1]))
        self.binned, self.splittable = problem.cache[key]

    def train(self, fold: Fold) -> Iterator[Stage]:
        rng = self.problem.rng(1, fold.number)
        rows, labels = self.problem.subsample(fold.train, self.rows, rng)
        if self.published:
            labels = self.problem.labels.take(rows, labels.weight)
        params = self.params | {"feature_fraction_seed": int(rng.integers(2**30))}
        booster = lightgbm.Booster(params, self.binned.subset(rows.tolist()))
        if len(fold.held_out):
            booster.add_valid(self.binned.subset(fold.held_out.tolist()), "held")

        def objective(raw: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
            scores = (raw.reshape(len(rows), -1) + self.start).astype(np.float32)
            if self.published:
                gradient, hessian = labels.published_objective(scores, self.published)
            else:
                gradient, hessian = labels.gradient(scores), labels.curvature(scores)
            return gradient.reshape(raw.shape), np.maximum(hessian, LEAST_HESSIAN).reshape(raw.shape)

        def running(evaluate: Callable[..., Any]) -> np.ndarray:
            """LightGBM shows its running scores only to a metric."""
            seen = [np.empty(0)]

            def metric(raw: np.ndarray, _: object) -> tuple[str, float, bool]:
                seen.append(raw)
                return "", 0.0, True

            evaluate(metric)
            return seen[-1].reshape(-1, labels.n_outputs) + self.start

        def scores_of(X: np.ndarray) -> np.ndarray:
            return np.reshape(booster.predict(X, raw_score=True, num_threads=1), (len(X), -1)) + self.start

        def terms() -> dict[str, float]:
            return labels.risk_terms(running(booster.eval_train)) if self.published else {}

        held_out_scores = partial(running, booster.eval_valid)
        for round_ in range(1, self.stages + 1):
            self.problem.check_cancelled()
            # Random splits resist memorising and best splits find sharp edges, so they take turns. Silence has to be
            # asked for again, as LightGBM keeps it per thread and a fold's rounds may run on different ones.
            random = round_ % 2 == 0 and not self.published
            booster.reset_parameter({"extra_trees": random, "extra_seed": int(rng.integers(2**30)), "verbose": -1})
            if self.splittable:
                booster.update(fobj=objective)
            yield Stage(held_out_scores, partial(read_booster, booster, round_), scores_of, terms)

    def merge(self, models: Sequence[tuple[Nodes, np.ndarray]]) -> BoostedTrees:
        nodes, values = zip(*models, strict=True)
        mean_values = np.concatenate(values) / len(models)
        return BoostedTrees(Trees.concatenate(nodes), mean_values.astype(np.float32), self.start)
