"""What training reports as it goes. A run keeps its points, layers and learners, so that it can be drawn again."""

from collections.abc import Iterable
from math import isfinite, nan

import numpy as np
from msgspec import Struct, structs

ROLES = ("weak", "naive", "supervised")
"""The models of an animation."""


class Progress(Struct, frozen=True):
    share: float
    stage: str


class Point(Struct, frozen=True):
    """One round of boosting, or one layer of the cascade, scored on held-out rows."""

    role: str
    """Which model: ours is "weak", and the one given true labels "supervised". The one that takes the labels at face
    value is "ordinary" or, in an animation, which leaves it uncalibrated, "naive"."""
    step: int
    estimated: dict[str, float]
    """From the weak labels alone."""
    true: dict[str, float]
    """Empty without true labels."""
    terms: dict[str, float] = {}
    """Published preset: the parts of the objective on the training rows."""


class LearnerScore(Struct, frozen=True):
    """How one learner did on held-out rows, and its share of the blend. The last entry is the final model."""

    name: str
    score: float
    """The estimated headline score."""
    loss: float
    """The weak labels' negative log-likelihood per row, which is what choices are made by."""
    weight: float
    steps: int
    """The round, penalty, checkpoint or layer that was kept."""


class Layer(Struct, frozen=True, eq=False):
    """The label complement that one layer of the cascade hands to the next. Arrays have one entry a label.

    Where only a sample of the rows was learned from, counts are scaled up to the table and `cells` are the sample's.
    """

    number: int
    recorded: np.ndarray
    counts: np.ndarray
    """Recorded and added cells together."""
    bound: np.ndarray
    flagged: np.ndarray
    """Set for good once the count has reached the bound."""
    added: np.ndarray
    withdrawn: np.ndarray
    """Cells gained and lost since the layer before."""
    cells: np.ndarray
    """m x 2: the table row and label of every cell now in the complement."""
    right: np.ndarray | None = None
    wrong: np.ndarray | None = None
    """With true labels: how many of `cells` are so."""
    helps: bool | None = None
    """Whether the layer improved the held-out scores, and so is used. None where that was not asked."""

    def in_table(self, rows: np.ndarray) -> Layer:
        """With cells counted as in the table, of which these `rows` were learned from."""
        table_rows = rows[self.cells[:, 0]]
        tags = self.cells[:, 1]
        cells = np.column_stack([table_rows, tags])
        return structs.replace(self, cells=cells)


class Frame(Struct, frozen=True, eq=False):
    """A model's view at one step, for animations. Sent only when training is given rows to probe."""

    role: str
    step: int
    surface: np.ndarray
    """The probabilities of the probed rows."""
    rows: np.ndarray
    """The held-out rows, as positions in the table."""
    belief: np.ndarray
    """For those rows, the belief in each true label given the features and the weak label."""
    votes: np.ndarray | None = None
    """Cascade: forests x rows x labels, the votes that are compared with θ."""
    threshold: float = 0.5
    """The probability above which this model says yes."""


def scores_by_step(points: Iterable[Point], role: str, metric: str, true: bool = False) -> dict[int, float]:
    """One model's curve: its estimated or its `true` score, at each step that has one."""
    scores = {
        point.step: (point.true if true else point.estimated).get(metric, nan) for point in points if point.role == role
    }
    return {step: score for step, score in scores.items() if isfinite(score)}


Event = Progress | Point | LearnerScore | Layer | Frame
