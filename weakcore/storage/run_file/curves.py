"""What training reported on its way, as stored."""

from typing import Self

import numpy as np

from weakcore.events import Layer, LearnerScore, Point
from weakcore.storage.run_file.record import Record


class PointRecord(Record):
    role: str
    step: int
    estimated: dict[str, float]
    true: dict[str, float]
    terms: dict[str, float]

    @classmethod
    def of(cls, point: Point) -> Self:
        return cls(role=point.role, step=point.step, estimated=point.estimated, true=point.true, terms=point.terms)

    def restore(self) -> Point:
        return Point(role=self.role, step=self.step, estimated=self.estimated, true=self.true, terms=self.terms)


class LearnerScoreRecord(Record):
    name: str
    score: float
    loss: float
    weight: float
    steps: int

    @classmethod
    def of(cls, tried: LearnerScore) -> Self:
        return cls(name=tried.name, score=tried.score, loss=tried.loss, weight=tried.weight, steps=tried.steps)

    def restore(self) -> LearnerScore:
        return LearnerScore(name=self.name, score=self.score, loss=self.loss, weight=self.weight, steps=self.steps)


class LayerRecord(Record):
    number: int
    recorded: np.ndarray
    counts: np.ndarray
    bound: np.ndarray
    flagged: np.ndarray
    added: np.ndarray
    withdrawn: np.ndarray
    cells: np.ndarray
    right: np.ndarray | None
    wrong: np.ndarray | None
    helps: bool | None = None

    @classmethod
    def of(cls, layer: Layer) -> Self:
        return cls(
            number=layer.number,
            recorded=layer.recorded,
            counts=layer.counts,
            bound=layer.bound,
            flagged=layer.flagged,
            added=layer.added,
            withdrawn=layer.withdrawn,
            cells=layer.cells,
            right=layer.right,
            wrong=layer.wrong,
            helps=layer.helps,
        )

    def restore(self) -> Layer:
        return Layer(
            number=self.number,
            recorded=self.recorded,
            counts=self.counts,
            bound=self.bound,
            flagged=self.flagged,
            added=self.added,
            withdrawn=self.withdrawn,
            cells=self.cells,
            right=self.right,
            wrong=self.wrong,
            helps=self.helps,
        )
