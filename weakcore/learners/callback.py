"""Following training from outside, and stopping it."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from weakcore.errors import Cancelled
from weakcore.events import Progress
from weakcore.features.encoding import Features
from weakcore.learners.problem import Problem
from weakcore.learners.step import Step

LEARNING_STARTS, LEARNING_ENDS = 0.03, 0.92
"""The learners' part of the progress bar. Reading the columns comes before, and judging the model after."""


class Callback:
    """Sends progress to `on_event`, and cancels once `cancel` is set. It can't change what is learned."""

    wants_every_step = False
    """Otherwise `on_step` gets only the steps at which the learner is judged anyway."""

    def __init__(self, on_event: Callable[[Any], None] | None = None, cancel: threading.Event | None = None) -> None:
        self.send = on_event or (lambda event: None)
        self.cancel = cancel

    def check_cancelled(self) -> None:
        """Called often, from any thread."""
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled

    def silent(self) -> Callback:
        """For a piece of work within this one: it is cancelled alike, but reports nothing."""
        return Callback(cancel=self.cancel)

    def on_progress(self, share: float, stage: str) -> None:
        self.check_cancelled()
        self.send(Progress(float(share), stage))

    def on_start(self, problem: Problem, rows: np.ndarray, features: Features) -> None:
        """Which of the table's rows, in which encoding, the steps will be about."""

    def on_step(self, step: Step) -> None:
        """After a round of the live learner, or a layer."""
