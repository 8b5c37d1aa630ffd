"""The estimators whose true label is yes or no."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from weakcore.errors import InputError
from weakcore.estimators.base import WeakClassifier
from weakcore.estimators.validation import bags_of, flags_of, ids_of, true_flags_of
from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.positives.likelihood import Positives
from weakcore.settings import Settings
from weakcore.training import Fit


class BinaryClassifier(WeakClassifier):
    def _fit_binary(self, X: Any, y: Any, labels: WeakLabels, classes: np.ndarray, **extras: Any) -> Self:
        """`classes` is the negative and the positive. scikit-learn's scorers need `classes_` sorted instead."""
        negative, positive = classes
        flipped = isinstance(negative, str) == isinstance(positive, str) and negative > positive
        self._fit(X, y, labels, classes, **extras)
        self.classes_, self._positive_at = (classes[::-1], 0) if flipped else (classes, 1)
        return self

    def _set_results(self, fitted: Fit, settings: Settings) -> None:
        super()._set_results(fitted, settings)
        self.threshold_ = fitted.model.threshold

    def _read_truth(self, truth: Any, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return true_flags_of(truth, classes)

    def _as_classes(self, probability: np.ndarray) -> np.ndarray:
        return np.where(np.arange(2) == self._positive_at, probability, 1 - probability)

    def predict(self, X: Any) -> np.ndarray:
        """(n,) the positive class where its probability is above `threshold_`."""
        flagged = self.predict_proba(X)[:, self._positive_at] > self.threshold_
        return self.classes_[np.where(flagged, self._positive_at, 1 - self._positive_at)]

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

    def fit(self, X: Any, y: Any, **extras: Any) -> Self:
        """`y` has shape (n,)."""
        flags, classes = flags_of(y)
        return self._fit_binary(X, y, Positives.from_flags(flags, flags[:, None] == 1), classes, **extras)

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

    def fit(self, X: Any, y: Any, bags: Any = None, **extras: Any) -> Self:
        """`y` and `bags` have shape (n,): each row's bag's label, and its id. Without `bags`, each row is its own."""
        flags, classes = flags_of(y)
        if bags is None:
            if extras.get("groups") is not None:
                raise InputError("groups= only keeps rows together in splits. Give each row's bag id as bags=.")
            # scikit-learn's own checks call fit(X, y), so this can't be an error.
            warnings.warn("No bags= were given, so y is taken as each row's own true label.", stacklevel=2)
        ids = ids_of(range(len(flags)) if bags is None else bags)
        bag, _ = bags_of(ids, len(flags), "labels")
        return self._fit_binary(X, y, Bags.from_flags(flags, bag, ids), classes, bags=bags, **extras)

    def predict_bags(self, X: Any, ids: Any) -> pd.Series:
        """The probability that each bag is positive, indexed by its id."""
        frame = self._frame(X)
        bag, names = bags_of(ids_of(ids), len(frame))
        probability = self.model_.bag_probability(frame, self.model_.probability(frame), bag)
        return pd.Series(probability, names, name="probability")
