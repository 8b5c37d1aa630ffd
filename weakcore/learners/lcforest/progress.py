"""Telling a callback of a cascade's layers."""

from weakcore.learners.callback import LEARNING_ENDS, LEARNING_STARTS, Callback
from weakcore.learners.step import Step


def report_layer(callback: Callback, step: Step | None, most_layers: int) -> None:
    """The layer that has just been grown, if any, and the one that comes next."""
    if step:
        callback.on_step(step)
    n_grown = step.number if step else 0
    share = LEARNING_STARTS + (LEARNING_ENDS - LEARNING_STARTS) * n_grown / most_layers
    callback.on_progress(share, f"Growing layer {min(n_grown + 1, most_layers)}")
