"""Scores from incomplete tags: PU, once for each tag."""

from typing import ClassVar

import numpy as np

from weakcore.findings import Finding
from weakcore.labels.metrics import Draws, Resampler, multilabel_metrics
from weakcore.labels.recorded.scores import RecordedScores
from weakcore.labels.tags.likelihood import Tags


class TagsScores(RecordedScores[Tags]):
    metrics: ClassVar = {
        "micro_f1": "Micro F1",
        "macro_f1": "Macro F1",
        "precision": "Precision",
        "recall": "Recall",
        "hamming_loss": "Hamming loss",
    }
    headline = "micro_f1"

    def estimate(self, labels: Tags, probability: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Draws:
        present = np.asarray(labels.observed.any(axis=0))
        confusion = self.confusion(labels, predicted, resampler)
        return multilabel_metrics(confusion, present) | {"prior": confusion.pooled().positives}

    def check_assumptions(self, labels: Tags, probability: np.ndarray) -> list[Finding]:
        claim = f"The missing share of {1 - labels.frequency.min():.0%}"
        return self.check_given_frequency(labels, probability, claim)
