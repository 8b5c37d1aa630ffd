"""The held-out rows and what was estimated from them, as stored."""

from typing import Self

import numpy as np

from weakcore.evaluation.held_out import HeldOut
from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.verdict import Assessment
from weakcore.labels.base import Finding
from weakcore.storage.run_file.record import Document, Record


class HeldOutRecord(Record):
    rows: np.ndarray
    weight: np.ndarray
    groups: np.ndarray
    probability: np.ndarray
    bag_probability: np.ndarray | None
    unseen: float

    @classmethod
    def of(cls, held: HeldOut) -> Self:
        return cls(
            rows=held.rows,
            weight=held.weight,
            groups=held.groups,
            probability=held.probability,
            bag_probability=held.bag_probability,
            unseen=held.unseen,
        )

    def restore(self) -> HeldOut:
        return HeldOut(
            rows=self.rows,
            weight=self.weight,
            groups=self.groups,
            probability=self.probability,
            bag_probability=self.bag_probability,
            unseen=self.unseen,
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


class FindingRecord(Record):
    check: str
    text: str
    serious: bool

    @classmethod
    def of(cls, finding: Finding) -> Self:
        return cls(check=finding.check, text=finding.text, serious=finding.serious)

    def restore(self) -> Finding:
        return Finding(check=self.check, text=self.text, serious=self.serious)


class EvaluationRecord(Record):
    estimates: dict[str, EstimateRecord]
    guess: float
    signal: float
    evidence: int
    findings: tuple[FindingRecord, ...]

    @classmethod
    def of(cls, assessment: Assessment) -> Self:
        return cls(
            estimates={name: EstimateRecord.of(estimate) for name, estimate in assessment.estimates.items()},
            guess=assessment.guess,
            signal=assessment.signal,
            evidence=assessment.evidence,
            findings=tuple(map(FindingRecord.of, assessment.findings)),
        )

    def restore(self) -> Assessment:
        return Assessment(
            estimates={name: estimate.restore() for name, estimate in self.estimates.items()},
            guess=self.guess,
            signal=self.signal,
            evidence=self.evidence,
            findings=tuple(finding.restore() for finding in self.findings),
        )


def held_out_from_version_2(fit: Document) -> Document:
    return fit["held"]


def evaluation_from_version_2(fit: Document) -> Document:
    return fit["assessment"]
