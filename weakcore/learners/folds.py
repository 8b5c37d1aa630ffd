"""Which rows a learner sees: samples that keep the rare label, and folds that keep groups whole."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from weakcore.labels.base import WeakLabels

LEAST_UNITS = 100


def thin(labels: WeakLabels, budget: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """About `budget` rows in whole bags, and their weights. The rarer of marked and unmarked rows get up to half."""
    if labels.n <= budget:
        return np.arange(labels.n), labels.weight
    unit = labels.unit
    marked = np.bincount(unit, labels.face.any(1)) > 0
    rows = np.bincount(marked[unit], minlength=2)
    wanted = np.minimum(rows, np.maximum(budget // 2, budget - rows[::-1]))
    boost = np.zeros(len(marked))
    for side in np.flatnonzero(rows):
        units = np.flatnonzero(marked == side)
        count = min(len(units), max(LEAST_UNITS, round(len(units) * wanted[side] / rows[side])))
        boost[rng.choice(units, count, replace=False, shuffle=False)] = len(units) / count
    kept = np.flatnonzero(boost[unit])
    return kept, labels.weight[kept] * boost[unit[kept]]


def deal(labels: WeakLabels, groups: np.ndarray, parts: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's part. Groups stay whole, and those with like labels are dealt round in turn."""
    rarity = 1 / labels.face.sum(0).clip(1) + np.arange(labels.width) * 1e-12
    groups = np.unique(groups, return_inverse=True)[1]
    kind = np.zeros(groups.max() + 1)
    np.maximum.at(kind, groups, (labels.face * rarity).max(1))
    order = rng.permutation(len(kind))
    part = np.empty(len(kind), int)
    part[order[np.argsort(kind[order], kind="stable")]] = np.arange(len(kind)) % parts
    return part[groups]


class Fold(NamedTuple):
    number: int
    train: np.ndarray
    held: np.ndarray


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that a learner may know. True labels are not in it."""

    X: np.ndarray
    labels: WeakLabels
    groups: np.ndarray
    """Rows with one code are never on both sides of a split."""
    folds: tuple[Fold, ...]
    seed: int
    pulse: Callable[[], None]
    """Called often, from any thread. It raises to cancel."""
    shared: dict[Hashable, Any] = field(default_factory=dict)
    """Work on the features alone, which a copy of the problem with other labels can use again."""

    @cached_property
    def held(self) -> np.ndarray:
        """The held-out rows, fold after fold."""
        return np.concatenate([fold.held for fold in self.folds])

    @cached_property
    def held_labels(self) -> WeakLabels:
        return self.labels.take(self.held)

    def rng(self, *keys: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *keys])

    def sample(self, rows: np.ndarray, budget: int, rng: np.random.Generator) -> tuple[np.ndarray, WeakLabels]:
        """About `budget` of these rows, and their labels for training, weighted so that the lightest row counts 1."""
        kept, weight = thin(self.labels.take(rows), budget, rng)
        return rows[kept], self.training_labels.take(rows[kept], weight / weight.min())

    @cached_property
    def training_labels(self) -> WeakLabels:
        return self.labels.for_training()


def make_folds(part: np.ndarray, count: int) -> tuple[Fold, ...]:
    """Folds that hold out each of the first `count` parts in turn."""
    return tuple(
        Fold(k, np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in range(min(count, part.max() + 1))
    )
