"""What one layer of the cascade is made of. Each member comes with its prediction for rows that it never saw."""

from __future__ import annotations

import numpy as np

from weakcore.learners.basis import Basis, LinearModel
from weakcore.learners.forest import Forest, Grower
from weakcore.learners.problem import Problem
from weakcore.learners.ridge import Ridge
from weakcore.learners.scaling import Scaler
from weakcore.parallel import each
from weakcore.settings import Settings

LONG = 10_000
Forests = dict[str, tuple[Forest, np.ndarray]]


def most_layers(problem: Problem, settings: Settings) -> int:
    return settings.rounds or {"best": 2 if len(problem.X) > LONG else 4, "quick": 3, "published": 10}[settings.preset]


def published_forests(problem: Problem, settings: Settings, inputs: np.ndarray, Y: np.ndarray, layer: int) -> Forests:
    """Two random and two completely random forests, each grown whole on every fold.

    To keep the model a fifth of the size, an equal share of each fold's trees make up the forest that predicts.
    """
    grower, rng = Grower(inputs, Y, problem.labels.weight, problem.check_cancelled), problem.rng(6, layer)
    count, folds = settings.trees or 100, problem.folds

    def forest(best: bool) -> tuple[Forest, np.ndarray]:
        seed = int(rng.integers(2**31))

        def shown(tree: int) -> np.ndarray:
            rows = folds[tree % len(folds)].train
            return np.bincount(problem.rng(seed, tree).choice(rows, len(rows)) if best else rows, minlength=len(Y))

        shape = {"best": best, "features": int(np.sqrt(inputs.shape[1])) if best else 1, "leaf": 1}
        return grower.forest(
            shown, lambda tree: folds[tree % len(folds)].held_out, count * len(folds), count, seed, **shape
        )

    return {
        f"{'random' if best else 'completely random'} forest {k}": forest(best)
        for best in (True, False)
        for k in (1, 2)
    }


def bagged_forests(problem: Problem, settings: Settings, inputs: np.ndarray, Y: np.ndarray, layer: int) -> Forests:
    """One fit in place of five: a row is scored by the trees that were not shown it."""
    grower, rng = Grower(inputs, Y, problem.labels.weight, problem.check_cancelled), problem.rng(6, layer)
    (n, width), root = inputs.shape, int(np.sqrt(inputs.shape[1]))
    count = settings.trees or (16 if settings.preset == "quick" else 32 if n > LONG else 48)

    def forest(best: bool, features: int) -> tuple[Forest, np.ndarray]:
        share = min(0.63, max(3000, 3e5 / features) / n)
        return grower.bagged(
            problem.splitter.groups, count, share, rng, best=best, features=features, leaf=3 if n > 200 else 1
        )

    return {"random forest": forest(True, root), "extra trees": forest(False, max(root, width // 3))}


def ridges(problem: Problem, settings: Settings) -> dict[str, tuple[LinearModel, np.ndarray]]:
    """Smooth models of the recorded tags, for the forests to be averaged with."""
    labels, quick = problem.labels, settings.preset == "quick"
    key = ("ridges", labels.weight.sum())
    if key not in problem.cache:
        scaler = Scaler.fit(problem.X, problem.rng(0))
        bases = {"kernel ridge": Basis.kernel(scaler, problem.X, 300 if quick else 1200, problem.rng(5))}
        bases |= {} if quick else {"linear ridge": Basis(scaler)}
        made = each(
            lambda basis: Ridge(basis, problem.X, labels, problem.splitter.groups, problem.check_cancelled),
            bases.values(),
        )
        problem.cache[key] = dict(zip(bases, made, strict=True))
    return {name: ridge.fit(labels.naive_labels) for name, ridge in problem.cache[key].items()}
