"""Is this feasible? The evidence, and the answer in a word and a few plain sentences."""

from __future__ import annotations

from typing import Self

import numpy as np
from msgspec import Struct

from weakcore.evaluation.intervals import Estimate
from weakcore.labels.base import Finding, WeakLabels

SURE = 3.8
"""The signal, in standard errors, that counts.

Folds share training rows and the model was chosen, so noise often passes 2.
"""
USEFUL = 1 / 3
"""Without a target, a model must go this share of the way from guessing to a perfect score."""


class Assessment(Struct, frozen=True):
    estimates: dict[str, Estimate]
    guess: float
    """The headline score of the best guess that ignores the features."""
    signal: float
    evidence: int
    findings: tuple[Finding, ...]


class Verdict(str):
    """Equal to "feasible", "marginal", "no signal" or "too few labels". `text` says why, and what to do next."""

    text: str

    @classmethod
    def of(cls, word: str, *sentences: str) -> Self:
        verdict = cls(word)
        verdict.text = " ".join(sentences)
        return verdict


def signal(labels: WeakLabels, probability: np.ndarray, groups: np.ndarray) -> float:
    """By how many standard errors predictions track the weak labels, among rows that a blind guess treats alike."""
    unit, strata = labels.unit, labels.null_strata
    weight = labels.weight / np.bincount(unit)[unit]
    totals = np.bincount(strata, weight).clip(1e-12)

    def centred(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(strata, weight * values) / totals)[strata]

    agreement, variance = np.zeros(labels.n), 0.0
    for face, chance in zip(labels.face.T, probability.T, strict=True):
        face, chance = centred(face), centred(np.sqrt(chance))
        agreement += weight * face * chance
        variance += np.average(face**2, weights=weight) * (weight / labels.weight * chance) ** 2 @ labels.weight
    # The larger of two variances: the observed one is unsteady with few labels, and the expected one ignores groups.
    return float(agreement.sum() / np.sqrt(max((np.bincount(groups, agreement) ** 2).sum(), variance, 1e-12)))


def needed(assessment: Assessment, target: float | None) -> float:
    return assessment.guess + USEFUL * (1 - assessment.guess) if target is None else target


def judge(
    assessment: Assessment,
    kind: type[WeakLabels],
    target: float | None = None,
    naive: float | None = None,
    checked: str = "",
) -> Verdict:
    """`naive` is the estimated headline score of a model that takes the labels at face value, where one was trained.

    `checked` says what the estimates rest on once a spot check has had its say.
    """
    score, need = assessment.estimates[kind.headline], needed(assessment, target)
    basis = f"{assessment.evidence:,} {kind.evidence_name}"
    if assessment.evidence < kind.least_evidence:
        return Verdict.of(
            "too few labels",
            f"With {basis}, a good model can't be told from a lucky one.",
            f"Get at least {kind.least_evidence}, and better {5 * kind.least_evidence}, then train again.",
        )
    if assessment.signal < SURE:
        few = assessment.evidence < 5 * kind.least_evidence
        return Verdict.of(
            "no signal",
            f"On held-out rows the model did no better than {kind.blind_guess}, as far as {basis} can show.",
            "More labels may yet reveal a pattern; otherwise look" if few else "Look",
            "for columns that say more about the label.",
        )
    against = f"{assessment.guess:.2f} for guessing"
    if naive is not None:
        against += f" and {naive:.2f} for a naive model that takes the labels at face value"
    expect = (
        f"{kind.metrics[kind.headline]} on new rows should be about {score.value:.2f} ({score.low:.2f} to "
        f"{score.high:.2f}), against {against}."
    )
    rests = checked or f"That rests on {basis} and on {kind.premise}."
    bar = f"the {need:.2f} that " + ("you need" if target is not None else "would be clearly useful")
    serious = [finding for finding in assessment.findings if finding.serious]
    if score.high < need:
        advice = f"There is a pattern, but the score falls short of {bar}: look for better columns or more labels."
    elif serious:
        advice = f"A check on the data ({serious[0].check}) puts that in doubt: read its finding, and do a spot check."
    elif score.low < need:
        advice = (
            f"It may or may not reach {bar}: "
            f"{'a larger' if checked else 'a'} spot check or more labels would narrow the range."
        )
    else:
        confirm = "" if checked else ", and confirm it with a spot check"
        return Verdict.of("feasible", expect, rests, f"It clears {bar}, so go ahead{confirm}.")
    return Verdict.of("marginal", expect, rests, advice)
