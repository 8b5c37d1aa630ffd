"""What the blend asks of a learner."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from weakcore.learners.problem import Problem
from weakcore.splits.splitter import Fold


class Stage(NamedTuple):
    """One fold's model at one point of its training. Both calls are made only when needed."""

    held_out_scores: Callable[[], np.ndarray]
    """Valid until the next stage."""
    model: Callable[[], Any]
    """Valid for good."""
    scores: Callable[[np.ndarray], np.ndarray] | None = None
    terms: Callable[[], dict[str, float]] = dict
    """A live learner can also score any rows, and show the parts of its objective."""


class Learner(ABC):
    """Follows the gradient of any weak likelihood, and reports as it goes.

    It never knows which kind of label it has.
    """

    name: str
    stride: int = 1
    """The held-out likelihood is judged every so many stages."""
    patience: int = 2
    """Training stops after so many judgements without a gain."""
    cost: float = 1
    """Its usual share of the wait, for the progress bar."""
    stages: int

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def train(self, fold: Fold) -> Iterator[Stage]:
        """`stages` stages of training on one fold."""

    def teams(self) -> list[Iterator[Sequence[Stage]]]:
        """The training of all folds, in order, as pieces that can run side by side."""
        return [zip(self.train(fold)) for fold in self.problem.folds]

    @abstractmethod
    def merge(self, models: Sequence[Any]) -> Any:
        """One model whose scores are the mean of the folds' models'."""
