"""Scores from incomplete tags: PU, once for each tag."""

from typing import ClassVar

import numpy as np

from weakcore.findings import Finding, RareTags
from weakcore.labels.metrics import Draws, Resampler, multilabel_metrics
from weakcore.labels.recorded.scores import RecordedScores
from weakcore.labels.tags.likelihood import Tags

RARE_SHARE, SURE = 0.01, 0.7
"""A tag is rare if it is recorded on under the first share of the rows. The model is sure enough of such tags if it
gives their recorded cells the second as a mean probability. In simulation, estimates that failed both ran 0.15 high."""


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
        return [*self.check_given_frequency(labels, probability, claim), *_rare_tags(labels, probability)]


def _rare_tags(labels: Tags, probability: np.ndarray) -> list[Finding]:
    """c is read from the rate of records among the top-ranked cells, as if those were all true.

    Among a rare tag's, many are not, unless the features all but settle it. Then c is too low and precision too high.
    """
    is_rare = labels.recorded_share < RARE_SHARE
    mostly_rare = labels.recorded_share[is_rare].sum() > labels.recorded_share.sum() / 2
    if labels.frequency_is_given or not mostly_rare or probability[labels.observed].mean() >= SURE:
        return []
    text = (
        f"Most tags are each recorded on under {RARE_SHARE:.0%} of the rows, and the model is sure of few of them. How "
        "many are missing then can't be read, and the true scores may well lie below these intervals. Give the missing "
        "share if you know it, check some rows, or merge rare tags."
    )
    return [RareTags(text, serious=True)]
