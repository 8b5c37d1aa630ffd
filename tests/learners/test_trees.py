import pickle

import lightgbm
import numpy as np
import pytest
from sklearn.tree import ExtraTreeRegressor

from weakcore.learners.boosting import BoostedTrees
from weakcore.learners.leaf_masks import LeafMasks
from weakcore.learners.trees import BLOCK_ROWS, Nodes, Trees, read_booster

X = np.random.default_rng(0).normal(size=(2 * BLOCK_ROWS + 7, 5)).round(1).astype(np.float32)


def test_the_walk_ends_where_scikit_learn_does():
    grown = [ExtraTreeRegressor(random_state=seed).fit(X, X[:, 0] * X[:, 1]) for seed in range(40)]
    parts = [
        Nodes(np.array([tree.node_count]), tree.children_left, tree.children_right, tree.feature, tree.threshold)
        for tree in (estimator.tree_ for estimator in grown)
    ]
    trees = pickle.loads(pickle.dumps(Trees.concatenate(parts)))
    leaves = np.hstack([leaves for _, leaves in trees.apply(np.asfortranarray(X))])
    np.testing.assert_array_equal(leaves - trees.roots[:, None], [estimator.apply(X) for estimator in grown])


@pytest.mark.parametrize("least_rows", [5, len(X)], ids=["splits", "no split"])
def test_boosted_trees_score_as_lightgbm_does(least_rows):
    params = {"objective": "multiclass", "num_class": 3, "min_data_in_leaf": least_rows, "verbose": -1}
    booster = lightgbm.train(params | {"num_threads": 1}, lightgbm.Dataset(X, X[:, :3].argmax(axis=1)), 6)
    nodes, values = read_booster(booster, 4)
    model = BoostedTrees(Trees.concatenate([nodes]), values, np.zeros(3))
    np.testing.assert_allclose(model.scores(X), booster.predict(X, raw_score=True, num_iteration=4), atol=1e-9)


@pytest.mark.parametrize(
    "damage", [{"left": [0, -1, -1]}, {"right": [3, -1, -1]}, {"feature": [-2, -1, -1]}, {"sizes": [2]}]
)
def test_damaged_trees_are_refused(damage):
    sound = {"sizes": [3], "left": [1, -1, -1], "right": [2, -1, -1], "feature": [0, -1, -1], "threshold": [0.5, 0, 0]}
    with pytest.raises(ValueError, match="tree"):
        Trees(**{name: np.array(values) for name, values in (sound | damage).items()})


@pytest.mark.parametrize(("n_leaves", "n_classes"), [(2, 2), (8, 2), (16, 3), (32, 3), (40, 2)])
def test_many_rows_are_scored_as_lightgbm_scores_them(n_leaves, n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 5)).round(1).astype(np.float32)
    y = (X[:, 0] * X[:, 1] + rng.normal(size=900) > 0) * rng.integers(1, n_classes, 900)
    params = {"objective": "multiclass", "num_class": n_classes, "num_leaves": n_leaves, "min_data_in_leaf": 2}
    booster = lightgbm.train(params | {"verbose": -1, "num_threads": 1}, lightgbm.Dataset(X, y), 4)
    model = BoostedTrees.mean_of([read_booster(booster, 4)], np.zeros(n_classes))
    # LightGBM takes the tiniest values for 0.
    on_thresholds = rng.choice(model.trees.threshold[abs(model.trees.threshold) > 1e-30], X.shape)
    for rows in (X, on_thresholds):
        np.testing.assert_allclose(model.scores(rows), booster.predict(rows, raw_score=True), atol=1e-5)
    assert (LeafMasks.of(model.trees, model.values) is None) == (n_leaves > 32)
