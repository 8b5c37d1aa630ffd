"""Scores without truth where only some positives are recorded."""

from dataclasses import replace

import numpy as np

from weakcore.findings import ContradictedPrior, Finding
from weakcore.labels.metrics import Confusion, Resampler, ratio
from weakcore.labels.recorded.likelihood import Recorded
from weakcore.labels.recorded.propensity import AT_RANDOM
from weakcore.labels.scores import Bias, Scores

TOO_LOW, TOO_HIGH = 0.88, 1.2
"""A given frequency is contradicted beyond these multiples of the estimated range's ends, which are not exact."""
PLAUSIBLE = 0.02
"""That range spans marking at random, and the curves that have at least this chance."""
POSSIBLE = 1e-30
"""A bias with less chance would need some positives to be marked more than always."""


class RecordedScores[RecordedLabels: Recorded](Scores[RecordedLabels]):
    def priors(self, labels: RecordedLabels, probability: np.ndarray) -> np.ndarray:
        return labels.prior

    def biases(self, labels: RecordedLabels) -> list[Bias]:
        if not labels.allows_bias:
            return []
        ratios = np.array([curve.ratio for curve in labels.curves])
        biases = []
        for bias_ratio in np.unique(ratios):
            chance = labels.curve_chance * (ratios == bias_ratio)
            if chance.sum() > POSSIBLE:
                supposed = replace(labels, curve_chance=chance / chance.sum())
                biases.append(Bias(float(bias_ratio), float(chance.sum()), supposed))
        return biases

    def confusion(self, labels: Recorded, predicted: np.ndarray, resampler: Resampler) -> Confusion:
        """Shares of shape (resamples, K). Each resample has a curve of its own, and a label frequency c given that.

        Then π = recorded share / c. The curve turns the recall on recorded rows into the true recall r, and true
        positives are π · r. A row counts as far as its mark has had time to arrive.
        """
        arrived = labels.arrived[:, None]
        n_rows = resampler.total(arrived)
        recorded_share = ratio(resampler.total(labels.observed), n_rows)
        if labels.frequency_is_given and (labels.frequency < 1).any():
            recorded_share = recorded_share[:1]  # a given prior is the same in every resample
        flagged = ratio(resampler.total(predicted * arrived), n_rows)
        marked_recall = resampler.rate(predicted, labels.observed)

        # From here on, shapes are (resamples, H, K).
        log_low, log_middle, log_high = np.log(labels.frequencies).swapaxes(0, 1)  # each (H, K)
        # `between` draws a c for each resample and curve, from its 90% range.
        frequency = np.exp(resampler.between(log_low, log_middle, log_high)).clip(max=1)
        prior = np.minimum(recorded_share[:, None] / frequency, 1)
        recall = np.stack([curve.true_recall(marked_recall) for curve in labels.curves], axis=1)
        # One recorded row stands for 1/c − 1 hidden ones. So many pseudo-rows are shared among the outputs.
        pseudo_rows = (1 / frequency - 1) / labels.weight.sum() / labels.n_outputs
        precision = shrunk_precision(prior * recall, flagged[:, None], prior, pseudo_rows)
        by_curve = Confusion(precision * flagged[:, None], flagged[:, None], prior).clipped()

        # `mixture` gives each resample one of the curves, in proportion to their posterior.
        true_positives = resampler.mixture(by_curve.true_positives, labels.curve_chance)
        return Confusion(true_positives, flagged, resampler.mixture(prior, labels.curve_chance))

    def finds_precision(
        self, labels: RecordedLabels, probability: np.ndarray, listed: np.ndarray, resampler: Resampler
    ) -> np.ndarray:
        """Of all cells that would be listed if unrecorded, the new finds are the true ones less the recorded."""
        unrecorded = replace(labels, observed=np.zeros_like(labels.observed))
        chance = unrecorded.posterior(labels.target.link(probability))
        flagged = chance >= chance[listed].min()
        confusion = self.confusion(labels, flagged, resampler)
        true_cells = ratio(confusion.true_positives, confusion.flagged) * resampler.total(flagged)
        new_finds = (true_cells - resampler.total(flagged & labels.observed)).sum(axis=1)
        return ratio(new_finds, resampler.total(listed.sum(axis=1))).clip(0, 1)

    def check_given_frequency(self, labels: Recorded, probability: np.ndarray, claim: str) -> list[Finding]:
        """Whether the held-out rows speak against the frequency that follows from the user's `claim`."""
        if not labels.frequency_is_given or not labels.observed.any():
            return []
        marking = labels.infer_marking(labels.target.link(probability), "unknown" if labels.allows_bias else "random")
        recorded = labels.recorded_share
        priors = recorded / marking.frequencies  # (H, 3, K)
        pooled_frequency = recorded.sum() / priors.sum(axis=2)  # (H, 3), over all outputs
        plausible = (marking.chance >= PLAUSIBLE) | [curve == AT_RANDOM for curve in marking.curves]
        low, high = pooled_frequency[plausible].min(), pooled_frequency[plausible].max()
        given = recorded.sum() / labels.prior.sum()
        if given < TOO_LOW * low:
            why = "too high, or the marking is more biased than was allowed for"
        elif given > TOO_HIGH * high:
            why = "too low, unless no kind of row is surely positive"
        else:
            return []
        text = (
            f"{claim} means that {given:.0%} of true positives are marked, but the held-out rows put that at "
            f"{low:.0%} to {high:.0%}. It is {why}. Check it, or leave it out to have it estimated."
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
