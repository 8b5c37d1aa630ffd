"""The estimator whose weak labels are votes. `y` is one column of class names, or one for each source."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from weakcore.estimators.base import WeakClassifier
from weakcore.estimators.validation import as_input_error, require_labels
from weakcore.labels.noisy.kind import KIND
from weakcore.labels.noisy.likelihood import Votes
from weakcore.labels.noisy.reading import read_votes
from weakcore.tables.frames import as_pandas


class NoisyLabelClassifier(WeakClassifier):
    """Learns p_k = P(class k | x) from rules, people or other models, each of which gives a row a class or nothing.

    It maximises Σ_i log Σ_k p_ik · P(row i's votes | class k), and learns how reliable each source is as it goes (after
    Raykar and others, JMLR 2010). Its parameters are those of `WeakClassifier`.

    `y` has a column for each source, which holds a class, or None for no vote. After `fit`, read `verdict_`.

    If the votes come from keywords that are still in `X`, the model can learn them back, which a finding then says.
    Give `weakcore.train` a `Spec` with `rules` instead, which hides the keywords from the learner.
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

    def _read_labels(self, y: Any, bags: Any) -> tuple[Votes, np.ndarray]:
        return _votes_of(y)

    @property
    def sources_(self) -> pd.DataFrame:
        """A row for each source: its `votes`, `coverage`, `conflicts` and estimated `accuracy`."""
        check_is_fitted(self)
        return KIND.breakdown(self._votes).table

    @property
    def wrong_labels_(self) -> np.ndarray:
        """Positions of the training rows whose most-voted label is probably wrong, likeliest first."""
        belief = self.label_distributions_
        rows, likelier = np.nonzero(KIND.finds(self._votes, belief))
        return rows[np.argsort(-belief[rows, likelier], kind="stable")]

    @property
    def _votes(self) -> Votes:
        assert isinstance(self._checked.current.labels, Votes)
        return self._checked.current.labels

    def predict(self, X: Any) -> np.ndarray:
        """(n,) the likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The mean belief that the votes alone put in the predictions, scaled so that on true classes it is the
        accuracy. The sources' reliabilities are read from `y`, so the model has no say in them.
        """
        predicted = self.predict(X)
        labels, classes = _votes_of(as_pandas(y))
        is_predicted = predicted.astype(object)[:, None] == classes.astype(object)
        if len(labels.sources) == 1:
            belief, counted = labels.naive_labels, labels.is_marked | labels.is_unnamed.any()
        else:
            belief, counted = labels.vote_posterior, np.ones(labels.n_rows, bool)
        weight = counted * (1.0 if sample_weight is None else np.asarray(sample_weight))
        return float(np.average((belief * is_predicted).sum(axis=1), weights=weight))


def _votes_of(y: Any) -> tuple[Votes, np.ndarray]:
    """The votes, and their classes as `y` writes them: numbers stay numbers."""
    require_labels(y)
    with as_input_error():
        if not isinstance(y, pd.DataFrame | pd.Series | dict):
            y = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
            y = y if y.ndim == 2 and y.shape[1] > 1 else column_or_1d(y, warn=True)
        frame = pd.DataFrame(y).infer_objects()
        cells = pd.Series(pd.concat([column.dropna().drop_duplicates() for _, column in frame.items()]).tolist())
        if cells.dtype.kind == "f":
            check_classification_targets(cells)
    labels = read_votes(frame)
    classes = np.array(labels.classes)
    if cells.dtype.kind == "b":
        return labels, classes == "True"
    numbers = np.asarray(pd.to_numeric(classes, errors="coerce"))
    return labels, numbers if cells.dtype.kind in "iuf" and numbers.dtype.kind in "iu" else classes
