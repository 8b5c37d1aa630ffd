"""The estimators whose true label is yes or no."""

import threading
import warnings
from collections.abc import Callable, Collection
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from weakcore.errors import InputError
from weakcore.estimators.base import WeakClassifier
from weakcore.estimators.selection import bag_correlation, recorded_g_measure
from weakcore.estimators.trace import Trace
from weakcore.estimators.validation import bag_labels_of, bags_of, ids_of, positives_of, true_flags_of
from weakcore.events import Progress
from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.likelihood import WeakLabels
from weakcore.settings import Settings
from weakcore.tables.frames import as_pandas
from weakcore.training import Fit


class BinaryClassifier(WeakClassifier):
    def _set_classes(self, classes: np.ndarray) -> None:
        """`classes` is the negative and the positive. scikit-learn's scorers need `classes_` sorted instead."""
        negative, positive = classes
        flipped = isinstance(negative, str) == isinstance(positive, str) and negative > positive
        self.classes_, self._positive_at = (classes[::-1], 0) if flipped else (classes, 1)

    def _set_results(self, fitted: Fit, settings: Settings) -> None:
        super()._set_results(fitted, settings)
        self.threshold_ = fitted.model.threshold

    def _read_truth(self, truth: Any, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return true_flags_of(truth, classes)

    def _as_classes(self, probability: np.ndarray) -> np.ndarray:
        return np.where(np.arange(2) == self._positive_at, probability, 1 - probability)

    def _flagged(self, X: Any) -> np.ndarray:
        """(n, 1) bool."""
        return self.predict_proba(X)[:, [self._positive_at]] > self.threshold_

    def predict(self, X: Any) -> np.ndarray:
        """(n,) the positive class where its probability is above `threshold_`."""
        positions = np.where(self._flagged(X)[:, 0], self._positive_at, 1 - self._positive_at)
        return self.classes_[positions]

    def _says_yes(self, y: Any) -> np.ndarray:
        """(n, 1) where `y` names the positive class, as `fit` read it."""
        return true_flags_of(as_pandas(y), self._classes_as_read)[0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class PUClassifier(BinaryClassifier):
    """Learns p = P(positive | x) from rows that are marked positive (y = 1) or unlabelled (y = 0).

    It maximises the likelihood of P(marked | x) = c · p, where c is the chance that a positive is marked (Elkan and
    Noto, KDD 2008). The published preset minimises the risk π · R_P(+) − π · R_P(−) + R_U(−) instead (du Plessis, Niu
    and Sugiyama, NeurIPS 2014). Its parameters, beside those of `WeakClassifier`:

    prior
        π, the share of true positives among all rows. None estimates it.
    marking
        "unknown", or "random" if every positive was as likely to be marked as any other, or "rule" if rules did it.
    metric
        The headline score, "f1" or "accuracy".
    risk
        For the published preset: "unbiased", or "non-negative" (Kiryo and others, NeurIPS 2017).
    """

    def __init__(
        self,
        prior: float | None = None,
        *,
        marking: str = "unknown",
        metric: str = "f1",
        preset: str = "best",
        risk: str = "unbiased",
        rounds: int | None = None,
        target: float | None = None,
        keep: Collection[str] = (),
        grouping: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.prior = prior
        self.marking = marking
        self.metric = metric
        self.preset = preset
        self.risk = risk
        self.rounds = rounds
        self.target = target
        self.keep = keep
        self.grouping = grouping
        self.random_state = random_state

    def _read_labels(self, y: Any, bags: Any) -> tuple[WeakLabels, np.ndarray]:
        return positives_of(y)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """√(precision · recall) against the marks. Under random marking it orders models as true labels would."""
        return recorded_g_measure(predicted=self._flagged(X), recorded=self._says_yes(y), weight=sample_weight)

    def _set_results(self, fitted: Fit, settings: Settings) -> None:
        super()._set_results(fitted, settings)
        is_estimated = self.prior is None or fitted.model.correction is not None
        self.prior_ = self.estimates_["prior"].value if is_estimated else self.prior


class MultiInstanceClassifier(BinaryClassifier):
    """Learns p = P(row is positive | x) from the labels of bags, each positive if any of its rows is.

    It maximises the likelihood of P(bag is positive) = 1 − Π_i (1 − p_i) (arXiv 2306.11343). Its parameters, beside
    those of `WeakClassifier`:

    metric
        The headline score of rows, "f1" or "accuracy".
    """

    def __init__(
        self,
        *,
        metric: str = "f1",
        preset: str = "best",
        rounds: int | None = None,
        target: float | None = None,
        keep: Collection[str] = (),
        grouping: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.metric = metric
        self.preset = preset
        self.rounds = rounds
        self.target = target
        self.keep = keep
        self.grouping = grouping
        self.random_state = random_state

    __metadata_request__fit: ClassVar = {"bags": True, "groups": True, "time": True, "known": True}
    __metadata_request__score: ClassVar = {"bags": True}

    def fit(
        self,
        X: Any,
        y: Any,
        bags: Any = None,
        *,
        groups: Any = None,
        time: Any = "auto",
        known: Any = None,
        on_event: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Self:
        """`y` and `bags` have shape (n,): each row's bag's label, and its id. The rest is as in `WeakClassifier`."""
        if bags is None:
            if groups is not None:
                raise InputError("groups= only keeps rows together in splits. Give each row's bag id as bags=.")
            # scikit-learn's own checks call fit(X, y), so this can't be an error.
            warnings.warn("No bags= were given, so y is taken as each row's own true label.", stacklevel=2)
        return self._fit(X, y, bags, groups, time, known, Trace(on_event, cancel))

    def _read_labels(self, y: Any, bags: Any) -> tuple[WeakLabels, np.ndarray]:
        return bag_labels_of(y, bags)

    def _set_results(self, fitted: Fit, settings: Settings) -> None:
        """If the bags were forgotten, a verdict would be about their labels and pass for one about the rows."""
        super()._set_results(fitted, settings)
        if self._spec.bag is None:
            self.verdict_ = None

    def score(self, X: Any, y: Any, sample_weight: Any = None, bags: Any = None) -> float:
        """The correlation of rows' predictions with their bags' labels. It orders models as true labels would.

        With `bags`, a bag's label need be on only one of its rows.
        """
        flagged, label = self._flagged(X), self._says_yes(y)
        if bags is not None:
            label = Bags.from_rows(label, bags_of(ids_of(bags), len(label), "labels")[0]).observed
        return bag_correlation(label, flagged, sample_weight)

    def predict_bags(self, X: Any, ids: Any) -> pd.Series:
        """The probability that each bag is positive, indexed by its id."""
        frame = self._frame(X)
        bag, names = bags_of(ids_of(ids), len(frame))
        probability = self.model_.bag_probability(frame, self.model_.probability(frame), bag)
        return pd.Series(probability, names, name="probability")
