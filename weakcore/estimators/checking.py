"""Asking for true labels, and learning from them: the part of every estimator that is about its training rows."""

from functools import cached_property
from itertools import compress
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from weakcore.checking.answers import Answer, TrueLabels
from weakcore.checking.design import design
from weakcore.checking.second_model import SecondModel, learn_second_model
from weakcore.checking.update import Update, corrected
from weakcore.errors import InputError
from weakcore.events import Point
from weakcore.learners.callback import Callback
from weakcore.reasons.influence import influence, word_influence
from weakcore.runs.run import Run, Source
from weakcore.runs.spec import Spec
from weakcore.settings import Settings
from weakcore.tables.frames import as_pandas
from weakcore.tables.options import ReadOptions
from weakcore.training import Fit
from weakcore.wording import count


class Checked:
    """A fit, its table, and the true labels given so far."""

    def __init__(self, fitted: Fit, table: pd.DataFrame, settings: Settings) -> None:
        self.trained = self.current = fitted
        self.settings, self.table = settings, table.copy(deep=False)
        self.true = TrueLabels.none(fitted.labels.n_outputs)
        self.second: SecondModel | None = None
        self.densities: dict[int, float] = {}  # of the rows that were handed out
        self.answered: set[int] = set()  # "can't tell" included

    @cached_property
    def probability(self) -> np.ndarray:
        """(n, K) as trained. Most users never need the training rows' scores, so `fit` doesn't wait for them."""
        return self.trained.table_probability(self.table)

    @cached_property
    def bag_probability(self) -> np.ndarray | None:
        return self.trained.table_bag_probability(self.table, self.probability)

    @property
    def teaches(self) -> bool:
        """The published methods are only measured by true labels."""
        return self.settings.preset != "published"

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the training rows' scores in place of the table."""
        scores = {"probability": self.probability, "bag_probability": self.bag_probability}
        return self.__dict__ | scores | {"table": pd.DataFrame()}

    def learn(self, true: TrueLabels, callback: Callback) -> None:
        """Add these true labels. Without the table, the model of true labels alone stays as it is."""
        true, second = self.true.updated(true), self.second
        if len(self.table):
            second = learn_second_model(self.trained, self.table, self.probability, true, self.settings, callback)
        update = Update(self.trained, self.probability, true, second, self.teaches)
        self.true, self.second, self.current = true, second, update.taught.applied_to(self.trained, true, second)
        self.answered |= set(true.rows.tolist())

    def _answers(self) -> dict[int, Answer]:
        """Those for the rows that were drawn, as a run keeps them."""
        drawn, classes = self.true.take(np.flatnonzero(self.true.is_drawn)), self.trained.model.classes
        names = (tuple(compress(classes, values)) for values in drawn.values)
        return dict(zip(drawn.rows.tolist(), map(Answer, names, drawn.density.tolist(), strict=False), strict=True))

    def to_run(self, spec: Spec, points: tuple[Point, ...], sample: pd.DataFrame) -> Run:
        """The fit and its true labels as a run. The influence of columns and words is measured on the `sample`."""
        known = self.true.take(np.flatnonzero(~self.true.is_drawn))
        run = Run(
            spec=spec,
            source=Source("", ReadOptions(), ()),
            fit=self.trained,
            points=points,
            probability=self.probability,
            bag_probability=self.bag_probability,
            measured=None,
            influence=influence(self.trained.model, sample),
            word_influence=word_influence(self.trained.model, sample),
            known=known if len(known.rows) else None,
            answers=self._answers(),
            learns_from_answers=self.teaches,
        )
        return run.with_second_model(self.second)

    def posterior(self) -> np.ndarray:
        probability = corrected(
            self.current.model.correction, self.trained.labels.target, self.probability, self.second
        )
        return self.current.posterior(probability, np.arange(len(probability)))


class CheckingMixin:
    _checked: Checked
    _classes_as_read: np.ndarray
    """Of a yes/no question, the negative and then the positive, however `classes_` sorts them."""

    def rows_to_check(self, n: int) -> np.ndarray:
        """Positions in the training `X` of the next `n` rows whose true label is wanted, or of all that are left."""
        check_is_fitted(self)
        if not isinstance(n, Integral) or n < 0:
            raise InputError(f"n is {n!r}. Give the number of rows to check.")
        checked = self._checked
        rows, density = design(checked.trained, checked.settings.seed).next_rows(n, np.array([*checked.answered]))
        checked.densities |= dict(zip(rows.tolist(), density.tolist(), strict=True))
        return rows

    def check(self, rows: Any, truth: Any) -> Self:
        """Learn from the true labels of these positions in the training `X`. NaN or None is "can't tell".

        The model, `estimates_` and `verdict_` are updated. Answers add up over calls, and rows that `rows_to_check`
        did not draw count as `known`.
        """
        check_is_fitted(self)
        checked, rows = self._checked, np.asarray(rows)
        n_rows = checked.trained.labels.n_rows
        if rows.ndim != 1 or (len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows)):
            raise InputError(f"rows must be positions in the training X, from 0 to {n_rows - 1:,}.")
        if len(truth) != len(rows):
            raise InputError(
                f"You gave {count(len(rows), 'row')} but {count(len(truth), 'true label')}. Give one for each."
            )
        if not len(rows):
            return self
        values, filled = self._read_truth(as_pandas(truth), self._classes_as_read)
        density = np.array([checked.densities.get(row, np.nan) for row in rows.tolist()])
        true = TrueLabels(rows.astype(int), values, np.where(np.isnan(density), "known", "drawn"), density)
        checked.learn(true.take(np.flatnonzero(filled)), Callback())
        checked.answered |= set(rows.tolist())
        self._set_results(checked.current, checked.settings)
        return self

    @property
    def label_distributions_(self) -> np.ndarray:
        """For each training row, the belief in its true label given its features and its weak label.

        It is shaped like `predict_proba`. A row that was held out is scored by a model that never saw it.
        """
        check_is_fitted(self)
        return self._as_classes(self._checked.posterior())

    def _read_truth(self, truth: Any, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(rows, K) bool true labels as the user gave them, and which rows have one."""
        raise NotImplementedError

    def _set_results(self, fitted: Fit, settings: Settings) -> None:
        raise NotImplementedError

    def _as_classes(self, probability: np.ndarray) -> np.ndarray:
        """From the model's (n, K) to a column for each of `classes_`."""
        return probability
