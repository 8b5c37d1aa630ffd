"""How much work each preset does. All of it is counted in rows, rounds and steps, never in seconds."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from weakcore.labels.base import WeakLabels
from weakcore.learners.basis import Basis
from weakcore.learners.boosting import Boosting
from weakcore.learners.folds import Fold, Problem, deal, make_folds
from weakcore.learners.learner import Learner
from weakcore.learners.linear import Linear
from weakcore.learners.network import Network
from weakcore.learners.scaling import Scaler
from weakcore.learners.screening import screen, screened
from weakcore.settings import Settings

FEATURE_CELLS, LABEL_CELLS, LEAST_ROWS = 60_000_000, 5_000_000, 2000
PLENTY = 3000
"""With this many informative labels, a tenth of them is enough to judge a model by."""
LONG = 100_000
TREES = {"max_bin": 63, "lambda_l2": 1, "max_delta_step": 2}


def effort(labels: WeakLabels) -> float:
    """From 1 to 2: a table of over `LONG` rows gets more work, so that more rows give a better model."""
    return float(np.clip(np.sqrt(labels.weight.sum() / LONG), 1, 2))


def row_budget(labels: WeakLabels, width: int, preset: str) -> int:
    """How many rows are learned from. Beyond some multiple of the rarer label, more of the commoner teach little."""
    marked = int(labels.face.any(1).sum())
    rarer = min(marked, labels.n - marked) if labels.width == 1 else labels.n
    if preset == "best":
        most, useful = 30_000 if labels.cascade else LONG, max(20 * rarer, 20_000)
    elif preset == "quick":
        most, useful = 8_000 if labels.cascade else 12_000 if labels.width == 1 else 20_000, max(6 * rarer, 6_000)
    else:  # no extra effort: the published methods are slow enough as it is
        most = useful = 10_000 if labels.cascade else 200_000
    return int(max(min(most * effort(labels), useful, FEATURE_CELLS // width, LABEL_CELLS // labels.width), LEAST_ROWS))


def plan_folds(labels: WeakLabels, groups: np.ndarray, preset: str, rng: np.random.Generator) -> tuple[Fold, ...]:
    """Scarce labels are all held out in turn. An even number of models keeps two cores busy."""
    parts, models = (10, 2) if labels.evidence > PLENTY and labels.n > 12_000 else (6, 6)
    if preset == "quick":
        parts, models = (4, 2) if labels.evidence > PLENTY // 5 else (4, 4)
    if preset == "published":
        parts, models = (5, 1) if models == 2 else (5, 5)
    if labels.cascade:
        parts = models = 5
    return make_folds(deal(labels, groups, parts, rng), models)


def with_final_fold(problem: Problem) -> Problem:
    """The published method's model is trained on every row; the other folds only serve to score it."""
    everything = Fold(len(problem.folds), np.arange(len(problem.X)), np.empty(0, int))
    return replace(problem, folds=(*problem.folds, everything))


def boosting(problem: Problem, settings: Settings) -> Learner:
    """The learner whose curve is live."""
    if settings.preset == "published":
        return Boosting(problem, settings.rounds or 100, len(problem.X), {}, settings)
    return screened(problem, partial(_trees, settings=settings))


def _trees(problem: Problem, settings: Settings) -> Boosting:
    classes, width, folds = problem.labels.width, problem.X.shape[1], len(problem.folds)
    quick = settings.preset == "quick"
    rounds = int(np.clip((150 if quick else 600) / classes, 8, 24 if quick else 200))
    visits = 2.5e7 if quick else 7.5e8  # to a cell, over all trees; a row's own upkeep counts as thirty
    rows = max(int(visits / (rounds * classes * folds * (width + 30))), 5000 if quick else 12_000)
    params = TREES | {
        "learning_rate": float(np.clip(12 / rounds, 0.12, 0.4)),
        "num_leaves": 15 if quick or problem.labels.evidence < PLENTY else 31,
        "min_data_in_leaf": int(np.clip(len(problem.X) // 20, 1, 10)),
        "min_data_in_bin": 1,
        "bin_construct_sample_cnt": 1000 if quick else int(np.clip(2e6 / width, 1000, 4000)),
        "feature_fraction": float(np.clip(150 / width, 0.15, 0.4)) if width > 8 else 1,
    }
    return Boosting(problem, settings.rounds or rounds, int(rows * effort(problem.labels)), params)


def pilot(problem: Problem, settings: Settings) -> Learner:
    """A first ranking to read the prior from. Only the published method, which never revises it, needs a good one."""
    if settings.preset == "published":
        return boosting(problem, Settings())

    def hasty(problem: Problem) -> Boosting:
        learner = _trees(problem, Settings(preset=settings.preset, rounds=16))
        learner.stride, learner.rows, learner.params["learning_rate"] = learner.stages, min(learner.rows, 12_000), 0.4
        return learner

    return screened(problem, hasty)


def others(problem: Problem, settings: Settings) -> list[Learner]:
    """The learners that may join the boosted trees. Some see every column, for what screening can't find."""
    quick = settings.preset == "quick"
    learners = [screened(problem, make) for make in ([_quick_network] if quick else [_linear, _best_network])]
    if screen(problem):
        learners += [_trees(problem, Settings(preset="quick", rounds=settings.rounds))]
        learners += [] if quick else [_linear(problem)]
    return learners


def _scaler(problem: Problem) -> Scaler:
    if "scaler" not in problem.shared:
        problem.shared["scaler"] = Scaler.fit(problem.X, problem.rng(0))
    return problem.shared["scaler"]


def _linear(problem: Problem) -> Learner:
    return Linear(problem, Basis(_scaler(problem)), rows=max(4000, 100_000 // max(problem.labels.width, 8)), steps=20)


def _quick_network(problem: Problem) -> Learner:
    labels, scaler = problem.labels, _scaler(problem)
    hidden, steps = (64, 200) if labels.width == 1 else (128, 600)
    batch = 128 if labels.evidence < PLENTY else 256
    return Network(problem, scaler, (hidden, hidden), int(steps * effort(labels)), batch, stages=2, rate=0.015)


def _best_network(problem: Problem) -> Learner:
    """As many steps as sixty passes over the rows, or as a fixed number of multiplications allows."""
    labels, (n, width), plenty = problem.labels, problem.X.shape, len(problem.folds) == 2
    hidden, rate = (256, 0.004) if plenty and labels.width > 1 else (128, 0.006)
    batch, allowed = (256, 3e11) if plenty else (128, 2e11)
    step_cost = batch * hidden * (width + hidden + labels.width) + 60 * hidden * (width + hidden)
    most = 6000 * np.sqrt(effort(labels)) if labels.width > 1 else 3000 * effort(labels)
    steps = np.clip(min(60 * n / batch, allowed * effort(labels) / step_cost / len(problem.folds)), 200, most)
    return Network(problem, _scaler(problem), (hidden, hidden), int(steps), batch, stages=8, rate=rate)
