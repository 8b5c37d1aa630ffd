"""LCForest's label complement: the cells that the next layer may treat as tagged."""

from __future__ import annotations

import numpy as np

from weakcore.events import Layer
from weakcore.labels.recorded.likelihood import Recorded


class Complement:
    def __init__(self, labels: Recorded, theta: float, capped: bool) -> None:
        """If `capped`, a label stops at its bound and keeps its surest cells; as published, it may overshoot."""
        self.recorded, self.labels, self.weight, self.theta, self.capped = (
            labels.observed,
            labels.observed,
            labels.weight,
            theta,
            capped,
        )
        self.bound = labels.prior * labels.weight.sum()
        if capped:
            self.bound = np.maximum(np.floor(self.bound + 1e-6), self.count(labels.observed))
        self.flagged, self.number = np.zeros(labels.n_outputs, bool), 0

    def count(self, cells: np.ndarray) -> np.ndarray:
        return (self.weight @ cells).round().astype(int)

    def update(self, votes: np.ndarray) -> Layer:
        """Take one layer's held-out votes, forests x rows x labels. Cells join the recorded ones afresh each time."""
        agreed = np.where(self.recorded, -np.inf, votes.min(0))
        extra = agreed >= self.theta
        full = self.count(self.recorded | extra) >= self.bound - 1e-6
        if self.capped:
            order = np.argsort(-agreed, axis=0, kind="stable")
            fits = self.weight[order].cumsum(0) <= self.bound - self.count(self.recorded) + 1e-6
            np.put_along_axis(extra, order, np.take_along_axis(extra, order, 0) & fits, 0)
        before, self.labels = self.labels, np.where(self.flagged, self.labels, self.recorded | extra)
        self.flagged, self.number = self.flagged | full, self.number + 1
        return Layer(
            self.number,
            recorded=self.count(self.recorded),
            counts=self.count(self.labels),
            bound=self.bound,
            flagged=self.flagged,
            added=self.count(self.labels & ~before),
            withdrawn=self.count(before & ~self.labels),
            cells=np.argwhere(self.labels & ~self.recorded).astype(np.int32),
        )
