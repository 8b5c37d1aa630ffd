"""90% intervals for the scores on new data, from held-out rows and weak labels alone."""

import numpy as np
from msgspec import Struct

from weakcore.evaluation.bootstrap import Bootstrap
from weakcore.labels import kind_of
from weakcore.labels.kind import Kind
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.metrics import Draws

TAIL = 0.05
"""The chance beyond each end of an interval."""
LOWER_IS_BETTER = {"hamming_loss"}
NOT_A_SCORE = {"prior"}


class Estimate(Struct, frozen=True):
    value: float
    low: float
    high: float


def draw_scores(labels: WeakLabels, probability: np.ndarray, threshold: float, bootstrap: Bootstrap) -> Draws:
    """Every score that the weak labels of these held-out rows give, on the rows and on each resample of them."""
    scores = kind_of(labels).scores
    draws = scores.estimate(labels, probability, labels.target.decide(probability, threshold), bootstrap)
    return {name: draws[name].clip(0, 1) for name in scores.metrics}


def draw_true_scores(
    kind: Kind, truth: np.ndarray, probability: np.ndarray, threshold: float, bootstrap: Bootstrap
) -> Draws:
    """Those of the kind's scores that true labels give."""
    draws = kind.target.measure(truth, probability, kind.target.decide(probability, threshold), bootstrap)
    return {name: draws[name].clip(0, 1) for name in kind.scores.metrics if name in draws}


def point_scores(labels: WeakLabels, probability: np.ndarray, threshold: float) -> dict[str, float]:
    draws = draw_scores(labels, probability, threshold, Bootstrap(labels.weight))
    return {name: float(values[0]) for name, values in draws.items()}


def true_scores(
    kind: Kind, truth: np.ndarray, probability: np.ndarray, threshold: float, weight: np.ndarray | None = None
) -> dict[str, float]:
    """The scores against (n, K) true labels. Rows whose label is not known get a `weight` of 0."""
    weight = np.ones(len(truth)) if weight is None else weight
    known = np.flatnonzero(weight)
    if not len(known):
        return {}
    draws = draw_true_scores(kind, truth[known], probability[known], threshold, Bootstrap(weight[known]))
    return {name: float(values[0]) for name, values in draws.items()}


def intervals(draws: Draws, unseen: float = 0) -> dict[str, Estimate]:
    """Percentile intervals from `draw_scores`, with one further term at the good end.

    Each row was scored by a model that lacked the share `unseen` of the training rows, and the final model has them
    all. If the odds of an error fall as the square root of the rows, it gains up to s · (1 − s) · (1 − √(1 − unseen))
    on a score s. docs/estimates.md has the derivation.
    """
    estimates = {}
    for name, values in draws.items():
        value = float(values[0])  # on the rows themselves; the rest are resamples
        low, high = np.quantile(values, [TAIL, 1 - TAIL])
        below, above = max(value - low, 0), max(high - value, 0)
        gain = value * (1 - value) * (1 - np.sqrt(1 - unseen))
        if name in LOWER_IS_BETTER:
            below += gain
        elif name not in NOT_A_SCORE:
            above += gain
        estimates[name] = Estimate(value, float(max(value - below, 0)), float(min(value + above, 1)))
    return estimates
