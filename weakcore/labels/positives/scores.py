"""Scores from positive and unlabelled rows."""

from typing import ClassVar

import numpy as np

from weakcore.findings import Finding, StepInMarks, UnevenMarking
from weakcore.labels.metrics import Draws, Resampler, auc, binary_metrics, share_below
from weakcore.labels.positives.likelihood import Positives
from weakcore.labels.recorded.likelihood import MOST_PRIOR
from weakcore.labels.recorded.propensity import AT_RANDOM, STEPS
from weakcore.labels.recorded.scores import RecordedScores

NOT_RANDOM = 0.15
"""The user's word that marks are random is doubted if the data take its chance to under this."""
CLEAR_GAIN, MANY_MORE = 4, 1.5
"""A curve is worth a warning if it gains this much log-likelihood, and would mean so many times the positives."""
BAND_EDGES = (0.03, 0.2, 0.75)
"""The probabilities that part negative rows from barely possible, doubtful and sure ones."""
CLEAR_NEGATIVES, GAP, CROWD = 0.2, 0.7, 0.5
"""A crowd needs this share of negative rows, under so many barely possible ones for each doubtful one, and over so
many doubtful ones for each sure one."""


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
        confusion = self.confusion(labels, predicted, resampler).pooled()
        true_auc = _true_auc(labels, probability[:, 0], confusion.positives, resampler)
        return binary_metrics(confusion) | {"auc": true_auc, "prior": confusion.positives}

    def check_assumptions(self, labels: Positives, probability: np.ndarray) -> list[Finding]:
        findings = self.check_given_frequency(labels, probability, f"The prior of {labels.prior[0]:.3g}")
        if labels.allows_bias:
            return findings if labels.frequency_is_given else _check_for_step(labels, probability)
        given = labels.frequency if labels.frequency_is_given and not findings else None
        marking = labels.infer_marking(labels.target.link(probability), "unknown", given)
        chance_of_random = marking.chance[marking.curves.index(AT_RANDOM)]
        if chance_of_random < NOT_RANDOM or _has_doubtful_crowd(labels, probability[:, 0]):
            text = (
                "The marks were said to be random, but some kinds of positive seem to be marked far more often than "
                "others. The model would then miss the others, and its estimates would not show it. Train again with "
                "the marking unknown, or check a few rows."
            )
            findings.append(UnevenMarking(text, serious=True))
        return findings


def _check_for_step(labels: Positives, probability: np.ndarray) -> list[Finding]:
    """The posterior sets most steps aside, though the data can't rule them out. If one fits best, the user is told."""
    marking = labels.infer_marking(labels.target.link(probability), "unknown")
    best = marking.gain.argmax()
    _, median_frequency, _ = marking.frequencies[best, :, 0]
    prior, prior_if_so = labels.prior[0], labels.recorded_share[0] / median_frequency
    is_step = marking.curves[best].shape in STEPS
    if not (is_step and marking.gain[best] > CLEAR_GAIN and prior_if_so > MANY_MORE * prior):
        return []
    text = (
        "One kind of row is marked often, and beside it a broad range of rows seldom. The estimates take those to be "
        f"seldom positive, so that {prior:.0%} of all rows are. But they may be positives that get overlooked; then "
        f"about {min(prior_if_so, 1):.0%} are, and the model misses many. The true share of positives or checking rows "
        "would settle it, as would knowing that the marks were made at random."
    )
    return [StepInMarks(text, serious=True)]


def _has_doubtful_crowd(labels: Positives, probability: np.ndarray) -> bool:
    """Classes that merely overlap shade into one another, so as many rows are barely possible as are doubtful.

    A crowd of doubtful rows that stands apart from the negatives is what positives look like that are seldom marked.
    """
    band = np.searchsorted(BAND_EDGES, probability)
    negative, barely, doubtful, sure = np.bincount(band, labels.weight, 4) / labels.weight.sum()
    is_doubtful = band == 2  # the third of those four
    enough_marks = labels.observed[is_doubtful].sum() >= PositivesScores.min_labels
    return bool(enough_marks and negative > CLEAR_NEGATIVES and barely < GAP * doubtful and doubtful > CROWD * sure)


def _true_auc(labels: Positives, score: np.ndarray, prior: np.ndarray, resampler: Resampler) -> np.ndarray:
    """A positive outranks a random row with the chance A = π/2 + (1 − π) · AUC, which is solved for the AUC.

    Among marked rows, A is share/2 + (1 − share) · (their AUC against the unmarked). Under bias that is
    too high, by as much as their mean placement falls when each is weighted by 1 / propensity. A row's
    placement is the share of all rows that it outranks.
    """
    marked = labels.observed[:, 0]
    share = np.average(marked, weights=labels.weight)
    marked_auc = auc(score, marked, ~marked, resampler)
    if labels.frequency_is_given and (labels.propensity == 1).all():
        return marked_auc
    outranks = share / 2 + (1 - share) * marked_auc
    by_curve = outranks[:, None] - _placement_excess(labels, score)
    prior = prior.clip(max=MOST_PRIOR)
    return ((resampler.mixture(by_curve, labels.curve_chance) - prior / 2) / (1 - prior)).clip(0, 1)


def _placement_excess(labels: Positives, score: np.ndarray) -> np.ndarray:
    """(H,) how much larger a share of the rows a marked row outranks than a positive does, under each curve."""
    marked = labels.observed[:, 0]
    if not (labels.allows_bias and marked.any()):
        return np.zeros(len(labels.curves))
    placement = share_below(score, labels.weight)[marked]
    weight = labels.weight[marked]
    mark_rank = share_below(score[marked], weight)
    of_positives = [np.average(placement, weights=weight / curve.at_mark_rank(mark_rank)) for curve in labels.curves]
    return np.average(placement, weights=weight) - np.array(of_positives)
