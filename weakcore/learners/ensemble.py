"""Train the boosted trees and the learners that may join them, and blend what held-out rows speak for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from weakcore.learners import presets
from weakcore.learners.basis import LinearModel
from weakcore.learners.blend import Mix, mix
from weakcore.learners.boosting import BoostedTrees
from weakcore.learners.callback import Callback
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.network import Networks
from weakcore.learners.problem import Problem
from weakcore.learners.screening import Narrow
from weakcore.learners.step import Learned, Member, Step
from weakcore.parallel import each
from weakcore.settings import Settings

LEAST_SHARE = 0.04
"""A learner with less of the blend than this is not worth its time in predicting."""


class Blend(Struct, frozen=True, eq=False, tag="blend"):
    members: tuple[BoostedTrees | LinearModel | Networks | Narrow, ...]
    weights: np.ndarray
    bias: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        return Mix(self.weights, self.bias, 0).scores([member.scores(X) for member in self.members])


class Kept(NamedTuple):
    """A learner at the stage that did best on held-out rows."""

    learner: Learner
    number: int
    stages: list[Stage]
    held_out_scores: np.ndarray
    calibration: Mix
    chosen_without: dict[int, np.ndarray]
    """By fold: every held-out row's scores at the stage that did best on the other folds."""

    def model(self) -> Any:
        return self.learner.merge([stage.model() for stage in self.stages])


def lockstep(learner: Learner, stride: int, calibrated: bool = False) -> Iterator[tuple[Step, list[Stage]]]:
    """Advance all folds together, `stride` stages at a time. With each step come the stages of the final model."""
    problem, done = learner.problem, 0
    runs = learner.teams()
    while done < learner.stages:
        count = min(stride, learner.stages - done)
        teams = each(lambda run, count=count: next(islice(run, count - 1, None)), runs)  # type: ignore[misc]
        stages = list(chain(*teams))
        done += count
        held = cache(partial(_held_out_scores, stages))
        predicting = [stage for stage, fold in zip(stages, problem.folds, strict=True) if fold.predicts]
        yield Step(done, problem, held, partial(_mean_scores, predicting), calibrated, stages[-1].terms), predicting


def _held_out_scores(stages: list[Stage]) -> np.ndarray:
    return np.concatenate([stage.held_out_scores() for stage in stages]).astype(np.float32)


def _mean_scores(stages: list[Stage], X: np.ndarray) -> np.ndarray:
    return np.mean([stage.scores(X) for stage in stages if stage.scores], axis=0)


def best_stage(learner: Learner, callback: Callback, span: tuple[float, float], live: bool = False) -> Kept:
    """Train until the calibrated held-out likelihood stops rising."""
    best: Kept | None = None
    idle = 0
    labels, fold = learner.problem.held_out_labels, learner.problem.held_out_fold
    fold_labels = {number: labels.take(np.flatnonzero(fold == number)) for number in np.unique(fold).tolist()}
    least_loss_without = dict.fromkeys(fold_labels, np.inf)
    chosen_without: dict[int, np.ndarray] = {}
    for step, stages in lockstep(learner, 1 if live and callback.wants_every_step else learner.stride):
        callback.on_progress(
            span[0] + (span[1] - span[0]) * step.number / learner.stages, f"Training the {learner.name}"
        )
        if live:
            callback.on_step(step)
        if step.number % learner.stride and step.number < learner.stages:
            continue
        scores = step.held_out_scores()
        calibration = mix(labels, [scores])
        for number, own in fold_labels.items():
            loss_without = calibration.loss - own.loss(calibration.scores([scores[fold == number]]))
            if loss_without < least_loss_without[number]:
                least_loss_without[number], chosen_without[number] = loss_without, scores
        idle += 1
        if best is None or calibration.loss < best.calibration.loss:
            best, idle = Kept(learner, step.number, stages, scores, calibration, chosen_without), 0
        if idle >= learner.patience:
            break
    assert best is not None
    return best


def with_parameters(problem: Problem, scores: np.ndarray) -> Problem:
    return replace(problem, labels=problem.labels.fit_parameters(problem.held_out_labels, scores))


def learn(problem: Problem, settings: Settings, callback: Callback) -> Learned:
    pilot_scores = None
    if not problem.labels.has_parameters:
        callback.on_progress(0.02, "Estimating the prior")
        pilot = presets.pilot(problem.without_refit(), settings)
        pilot_scores = best_stage(pilot, callback.silent(), (0, 0)).held_out_scores
        problem = with_parameters(problem, pilot_scores)
    if settings.preset == "published":
        return _learn_published(problem, settings, callback)._replace(pilot_scores=pilot_scores)
    kept = [best_stage(presets.boosting(problem, settings), callback, (0.03, 0.45), live=True)]
    problem = with_parameters(problem, kept[0].held_out_scores)
    others = presets.others(problem, settings)
    edges = np.interp(
        np.cumsum([0] + [other.cost for other in others]), [0, sum(other.cost for other in others)], [0.45, 0.92]
    )
    kept += [best_stage(other, callback, (edges[k], edges[k + 1])) for k, other in enumerate(others)]
    return blend(problem, kept)


def blend(problem: Problem, kept: list[Kept]) -> Learned:
    scores = [member.held_out_scores for member in kept]
    found = mix(problem.held_out_labels, scores)
    chosen = np.flatnonzero(found.weights >= LEAST_SHARE * found.weights.sum())
    problem = with_parameters(problem, found.scores(scores))
    found = mix(problem.held_out_labels, [scores[k] for k in chosen])
    shares = np.bincount(chosen, found.weights / (found.weights.sum() or 1), len(kept))
    members = [
        Member(m.learner.name, m.calibration.scores([m.held_out_scores]), share, m.number)
        for m, share in zip(kept, shares, strict=True)
    ]
    scorer = Blend(tuple(kept[k].model() for k in chosen), found.weights, found.bias)
    of_all = found._replace(weights=np.bincount(chosen, found.weights, len(kept)))
    return Learned(scorer, problem.labels, _cross_fitted_scores(problem, kept, of_all), members)


def _cross_fitted_scores(problem: Problem, kept: list[Kept], final: Mix) -> np.ndarray:
    """Each fold's held-out scores, at the stages and with the weights that the other folds choose."""
    labels, fold = problem.held_out_labels, problem.held_out_fold
    blended = final.scores([member.held_out_scores for member in kept])
    for number in np.unique(fold).tolist():
        own, others = fold == number, np.flatnonzero(fold != number)
        if len(others):
            scores = [member.chosen_without[number] for member in kept]
            theirs = mix(labels.take(others), [member[others] for member in scores], near=final)
            blended[own] = theirs.scores([member[own] for member in scores])
    return blended


def _learn_published(problem: Problem, settings: Settings, callback: Callback) -> Learned:
    learner = presets.boosting(problem, settings)
    for step, stages in lockstep(learner, 1 if callback.wants_every_step else learner.stride, calibrated=True):
        callback.on_progress(0.05 + 0.87 * step.number / learner.stages, f"Training the {learner.name}")
        callback.on_step(step)
        last_stages = stages
    scorer = Blend(
        (learner.merge([stage.model() for stage in last_stages]),), np.ones(1), np.zeros(problem.labels.n_outputs)
    )
    return Learned(scorer, problem.labels, step.held_out_scores(), [])


def steps(problem: Problem, settings: Settings) -> Iterator[Step]:
    """The boosted trees alone, round by round, for a curve to compare with."""
    return (step for step, _ in lockstep(presets.boosting(problem, settings), 1, settings.preset == "published"))
