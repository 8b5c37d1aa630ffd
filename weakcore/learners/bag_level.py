"""A model of whole bags, for when there are few of them.

A row model assumes that one row decides a bag. In small real sets the bag as a whole often tells more, so learners on
each bag's range of values join the row model's own answer, where held-out bags speak for them.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from msgspec import Struct
from scipy.special import expit

from weakcore.labels.bags.likelihood import Bags, bag_scores
from weakcore.labels.bags.scores import bag_metrics
from weakcore.labels.metrics import Draws, Resampler
from weakcore.learners.basis import Basis, LinearModel
from weakcore.learners.blend import Mix, mix
from weakcore.learners.forest import Forest, TreeGrower, TreeSettings
from weakcore.learners.problem import Problem
from weakcore.learners.ridge import CrossFittedRidge, Design, choose_penalty
from weakcore.learners.scaling import Scaler
from weakcore.settings import Settings
from weakcore.splits.splitter import FoldPlan

MOST_BAGS = 1500
LEAST_BAGS = 30
N_FOLDS, N_REPEATS = 6, 4
"""Bags are few, so their cross-validation is repeated, and each bag's held-out answer is a mean over the repeats."""
N_LANDMARKS = 400


def _ranges(X: np.ndarray, bag: np.ndarray) -> np.ndarray:
    """Each bag's lowest and highest value of every feature."""
    order = np.argsort(bag, kind="stable")
    X, starts = X[order], np.searchsorted(bag[order], np.arange(bag.max() + 1))
    return np.hstack([np.minimum.reduceat(X, starts), np.maximum.reduceat(X, starts)])


def _log_odds(row_scores: np.ndarray, bag: np.ndarray, *rates: np.ndarray) -> list[np.ndarray]:
    """The row model's answer and the others' rates, on about one scale."""
    return [bag_scores(row_scores, bag)[:, None].clip(-8, 8), *(6 * (rate - 0.5) for rate in rates)]


class BagModel(Struct, frozen=True, eq=False):
    members: tuple[Forest | LinearModel, ...]
    weights: np.ndarray
    bias: np.ndarray

    def scores(self, X: np.ndarray, row_scores: np.ndarray, bag: np.ndarray) -> np.ndarray:
        ranges = _ranges(X, bag)
        answers = _log_odds(row_scores, bag, *(member.scores(ranges) for member in self.members))
        return Mix(self.weights, self.bias, 0).scores(answers)[:, 0]


class LearnedBags(NamedTuple):
    model: BagModel
    held_out_probability: np.ndarray
    """For each held-out row, its bag's."""
    estimate: Callable[[Resampler], Draws]


def learn_bags(problem: Problem, held_out_scores: np.ndarray, settings: Settings) -> LearnedBags | None:
    labels = cast(Bags, problem.held_out_labels)
    if settings.preset != "best" or not labels.is_ambiguous:
        return None
    if not LEAST_BAGS <= len(labels.sizes) <= MOST_BAGS:
        return None
    first, rng = np.unique(labels.bag, return_index=True)[1], problem.rng(9)
    bags = labels.take(first)
    ranges = _ranges(problem.X[problem.held_out], labels.bag)
    splitter = problem.splitter.take(problem.held_out[first])
    folds = [fold for _ in range(N_REPEATS) for fold in splitter.split(bags, FoldPlan(N_FOLDS, N_FOLDS), rng)]
    grower = TreeGrower(ranges, bags.observed, bags.weight, problem.check_cancelled)
    trees = TreeSettings(random_thresholds=True, max_features=min(ranges.shape[1] // 3 + 1, 200), min_samples_leaf=1)
    forest, votes = grower.cross_fit(folds, trees, 120, lambda _, train: train, int(rng.integers(2**31)))
    kernel = Basis.kernel(Scaler.fit(ranges, rng), ranges, N_LANDMARKS, rng, sharpness=0.5)
    design = Design(kernel, ranges, bags.weight / bags.min_weight, problem.check_cancelled)
    penalty = choose_penalty(design, folds[:N_FOLDS], bags.observed)
    coefficients, left_out = CrossFittedRidge(design, folds, penalty).fit(bags.observed)
    ridge = design.model(coefficients)
    answers = _log_odds(held_out_scores, labels.bag, votes, left_out)
    found = mix(bags, answers)
    scores = found.scores(answers)[:, 0]
    model = BagModel((forest, ridge), found.weights, found.bias)
    return LearnedBags(model, expit(scores)[labels.bag], partial(bag_metrics, labels, scores))
