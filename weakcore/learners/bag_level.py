"""The probability that a whole bag is positive, where the rows' own answer can be bettered.

That answer is blended, by the likelihood of held-out bags, with others:

- Where positives cluster, the bag's highest row score. The rows' answer takes all exposed bags to have one rate of
  positives, and this still finds a bag that has fewer.
- Where bags are few, extra trees and a kernel ridge on each bag's range of values. In small real sets the bag as a
  whole often tells more than any one row.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from msgspec import Struct, field
from scipy.special import expit

from weakcore.labels.bags.likelihood import INDEPENDENT, Bags, bag_scores
from weakcore.labels.bags.scores import bag_metrics
from weakcore.labels.metrics import Draws, Resampler
from weakcore.learners.basis import Basis, LinearModel
from weakcore.learners.blend import Mix, mix
from weakcore.learners.forest import Forest, TreeGrower, TreeSettings
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.ridge import CrossFittedRidge, Design, choose_penalty
from weakcore.learners.scaling import Scaler
from weakcore.settings import Settings
from weakcore.splits.splitter import FoldPlan, Splitter, each_fold_and_the_rest

LEAST_BAGS, MOST_BAGS = 30, 1500
"""For learners of ranges. Fewer bags can't show whether they help, and with more the rows do as well."""
N_FOLDS, N_REPEATS = 6, 4
"""Bags are few, so their cross-validation is repeated, and each bag's held-out answer is a mean over the repeats."""
N_TREES, MOST_SPLIT_FEATURES = 120, 200
N_LANDMARKS, KERNEL_SHARPNESS = 400, 0.5
MOST_LOG_ODDS = 8
"""Rows multiply their evidence, so their answer can be very sure and wrong. It is held to 1 in 3,000."""
RATE_TO_LOG_ODDS = 6
"""Puts a rate from 0 to 1 on about the scale of log-odds, from −3 to 3."""


class BagModel(Struct, frozen=True, eq=False):
    members: tuple[Forest | LinearModel, ...]
    """Each gives a bag's rate from its ranges."""
    weights: np.ndarray
    bias: np.ndarray
    clustering: np.ndarray = field(default_factory=INDEPENDENT.copy)
    """As in `Bags`."""

    def scores(self, X: np.ndarray, row_scores: np.ndarray, bag: np.ndarray) -> np.ndarray:
        """(bags,) log-odds, from the rows' (n, d) features, (n, 1) scores and (n,) bags."""
        answers = _answers_of_rows(row_scores, bag, self.clustering)
        if self.members:
            ranges = _ranges(X, bag)
            answers += [_as_log_odds(member.scores(ranges)) for member in self.members]
        return Mix(self.weights, self.bias, 0).scores(answers)[:, 0]


class LearnedBags(NamedTuple):
    model: BagModel
    held_out_probability: np.ndarray
    """For each held-out row, its bag's."""
    estimate: Callable[[Resampler], Draws]


def learn_bags(problem: Problem, held_out_scores: np.ndarray, settings: Settings) -> LearnedBags | None:
    """None where the rows' answer, as independent rows give it, is to stand alone."""
    labels = cast(Bags, problem.held_out_labels)
    few_bags = LEAST_BAGS <= len(labels.sizes) <= MOST_BAGS
    with_ranges = settings.preset == "best" and labels.is_ambiguous and few_bags
    if not (with_ranges or labels.shift):
        return None
    first_rows = np.unique(labels.bag, return_index=True)[1]
    bags = labels.without_parameters().take(first_rows)
    answers = _answers_of_rows(held_out_scores, labels.bag, labels.clustering)
    members: tuple[Forest | LinearModel, ...] = ()
    if with_ranges:
        members, held_out_rates = _learn_from_ranges(problem, labels.bag, bags, first_rows)
        answers += map(_as_log_odds, held_out_rates)
    blend = mix(bags, answers)
    scores = _cross_fitted_scores(bags, answers, problem.held_out_fold[first_rows], blend)
    model = BagModel(members, blend.weights, blend.bias, labels.clustering)
    return LearnedBags(model, expit(scores)[labels.bag], partial(bag_metrics, labels, scores))


def _answers_of_rows(row_scores: np.ndarray, bag: np.ndarray, clustering: np.ndarray) -> list[np.ndarray]:
    """Each is (bags, 1) log-odds."""
    answers = [bag_scores(row_scores, bag, clustering)]
    if clustering.size:
        highest = np.full(len(answers[0]), -np.inf, row_scores.dtype)
        np.maximum.at(highest, bag, row_scores[:, 0])
        answers.append(highest)
    return [answer[:, None].clip(-MOST_LOG_ODDS, MOST_LOG_ODDS) for answer in answers]


def _as_log_odds(rate: np.ndarray) -> np.ndarray:
    return RATE_TO_LOG_ODDS * (rate - 0.5)


def _ranges(X: np.ndarray, bag: np.ndarray) -> np.ndarray:
    """(bags, 2d) each bag's lowest and highest value of every feature."""
    order = np.argsort(bag, kind="stable")
    starts = np.searchsorted(bag[order], np.arange(bag.max() + 1))
    by_bag = X[order]
    return np.hstack([np.minimum.reduceat(by_bag, starts), np.maximum.reduceat(by_bag, starts)])


def _learn_from_ranges(
    problem: Problem, bag: np.ndarray, bags: Bags, first_rows: np.ndarray
) -> tuple[tuple[Forest, LinearModel], list[np.ndarray]]:
    """The two learners, and the (bags, 1) held-out rates of each. `bags` has one row for each held-out bag."""
    rng = problem.rng(Stream.BAG_RANGES)
    ranges = _ranges(problem.X[problem.held_out], bag)
    splitter = Splitter(problem.splitter.groups[problem.held_out[first_rows]])  # not by time: each bag needs an answer
    folds = [fold for _ in range(N_REPEATS) for fold in splitter.split(bags, FoldPlan(N_FOLDS, N_FOLDS), rng)]

    grower = TreeGrower(ranges, bags.observed, bags.weight, problem.check_cancelled)
    split_features = min(ranges.shape[1] // 3 + 1, MOST_SPLIT_FEATURES)
    trees = TreeSettings(random_thresholds=True, max_features=split_features, min_samples_leaf=1)
    forest, forest_rates = grower.cross_fit(folds, trees, N_TREES, lambda _, train: train, int(rng.integers(2**31)))

    kernel = Basis.kernel(Scaler.fit(ranges, rng), ranges, N_LANDMARKS, rng, sharpness=KERNEL_SHARPNESS)
    design = Design(kernel, ranges, bags.weight / bags.min_weight, problem.check_cancelled)
    penalty = choose_penalty(design, folds[:N_FOLDS], bags.observed)
    coefficients, ridge_rates = CrossFittedRidge(design, folds, penalty).fit(bags.observed)
    return (forest, design.model(coefficients)), [forest_rates, ridge_rates]


def _cross_fitted_scores(bags: Bags, answers: list[np.ndarray], fold: np.ndarray, final: Mix) -> np.ndarray:
    """(bags,) each fold's log-odds, with the weights that the other folds choose."""
    scores = final.scores(answers)
    for _, own, others in each_fold_and_the_rest(fold):
        theirs = mix(bags.take(others), [answer[others] for answer in answers], near=final)
        scores[own] = theirs.scores([answer[own] for answer in answers])
    return scores[:, 0]
