"""The estimators whose weak labels are sets of names. `y` is (n, K) of 0/1, or one set for each row."""

from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from weakcore.estimators.base import WeakClassifier
from weakcore.estimators.selection import recorded_g_measure
from weakcore.estimators.validation import candidates_of, sets_of, sets_over
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.tags.likelihood import Tags
from weakcore.settings import Settings
from weakcore.training import Fit


class PartialLabelClassifier(WeakClassifier):
    """Learns p_k = P(class k | x) from a set S of candidates for each row, one of which is its true class.

    It maximises Σ_i log Σ_{k∈S_i} p_ik (Feng and others, NeurIPS 2020). Its parameters are those of `WeakClassifier`.
    """

    def __init__(
        self,
        *,
        preset: str = "best",
        rounds: int | None = None,
        target: float | None = None,
        keep: Collection[str] = (),
        grouping: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.preset = preset
        self.rounds = rounds
        self.target = target
        self.keep = keep
        self.grouping = grouping
        self.random_state = random_state

    def _read_labels(self, y: Any, bags: Any) -> tuple[WeakLabels, np.ndarray]:
        return candidates_of(y)

    def predict(self, X: Any) -> np.ndarray:
        """(n,) the likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of predictions that are among their row's candidates: on true classes, the accuracy."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        sets, names_other_class = sets_over(self.classes_, y)
        any_class = ~sets.any(axis=1) & ~names_other_class
        inside = sets[np.arange(len(sets)), likeliest]
        return float(np.average(inside | any_class, weights=sample_weight))


class LCForestClassifier(WeakClassifier):
    """Learns p_k = P(tag k | x) from tags of which only some were recorded: P(recorded | x) = c_k · p_k.

    It is a cascade of forests (Wang, Yang and Li, AAAI 2020). Each layer's held-out votes fill in missing tags for the
    next, until a tag's count reaches its bound, recorded_k / c_k. Its parameters, beside those of `WeakClassifier`:

    theta
        The belief at which a tag is added. In the published preset, it is the vote that every forest must reach.
    missing
        1 − c, the share of true tags that were not recorded. None estimates it for each tag.
    marking
        "unknown", or "random" if every true tag was as likely to be recorded as any other, or "rule" if rules did it.
    trees
        The size of each forest.
    """

    def __init__(
        self,
        theta: float = 0.4,
        *,
        missing: float | None = None,
        marking: str = "unknown",
        preset: str = "best",
        rounds: int | None = None,
        trees: int | None = None,
        target: float | None = None,
        keep: Collection[str] = (),
        grouping: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.theta = theta
        self.missing = missing
        self.marking = marking
        self.preset = preset
        self.rounds = rounds
        self.trees = trees
        self.target = target
        self.keep = keep
        self.grouping = grouping
        self.random_state = random_state

    def _read_labels(self, y: Any, bags: Any) -> tuple[WeakLabels, np.ndarray]:
        recorded, classes = sets_of(y)
        return Tags(recorded, classes=tuple(map(str, classes))), classes

    def _set_results(self, fitted: Fit, settings: Settings) -> None:
        super()._set_results(fitted, settings)
        self.threshold_ = fitted.model.threshold
        self._is_multilabel = bool((fitted.labels.naive_labels.sum(axis=1) != 1).any())

    def predict(self, X: Any) -> np.ndarray:
        """(n, K) 1 where a tag's probability is above `threshold_`."""
        return (self.predict_proba(X) > self.threshold_).astype(int)

    @available_if(lambda self: self._is_multilabel)
    def decision_function(self, X: Any) -> np.ndarray:
        """(n, K) how far each tag's probability is above `threshold_`.

        scikit-learn's ranking scorers prefer it to `predict_proba`, whose two tags they would take for two classes.
        Where every row has just one tag, they are classes, and there is no such method.
        """
        return self.predict_proba(X) - self.threshold_

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """√(precision · recall) against the recorded tags. It orders models as true tags would."""
        predicted = self.predict(X) == 1
        return recorded_g_measure(sets_over(self.classes_, y)[0], predicted, sample_weight)
