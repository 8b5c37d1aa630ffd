"""The likelihood of incomplete tags."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

import numpy as np

from weakcore.labels.recorded.frequency import estimate_frequency
from weakcore.labels.recorded.likelihood import Recorded
from weakcore.labels.targets import MULTILABEL, Target
from weakcore.parallel import each
from weakcore.settings import Settings

RATE_POWERS = (0.8, 0.6, 0.5)
"""Forests give rates, not log-odds, and a sigmoid fits about their square root. These give c's low, value and high."""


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

    def estimate_frequencies(self, scores: np.ndarray) -> np.ndarray:
        rate = self.target.probability(scores)
        ranges = each(lambda power: estimate_frequency(self.observed, rate**power, self.weight), RATE_POWERS)
        (low, _, _), (_, value, _), (_, _, high) = ranges
        return np.sort([low, value, high], axis=0)
