"""From a learner's raw scores to the log-odds of the true label."""

import numpy as np
from msgspec import Struct


class Calibration(Struct, frozen=True, eq=False):
    """slope · f + offset (Platt scaling). Each has shape (K,), or (1,) if all outputs share it."""

    slope: np.ndarray
    offset: np.ndarray

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return self.slope * scores + self.offset


UNCHANGED = Calibration(np.ones(1), np.zeros(1))
