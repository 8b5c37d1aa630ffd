"""Telling a callback of a cascade's layers."""

from __future__ import annotations

from weakcore.learners.callback import Callback
from weakcore.learners.step import Step

FIRST_SHARE, LAST_SHARE = 0.03, 0.92
"""The part of the progress bar that growing takes. Reading the columns comes before, and judging the model after."""


def report_layer(callback: Callback, step: Step | None, most_layers: int) -> None:
    """The layer that has just been grown, if any, and the one that comes next."""
    if step:
        callback.on_step(step)
    n_grown = step.number if step else 0
    share = FIRST_SHARE + (LAST_SHARE - FIRST_SHARE) * n_grown / most_layers
    callback.on_progress(share, f"Growing layer {min(n_grown + 1, most_layers)}")
