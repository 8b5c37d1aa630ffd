"""The held-out rows and what was estimated from them, as stored."""

from typing import Self

import numpy as np

from weakcore.evaluation.bias import UnderBias
from weakcore.evaluation.evaluate import HeldOut
from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.truth import Measured
from weakcore.evaluation.verdict import Evaluation
from weakcore.findings import Finding, finding_types
from weakcore.labels.reading import Truth
from weakcore.storage.run_file.record import Document, Record


class HeldOutRecord(Record):
    rows: np.ndarray
    weight: np.ndarray
    groups: np.ndarray
    probability: np.ndarray
    bag_probability: np.ndarray | None
    unseen: float
    other_tags_shift: np.ndarray | None = None
    period: np.ndarray | None = None

    @classmethod
    def of(cls, held: HeldOut) -> Self:
        return cls(
            rows=held.rows,
            weight=held.weight,
            groups=held.groups,
            probability=held.probability,
            bag_probability=held.bag_probability,
            unseen=held.unseen,
            period=held.period,
            other_tags_shift=held.other_tags_shift,
        )

    def restore(self) -> HeldOut:
        return HeldOut(
            rows=self.rows,
            weight=self.weight,
            groups=self.groups,
            probability=self.probability,
            bag_probability=self.bag_probability,
            unseen=self.unseen,
            period=self.period,
            other_tags_shift=self.other_tags_shift,
        )


class EstimateRecord(Record):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        return cls(value=estimate.value, low=estimate.low, high=estimate.high)

    def restore(self) -> Estimate:
        return Estimate(value=self.value, low=self.low, high=self.high)


class UnderBiasRecord(Record):
    ratio: float
    chance: float
    score: EstimateRecord
    prior: EstimateRecord

    @classmethod
    def of(cls, under: UnderBias) -> Self:
        score, prior = EstimateRecord.of(under.score), EstimateRecord.of(under.prior)
        return cls(ratio=under.ratio, chance=under.chance, score=score, prior=prior)

    def restore(self) -> UnderBias:
        return UnderBias(ratio=self.ratio, chance=self.chance, score=self.score.restore(), prior=self.prior.restore())


class FindingRecord(Record):
    check: str
    text: str
    serious: bool
    columns: tuple[str, ...] = ()

    @classmethod
    def of(cls, finding: Finding) -> Self:
        return cls(check=finding.check, text=finding.text, serious=finding.serious, columns=finding.columns)

    def restore(self) -> Finding:
        return finding_types()[self.check](text=self.text, serious=self.serious, columns=self.columns)


class EvaluationRecord(Record):
    estimates: dict[str, EstimateRecord]
    guess: float
    signal: float
    evidence: int
    findings: tuple[FindingRecord, ...]
    comparison: float | None = None
    by_bias: tuple[UnderBiasRecord, ...] = ()

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        return cls(
            estimates={name: EstimateRecord.of(estimate) for name, estimate in evaluation.estimates.items()},
            guess=evaluation.baseline,
            signal=evaluation.signal,
            evidence=evaluation.n_labels,
            findings=tuple(map(FindingRecord.of, evaluation.findings)),
            comparison=evaluation.comparison,
            by_bias=tuple(map(UnderBiasRecord.of, evaluation.by_bias)),
        )

    def restore(self, headline: str) -> Evaluation:
        return Evaluation(
            headline=headline,
            estimates={name: estimate.restore() for name, estimate in self.estimates.items()},
            baseline=self.guess,
            signal=self.signal,
            n_labels=self.evidence,
            findings=tuple(finding.restore() for finding in self.findings),
            comparison=self.comparison,
            by_bias=tuple(under.restore() for under in self.by_bias),
        )


class MeasuredRecord(Record):
    scores: dict[str, EstimateRecord]
    baseline: float
    n_rows: int
    truth: np.ndarray | None
    is_known: np.ndarray | None

    @classmethod
    def of(cls, measured: Measured) -> Self:
        scores = {name: EstimateRecord.of(score) for name, score in measured.scores.items()}
        values, known, _ = measured.truth or (None, None, None)
        return cls(scores, measured.baseline, measured.n_rows, values, known)

    def restore(self) -> Measured:
        scores = {name: score.restore() for name, score in self.scores.items()}
        truth = None if self.truth is None or self.is_known is None else Truth(self.truth, self.is_known)
        return Measured(scores, self.baseline, self.n_rows, truth)


def measured_from_version_2(run: Document) -> Document | None:
    """Version 2 kept the true scores alone. Counted as from no rows, they are shown and change no verdict."""
    scores = {name: {"value": value, "low": value, "high": value} for name, value in run["true_scores"].items()}
    return {"scores": scores, "baseline": 0.0, "n_rows": 0, "truth": None, "is_known": None} if scores else None


def evaluation_from_version_2(run: Document) -> Document:
    """Findings did not list their columns. A give-away's text started with its name."""
    assessment, left_out = run["fit"]["assessment"], run["fit"]["model"]["features"]["left_out"]
    findings = [
        finding | {"columns": [name for name in left_out if finding["text"].startswith(f"{name!r} was left out")]}
        for finding in assessment["findings"]
    ]
    return assessment | {"findings": findings}
