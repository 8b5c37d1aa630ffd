"""What the estimators share."""

import threading
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from weakcore.checking.answers import TrueLabels
from weakcore.errors import InputError
from weakcore.estimators.arguments import array_as_frame, check_length, kept_columns, named_as_fitted, settings_of
from weakcore.estimators.checking import Checked, CheckingMixin
from weakcore.estimators.trace import Trace
from weakcore.estimators.validation import ids_of, names_of, true_sets_of, without_given
from weakcore.evaluation.time.column import read_time_choice
from weakcore.evaluation.verdict import Verdict, judge
from weakcore.events import Point, Progress
from weakcore.features.changes import compare_with_training
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.reading import Truth
from weakcore.parallel import one_blas_thread
from weakcore.reasons.columns import column_effects, references
from weakcore.reasons.influence import influence, influence_sample
from weakcore.reasons.variants import learned_columns
from weakcore.runs.notebook import notebook_html
from weakcore.runs.run import Run
from weakcore.runs.spec import Spec
from weakcore.settings import Settings
from weakcore.tables.frames import as_pandas
from weakcore.tables.names import find_columns
from weakcore.tables.text import quoted, unique_names
from weakcore.training import Fit, fit


class WeakClassifier(CheckingMixin, ClassifierMixin, BaseEstimator):
    """A classifier of the true label, learned from weak labels. `X` is an (n, d) array, or a frame as it comes.

    Every estimator has these parameters:

    preset
        "best", "quick" or "published".
    rounds
        The most boosting rounds, or layers.
    target
        The headline score that is needed. The verdict answers to it.
    keep
        Columns to learn from though they look like ids or give the label away.
    grouping
        False stops the search for repeated entities and copies, which otherwise stay on one side of every split.
    random_state
        The seed.

    """

    # With scikit-learn's metadata routing switched on, these reach `fit` without being asked for.
    __metadata_request__fit: ClassVar = {"groups": True, "time": True, "known": True}

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        time: Any = "auto",
        known: Any = None,
        on_event: Callable[[Progress], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Self:
        """`y` holds the weak labels.

        groups
            Ids of rows that no split may separate, such as one customer's.
        time
            When each row arose: a column's name, values, False for none, or "auto" for a date along which marks vary.
        known
            True labels to learn from, blank where there is none.
        on_event, cancel
            A function that is sent each `Progress`, and an event that stops the fit with `Cancelled`.
        """
        return self._fit(X, y, None, groups, time, known, Trace(on_event, cancel))

    def _read_labels(self, y: Any, bags: Any) -> tuple[WeakLabels, np.ndarray]:
        """The weak labels, and their classes as `y` writes them."""
        raise NotImplementedError

    def _fit(self, X: Any, y: Any, bags: Any, groups: Any, time: Any, known: Any, trace: Trace) -> Self:
        X, y, bags, groups, time, known = map(as_pandas, (X, y, bags, groups, time, known))
        labels, classes = self._read_labels(y, bags)
        frame = X if isinstance(X, pd.DataFrame) else array_as_frame(X, self, least_rows=1)
        check_length(frame, "labels", labels.n_rows)
        group_codes = None
        if groups is not None:
            group_codes = pd.factorize(ids_of(groups))[0]
            check_length(frame, "groups", len(group_codes))
        settings, keep = settings_of(self.get_params()), kept_columns(frame, self.keep)
        usable = without_given(without_given(frame, y, [bags, groups]), known, [])
        known_truth = None
        if known is not None:
            check_length(frame, "known labels", len(known))
            known_truth = Truth(*self._read_truth(known, classes))
        fitted = fit(usable, labels, settings, group_codes, keep, trace, read_time_choice(frame, time))
        checked = Checked(fitted, usable, settings)
        true = TrueLabels.given_with(labels, known_truth)
        if len(true.rows):
            checked.learn(true, trace.silent())
        # Nothing is set until here, so a fit that fails or is cancelled leaves the last model whole.
        self._set_classes(classes)
        self.n_features_in_ = frame.shape[1]
        self.feature_names_in_ = np.array([str(name) for name in frame.columns], object)
        if frame is not X:
            del self.feature_names_in_
        self._checked, self._classes_as_read, self._steps = checked, classes, trace.steps
        self._spec = Spec(
            method=fitted.model.method,
            label=names_of(y) or ("y",),
            bag=next(iter(names_of(bags)), "bag") if bags is not None else None,
            keep=keep,
            time=fitted.timeline.name if fitted.timeline else False,
            settings=settings,
        )
        self._set_results(checked.current, settings)
        self._column_names = unique_names(frame.columns)
        self._sample = learned_columns(fitted.model, influence_sample(frame, fitted.held_out))
        return self

    def _set_classes(self, classes: np.ndarray) -> None:
        self.classes_ = classes

    def _set_results(self, fitted: Fit, settings: Settings) -> None:
        self.model_ = fitted.model
        self.features_ = list(fitted.model.features.columns)
        self.left_out_ = fitted.model.features.left_out
        self.time_ = None if fitted.timeline is None else fitted.timeline.name
        self.learners_ = list(fitted.learners)
        self.layers_ = list(fitted.layers)
        self.estimates_ = fitted.evaluation.estimates
        self.findings_ = list(fitted.evaluation.findings)
        self.verdict_: Verdict | None = judge(fitted.evaluation, fitted.model.kind, settings.target)

    def _read_truth(self, truth: Any, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return true_sets_of(truth, classes)

    def _frame(self, X: Any) -> pd.DataFrame:
        """The rows to predict, with a warning if a column that matters has changed its meaning since `fit`."""
        check_is_fitted(self)
        frame = named_as_fitted(X, self)
        compare_with_training(self.model_.features, self.model_.probability, frame).warn(stacklevel=3)
        return frame

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n, classes) the probability of each true label, in the order of `classes_`."""
        frame = self._frame(X)
        return self._as_classes(self.model_.probability(frame))

    @property
    def feature_importances_(self) -> np.ndarray:
        """(d,) how far shuffling each column of `X` moves a probability, on average. 0 for a column left out."""
        check_is_fitted(self)
        moved = influence(self.model_, self._sample, most_columns=None)
        return np.array([moved.get(name, 0.0) for name in self._column_names])

    def explain(self, X: Any, label: Any = None) -> pd.DataFrame:
        """(n, d) what each column did to each row's score, in log-odds: see `weakcore.reasons.columns`.

        The score is that of the positive class or, with several classes or tags, of the row's likeliest. `label`, one
        of `classes_`, names another.
        """
        frame = self._frame(X)
        rows = learned_columns(self.model_, frame)
        outputs, sign = self.model_.probability(rows).argmax(axis=1), 1
        if label is not None:
            if label not in (classes := self.classes_.tolist()):
                raise InputError(f"There is no class {label!r}. Choose one of {quoted(classes, 20)}.")
            n_implied = len(classes) - len(self.model_.classes)  # one output also stands for the negative class
            output = classes.index(label) - n_implied
            outputs, sign = np.full(len(rows), max(output, 0)), -1 if output < 0 else 1
        effects = np.zeros(frame.shape)
        learned = list(find_columns(frame, self.model_.features.columns).values())
        effects[:, learned] = sign * column_effects(self.model_, rows, references(self.model_, self._sample), outputs)
        return pd.DataFrame(effects, index=X.index if isinstance(X, pd.DataFrame) else None, columns=frame.columns)

    def to_run(self) -> Run:
        """The fit as a run, such as `save_run` writes and the app opens. Its curve is this model's alone."""
        check_is_fitted(self)
        return self._checked.to_run(self._spec, self._points(), self._sample)

    def _points(self) -> tuple[Point, ...]:
        with one_blas_thread():
            return tuple(step.point(self._checked.settings) for step in self._steps)

    def _repr_html_(self) -> str:
        """What a notebook shows: scikit-learn's own box and, once there is a verdict, the verdict and the curve."""
        box, verdict = estimator_html_repr(self), getattr(self, "verdict_", None)
        if verdict is None:
            return box
        headline = self._checked.current.evaluation.headline
        return box + notebook_html(self.model_.kind, verdict, self.estimates_, headline, self._points())

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if get_config()["display"] == "diagram" else {}
        return {"text/plain": repr(self), **html}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags
