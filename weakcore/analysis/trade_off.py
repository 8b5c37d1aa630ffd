"""What moving the threshold on the probability does to precision and recall."""

from typing import NamedTuple

import numpy as np

from weakcore.evaluation.bootstrap import N_RESAMPLES, Bootstrap
from weakcore.evaluation.intervals import Estimate, intervals
from weakcore.runs.run import Run
from weakcore.splits.splitter import Splitter

THRESHOLDS = np.linspace(0.02, 0.98, 25)
CURVE_CELLS, LEAST_CURVE_ROWS = 30_000, 1000
"""The curve is drawn on a sample of the held-out rows, so that it takes a fraction of a second."""


class TradeOff(NamedTuple):
    threshold: float
    precision: Estimate
    recall: Estimate


def trade_off(run: Run, threshold: float) -> TradeOff:
    """At the model's own threshold these are the run's own estimates."""
    if threshold == run.model.threshold and {"precision", "recall"} <= set(run.estimates):
        return TradeOff(threshold, run.estimates["precision"], run.estimates["recall"])
    return _trade_offs(run, [threshold], len(run.fit.held_out.rows))[0]


def trade_off_curve(run: Run) -> list[TradeOff]:
    """As far as any row is still flagged."""
    thresholds = THRESHOLDS[run.probability.max() > THRESHOLDS]
    return _trade_offs(run, thresholds.tolist(), max(CURVE_CELLS // run.fit.labels.n_outputs, LEAST_CURVE_ROWS))


def _trade_offs(run: Run, thresholds: list[float], budget: int) -> list[TradeOff]:
    """On about `budget` of the held-out rows, and in the light of any true labels."""
    held_out, kind = run.fit.held_out, run.kind
    places, weight = Splitter.subsample(run.fit.held_out_labels, budget, np.random.default_rng(0))
    labels, probability = run.fit.held_out_labels.take(places, weight), held_out.probability[places]
    bootstrap = Bootstrap(weight, held_out.groups[places], N_RESAMPLES)
    truth = run.measured.complete_truth if run.measured and run.measured.replaces(run.fit.evaluation) else None

    def estimates_at(threshold: float) -> dict[str, Estimate]:
        if truth is not None:
            draws = kind.target.precision_recall(truth[places], probability, threshold, bootstrap)
        elif run.update.counts:
            return run.update.precision_recall(threshold)
        else:
            draws = kind.scores.precision_recall(labels, probability, threshold, bootstrap)
        return intervals(draws, unseen=held_out.unseen)

    return [TradeOff(threshold, **estimates_at(threshold)) for threshold in thresholds]
