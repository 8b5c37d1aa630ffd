"""The likelihood of incomplete tags."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from weakcore.labels.calibration import Calibration
from weakcore.labels.recorded.likelihood import Recorded
from weakcore.labels.targets import MULTILABEL, Target
from weakcore.settings import Settings

RATE_POWER = 0.6
"""Forests give rates, not log-odds. On tags with a known frequency, a sigmoid fits about this power of them."""


@dataclass(frozen=True, eq=False)
class Tags(Recorded):
    """`Recorded` labels with an output, and a label frequency, for each tag."""

    @property
    def target(self) -> Target:
        return MULTILABEL

    def with_settings(self, settings: Settings) -> Self:
        if settings.missing is None:
            return self
        return self.with_frequency(np.maximum(1 - settings.missing, self.recorded_share))

    def fit_parameters(self, held_out: Self, scores: np.ndarray) -> Self:
        """The `scores` are the log-odds of the forests' rates."""
        return super().fit_parameters(held_out, self.target.probability(scores) ** RATE_POWER)

    def calibrate(self, scores: np.ndarray, settings: Settings) -> tuple[Self, Calibration]:
        """The published cascade predicts by its forests' rates, and never turns them into log-odds."""
        if settings.preset == "published":
            scores = self.target.probability(scores) ** RATE_POWER
        return super().calibrate(scores, settings)
