"""The scikit-learn classes: input validation, and a thin layer over `training.fit`."""

from weakcore.estimators.binary import MultiInstanceClassifier, PUClassifier
from weakcore.estimators.noisy import NoisyLabelClassifier
from weakcore.estimators.sets import LCForestClassifier, PartialLabelClassifier

__all__ = [
    "LCForestClassifier",
    "MultiInstanceClassifier",
    "NoisyLabelClassifier",
    "PUClassifier",
    "PartialLabelClassifier",
]
