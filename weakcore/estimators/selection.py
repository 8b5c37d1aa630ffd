"""Scores for choosing among models from weak labels alone.

Accuracy on weak labels rewards a model for copying their gaps. Each score here is instead a true score times a constant
that depends only on how the labels were made. So it orders models as the true score does, and needs no prior.
All take (n, K) bool arrays, and n weights or None.
"""

from typing import Any

import numpy as np
from sklearn.metrics import matthews_corrcoef


def recorded_g_measure(recorded: np.ndarray, predicted: np.ndarray, weight: Any) -> float:
    """√(precision · recall), over all cells, against the recorded positives (Lee and Liu, ICML 2003).

    If a random share c of the positives was recorded, recall is unchanged and precision is c times the true one.
    So this is √c times the true geometric mean, which lies close to F1.
    """
    hits, flagged, marked = (
        np.average(cells.sum(axis=1), weights=weight) for cells in (recorded & predicted, predicted, recorded)
    )
    return float(hits / np.sqrt(flagged * marked)) if hits else 0.0


def bag_correlation(bag_label: np.ndarray, predicted: np.ndarray, weight: Any) -> float:
    """Matthews' correlation of the rows' predictions with their bags' labels.

    In random bags, a row's features say nothing more of its bag's label once its own is known. So
    corr(prediction, bag label) = corr(prediction, true label) · corr(true label, bag label).
    """
    return float(matthews_corrcoef(bag_label[:, 0], predicted[:, 0], sample_weight=weight))
