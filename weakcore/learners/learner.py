"""What the blend asks of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from weakcore.learners.problem import Problem
from weakcore.splits.splitter import Fold


class Stage(NamedTuple):
    """One fold's model at one point of its training: a round, a penalty or a checkpoint.

    Most stages are never looked at, so each field is a function that does its work only when called.
    """

    held_out_scores: Callable[[], np.ndarray]
    """Valid until the next stage."""
    model: Callable[[], Any]
    """What `Learner.merge` takes. It stays valid as training goes on."""
    scores: Callable[[np.ndarray], np.ndarray] | None = None
    """Of any rows. Only the learner whose curve is live needs it."""
    risk_terms: Callable[[], dict[str, float]] = dict
    """The parts of a published objective, on the training rows."""


class Learner(ABC):
    """Trains on any weak likelihood, stage by stage, and never knows which kind of label it has."""

    name: str
    n_stages: int
    judged_every: int = 1
    """The held-out likelihood is worked out every so many stages."""
    patience: int = 2
    """Training stops after so many judgements without a gain."""
    cost: float = 1
    """Its usual share of the wait, for the progress bar."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def train(self, fold: Fold) -> Iterator[Stage]:
        """`n_stages` stages of training on one fold."""

    def train_folds(self) -> list[Iterator[Sequence[Stage]]]:
        """All folds, in order, as jobs that can run side by side. A job yields a stage for each of its folds."""
        return [zip(self.train(fold)) for fold in self.problem.folds]

    @abstractmethod
    def merge(self, models: Sequence[Any]) -> Any:
        """One model whose scores are the mean of the folds' models'."""
