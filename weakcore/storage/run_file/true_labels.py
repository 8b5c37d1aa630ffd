"""The true labels that a run learned from, and what they taught it, as stored."""

from typing import Self, get_args

import numpy as np
from msgspec.structs import replace

from weakcore.checking.answers import Origin, TrueLabels
from weakcore.checking.second_model import SecondModel
from weakcore.checking.update import Taught
from weakcore.learners.ensemble import Blend
from weakcore.model import Correction
from weakcore.storage.run_file.evaluation import EvaluationRecord
from weakcore.storage.run_file.record import Record
from weakcore.storage.run_file.scorers import ScorerRecord, learner_record
from weakcore.storage.run_file.text import TextModelRecord

ORIGINS = np.array(get_args(Origin))


class KnownRecord(Record):
    rows: np.ndarray
    values: np.ndarray
    origin: np.ndarray
    """0 for drawn, 1 for known and 2 for the label column."""

    @classmethod
    def of(cls, known: TrueLabels) -> Self:
        return cls(known.rows, known.values, (known.origin[:, None] == ORIGINS).argmax(axis=1).astype(np.int8))

    def restore(self) -> TrueLabels:
        return TrueLabels(self.rows, self.values, ORIGINS[self.origin], np.full(len(self.rows), np.nan))


class SecondModelRecord(Record):
    scorer: ScorerRecord
    table_scores: np.ndarray
    text_scorer: TextModelRecord | None = None

    @classmethod
    def of(cls, second: SecondModel) -> Self:
        text = None if second.text is None else TextModelRecord.of(second.text)
        return cls(learner_record(second.scorer), second.table_scores, text)

    def restore(self) -> SecondModel:
        scorer = self.scorer.restore()
        if not isinstance(scorer, Blend):
            raise ValueError("the model of the true labels is no blend")
        text = None if self.text_scorer is None else self.text_scorer.restore()
        return SecondModel(scorer, self.table_scores, text)


class TaughtRecord(Record):
    """Kept, and not worked out again, so that the run predicts and judges in any later version as it did."""

    weights: np.ndarray | None
    bias: np.ndarray | None
    threshold: float
    evaluation: EvaluationRecord
    basis: str

    @classmethod
    def of(cls, taught: Taught) -> Self:
        correction, evaluation = taught.correction, taught.evaluation
        weights, bias = (correction.weights, correction.bias) if correction else (None, None)
        return cls(weights, bias, taught.threshold, EvaluationRecord.of(evaluation), evaluation.basis)

    def restore(self, headline: str, second: SecondModel | None) -> Taught:
        correction = None
        if self.weights is not None and self.bias is not None:
            correction = (second.blended if second else Correction)(self.weights, self.bias)
        return Taught(correction, self.threshold, replace(self.evaluation.restore(headline), basis=self.basis))
