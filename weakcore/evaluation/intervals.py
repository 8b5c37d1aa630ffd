"""90% intervals for the scores on new data, from held-out rows and weak labels alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from weakcore.evaluation.bootstrap import Bootstrap
from weakcore.labels import kind_of
from weakcore.labels.kind import Kind
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.metrics import Draws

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


def intervals(
    chosen: Mapping[str, np.ndarray],
    rivals: Sequence[Mapping[str, np.ndarray]] = (),
    headline: str = "",
    unseen: float = 0,
) -> dict[str, Estimate]:
    """Bootstrap intervals from `draw_scores`, widened in two ways.

    The model was chosen over `rivals` on these same rows, so the bad end gives back the gain that choosing makes on
    resamples (Efron's optimism). And each row was scored by a model that lacked the share `unseen` of the training
    rows, while the final one has them all, so the good end allows for errors that fall as the square root of the rows.
    """
    contest = [chosen, *rivals]
    winner = np.argmax([scores[headline] for scores in contest], axis=0) if rivals else np.zeros(1, int)
    found = {}
    for name, drawn in chosen.items():
        sign, value = -1 if name in LOWER_IS_BETTER else 1, float(drawn[0])
        luck = np.array([scores[name] - scores[name][0] for scores in contest if name in scores])
        optimism = max(0, sign * (luck[winner.clip(max=len(luck) - 1), np.arange(len(drawn))] - luck[0]).mean())
        growth = min(value, 1 - value) * (1 - np.sqrt(1 - unseen))
        down, up = (0, 0) if name in NOT_A_SCORE else (optimism, growth)[::sign]
        low, lower, middle, upper, high = np.quantile(drawn, [0.05, 0.2, 0.5, 0.8, 0.95])
        # Resamples that are held to possible values drift to one side. Leave room on the other all the same.
        low, high = min(low, value - (middle - lower)), max(high, value + (upper - middle))
        found[name] = Estimate(value, float(np.clip(low - down, 0, value)), float(np.clip(high + up, value, 1)))
    return found


def shrink_toward(found: Mapping[str, Estimate], blind: Mapping[str, Estimate], trust: float) -> dict[str, Estimate]:
    """For a model that may owe its scores to luck: values drawn toward a blind model's, in intervals that hold both."""
    return {
        name: Estimate(
            blind[name].value + trust * (own.value - blind[name].value),
            min(own.low, blind[name].low),
            max(own.high, blind[name].high),
        )
        for name, own in found.items()
    }
