"""Scores without truth where only some positives are recorded."""

from __future__ import annotations

from typing import TypeVar

import numpy as np

from weakcore.findings import ContradictedPrior, Finding
from weakcore.labels.metrics import Confusion, Resampler, ratio
from weakcore.labels.recorded.likelihood import Recorded
from weakcore.labels.scores import Scores

RecordedLabels = TypeVar("RecordedLabels", bound=Recorded)

TOO_LOW, TOO_HIGH = 0.88, 1.2
"""A given frequency is contradicted beyond these multiples of the estimated range's ends, which are not exact."""


class RecordedScores(Scores[RecordedLabels]):
    def priors(self, labels: RecordedLabels, probability: np.ndarray) -> np.ndarray:
        return labels.prior

    def confusion(self, labels: Recorded, predicted: np.ndarray, resampler: Resampler) -> Confusion:
        """Shares of shape (resamples, K). Recall r is measured on the recorded rows, so true positives are π · r."""
        recorded = resampler.mean(labels.observed)
        flagged = resampler.mean(predicted)
        frequency = np.exp(resampler.between(*np.log(labels.frequencies))).clip(max=1)
        if labels.frequency_is_given and (labels.frequency < 1).any():
            recorded = recorded[:1]  # a given prior is the same in every resample
        prior = np.minimum(recorded / frequency, 1)
        recall = resampler.rate(predicted, labels.observed)
        # One recorded row stands for 1/c − 1 hidden ones. So many pseudo-rows are shared among the outputs.
        pseudo_rows = (1 / frequency - 1) / labels.weight.sum() / labels.n_outputs
        precision = shrunk_precision(prior * recall, flagged, prior, pseudo_rows)
        return Confusion(precision * flagged, flagged, prior).clipped()

    def check_given_frequency(self, labels: Recorded, probability: np.ndarray, claim: str) -> list[Finding]:
        """Whether the held-out rows speak against the frequency that follows from the user's `claim`."""
        if not labels.frequency_is_given or not labels.observed.any():
            return []
        recorded = labels.recorded_share
        estimated_priors = recorded / labels.estimate_frequencies(labels.target.link(probability))
        low, value, high = recorded.sum() / estimated_priors.sum(axis=1)
        given = recorded.sum() / labels.prior.sum()
        if given < TOO_LOW * low:
            why = "too high, or some kinds of row were marked more often than others"
        elif given > TOO_HIGH * high:
            why = "too low, unless no kind of row is surely positive"
        else:
            return []
        text = (
            f"{claim} means that {given:.0%} of true positives are marked, but among the rows that look most surely "
            f"positive {value:.0%} are. It is {why}. Check it, or leave it out to have it estimated."
        )
        return [ContradictedPrior(text, serious=True)]


def shrunk_precision(
    true_positives: np.ndarray, flagged: np.ndarray, prior: np.ndarray, pseudo_rows: np.ndarray
) -> np.ndarray:
    """(TP + π · m) / (flagged + m), all as shares of the rows.

    If few rows are flagged, a single recorded one among them would pass for perfect precision. The m pseudo-rows are
    flagged at random, and so draw it toward the prior.
    """
    return ratio(true_positives + prior * pseudo_rows, flagged + pseudo_rows)
