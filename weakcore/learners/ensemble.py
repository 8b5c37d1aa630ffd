"""Train the boosted trees and the learners that may join them, and blend those that held-out rows speak for."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
from msgspec import Struct

from weakcore.learners import presets
from weakcore.learners.basis import LinearModel
from weakcore.learners.blend import Mix, mix, weighted_sum
from weakcore.learners.boosting import BoostedTrees
from weakcore.learners.callback import LEARNING_ENDS, LEARNING_STARTS, Callback
from weakcore.learners.network import Networks
from weakcore.learners.problem import Problem
from weakcore.learners.screening import Narrow
from weakcore.learners.step import Learned, Member, Step
from weakcore.learners.stopping import BestStage, best_stage, lockstep, report_progress
from weakcore.settings import Settings
from weakcore.splits.splitter import each_fold_and_the_rest

LEAST_SHARE = 0.04
"""A learner with less of the blend than this is not worth its time in predicting."""
BOOSTING_ENDS = 0.45
"""On the progress bar. The boosted trees usually take about half of the wait."""


class Blend(Struct, frozen=True, eq=False):
    """bias + Σ weight · member's scores. `weights` has shape (n_members,), and `bias` (K,)."""

    members: tuple[BoostedTrees | LinearModel | Networks | Narrow, ...]
    weights: np.ndarray
    bias: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        return weighted_sum(self.weights, [member.scores(X) for member in self.members], self.bias)


def learn(problem: Problem, settings: Settings, callback: Callback) -> Learned:
    """The likelihood's parameters, such as the prior, are estimated again whenever there is a better ranking."""
    pilot_scores = None
    if not problem.labels.has_parameters:
        callback.on_progress(LEARNING_STARTS, "Estimating the prior")
        pilot = presets.pilot(problem.without_refit(), settings)
        pilot_scores = best_stage(pilot, callback.silent()).held_out_scores
        problem = with_parameters(problem, pilot_scores)
    if settings.preset == "published":
        return _learn_published(problem, settings, callback)._replace(pilot_scores=pilot_scores)

    boosted = best_stage(presets.boosting(problem, settings), callback, (LEARNING_STARTS, BOOSTING_ENDS), live=True)
    problem = with_parameters(problem, boosted.held_out_scores)
    others = presets.others(problem, settings)
    cost_so_far = np.cumsum([0] + [learner.cost for learner in others])
    progress_so_far = np.interp(cost_so_far, cost_so_far[[0, -1]], [BOOSTING_ENDS, LEARNING_ENDS])
    spans = pairwise(progress_so_far)  # each learner's part of the progress bar
    trained = [best_stage(learner, callback, span) for learner, span in zip(others, spans, strict=True)]
    return blend(problem, [boosted, *trained])


def steps(problem: Problem, settings: Settings) -> Iterator[Step]:
    """The boosted trees alone, round by round, for a curve to compare with."""
    learner = presets.boosting(problem, settings)
    return (step for step, _ in lockstep(learner, 1, calibrated=settings.preset == "published"))


def blend(problem: Problem, trained: list[BestStage]) -> Learned:
    """Mix all the learners, drop those with a small share, and mix the rest again."""
    scores = [one.held_out_scores for one in trained]
    full_mix = mix(problem.held_out_labels, scores)
    chosen = np.flatnonzero(full_mix.weights >= LEAST_SHARE * full_mix.weights.sum())
    problem = with_parameters(problem, full_mix.scores(scores))
    pruned_mix = mix(problem.held_out_labels, [scores[k] for k in chosen])
    scorer = Blend(tuple(trained[k].model() for k in chosen), pruned_mix.weights, pruned_mix.bias)

    weights = np.bincount(chosen, pruned_mix.weights, minlength=len(trained))  # 0 for a dropped learner
    shares = weights / (weights.sum() or 1)
    # To be shown: each learner alone, with its scores rescaled as a blend of one, and the number of its best stage.
    members = [
        Member(one.learner.name, one.calibration.scores([one.held_out_scores]), share, one.number)
        for one, share in zip(trained, shares, strict=True)
    ]
    chosen_without = [one.chosen_without for one in trained]
    held_out_scores = cross_fitted_scores(problem, scores, chosen_without, pruned_mix._replace(weights=weights))
    return Learned(scorer, problem.labels, held_out_scores, members)


def cross_fitted_scores(
    problem: Problem, scores: list[np.ndarray], chosen_without: list[dict[int, np.ndarray]], final: Mix
) -> np.ndarray:
    """Each fold's held-out scores, at the stages and with the weights that the other folds choose.

    Both lists have an entry for each learner. `scores` are (m, K), at its best stage. `chosen_without` maps a fold to
    the (m, K) scores at the stage where early stopping on the other folds alone would have ended.
    """
    labels, blended = problem.held_out_labels, final.scores(scores)
    for fold, own, others in each_fold_and_the_rest(problem.held_out_fold):
        members = [by_fold[fold] for by_fold in chosen_without]
        by_others = mix(labels.take(others), [member[others] for member in members], near=final)
        blended[own] = by_others.scores([member[own] for member in members])
    return blended


def with_parameters(problem: Problem, held_out_scores: np.ndarray) -> Problem:
    return replace(problem, labels=problem.labels.fit_parameters(problem.held_out_labels, held_out_scores))


def _learn_published(problem: Problem, settings: Settings, callback: Callback) -> Learned:
    """All the rounds, with no early stop and no calibration."""
    learner = presets.boosting(problem, settings)
    stride = 1 if callback.wants_every_step else learner.judged_every
    for step, stages in lockstep(learner, stride, calibrated=True):
        report_progress(callback, learner, step, (LEARNING_STARTS, LEARNING_ENDS))
        callback.on_step(step)
        last_stages = stages
    trees = learner.merge([stage.model() for stage in last_stages])
    scorer = Blend((trees,), np.ones(1), np.zeros(problem.labels.n_outputs))
    return Learned(scorer, problem.labels, step.held_out_scores(), [])
