"""90% intervals for the scores on new data, from held-out rows and weak labels alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct

from weakcore.labels.base import WeakLabels
from weakcore.labels.draws import Draws

DRAWS = 300
LOWER_IS_BETTER = {"hamming_loss"}
NOT_A_SCORE = {"prior"}


class Estimate(Struct, frozen=True):
    value: float
    low: float
    high: float


def scores_of(labels: WeakLabels, probability: np.ndarray, threshold: float, draws: Draws) -> dict[str, np.ndarray]:
    found = labels.estimate(probability, labels.decide(probability, threshold), draws)
    return {name: found[name].clip(0, 1) for name in labels.metrics}


def point_scores(labels: WeakLabels, probability: np.ndarray, threshold: float) -> dict[str, float]:
    return {
        name: float(found[0]) for name, found in scores_of(labels, probability, threshold, Draws(labels.weight)).items()
    }


def true_scores(
    labels: WeakLabels, values: np.ndarray, known: np.ndarray, probability: np.ndarray, threshold: float
) -> dict[str, float]:
    """The scores against true labels, on the rows where they are known."""
    rows = np.flatnonzero(known)
    if not len(rows):
        return {}
    found = point_scores(labels.exact(values).take(rows), probability[rows], threshold)
    return {name: value for name, value in found.items() if name not in labels.weak_only}


def intervals(
    chosen: Mapping[str, np.ndarray],
    rivals: Sequence[Mapping[str, np.ndarray]] = (),
    headline: str = "",
    unseen: float = 0,
) -> dict[str, Estimate]:
    """Bootstrap intervals from `scores_of`, widened in two ways.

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


def toward(found: Mapping[str, Estimate], blind: Mapping[str, Estimate], trust: float) -> dict[str, Estimate]:
    """For a model that may owe its scores to luck: values drawn toward a blind model's, in intervals that hold both."""
    return {
        name: Estimate(
            blind[name].value + trust * (own.value - blind[name].value),
            min(own.low, blind[name].low),
            max(own.high, blind[name].high),
        )
        for name, own in found.items()
    }
