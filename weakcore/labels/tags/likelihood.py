"""The likelihood of incomplete tags."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from weakcore.labels.calibration import Calibration
from weakcore.labels.recorded.likelihood import Recorded
from weakcore.labels.recorded.marking import Marking
from weakcore.labels.targets import MULTILABEL, Target
from weakcore.settings import Settings

RATE_POWER = 0.6
"""Forests give rates, not log-odds. On tags with a known frequency, a sigmoid fits about this power of them."""
LINK_SLACK = 0.3
"""Other fair ways to turn rates into log-odds move the log-odds of c by up to about this, however many the rows."""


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

    def infer_marking(self, scores: np.ndarray, marking: str, given_frequency: np.ndarray | None = None) -> Marking:
        """The range of an estimated c also allows for the link, as an independent error."""
        found = super().infer_marking(scores, marking, given_frequency)
        if given_frequency is not None:
            return found
        low, middle, high = np.log(found.frequencies).swapaxes(0, 1)
        slack = LINK_SLACK * (1 - np.exp(middle))  # d log c = (1 − c) · d log-odds
        ends = [middle - np.hypot(middle - low, slack), middle, middle + np.hypot(high - middle, slack)]
        return found._replace(frequencies=np.exp(np.stack(ends, axis=1)).clip(max=1))

    def calibrate(self, scores: np.ndarray, settings: Settings) -> tuple[Self, Calibration]:
        """The published cascade predicts by its forests' rates, and never turns them into log-odds."""
        if settings.preset == "published":
            scores = self.target.probability(scores) ** RATE_POWER
        return super().calibrate(scores, settings)
