"""A whole run, as stored."""

from typing import Self

import numpy as np
from msgspec import field

from weakcore.checking.update import Taught
from weakcore.labels.calibration import Calibration
from weakcore.model import Model
from weakcore.runs.run import Run
from weakcore.storage.run_file.answers import AnswerRecord
from weakcore.storage.run_file.curves import LayerRecord, LearnerScoreRecord, PointRecord
from weakcore.storage.run_file.evaluation import EvaluationRecord, HeldOutRecord, MeasuredRecord
from weakcore.storage.run_file.features import FeaturesRecord
from weakcore.storage.run_file.labels import LabelsRecord
from weakcore.storage.run_file.record import Record
from weakcore.storage.run_file.scorers import BagModelRecord, ScorerRecord, learner_record
from weakcore.storage.run_file.source import SourceRecord
from weakcore.storage.run_file.spec import SpecRecord
from weakcore.storage.run_file.text import TextModelRecord
from weakcore.storage.run_file.timeline import TimelineRecord
from weakcore.storage.run_file.true_labels import KnownRecord, SecondModelRecord, TaughtRecord
from weakcore.training import Fit


class RunRecord(Record, kw_only=True):
    spec: SpecRecord
    source: SourceRecord
    labels: LabelsRecord

    features: FeaturesRecord
    scorer: ScorerRecord
    text_scorer: TextModelRecord | None = None
    bag_scorer: BagModelRecord | None
    calibration_slope: np.ndarray = field(default_factory=lambda: np.ones(1))
    calibration_offset: np.ndarray = field(default_factory=lambda: np.zeros(1))
    threshold: float
    user_threshold: float | None

    known: KnownRecord | None = None
    answers: dict[int, AnswerRecord] = field(default_factory=dict)
    learns_from_answers: bool = False
    second: SecondModelRecord | None = None
    taught: TaughtRecord | None = None
    """Every other field holds the run as it was trained."""

    held_out: HeldOutRecord
    evaluation: EvaluationRecord
    rows_used: int
    timeline: TimelineRecord | None = None
    measured: MeasuredRecord | None

    points: tuple[PointRecord, ...]
    learners: tuple[LearnerScoreRecord, ...]
    layers: tuple[LayerRecord, ...]

    probability: np.ndarray
    bag_probability: np.ndarray | None
    influence: dict[str, float]
    word_influence: dict[str, dict[str, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, run: Run) -> Self:
        taught = Taught(run.model.correction, run.model.threshold, run.fit.evaluation) if run.untaught else None
        run = run.as_trained
        fit, model = run.fit, run.model
        return cls(
            spec=SpecRecord.of(run.spec),
            source=SourceRecord.of(run.source),
            labels=LabelsRecord.of(fit.labels),
            features=FeaturesRecord.of(model.features),
            scorer=learner_record(model.scorer),
            text_scorer=None if model.text is None else TextModelRecord.of(model.text),
            bag_scorer=None if model.bags is None else BagModelRecord.of(model.bags),
            calibration_slope=model.calibration.slope,
            calibration_offset=model.calibration.offset,
            threshold=model.threshold,
            user_threshold=run.user_threshold,
            known=None if run.known is None else KnownRecord.of(run.known),
            answers={row: AnswerRecord.of(answer) for row, answer in run.answers.items()},
            learns_from_answers=run.learns_from_answers,
            second=None if run.second is None else SecondModelRecord.of(run.second),
            taught=None if taught is None else TaughtRecord.of(taught),
            held_out=HeldOutRecord.of(fit.held_out),
            evaluation=EvaluationRecord.of(fit.evaluation),
            rows_used=fit.rows_used,
            timeline=None if fit.timeline is None else TimelineRecord.of(fit.timeline),
            measured=None if run.measured is None else MeasuredRecord.of(run.measured),
            points=tuple(map(PointRecord.of, run.points)),
            learners=tuple(map(LearnerScoreRecord.of, fit.learners)),
            layers=tuple(map(LayerRecord.of, fit.layers)),
            probability=run.probability,
            bag_probability=run.bag_probability,
            influence=run.influence,
            word_influence=run.word_influence,
        )

    def restore(self) -> Run:
        labels, spec = self.labels.restore(), self.spec.restore()
        model = Model(
            method=self.labels.kind,
            classes=labels.classes,
            features=self.features.restore(),
            scorer=self.scorer.restore(),
            threshold=self.threshold,
            text=None if self.text_scorer is None else self.text_scorer.restore(),
            bags=None if self.bag_scorer is None else self.bag_scorer.restore(),
            calibration=Calibration(self.calibration_slope, self.calibration_offset),
        )
        fit = Fit(
            model=model,
            labels=labels,
            held_out=self.held_out.restore(),
            evaluation=self.evaluation.restore(model.kind.headline(spec.settings)),
            learners=tuple(learner.restore() for learner in self.learners),
            layers=tuple(layer.restore() for layer in self.layers),
            rows_used=self.rows_used,
            timeline=None if self.timeline is None else self.timeline.restore(),
        )
        run = Run(
            spec=spec,
            source=self.source.restore(),
            fit=fit,
            points=tuple(point.restore() for point in self.points),
            probability=self.probability,
            bag_probability=self.bag_probability,
            measured=None if self.measured is None else self.measured.restore(),
            influence=self.influence,
            word_influence=self.word_influence,
            user_threshold=self.user_threshold,
            known=None if self.known is None else self.known.restore(),
            answers={row: answer.restore() for row, answer in self.answers.items()},
            learns_from_answers=self.learns_from_answers,
            second=None if self.second is None else self.second.restore(),
        )
        return run if self.taught is None else run.as_taught(self.taught.restore(fit.evaluation.headline, run.second))
