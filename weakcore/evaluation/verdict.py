"""Is this feasible? The evidence, and the answer in a word and a few plain sentences."""

from __future__ import annotations

from typing import Self

from msgspec import Struct

from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.signal import CLEAR_SIGNAL
from weakcore.findings import Finding
from weakcore.labels.kind import Kind

USEFUL = 1 / 3
"""Without a target, a model must go this share of the way from guessing to a perfect score."""
COMFORTABLE = 5
"""With this multiple of the least number of labels, more are unlikely to turn "no signal" round."""


class Evaluation(Struct, frozen=True, kw_only=True):
    """All that the verdict is drawn from."""

    headline: str
    """The name of the score that the verdict answers to."""
    estimates: dict[str, Estimate]
    baseline: float
    """The headline score of the best guess that ignores the features."""
    signal: float
    """By how many standard errors held-out predictions track the weak labels."""
    n_labels: int
    findings: tuple[Finding, ...]
    comparison: float | None = None
    """The headline score of a model that takes the labels at face value, where one was trained."""
    basis: str = ""
    """A sentence on what the estimates rest on, if that is more than the weak labels."""

    @property
    def score(self) -> Estimate:
        return self.estimates[self.headline]

    def needed(self, target: float | None) -> float:
        """The headline score that "feasible" takes."""
        return self.baseline + USEFUL * (1 - self.baseline) if target is None else target


class Verdict(str):
    """Equal to "feasible", "marginal", "no signal" or "too few labels". `text` says why, and what to do next."""

    text: str

    @classmethod
    def of(cls, word: str, *sentences: str) -> Self:
        verdict = cls(word)
        verdict.text = " ".join(sentences)
        return verdict


def judge(evaluation: Evaluation, kind: Kind, target: float | None = None) -> Verdict:
    """The one place where a verdict is made. None is stored, so none can go stale."""
    score, needed, least = evaluation.score, evaluation.needed(target), kind.scores.min_labels
    labels = f"{evaluation.n_labels:,} {kind.wording.labels_name}"
    if evaluation.n_labels < least:
        return Verdict.of(
            "too few labels",
            f"With {labels}, a good model can't be told from a lucky one.",
            f"Get at least {least}, and better {COMFORTABLE * least}, then train again.",
        )
    if evaluation.signal < CLEAR_SIGNAL:
        few = evaluation.n_labels < COMFORTABLE * least
        return Verdict.of(
            "no signal",
            f"On held-out rows the model did no better than {kind.wording.baseline}, as far as {labels} can show.",
            "More labels may yet reveal a pattern; otherwise look" if few else "Look",
            "for columns that say more about the label.",
        )
    against = f"{evaluation.baseline:.2f} for guessing"
    if evaluation.comparison is not None:
        against += f" and {evaluation.comparison:.2f} for a naive model that takes the labels at face value"
    expectation = (
        f"{kind.scores.metrics[evaluation.headline]} on new rows should be about {score.value:.2f} "
        f"({score.low:.2f} to {score.high:.2f}), against {against}."
    )
    basis = evaluation.basis or f"That rests on {labels} and on {kind.wording.premise}."
    bar = f"the {needed:.2f} that " + ("you need" if target is not None else "would be clearly useful")
    serious = [finding for finding in evaluation.findings if finding.serious]
    if score.high < needed:
        advice = f"There is a pattern, but the score falls short of {bar}: look for better columns or more labels."
    elif serious:
        advice = f"A check on the data ({serious[0].check}) puts that in doubt: read its finding, and do a spot check."
    elif score.low < needed:
        spot_check = "a larger spot check" if evaluation.basis else "a spot check"
        advice = f"It may or may not reach {bar}: {spot_check} or more labels would narrow the range."
    else:
        confirm = "" if evaluation.basis else ", and confirm it with a spot check"
        return Verdict.of("feasible", expectation, basis, f"It clears {bar}, so go ahead{confirm}.")
    return Verdict.of("marginal", expectation, basis, advice)
