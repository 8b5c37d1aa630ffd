"""Finished sweeps and learning curves, as they are saved beside a run."""

from collections.abc import Mapping
from typing import Any, Self

import msgspec

from weakcore.analysis.learning_curves import Curve, LearningCurves
from weakcore.analysis.sweeps import Outcome, Sweep
from weakcore.runs.run import Run
from weakcore.storage.run_file.evaluation import EstimateRecord, EvaluationRecord
from weakcore.storage.run_file.record import Record


class SweepOfCells(Sweep, frozen=True):
    """Saved by an earlier version, for tags. Its `flagged` is the share of row-and-tag cells, and not of rows."""


class OutcomeRecord(Record):
    value: float
    assessment: EvaluationRecord
    flagged: float


class SweepRecord(Record, tag="setting"):
    setting: str
    current: float
    stops: tuple[OutcomeRecord, ...]
    counts_rows: bool = False

    @classmethod
    def of(cls, sweep: Sweep) -> Self:
        stops = (OutcomeRecord(one.value, EvaluationRecord.of(one.evaluation), one.flagged) for one in sweep.outcomes)
        return cls(sweep.setting, sweep.current, tuple(stops), not isinstance(sweep, SweepOfCells))

    def restore(self, run: Run) -> Sweep:
        headline = run.fit.evaluation.headline
        outcomes = (Outcome(one.value, one.assessment.restore(headline), one.flagged) for one in self.stops)
        is_of_rows = self.counts_rows or run.fit.labels.n_outputs == 1  # with one output, a cell is a row
        return (Sweep if is_of_rows else SweepOfCells)(self.setting, self.current, tuple(outcomes))


class CurveRecord(Record):
    shares: tuple[float, ...]
    scores: tuple[EstimateRecord, ...]
    gain: EstimateRecord | None

    @classmethod
    def of(cls, curve: Curve) -> Self:
        gain = None if curve.gain is None else EstimateRecord.of(curve.gain)
        return cls(curve.shares, tuple(map(EstimateRecord.of, curve.scores)), gain)

    def restore(self) -> Curve:
        gain = None if self.gain is None else self.gain.restore()
        return Curve(self.shares, tuple(score.restore() for score in self.scores), gain)


class LearningCurvesRecord(Record, tag="growth"):
    curves: dict[str, CurveRecord]
    sampled: bool

    @classmethod
    def of(cls, found: LearningCurves) -> Self:
        return cls({what: CurveRecord.of(curve) for what, curve in found.curves.items()}, found.sampled)

    def restore(self, run: Run) -> LearningCurves:
        return LearningCurves({what: curve.restore() for what, curve in self.curves.items()}, self.sampled)


def dump_sweep(found: Sweep | LearningCurves) -> Any:
    """As plain JSON values."""
    record = SweepRecord.of(found) if isinstance(found, Sweep) else LearningCurvesRecord.of(found)
    return msgspec.json.decode(msgspec.json.encode(record, enc_hook=float))


def load_sweeps(stored: Mapping[str, Any], run: Run) -> dict[str, Sweep | LearningCurves]:
    records = msgspec.convert(stored, dict[str, SweepRecord | LearningCurvesRecord])
    return {name: record.restore(run) for name, record in records.items()}
