"""Whether held-out predictions have anything to do with the weak labels."""

import numpy as np

from weakcore.labels import kind_of
from weakcore.labels.likelihood import WeakLabels

CLEAR_SIGNAL = 3.8
"""The z that counts. Folds share training rows, so noise spreads wider than a standard normal, and often passes 2."""


def signal(labels: WeakLabels, probability: np.ndarray, groups: np.ndarray) -> float:
    """The z of a score test: Σ_i w_i · Σ_k (s_ik − s̄_k) · (√p_ik − mean √p_k), over its standard error.

    The means are taken among rows that a guess without features treats alike. The square root keeps a few confident
    predictions from deciding the test, and a bag counts once.
    """
    strata, units = kind_of(labels).scores.null_strata(labels), labels.units
    weight = labels.weight / np.bincount(units)[units]
    stratum_weight = np.bincount(strata, weight).clip(1e-12)

    def centred(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(strata, weight * values) / stratum_weight)[strata]

    agreement, expected_variance = np.zeros(labels.n_rows), 0.0
    for label_column, probability_column in zip(labels.naive_labels.T, probability.T, strict=True):
        observed, predicted = centred(label_column), centred(np.sqrt(probability_column))
        agreement += weight * observed * predicted
        label_variance = np.average(observed**2, weights=weight)
        # Var(s) · Σ_i w_i · predicted_i², if the labels are independent of the predictions and no bag has two rows.
        expected_variance += label_variance * (weight / labels.weight * predicted) ** 2 @ labels.weight
    observed_variance = (np.bincount(groups, agreement) ** 2).sum()
    # The observed variance is unsteady with few labels, and the expected one ignores groups. Take the larger.
    return float(agreement.sum() / np.sqrt(max(observed_variance, expected_variance, 1e-12)))
