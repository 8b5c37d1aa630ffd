"""The ways in which a positive's chance of a mark may grow with how obvious it is.

Rank the true positives by their held-out score, from u = 0 for the subtlest to u = 1 for the most obvious. The
propensity (Bekker and Davis, ECML 2019) is taken to be

    e(u) = P(marked | positive, u) = e_max · g(u),

where g rises from 1/Γ to 1. So e_max, the curve's "top", is the propensity of the most obvious positives, and the bias
ratio Γ says how much likelier they are to be marked than the subtlest. The label frequency is c = e_max · mean g.
Γ = 1 is marking at random, where c = e_max.
"""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import expit

MOST_RATIO = 15
"""The strongest bias that is allowed for. Without a limit, any row at all could be a positive that is never marked."""
RATIOS = (2, 4, 8, MOST_RATIO)
RANKS = np.linspace(0, 1, 401)
"""The values of u at which a curve is tabulated."""


class Shape(IntEnum):
    """How g rises. Run files store these numbers."""

    GEOMETRIC = 0
    LINEAR = 1
    TOP_THIRD = 2
    RULE_FINDS_HALF = 3
    RULE_FINDS_MOST = 4
    TOP_HALF = 5


STEPS = {
    Shape.TOP_HALF: (0.5, 12),
    Shape.TOP_THIRD: (0.65, 20),
    Shape.RULE_FINDS_HALF: (0.5, 60),
    Shape.RULE_FINDS_MOST: (0.25, 60),
}
"""The shapes that are logistic steps: the rank at which each rises, and its steepness."""
SMOOTH_STEPS = (Shape.TOP_HALF, Shape.TOP_THIRD)
RULES = (Shape.RULE_FINDS_HALF, Shape.RULE_FINDS_MOST)


class Curve(NamedTuple):
    """One candidate for g."""

    shape: int
    ratio: float

    @property
    def mean(self) -> float:
        """The mean of g over the positives. The label frequency c = P(marked | positive) is e_max times this."""
        return float(np.trapezoid(_tabulate(self).relative, RANKS))

    def at_mark_rank(self, mark_rank: np.ndarray) -> np.ndarray:
        """g for a row that outranks this share of the marked rows, which unlike u can be counted."""
        table = _tabulate(self)
        return np.interp(mark_rank, table.mark_rank, table.relative)

    def true_recall(self, marked_recall: np.ndarray) -> np.ndarray:
        """The share of all positives above the cut that has this share of the marked ones above it."""
        return 1 - np.interp(1 - marked_recall, _tabulate(self).mark_rank, RANKS)


class _Table(NamedTuple):
    relative: np.ndarray
    """g(u)."""
    mark_rank: np.ndarray
    """v(u) = ∫₀ᵘ g / ∫₀¹ g: the share of the marked rows that rank below u."""


@cache
def _tabulate(curve: Curve) -> _Table:
    if curve.shape == Shape.GEOMETRIC:
        rising = curve.ratio**RANKS
    elif curve.shape == Shape.LINEAR:
        rising = 1 + (curve.ratio - 1) * RANKS
    else:
        middle, steepness = STEPS[Shape(curve.shape)]
        rising = 1 + (curve.ratio - 1) * expit(steepness * (RANKS - middle))
    marks_below = cumulative_trapezoid(rising, RANKS, initial=0)
    return _Table(rising / curve.ratio, marks_below / marks_below[-1])


AT_RANDOM = Curve(Shape.GEOMETRIC, 1)
SHAPE_WEIGHTS = {Shape.GEOMETRIC: 1, Shape.LINEAR: 0.1, Shape.TOP_HALF: 0.4, Shape.TOP_THIRD: 0.4} | dict.fromkeys(
    RULES, 0.5
)
"""Steps are special cases. A linear rise fits much as a flat one does, so more of it would only outvote that."""
CHANCE_OF_RANDOM = {"unknown": 0.4, "rule": 0.001}
"""Even a rule's marks keep a trace of it, as a given prior can show them to be complete, which rules out any bias."""
TAGS_CHANCE_OF_RANDOM = CHANCE_OF_RANDOM | {"unknown": 0.6}
"""Tags pool their evidence, so real bias shows more clearly than with one output, and less need be assumed."""


def prior_over_curves(marking: str, n_outputs: int = 1) -> dict[Curve, float]:
    """The chance of each curve before the data are seen, given what the user says of the marking.

    Biased curves are weighted by √Γ, which is between even weights in log Γ and in Γ.
    """
    if marking == "random":
        return {AT_RANDOM: 1.0}
    weights = {
        Curve(shape, ratio): weight * np.sqrt(ratio)
        for shape, weight in SHAPE_WEIGHTS.items()
        for ratio in ((MOST_RATIO,) if shape in RULES else RATIOS)
    }
    at_random = (CHANCE_OF_RANDOM if n_outputs == 1 else TAGS_CHANCE_OF_RANDOM)[marking]
    scale = (1 - at_random) / sum(weights.values())
    return {AT_RANDOM: at_random} | {curve: weight * scale for curve, weight in weights.items()}
