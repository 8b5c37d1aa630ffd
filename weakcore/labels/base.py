"""What every kind of weak label supplies."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from msgspec import Struct
from scipy.special import expit, logit

from weakcore.labels.draws import Draws
from weakcore.labels.reading import Truth, join_sets
from weakcore.settings import Marks, Settings
from weakcore.tables.table import Table

TINY = 1e-7


class Slider(NamedTuple):
    title: str
    low: float
    high: float
    default: float
    step: float


class Summary(NamedTuple):
    """How the labels were read: a sentence, and the title and bars of a small chart."""

    text: str
    title: str
    counts: dict[str, int]


class Finding(Struct, frozen=True):
    """What a check on the data found. A serious finding holds the verdict below "feasible"."""

    check: str
    text: str
    serious: bool = False


@dataclass(frozen=True, eq=False)
class WeakLabels(ABC):
    """The weak labels of some rows, and their likelihood given the model's raw scores.

    Scores and probabilities are always n x K, with K = 1 for a yes/no question. They are about the true label.
    """

    face: np.ndarray
    """n x K bool: the labels taken at face value."""
    classes: tuple[str, ...] = ("1",)
    weight: np.ndarray = field(default_factory=lambda: np.empty(0))
    """How many rows of the table each row stands for. Left empty, each stands for itself."""

    method: ClassVar[str]
    title: ClassVar[str]
    applies: ClassVar[str]
    assumptions: ClassVar[tuple[str, ...]]
    metrics: ClassVar[dict[str, str]]
    """The plain title of each estimated score. The first is what a curve shows at first."""
    headline: ClassVar[str]
    """The score that the verdict answers to."""
    sliders: ClassVar[dict[str, Slider]]
    """The controls of `weaken`."""
    options: ClassVar[tuple[str, ...]] = ()
    """The settings that only this kind uses."""
    weak_only: ClassVar[tuple[str, ...]] = ()
    """The metrics that have no counterpart on true labels."""
    premise: ClassVar[str]
    """The main assumption, to follow "That rests on"."""
    leads_title: ClassVar[str]
    leads_text: ClassVar[str]
    """What `leads` lists."""
    fewer_means: ClassVar[str]
    """What `fewer` does, to follow "For fewer labels,"."""
    blind_guess: ClassVar[str] = "guessing"
    evidence_name: ClassVar[str]
    least_evidence: ClassVar[int] = 20
    per_row: ClassVar[tuple[str, ...]] = ("face", "weight")
    """The fields that have an entry for each row."""
    yes_no: ClassVar[bool] = False
    """The true label of a row is 1 or 0."""
    bagged: ClassVar[bool] = False
    cascade: ClassVar[bool] = False
    """Learned by the cascade of forests, not by boosting and its blend."""

    def __post_init__(self) -> None:
        if not len(self.weight):
            object.__setattr__(self, "weight", np.ones(self.n))

    @property
    def n(self) -> int:
        return len(self.face)

    @property
    def width(self) -> int:
        return self.face.shape[1]

    @property
    def lightest(self) -> float:
        """What one real row weighs. Rows that are there only to be scored weigh next to nothing."""
        return max(float(self.weight.min()), 1.0)

    @property
    def unit(self) -> np.ndarray:
        """Rows that share one label share a code, counted from 0, and are never split up."""
        return np.arange(self.n)

    def take(self, rows: np.ndarray, weight: np.ndarray | None = None) -> Self:
        return replace(self, face=self.face[rows], weight=self.weight[rows] if weight is None else weight)

    def repeated(self, times: int) -> Self:
        """Independent copies of these rows, end to end."""
        return self.take(np.tile(np.arange(self.n), times))

    # Reading, making and describing

    @classmethod
    @abstractmethod
    def read(cls, table: Table, marks: Marks) -> Self: ...

    @classmethod
    @abstractmethod
    def read_truth(cls, table: Table, marks: Marks, classes: tuple[str, ...] | None) -> Truth:
        """The true labels, over the given classes or else over their own."""

    @classmethod
    @abstractmethod
    def weaken(cls, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Self:
        """Weak labels made from true ones."""

    @abstractmethod
    def check(self) -> None:
        """Raise InputError if nothing can be learned from these labels."""

    @abstractmethod
    def summary(self) -> Summary: ...

    def as_columns(self) -> pd.DataFrame:
        """The labels as columns that `read` reads back."""
        return pd.DataFrame({"label": self.spell(self.face)})

    def vouch(self, truth: Truth) -> Truth:
        """The true labels, with any blanks that these labels show to be answers counted as known."""
        return truth

    def spell(self, values: np.ndarray) -> np.ndarray:
        """n x K values as users read them: 1 or 0, or else names joined by |."""
        return values[:, 0].astype(int) if self.yes_no else join_sets(values, self.classes)

    def exact(self, values: np.ndarray) -> Self:
        """The same rows with these n x K values taken as their full labels."""
        return replace(self, face=values)

    def configure(self, settings: Settings) -> Self:
        """These labels with what the user knows about how they came about."""
        return self

    # The likelihood

    @staticmethod
    def probability(scores: np.ndarray) -> np.ndarray:
        return expit(scores)

    @staticmethod
    def link(probability: np.ndarray) -> np.ndarray:
        return logit(np.clip(probability, TINY, 1 - TINY))

    @staticmethod
    def decide(probability: np.ndarray, threshold: float = 0.5) -> np.ndarray:
        """n x K bool predictions."""
        return probability > threshold

    @abstractmethod
    def start(self) -> np.ndarray:
        """The K scores of a model that knows nothing about the rows."""

    @abstractmethod
    def loss(self, scores: np.ndarray) -> float:
        """The weighted negative log-likelihood of the weak labels."""

    @abstractmethod
    def posterior(self, scores: np.ndarray) -> np.ndarray:
        """The belief in each true label, given both the scores and the weak labels."""

    def gradient(self, scores: np.ndarray) -> np.ndarray:
        return (self.probability(scores) - self.posterior(scores)) * self.weight[:, None].astype(scores.dtype)

    def curvature(self, scores: np.ndarray) -> np.ndarray:
        p = self.probability(scores)
        return p * (1 - p) * self.weight[:, None]

    def published(self, scores: np.ndarray, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and hessian of the published objective."""
        return self.gradient(scores), WeakLabels.curvature(self, scores)

    def terms(self, scores: np.ndarray) -> dict[str, float]:
        """The parts of the published objective, per row."""
        return {"risk": self.loss(scores) / self.weight.sum()}

    def sharpening(self, scores: np.ndarray) -> np.ndarray | float:
        """The gradient of a penalty on indecision, for a learner that would otherwise close in round its few labels."""
        return 0.0

    def for_training(self) -> Self:
        """The likelihood that the learners of `best` and `quick` follow."""
        return self

    @property
    def settled(self) -> bool:
        """False while part of the likelihood is still to be estimated by `settle`."""
        return True

    def settle(self, held: Self, scores: np.ndarray) -> Self:
        """These labels with what the held-out rows' scores show about how they came about."""
        return self

    # Scores without truth

    @abstractmethod
    def estimate(self, probability: np.ndarray, predicted: np.ndarray, draws: Draws) -> dict[str, np.ndarray]:
        """The draws of each of `metrics`, for held-out predictions."""

    @abstractmethod
    def guess(self, probability: np.ndarray) -> float:
        """The best headline score to be had without looking at the features."""

    @property
    @abstractmethod
    def evidence(self) -> int:
        """How many informative labels there are, in the unit of `evidence_name`."""

    @property
    def ambiguous(self) -> bool:
        """False where the labels may well be exact, so that an honest column could match them."""
        return True

    @property
    def incomplete(self) -> bool:
        """Many of the unmarked rows are taken to be just like the marked ones."""
        return False

    @property
    def null_strata(self) -> np.ndarray:
        """Codes of rows whose labels a guess without features could not tell apart."""
        return np.zeros(self.n, int)

    def findings(self, probability: np.ndarray) -> list[Finding]:
        """Signs in the held-out rows that the assumptions don't hold."""
        return []

    # What to do next

    def trade_off(self, probability: np.ndarray, threshold: float, draws: Draws) -> dict[str, np.ndarray]:
        """The draws of precision and recall, if only predictions above the threshold are acted on."""
        found = self.estimate(probability, self.decide(probability, threshold), draws)
        return {name: found[name].clip(0, 1) for name in ("precision", "recall")}

    @abstractmethod
    def leads(self, belief: np.ndarray) -> np.ndarray:
        """n x K bool: the cells where the belief may tell the user something that the weak labels don't."""

    @abstractmethod
    def fewer(self, share: float, rng: np.random.Generator) -> Self:
        """The same rows with about this share of the labelling effort."""

    def completed(self, belief: np.ndarray, threshold: float) -> np.ndarray:
        """n x K bool: the best guess at each true label that agrees with the weak one."""
        return self.decide(belief, threshold)

    def state(self) -> dict[str, np.ndarray]:
        """The arrays that, with the classes, rebuild these labels."""
        values: dict[str, Any] = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}


def softplus(x: np.ndarray) -> np.ndarray:
    """log(1 + eˣ), ten times as fast as SciPy's `log_expit`."""
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


def size_counts(sizes: np.ndarray, most: int = 20) -> dict[str, int]:
    """How often each size occurs, in at most `most` bars."""
    width = int(np.ptp(sizes)) // most + 1
    starts, counts = np.unique(sizes.min() + (sizes - sizes.min()) // width * width, return_counts=True)
    return {f"{s}" if width == 1 else f"{s}–{s + width - 1}": int(c) for s, c in zip(starts, counts, strict=True)}
