"""What the descriptions of PU and incomplete tags share."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from weakcore.labels.kind import Kind
from weakcore.labels.recorded.likelihood import Recorded
from weakcore.labels.recorded.propensity import MOST_RATIO
from weakcore.settings import Settings


class RecordedKind[RecordedLabels: Recorded](Kind[RecordedLabels]):
    at_random: ClassVar[str]
    """The assumption that the user vouches for by saying that the marking was random."""

    def assumptions(self, settings: Settings) -> tuple[str, ...]:
        biased = (
            f"The most obvious cases were at most {MOST_RATIO} times as likely to be marked as the subtlest. A kind of "
            "case that is never marked, and looks like none that is, can't be found."
        )
        return (*self.wording.assumptions, self.at_random if settings.marking == "random" else biased)

    def finds(self, labels: RecordedLabels, posterior: np.ndarray) -> np.ndarray:
        return ~labels.observed

    def degrade(self, labels: RecordedLabels, share: float, rng: np.random.Generator) -> RecordedLabels:
        kept = rng.random(labels.observed.shape, np.float32) < share
        return replace(labels, observed=labels.observed & kept).with_frequency(labels.frequency * share)
