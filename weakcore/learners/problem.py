"""What a learner is given."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from weakcore.features.vocabulary import Texts
from weakcore.labels.likelihood import WeakLabels
from weakcore.splits.splitter import Fold, Splitter


class Stream(IntEnum):
    """The learners' keys for `Problem.rng`. A new value here changes what a seed gives."""

    SCALER = 0
    BOOSTING = 1
    LINEAR = 2
    NETWORK = 3
    NETWORK_NOISE = 4
    LANDMARKS = 5
    CASCADE_LAYER = 6
    TICE = 7
    CURVE_ROWS = 8
    BAG_RANGES = 9
    PREVIEW = 10
    BAG_COLUMNS = 12
    INNER_FOLDS = 20
    OTHER_TAGS = 21
    TEXT = 30


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that a learner may know. True labels are not in it."""

    X: np.ndarray
    """(n, d) float32."""
    labels: WeakLabels
    splitter: Splitter
    folds: tuple[Fold, ...]
    seed: int
    check_cancelled: Callable[[], None]
    """Called often, from any thread. It raises to cancel."""
    cache: dict[Hashable, Any] = field(default_factory=dict)
    """Work on the features alone, which a copy of the problem with other labels can use again."""
    texts: Texts | None = None
    """The sparse features of the same rows, if any column is free text."""

    @cached_property
    def held_out(self) -> np.ndarray:
        """The held-out rows, fold after fold. Held-out scores come in this order."""
        return np.concatenate([fold.held_out for fold in self.folds])

    @cached_property
    def held_out_fold(self) -> np.ndarray:
        """The number of the fold that holds out each of those rows."""
        return np.concatenate([np.full(len(fold.held_out), fold.number) for fold in self.folds])

    @cached_property
    def held_out_labels(self) -> WeakLabels:
        return self.labels.take(self.held_out)

    @cached_property
    def training_labels(self) -> WeakLabels:
        return self.labels.for_training()

    def rng(self, *keys: int) -> np.random.Generator:
        """A stream of its own for each piece of work, so that the order in which threads run doesn't matter."""
        return np.random.default_rng([self.seed, *keys])

    def subsample(self, rows: np.ndarray, budget: int, rng: np.random.Generator) -> tuple[np.ndarray, WeakLabels]:
        """About `budget` of these rows, and their labels for training, weighted so that the lightest row counts 1."""
        kept, weight = self.splitter.subsample(self.labels.take(rows), budget, rng)
        return rows[kept], self.training_labels.take(rows[kept], weight / weight.min())

    def without_refit(self) -> Problem:
        """Only the folds that hold rows out, for work that needs held-out scores but no final model."""
        folds = tuple(fold._replace(predicts=True) for fold in self.folds if len(fold.held_out))
        return replace(self, folds=folds)
