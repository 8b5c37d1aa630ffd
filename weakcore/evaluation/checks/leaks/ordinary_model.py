"""Small boosted trees that take the weak labels at face value. They run only once something looks suspect."""

import lightgbm as lgb
import numpy as np

from weakcore.evaluation.checks.leaks.traces import PURE
from weakcore.evaluation.checks.sample import Sample, purity

PARAMETERS = {
    "objective": "binary",
    "num_leaves": 8,
    "learning_rate": 0.3,
    "min_data_in_leaf": 5,
    "lambda_l2": 1,
    "max_bin": 63,
    "num_threads": 1,
    "force_col_wise": True,
    "verbose": -1,
}
"""Few, coarse and quick to learn: they need only find what stands out."""
ROUNDS = 30
N_FOLDS = 3
MAX_OUTPUTS = 3
"""Of many tags, those with the most marks stand for all."""


def commonest_outputs(sample: Sample) -> np.ndarray:
    return np.argsort(-sample.marked_weight, kind="stable")[:MAX_OUTPUTS]


def pure_recall(sample: Sample, usable: np.ndarray) -> float:
    """The share of the marks that the `usable` features pick out, among held-out rows of which hardly any is unmarked.

    Under incomplete labels this is next to 0, however strong the features are.
    """
    if not usable.any():
        return 0.0
    X, outputs = _inputs(sample)[:, usable], commonest_outputs(sample)
    group = np.unique(sample.groups, return_inverse=True)[1]
    fold = np.random.default_rng(0).permutation(group.max() + 1)[group] % N_FOLDS
    picked = 0.0
    for output in outputs:
        marked, scores = sample.marked[:, output], np.zeros(len(X))
        for held_out in (fold == k for k in np.unique(fold)):
            scores[held_out] = _fit(X[~held_out], marked[~held_out]).predict(X[held_out], num_threads=1)
        marked_weight, total_weight = top_weights(scores, marked, sample.weight)
        is_pure = purity(marked_weight, total_weight, sample.base_rate[output]) >= PURE
        picked += marked_weight[is_pure].max(initial=0)
    return float(picked / sample.marked_weight[outputs].sum())


def gains(sample: Sample) -> np.ndarray:
    """(d,) how much each feature helps to tell the marked rows."""
    X = _inputs(sample)
    boosters = [_fit(X, sample.marked[:, output]) for output in commonest_outputs(sample)]
    return np.sum([booster.feature_importance("gain") for booster in boosters], axis=0)


def top_weights(scores: np.ndarray, marked: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight of the marked rows, and of all rows, at or above each distinct score, from the highest down."""
    place = np.unique(-scores, return_inverse=True)[1]
    return np.bincount(place, weight * marked).cumsum(), np.bincount(place, weight).cumsum()


def _inputs(sample: Sample) -> np.ndarray:
    """Terms as present or not. Their weights would show that a hidden word was there, as each row has length 1."""
    return np.where(sample.features.roles == "term", sample.X != 0, sample.X)


def _fit(X: np.ndarray, marked: np.ndarray) -> lgb.Booster:
    return lgb.train(PARAMETERS, lgb.Dataset(X, marked.astype(np.float32)), ROUNDS)
