"""LCForest's label complement: the unrecorded cells that the next layer treats as tagged."""

import numpy as np

from weakcore.events import Layer
from weakcore.labels.recorded.likelihood import Recorded

ROUNDING = 1e-6
"""A bound that is a whole number may come out of a division just short of it, or just over."""


class Complement:
    """The recorded cells and those added to them, from layer to layer.

    Tag k's bound is the estimated number of rows that truly have it: its recorded count over its label frequency.
    Once its count reaches the bound, its flag is set and its column stays as it is.
    """

    def __init__(self, labels: Recorded, theta: float, stops_at_bound: bool) -> None:
        """With `stops_at_bound`, a tag keeps only as many of its surest cells as fit. As published, it overshoots."""
        self.recorded, self.weight = labels.observed, labels.weight
        self.theta, self.stops_at_bound = theta, stops_at_bound
        self.bound = labels.prior * labels.weight.sum()
        if stops_at_bound:
            self.bound = np.maximum(np.floor(self.bound + ROUNDING), self._count(self.recorded))
        self.tagged = self.recorded
        """(n, K) bool."""
        self.flagged = np.zeros(labels.n_outputs, bool)
        self._n_layers = 0

    def update(self, votes: np.ndarray) -> Layer:
        """Add the cells whose (n, K) votes reach θ. They join the recorded ones afresh, so a cell can be withdrawn."""
        added = ~self.recorded & (votes >= self.theta)
        reaches_bound = self._count(self.recorded | added) >= self.bound - ROUNDING
        if self.stops_at_bound:
            for tag in np.flatnonzero(reaches_bound).tolist():
                added[self._past_bound(tag, added[:, tag], votes[:, tag]), tag] = False

        before = self.tagged
        self.tagged = np.where(self.flagged, before, self.recorded | added)
        self.flagged = self.flagged | reaches_bound
        self._n_layers += 1
        return Layer(
            self._n_layers,
            recorded=self._count(self.recorded),
            counts=self._count(self.tagged),
            bound=self.bound,
            flagged=self.flagged,
            added=self._count(self.tagged & ~before),
            withdrawn=self._count(before & ~self.tagged),
            cells=np.argwhere(self.tagged & ~self.recorded).astype(np.int32),
        )

    def _count(self, cells: np.ndarray) -> np.ndarray:
        """How many rows of the table each column of cells stands for."""
        return (self.weight @ cells).round().astype(int)

    def _past_bound(self, tag: int, added: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """The added rows of one tag that don't fit under its bound, when the surest come first."""
        rows = np.flatnonzero(added)
        surest_first = rows[np.argsort(-votes[rows], kind="stable")]
        room = self.bound[tag] - self._count(self.recorded[:, tag])
        return surest_first[self.weight[surest_first].cumsum() > room + ROUNDING]
