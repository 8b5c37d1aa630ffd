"""How much work each preset does. All of it is counted in rows, rounds and steps, never in seconds."""

from __future__ import annotations

from functools import partial

import numpy as np

from weakcore.learners.basis import Basis
from weakcore.learners.boosting import Boosting
from weakcore.learners.budgets import PLENTY, effort
from weakcore.learners.learner import Learner
from weakcore.learners.linear import Linear
from weakcore.learners.network import Network
from weakcore.learners.problem import Problem
from weakcore.learners.scaling import Scaler
from weakcore.learners.screening import screen, screened
from weakcore.settings import Settings

TREES = {"max_bin": 63, "lambda_l2": 1, "max_delta_step": 2}


def boosting(problem: Problem, settings: Settings) -> Learner:
    """The learner whose curve is live."""
    if settings.preset == "published":
        return Boosting(problem, settings.rounds or 100, len(problem.X), {}, settings)
    return screened(problem, partial(_trees, settings=settings))


def _trees(problem: Problem, settings: Settings) -> Boosting:
    classes, width, folds = problem.labels.n_outputs, problem.X.shape[1], len(problem.folds)
    quick = settings.preset == "quick"
    rounds = int(np.clip((150 if quick else 600) / classes, 8, 24 if quick else 200))
    visits = 2.5e7 if quick else 7.5e8  # to a cell, over all trees; a row's own upkeep counts as thirty
    rows = max(int(visits / (rounds * classes * folds * (width + 30))), 5000 if quick else 12_000)
    params = TREES | {
        "learning_rate": float(np.clip(12 / rounds, 0.12, 0.4)),
        "num_leaves": 15 if quick or problem.labels.n_labels < PLENTY else 31,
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
    if "scaler" not in problem.cache:
        problem.cache["scaler"] = Scaler.fit(problem.X, problem.rng(0))
    return problem.cache["scaler"]


def _linear(problem: Problem) -> Learner:
    return Linear(problem, Basis(_scaler(problem)), max(4000, 100_000 // max(problem.labels.n_outputs, 8)))


def _quick_network(problem: Problem) -> Learner:
    labels, scaler = problem.labels, _scaler(problem)
    hidden, steps = (64, 200) if labels.n_outputs == 1 else (128, 600)
    batch = 128 if labels.n_labels < PLENTY else 256
    return Network(problem, scaler, (hidden, hidden), int(steps * effort(labels)), batch, stages=2, rate=0.015)


def _best_network(problem: Problem) -> Learner:
    """As many steps as sixty passes over the rows, or as a fixed number of multiplications allows."""
    labels, (n, width), plenty = problem.labels, problem.X.shape, len(problem.folds) == 2
    hidden, rate = (256, 0.004) if plenty and labels.n_outputs > 1 else (128, 0.006)
    batch, allowed = (256, 3e11) if plenty else (128, 2e11)
    step_cost = batch * hidden * (width + hidden + labels.n_outputs) + 60 * hidden * (width + hidden)
    most = 6000 * np.sqrt(effort(labels)) if labels.n_outputs > 1 else 3000 * effort(labels)
    steps = np.clip(min(60 * n / batch, allowed * effort(labels) / step_cost / len(problem.folds)), 200, most)
    return Network(problem, _scaler(problem), (hidden, hidden), int(steps), batch, stages=8, rate=rate)
