"""What a learner hands over: a view of itself after each round or layer, and at the end its result."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from weakcore.events import Layer
from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.bag_level import LearnedBags
from weakcore.learners.problem import Problem
from weakcore.learners.text.model import TextModel


@dataclass(frozen=True)
class Step:
    """Valid until the next step. Looking at it changes nothing in training."""

    number: int
    problem: Problem
    held_out_scores: Callable[[], np.ndarray]
    scores: Callable[[np.ndarray], np.ndarray]
    calibrated: bool
    """False if the scores are yet to go through `blend.mix`."""
    risk_terms: Callable[[], dict[str, float]] = field(default=dict)
    threshold: float = 0.5
    layer: Layer | None = None
    """Its cells count the problem's rows."""
    votes: np.ndarray | None = None


class Member(NamedTuple):
    """One of the learners that the final model was chosen among."""

    name: str
    held_out_scores: np.ndarray
    """Calibrated."""
    weight: float
    steps: int


class Learned(NamedTuple):
    """A learner's result. `training.fit` takes it apart, and nothing keeps it."""

    scorer: Any
    """Has `scores(X)`."""
    labels: WeakLabels
    """The problem's labels, with their parameters."""
    held_out_scores: np.ndarray
    """Cross-fitted: whatever was chosen on held-out rows, each fold's scores use the other folds' choice."""
    members: list[Member]
    threshold: float = 0.5
    """The cut of a published method. For the others, `evaluation.decision` chooses one."""
    layers: tuple[Layer, ...] = ()
    bags: LearnedBags | None = None
    pilot_scores: np.ndarray | None = None
    """A better held-out ranking than a published method's own, if one was made to estimate its parameters from."""
    other_tags_shift: Callable[[Any, np.ndarray], np.ndarray] | None = None
    """From the held-out rows' labels and calibrated scores to what each row's other tags add to those scores."""
    text: TextModel | None = None
    """Adds to the scorer's scores. The held-out scores are those of both."""
