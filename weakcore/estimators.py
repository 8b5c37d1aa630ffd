"""The four scikit-learn estimators."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection
from threading import Event
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags as EstimatorTags
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from weakcore.errors import InputError
from weakcore.evaluation.verdict import judge
from weakcore.events import Progress
from weakcore.labels import Bags, Candidates, Positives, Tags
from weakcore.labels.arrays import as_input_error, bags_of, flags_of, ids_of, sets_of, sets_over, without_given
from weakcore.labels.base import WeakLabels
from weakcore.settings import Settings
from weakcore.tables.names import find_columns
from weakcore.tables.text import unique_names
from weakcore.training import Follower, fit


class _WeakClassifier(ClassifierMixin, BaseEstimator):
    """`fit` also takes `groups`, ids of rows that belong together such as one customer's, which no split separates;
    `on_event`, which is sent each `Progress`; and `cancel`, a `threading.Event` that stops it with `Cancelled`.
    """

    def _fit(
        self,
        X: Any,
        labels: WeakLabels,
        classes: np.ndarray,
        y: Any,
        bags: Any,
        groups: Any = None,
        on_event: Callable[[Progress], None] | None = None,
        cancel: Event | None = None,
    ) -> Self:
        frame = X if isinstance(X, pd.DataFrame) else self._from_array(X, least_rows=1)
        codes = None if groups is None else pd.factorize(ids_of(groups))[0]
        for name, length in (("labels", labels.n), ("groups", labels.n if codes is None else len(codes))):
            if length != len(frame):
                raise InputError(f"X has {len(frame):,} rows but the {name} have {length:,}. Give one for each row.")
        options = {
            name: value.item() if isinstance(value, np.generic) else value for name, value in self.get_params().items()
        }
        keep, seed = options.pop("keep"), options.pop("random_state")
        wanted = [str(name) for name in (keep if is_list_like(keep) else [keep]) if name is not None]
        keep = tuple(unique_names(frame.columns)[at] for at in find_columns(frame, wanted).values())
        if seed is None or isinstance(seed, np.random.RandomState | np.random.Generator):
            seed = int.from_bytes((seed or np.random.default_rng()).bytes(4))
        settings = Settings(seed=seed, **options)
        found = fit(without_given(frame, y, [bags, groups]), labels, settings, codes, keep, Follower(on_event, cancel))
        # Nothing is set until here, so a fit that fails or is cancelled leaves the last model whole.
        self.classes_, self.n_features_in_ = classes, frame.shape[1]
        self.feature_names_in_ = np.array([str(name) for name in frame.columns], object)
        if frame is not X:
            del self.feature_names_in_
        self.model_, self.learners_, self.layers_ = found.model, list(found.tried), list(found.layers)
        self.estimates_, self.findings_ = found.assessment.estimates, list(found.assessment.findings)
        self.verdict_ = judge(found.assessment, type(labels), settings.target)
        self.features_, self.left_out_ = list(found.model.features.columns), found.model.features.left_out
        return self

    def _from_array(self, X: Any, least_rows: int = 0) -> pd.DataFrame:
        X = X.toarray() if sparse.issparse(X) else X
        with as_input_error():
            X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows, estimator=self)
        return pd.DataFrame(X).add_prefix("x").infer_objects()

    def _frame(self, X: Any) -> pd.DataFrame:
        """Frames are matched by column name, and arrays by position."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and names is not None:
            return X
        frame = self._from_array(X.to_numpy() if isinstance(X, pd.DataFrame) else X)
        if frame.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input. Give the columns that it was fitted on, in the same order."
            )
        return frame if names is None else frame.set_axis(names, axis=1)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each true label, in the order of `classes_`."""
        frame = self._frame(X)
        return self.model_.probability(frame)

    def __sklearn_tags__(self) -> EstimatorTags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


class _YesNoClassifier(_WeakClassifier):
    _positive_at = 1

    def _fit(self, X: Any, labels: WeakLabels, classes: np.ndarray, *args: Any, **extras: Any) -> Self:
        """scikit-learn's scorers take `classes_` to be sorted, whichever is the positive one."""
        flipped = isinstance(classes[0], str) == isinstance(classes[1], str) and classes[0] > classes[1]
        super()._fit(X, labels, classes[::-1] if flipped else classes, *args, **extras)
        self._positive_at = int(not flipped)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        positive = super().predict_proba(X)
        return np.where(np.arange(2) == self._positive_at, positive, 1 - positive)

    def predict(self, X: Any) -> np.ndarray:
        positive = self.predict_proba(X)[:, self._positive_at] > 0.5
        return self.classes_[np.where(positive, self._positive_at, 1 - self._positive_at)]

    def __sklearn_tags__(self) -> EstimatorTags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class PUClassifier(_YesNoClassifier):
    """Learns from rows that are marked positive (1) or unlabelled (0).

    `prior` is the share of true positives among all rows; None estimates it. `risk` is for the published preset.
    """

    def __init__(
        self,
        prior: float | None = None,
        *,
        preset: str = "best",
        risk: str = "unbiased",
        rounds: int | None = None,
        target: float | None = None,
        keep: Collection[str] = (),
        random_state: int | None = 0,
    ) -> None:
        self.prior, self.risk, self.preset, self.rounds = prior, risk, preset, rounds
        self.target, self.keep, self.random_state = target, keep, random_state

    def fit(self, X: Any, y: Any, **extras: Any) -> Self:
        flags, classes = flags_of(y)
        self._fit(X, Positives(flags[:, None] == 1), classes, y, None, **extras)
        self.prior_ = self.estimates_["prior"].value if self.prior is None else self.prior
        return self


class _PlainSettings(_WeakClassifier):
    def __init__(
        self,
        *,
        preset: str = "best",
        rounds: int | None = None,
        target: float | None = None,
        keep: Collection[str] = (),
        random_state: int | None = 0,
    ) -> None:
        self.preset, self.rounds, self.target, self.keep, self.random_state = preset, rounds, target, keep, random_state


class MultiInstanceClassifier(_PlainSettings, _YesNoClassifier):
    """Learns to classify rows from the labels of their bags. Without `bags`, it warns, and each row is its own."""

    def fit(self, X: Any, y: Any, bags: Any = None, **extras: Any) -> Self:
        flags, classes = flags_of(y)
        if bags is None:
            if extras.get("groups") is not None:
                raise InputError("groups= only keeps rows together in splits. Give each row's bag id as bags=.")
            # scikit-learn's own checks call fit(X, y), so this can't be an error.
            warnings.warn("No bags= were given, so y is taken as each row's own true label.", stacklevel=2)
        ids = ids_of(range(len(flags)) if bags is None else bags)
        return self._fit(X, Bags.of(flags, bags_of(ids, len(flags), "labels")[0], ids), classes, y, bags, **extras)

    def predict_bags(self, X: Any, ids: Any) -> pd.Series:
        """The probability that each bag is positive, indexed by its id."""
        frame = self._frame(X)
        bag, names = bags_of(ids_of(ids), len(frame))
        return pd.Series(
            self.model_.bag_probability(frame, self.model_.probability(frame), bag), names, name="probability"
        )


class PartialLabelClassifier(_PlainSettings):
    """Learns from a set of candidates per row, one of which is its true class."""

    def fit(self, X: Any, y: Any, **extras: Any) -> Self:
        values, classes = sets_of(y)
        return self._fit(X, Candidates.of(values, tuple(map(str, classes))), classes, y, None, **extras)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of predictions that are among their row's candidates: on true classes, the accuracy."""
        best = self.predict_proba(X).argmax(1)
        values, unknown = sets_over(self.classes_, y)
        blank = ~values.any(1) & ~unknown
        return float(np.average(values[np.arange(len(best)), best] | blank, weights=sample_weight))


class LCForestClassifier(_WeakClassifier):
    """Learns from tags of which only some were recorded.

    A tag is added to a row for the next layer when every forest's vote reaches `theta`. `missing` is the share of true
    tags that were not recorded; None estimates it for each tag.
    `rounds` limits the layers, and `trees` sizes the forests.
    """

    def __init__(
        self,
        theta: float = 0.4,
        *,
        missing: float | None = None,
        preset: str = "best",
        rounds: int | None = None,
        trees: int | None = None,
        target: float | None = None,
        keep: Collection[str] = (),
        random_state: int | None = 0,
    ) -> None:
        self.theta, self.missing, self.preset, self.rounds, self.trees = theta, missing, preset, rounds, trees
        self.target, self.keep, self.random_state = target, keep, random_state

    def fit(self, X: Any, y: Any, **extras: Any) -> Self:
        values, classes = sets_of(y)
        return self._fit(X, Tags(values, tuple(map(str, classes))), classes, y, None, **extras)

    def predict(self, X: Any) -> np.ndarray:
        """n x K of 0/1."""
        return (self.predict_proba(X) > self.model_.threshold).astype(int)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose predicted tags are exactly those of `y`."""
        predicted = self.predict(X)
        values, unknown = sets_over(self.classes_, y)
        return float(np.average((predicted == values).all(1) & ~unknown, weights=sample_weight))
