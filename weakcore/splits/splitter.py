"""The one splitter. Learners, curves and sweeps get their rows from it, and never split or sample on their own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from weakcore.errors import InputError
from weakcore.labels.likelihood import WeakLabels
from weakcore.splits.time import LEAST_PERIODS, assign_periods, past_and_next

LEAST_UNITS = 100
"""A subsample keeps this many bags of each label if there are so many, however large they are."""
NEARLY_ALL = 0.7
"""A model from this share of the labels is good enough to join the final one, whose variance it then lowers."""
NO_ROWS = np.empty(0, int)


class Fold(NamedTuple):
    number: int
    train: np.ndarray
    held_out: np.ndarray
    predicts: bool = True
    """The model that is trained on this fold is part of the final model, and doesn't serve only to score it."""


class FoldPlan(NamedTuple):
    n_parts: int
    """The rows are divided into so many parts."""
    n_folds: int
    """So many of the parts are held out in turn."""
    refit: bool = False
    """The final model is trained on every row. Otherwise it is the mean of the folds' models."""


class Subsample(NamedTuple):
    rows: np.ndarray
    weight: np.ndarray
    """How many rows of the table each stands for."""


def each_fold_and_the_rest(fold: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For cross-fitting, given each row's fold: a fold's number, its rows, and those of the others, if any."""
    numbers = np.unique(fold).tolist()
    for number in numbers if len(numbers) > 1 else []:
        yield number, np.flatnonzero(fold == number), np.flatnonzero(fold != number)


@dataclass(frozen=True, eq=False)
class Splitter:
    groups: np.ndarray
    """(n,) rows with one code are never on both sides of a split. The rows of a bag share one."""
    time: np.ndarray | None = None
    """(n,) when each row arose, or NaN. With it, a model is scored only on rows later than those it saw."""

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.groups[rows], None if self.time is None else self.time[rows])

    def split(self, labels: WeakLabels, plan: FoldPlan, rng: np.random.Generator) -> tuple[Fold, ...]:
        if self.time is None:
            return self._random_folds(labels, plan, rng)
        return self._forward_folds(self.time, labels, plan, rng)

    def _forward_folds(
        self, time: np.ndarray, labels: WeakLabels, plan: FoldPlan, rng: np.random.Generator
    ) -> tuple[Fold, ...]:
        """One fold for each period, and a last that has every row, since the latest are the most like those to come."""
        period = assign_periods(time, labels, max(plan.n_folds - 1, LEAST_PERIODS))
        folds: list[Fold] = []
        for number in range(1, period.max() + 1):
            train, held_out = past_and_next(period, number, self.groups, rng)
            if len(train) and len(held_out):
                nearly_all = labels.is_marked[train].sum() >= NEARLY_ALL * labels.is_marked.sum()
                folds.append(Fold(len(folds), train, held_out, predicts=bool(nearly_all) and not plan.refit))
        if not folds:
            raise InputError(
                "The labelled rows all have about the same time, so no later ones can be held out. "
                "Choose no time column."
            )
        return (*folds, Fold(len(folds), np.arange(len(period)), NO_ROWS))

    def _random_folds(self, labels: WeakLabels, plan: FoldPlan, rng: np.random.Generator) -> tuple[Fold, ...]:
        part = self.assign_parts(labels, plan.n_parts, rng)
        folds = [
            Fold(k, np.flatnonzero(part != k), np.flatnonzero(part == k), predicts=not plan.refit)
            for k in range(min(plan.n_folds, part.max() + 1))
        ]
        if plan.refit:
            folds.append(Fold(len(folds), np.arange(len(part)), NO_ROWS))
        return tuple(folds)

    def assign_parts(self, labels: WeakLabels, n_parts: int, rng: np.random.Generator) -> np.ndarray:
        """(n,) each row's part. Groups stay whole, and are stratified by the rarest label that they hold."""
        naive = labels.naive_labels
        tie_break = np.arange(labels.n_outputs) * 1e-12
        rarity = 1 / naive.sum(axis=0).clip(1) + tie_break
        group = np.unique(self.groups, return_inverse=True)[1]
        n_groups = group.max() + 1
        stratum = np.zeros(n_groups)
        np.maximum.at(stratum, group, (naive * rarity).max(axis=1))
        shuffled = rng.permutation(n_groups)
        by_stratum = shuffled[np.argsort(stratum[shuffled], kind="stable")]
        part = np.empty(n_groups, int)
        part[by_stratum] = np.arange(n_groups) % n_parts
        return part[group]

    def apart_from(self, test_rows: np.ndarray) -> np.ndarray:
        """(n,) bool: the rows that a model may train on if it is to be scored on these."""
        return ~np.isin(self.groups, self.groups[test_rows])

    def random_ranks(self, rng: np.random.Generator) -> np.ndarray:
        """(n,) from 0 to 1, and equal within a group. The rows under any share are a random sample of whole groups."""
        group = np.unique(self.groups, return_inverse=True)[1]
        n_groups = group.max() + 1
        return rng.permutation(n_groups)[group] / n_groups

    @staticmethod
    def subsample(labels: WeakLabels, budget: int, rng: np.random.Generator) -> Subsample:
        """About `budget` rows in whole bags, weighted to stand for all.

        This is case-control sampling: the rarer of marked and unmarked rows get up to half of the budget.
        """
        if labels.n_rows <= budget:
            return Subsample(np.arange(labels.n_rows), labels.weight)
        unit = labels.units
        unit_is_marked = np.bincount(unit, labels.is_marked) > 0
        available = np.bincount(unit_is_marked[unit], minlength=2)
        left_by_other_side = budget - available[::-1]
        wanted = np.minimum(available, np.maximum(budget // 2, left_by_other_side))
        inverse_chance = np.zeros(len(unit_is_marked))
        for side in np.flatnonzero(available):
            units = np.flatnonzero(unit_is_marked == side)
            n_kept = min(len(units), max(LEAST_UNITS, round(len(units) * wanted[side] / available[side])))
            inverse_chance[rng.choice(units, n_kept, replace=False, shuffle=False)] = len(units) / n_kept
        rows = np.flatnonzero(inverse_chance[unit])
        return Subsample(rows, labels.weight[rows] * inverse_chance[unit[rows]])
