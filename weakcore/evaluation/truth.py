"""What a column of true labels says of the estimates. It is read after training, and never reaches the model."""

import numpy as np
from msgspec import Struct, structs

from weakcore.evaluation.bootstrap import Bootstrap
from weakcore.evaluation.evaluate import HeldOut
from weakcore.evaluation.intervals import Estimate, draw_true_scores
from weakcore.evaluation.verdict import Evaluation
from weakcore.findings import TruthDisagrees
from weakcore.labels.kind import Kind
from weakcore.labels.metrics import Draws
from weakcore.labels.reading import Truth

LEAST_ROWS = 30
"""Fewer true labels than this can't contradict anything."""


class Measured(Struct, frozen=True):
    """The model's scores on the held-out rows whose true label was given."""

    scores: dict[str, Estimate]
    baseline: float
    n_rows: int
    truth: Truth | None
    """Of the held-out rows. Runs from before format 3 did not keep it."""

    @property
    def complete_truth(self) -> np.ndarray | None:
        """(m, K) the true labels, if every held-out row has one. Otherwise those that do may be unlike the rest."""
        return self.truth.values if self.truth and self.truth.known.all() else None

    def replaces(self, evaluation: Evaluation) -> bool:
        """The true labels are complete, and put the headline score outside its interval."""
        true, estimated = self.scores.get(evaluation.headline), evaluation.score
        if true is None or self.complete_truth is None or self.n_rows < LEAST_ROWS:
            return False
        return not estimated.low <= true.value <= estimated.high


def measure(kind: Kind, truth: Truth, held_out: HeldOut, threshold: float, headline: str) -> Measured | None:
    """`truth` is that of the held-out rows."""
    if not truth.known.any():
        return None
    held_out, values = held_out.take(np.flatnonzero(truth.known)), truth.values[truth.known]

    def draw(places: np.ndarray, bootstrap: Bootstrap) -> Draws:
        return draw_true_scores(kind, values[places], held_out.probability[places], threshold, bootstrap)

    scores = held_out.intervals(draw)
    baseline = kind.target.baseline(np.average(values, axis=0, weights=held_out.weight), headline)
    return Measured(scores, baseline, len(values), truth)


def in_light_of(evaluation: Evaluation, measured: Measured | None, kind: Kind) -> Evaluation:
    """Complete true labels replace estimates that they contradict. Partial ones can only withhold "feasible"."""
    if measured is None or measured.n_rows < LEAST_ROWS or evaluation.headline not in measured.scores:
        return evaluation
    estimated, true = evaluation.score, measured.scores[evaluation.headline]
    clash = (
        f"{kind.scores.metrics[evaluation.headline]} is {true.value:.2f} on the {measured.n_rows:,} held-out rows with "
        f"a true label, but was estimated at {estimated.value:.2f} ({estimated.low:.2f} to {estimated.high:.2f})."
    )
    if measured.replaces(evaluation):
        return structs.replace(
            evaluation,
            estimates=evaluation.estimates | measured.scores,
            baseline=measured.baseline,
            by_bias=(),
            comparison=None,
            findings=(TruthDisagrees(f"{clash} The measured scores replace the estimates."), *evaluation.findings),
            basis="That is measured on your true labels, which contradict the estimate from the weak ones.",
        )
    if measured.complete_truth is None and true.high < estimated.low:
        advice = "Those rows may be unlike the rest. Fill in the other true labels, or check some rows drawn at random."
        findings = (TruthDisagrees(f"{clash} {advice}", serious=True), *evaluation.findings)
        return structs.replace(evaluation, findings=findings)
    return evaluation
