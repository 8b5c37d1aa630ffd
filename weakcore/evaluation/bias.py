"""How the estimates move with the bias in the marking."""

import numpy as np
from msgspec import Struct

from weakcore.evaluation.bootstrap import Bootstrap
from weakcore.evaluation.intervals import TAIL, Estimate, intervals
from weakcore.labels import kind_of
from weakcore.labels.likelihood import WeakLabels


class UnderBias(Struct, frozen=True):
    """The model's estimates, supposing one strength of bias."""

    ratio: float
    """How much likelier the most obvious positives were to be marked than the subtlest. 1 is marking at random."""
    chance: float
    """How likely that ratio is, given the held-out rows."""
    score: Estimate
    """The headline score."""
    prior: Estimate
    """The share of positives; of row-and-tag cells, where there are several tags."""

    @property
    def is_open(self) -> bool:
        """The data don't rule this ratio out."""
        return self.chance >= TAIL


def estimate_by_bias(
    labels: WeakLabels, probability: np.ndarray, threshold: float, bootstrap: Bootstrap, headline: str, unseen: float
) -> tuple[UnderBias, ...]:
    """Empty where no bias is allowed for."""
    scores, predicted = kind_of(labels).scores, labels.target.decide(probability, threshold)
    by_bias = []
    for bias in scores.biases(labels):
        draws = scores.estimate(bias.labels, probability, predicted, bootstrap)
        estimates = intervals({name: draws[name].clip(0, 1) for name in (headline, "prior")}, unseen)
        by_bias.append(UnderBias(bias.ratio, bias.chance, estimates[headline], estimates["prior"]))
    return tuple(by_bias)


def spanning(score: Estimate, by_bias: tuple[UnderBias, ...]) -> Estimate:
    """The headline's interval, stretched if need be to hold its value under every bias that the data leave open."""
    values = [under.score.value for under in by_bias if under.is_open]
    return Estimate(score.value, min([score.low, *values]), max([score.high, *values]))
