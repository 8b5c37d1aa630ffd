"""Whether to go on checking rows, and for how long."""

from math import ceil
from typing import NamedTuple

from weakcore.checking.update import ENOUGH_TO_OVERRULE
from weakcore.evaluation.verdict import Evaluation

WEAK_WORTH = 40
"""The weak labels narrow an interval about as much as this many answers do."""
WIDE = 0.25
"""An interval wider than this says too little of the score to stop at, even if it settles the verdict."""
MOST_ANSWERS = 1000
"""A verdict that would take more is too close to call."""
BATCH = 10


class Advice(NamedTuple):
    more: int | None
    """About how many more answers would settle the verdict. 0 means stop, and None that no number would."""
    text: str


def advise(evaluation: Evaluation, n_answers: int, target: float | None) -> Advice:
    """An interval shrinks as 1 / √n, so a reach r comes down to the gap g after n · ((r / g)² − 1) more answers."""
    score, needed = evaluation.score, evaluation.needed(target)
    if n_answers < ENOUGH_TO_OVERRULE:
        more = ENOUGH_TO_OVERRULE - n_answers
        return Advice(more, f"Answer at least {ENOUGH_TO_OVERRULE} in all. Fewer could miss a bias in the weak labels.")
    above = score.value >= needed
    reach = score.value - score.low if above else score.high - score.value
    excess = max(reach / max(abs(score.value - needed), 1e-6), (score.high - score.low) / WIDE)
    if excess <= 1:
        side = "clears" if above else "falls short of"
        return Advice(0, f"You can stop: the score {side} {needed:.2f}, and more answers are unlikely to change that.")
    more = BATCH * ceil((n_answers + WEAK_WORTH) * (excess**2 - 1) / BATCH)
    if more > MOST_ANSWERS:
        return Advice(
            None, f"You can stop: the score is so near {needed:.2f} that no number of answers would settle it."
        )
    return Advice(more, f"About {more} more answers should settle the verdict.")
