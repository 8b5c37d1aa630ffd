"""The published objectives for your own `lightgbm.train`, as `params["objective"]`. `preset="published"` runs the same.

An objective holds the weak labels of the training rows, in their order, so the `Dataset` needs none. The booster then
predicts raw scores: take their sigmoid, or for partial labels their softmax.
"""

from typing import Any

import lightgbm
import numpy as np

from weakcore.errors import InputError
from weakcore.estimators.validation import bag_labels_of, candidates_of, positives_of
from weakcore.labels import kind_of
from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.boosting import for_lightgbm
from weakcore.settings import Settings
from weakcore.wording import count


class Objective:
    """LightGBM calls it each round for the gradient and hessian at its raw scores."""

    def __init__(self, labels: WeakLabels, classes: np.ndarray, settings: Settings) -> None:
        kind_of(labels).validate(labels)
        self.labels, self.settings = labels.with_settings(settings), settings
        self.classes = classes
        """The negative and the positive class; or, for partial labels, that of each column of scores."""

    def __call__(self, raw_scores: np.ndarray, data: lightgbm.Dataset) -> tuple[np.ndarray, np.ndarray]:
        n_rows, n_outputs = self.labels.n_rows, self.labels.n_outputs
        if len(raw_scores) != n_rows:
            raise InputError(
                f"The objective has labels for {count(n_rows, 'row')}, but LightGBM trains on {len(raw_scores):,}. "
                "Make it from the labels of the training rows alone."
            )
        if raw_scores.size != n_rows * n_outputs:
            raise InputError(f"These labels need num_class={n_outputs} among LightGBM's parameters.")
        labels, weight = self.labels, data.get_weight()
        if weight is not None:
            labels = labels.take(np.arange(n_rows), np.asarray(weight, float))
        return for_lightgbm(lambda scores: labels.published_objective(scores, self.settings), raw_scores)


def positive_unlabelled(y: Any, prior: float, risk: str = "unbiased") -> Objective:
    """π · R_P(+) − π · R_P(−) + R_U(−). `y` and the options are as for `PUClassifier`."""
    if prior is None:
        raise InputError("This objective needs the prior. PUClassifier().fit(X, y).prior_ estimates it.")
    return Objective(*positives_of(y), Settings(preset="published", prior=float(prior), risk=risk))


def partial_labels(y: Any) -> Objective:
    """−Σ_i log Σ_{k∈S_i} p_ik. `y` is as for `PartialLabelClassifier`."""
    return Objective(*candidates_of(y), Settings(preset="published"))


def multiple_instance(y: Any, bags: Any) -> Objective:
    """The log loss of P(bag is positive) = 1 − Π_i (1 − p_i). `y` and `bags` are as for `MultiInstanceClassifier`."""
    return Objective(*bag_labels_of(y, bags), Settings(preset="published"))
