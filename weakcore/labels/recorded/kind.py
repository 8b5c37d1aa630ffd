"""What the descriptions of PU and incomplete tags share."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from weakcore.labels.kind import Kind
from weakcore.labels.recorded.scores import RecordedLabels


class RecordedKind(Kind[RecordedLabels]):
    def finds(self, labels: RecordedLabels, posterior: np.ndarray) -> np.ndarray:
        return ~labels.observed

    def degrade(self, labels: RecordedLabels, share: float, rng: np.random.Generator) -> RecordedLabels:
        kept = rng.random(labels.observed.shape, np.float32) < share
        return replace(labels, observed=labels.observed & kept).with_frequency(labels.frequency * share)
