"""Scores from positive and unlabelled rows."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from weakcore.findings import Finding, UnevenMarking
from weakcore.labels.metrics import Draws, Resampler, auc, binary_metrics
from weakcore.labels.positives.likelihood import Positives
from weakcore.labels.recorded.frequency import uneven_marking
from weakcore.labels.recorded.likelihood import MOST_PRIOR
from weakcore.labels.recorded.scores import RecordedScores


class PositivesScores(RecordedScores[Positives]):
    metrics: ClassVar = {
        "accuracy": "Accuracy",
        "f1": "F1",
        "precision": "Precision",
        "recall": "Recall",
        "auc": "AUC",
        "prior": "Share of positives",
    }
    headline = "f1"

    def estimate(
        self, labels: Positives, probability: np.ndarray, predicted: np.ndarray, resampler: Resampler
    ) -> Draws:
        """With α the positive share of the unmarked rows, AUC = (AUC of marked against unmarked − α/2) / (1 − α)."""
        confusion = self.confusion(labels, predicted, resampler).pooled()
        marked, marked_share = labels.observed[:, 0], labels.recorded_share[0]
        hidden = np.clip((confusion.positives - marked_share) / max(1 - marked_share, 1e-9), 0, MOST_PRIOR)
        if (labels.frequencies == 1).all():
            hidden = np.zeros_like(hidden)
        marked_auc = auc(probability[:, 0], marked, ~marked, resampler)
        true_auc = (marked_auc - hidden / 2) / (1 - hidden)
        return binary_metrics(confusion) | {"auc": true_auc.clip(0, 1), "prior": confusion.positives}

    def check_assumptions(self, labels: Positives, probability: np.ndarray) -> list[Finding]:
        findings = self.check_given_frequency(labels, probability, f"The prior of {labels.prior[0]:.3g}")
        if uneven_marking(labels.observed[:, 0], probability[:, 0], labels.weight):
            text = (
                "Among the rows that stand clearly apart from the negatives, some kinds are marked far more often than "
                "others. Positives may not have been marked at random, which makes the estimates too kind. "
                "A spot check can tell."
            )
            findings.append(UnevenMarking(text, serious=True))
        return findings
