"""The likelihood of weak labels, which is all that a learner knows of them.

Throughout, n is the number of rows and K that of the model's outputs: 1 for a yes/no question, and otherwise the
number of classes or tags. Raw scores f and probabilities p have shape (n, K), and are about the true label y.
The weak labels s may have any form.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from typing import ClassVar, Self

import numpy as np

from weakcore.labels.calibration import UNCHANGED, Calibration
from weakcore.labels.targets import Target
from weakcore.settings import Settings

CERTAIN = 1e-12
"""A belief this near to 0 or 1 differs from it only by rounding."""


@dataclass(frozen=True, eq=False, kw_only=True)
class WeakLabels(ABC):
    """Some rows' weak labels s, and their negative log-likelihood

        loss(f) = −Σ_i w_i · log Σ_y P(s_i | y) · P(y | f_i).

    Whatever P(s | y) is, the gradient by f is w · (p − q), where q = E[y | f, s] is the posterior (Fisher's identity).
    So a kind supplies `loss` and `posterior`, and every gradient learner can follow it.
    """

    classes: tuple[str, ...] = ("1",)
    """The names of the K outputs."""
    weight: np.ndarray = field(default_factory=lambda: np.empty(0))
    """(n,) w: how many rows of the table each row stands for. Left empty, each stands for itself."""

    names_candidates: ClassVar[bool] = False
    """The `naive_labels` of a row are classes of which just one is true."""
    row_fields: ClassVar[tuple[str, ...]]
    """The fields, apart from `weight`, that have an entry for each row."""
    can_arrive_late: ClassVar[bool] = False
    """A row without a mark may just be waiting for it."""

    def __post_init__(self) -> None:
        if not len(self.weight):
            object.__setattr__(self, "weight", np.ones(self.n_rows))

    @property
    @abstractmethod
    def target(self) -> Target:
        """The form of the true label."""

    # The likelihood

    @abstractmethod
    def initial_scores(self) -> np.ndarray:
        """(K,) the scores of the best model that ignores the features."""

    @abstractmethod
    def loss(self, scores: np.ndarray) -> float:
        """The weighted negative log-likelihood of the weak labels."""

    @abstractmethod
    def posterior(self, scores: np.ndarray) -> np.ndarray:
        """(n, K) q: the belief in each true label, given both the scores and the weak labels."""

    def gradient(self, scores: np.ndarray) -> np.ndarray:
        """(n, K) w · (p − q)."""
        residual = self.target.probability(scores) - self.posterior(scores)
        return residual * self.weight[:, None].astype(scores.dtype)

    def curvature(self, scores: np.ndarray) -> np.ndarray:
        """(n, K) a positive stand-in for the hessian's diagonal, which weak labels can make negative.

        It is at most `supervised_curvature`, since a weak label can't say more than a true one. A kind may return
        the Fisher information instead, with which boosting converges sooner.
        """
        return self.supervised_curvature(scores)

    def supervised_curvature(self, scores: np.ndarray) -> np.ndarray:
        """(n, K) w · p · (1 − p): the hessian's diagonal if the true labels were known."""
        probability = self.target.probability(scores)
        return probability * (1 - probability) * self.weight[:, None]

    def for_training(self) -> Self:
        """The likelihood that the learners of `best` and `quick` follow, if it differs from the one that judges."""
        return self

    def entropy_gradient(self, scores: np.ndarray) -> np.ndarray | float:
        """The gradient of a penalty on indecision, for a network that would otherwise close in round a few labels."""
        return 0.0

    # The published objective

    def published_objective(self, scores: np.ndarray, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and hessian as the method's authors gave them."""
        return self.gradient(scores), self.supervised_curvature(scores)

    def risk_terms(self, scores: np.ndarray) -> dict[str, float]:
        """The parts of the published objective, per row."""
        return {"risk": self.loss(scores) / self.weight.sum()}

    # The parameters of P(s | y), such as the chance that a positive is marked

    def with_settings(self, settings: Settings) -> Self:
        """These labels, with what the user has said of how they came about."""
        return self

    def with_arrival(self, arrived: np.ndarray) -> Self:
        """These labels, given each row's chance that its mark has come yet. Only for those that `can_arrive_late`."""
        raise NotImplementedError

    @property
    def has_parameters(self) -> bool:
        """False while some are neither given nor estimated."""
        return True

    def fit_parameters(self, held_out: Self, scores: np.ndarray) -> Self:
        """These labels, with the parameters that were not given estimated from held-out rows and their scores."""
        return self

    def calibrate(self, scores: np.ndarray, settings: Settings) -> tuple[Self, Calibration]:
        """After training, on held-out rows: these labels with all that the rows' scores show of how they came about,
        and the calibration that follows. Nothing changes if the learners already followed the whole likelihood.
        """
        return self, UNCHANGED

    def without_parameters(self) -> Self:
        """These labels as they were read."""
        return self

    # What splits and checks may ask

    @property
    def n_rows(self) -> int:
        return len(getattr(self, self.row_fields[0]))

    @property
    def n_outputs(self) -> int:
        return len(self.classes)

    @property
    @abstractmethod
    def n_labels(self) -> int:
        """How many labels say anything: marked rows, say, or bags."""

    @property
    def n_examples(self) -> float:
        """About how many rows those labels point to. It is more than `n_labels` where one label tells of several."""
        return self.n_labels

    @property
    @abstractmethod
    def naive_labels(self) -> np.ndarray:
        """(n, K) from 0 to 1: the true labels as somebody would give them who took the weak ones at face value."""

    @property
    def is_marked(self) -> np.ndarray:
        """(n,) bool: at face value, the row has some class or tag."""
        return np.asarray(self.naive_labels.any(axis=1))

    @property
    def is_certain(self) -> np.ndarray:
        """(n, K) bool: the cells whose true label follows from the weak one, whatever the score."""
        belief = self.posterior(np.zeros((self.n_rows, self.n_outputs)))
        return np.minimum(belief, 1 - belief) < CERTAIN

    @property
    def units(self) -> np.ndarray:
        """(n,) rows that share one label share a code, counted from 0. No split or sample separates them."""
        return np.arange(self.n_rows)

    @property
    def is_ambiguous(self) -> bool:
        """False where the labels may well be exact, so that an honest column could match them."""
        return True

    @property
    def knowable_share(self) -> float:
        """The most of the `naive_labels` that honest features could be sure of. Whatever tells more is a leak.

        By default none, since any positive may have gone unmarked.
        """
        return 0.0

    @property
    def are_from_rules(self) -> bool:
        """Rules on the columns gave most of the labels, so to predict those well may be only to copy the rules."""
        return False

    @property
    def hides_positives(self) -> bool:
        """Many unmarked rows are taken to be just like the marked ones."""
        return False

    @property
    def min_weight(self) -> float:
        """What one real row weighs. Rows that are there only to be scored weigh next to nothing."""
        return max(float(self.weight.min()), 1.0)

    # Other labels made from these

    def take(self, rows: np.ndarray, weight: np.ndarray | None = None) -> Self:
        taken = {name: getattr(self, name)[rows] for name in self.row_fields}
        return replace(self, weight=self.weight[rows] if weight is None else weight, **taken)

    def for_rows_of(self, other: Self) -> Self:
        """The rows of `other`, under the parameters of these labels."""
        return replace(self, weight=other.weight, **{name: getattr(other, name) for name in self.row_fields})

    def tile(self, times: int) -> Self:
        """Independent copies of these rows, end to end."""
        return self.take(np.tile(np.arange(self.n_rows), times))

    def supervised(self, values: np.ndarray) -> WeakLabels:
        """The same rows with the (n, K) `values` as their full labels, for the models that ours is compared with."""
        return FullLabels(values, self.target, classes=self.classes, weight=self.weight)

    def arrays(self) -> dict[str, np.ndarray]:
        """The arrays that, with the classes, rebuild these labels."""
        values = {one.name: getattr(self, one.name) for one in fields(self)}
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def names(self) -> dict[str, tuple[str, ...]]:
        """Any lists of names that it takes to rebuild them, apart from the classes."""
        values = {one.name: getattr(self, one.name) for one in fields(self) if one.name != "classes"}
        return {name: value for name, value in values.items() if type(value) is tuple}


@dataclass(frozen=True, eq=False)
class IndicatorLabels(WeakLabels):
    """Weak labels that say yes or no to each of the K outputs."""

    observed: np.ndarray
    """(n, K) bool."""

    row_fields: ClassVar[tuple[str, ...]] = ("observed",)

    @property
    def n_outputs(self) -> int:
        return self.observed.shape[1]

    @property
    def naive_labels(self) -> np.ndarray:
        return self.observed


@dataclass(frozen=True, eq=False)
class FullLabels(IndicatorLabels):
    """Labels that are taken as true: the ordinary log loss, with q = y."""

    form: Target

    @property
    def target(self) -> Target:
        return self.form

    @property
    def n_labels(self) -> int:
        return self.target.count_labels(self.observed)

    @property
    def is_ambiguous(self) -> bool:
        return False

    def initial_scores(self) -> np.ndarray:
        """Half a row of each label is added, so that an absent one has a finite score."""
        counts = self.weight @ self.target.normalise(self.observed)
        return self.target.link((counts + 0.5) / (self.weight.sum() + 1))

    def loss(self, scores: np.ndarray) -> float:
        return float(self.weight @ self.target.log_loss(scores, self.posterior(scores)))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        return self.target.normalise(self.observed).astype(scores.dtype)
