import numpy as np
import pytest
from sklearn.linear_model import Ridge

from weakcore.learners import ridge
from weakcore.learners.basis import Basis
from weakcore.learners.ridge import CrossFittedRidge, Design, choose_penalty
from weakcore.learners.scaling import Scaler
from weakcore.splits.splitter import Fold

rng = np.random.default_rng(0)
X = rng.normal(size=(90, 12)).astype(np.float32)
WEIGHT = rng.integers(1, 4, len(X)).astype(float)
BASIS = Basis(Scaler.fit(X, rng))
FOLDS = [Fold(0, np.arange(30), np.arange(30, 60)), Fold(1, np.arange(60), np.arange(60, 90))]


def test_each_fold_is_a_ridge_regression_on_its_own_rows():
    Y, design = X[:, :2] > 0, Design(BASIS, X, WEIGHT, lambda: None)
    coefficients, held_out = CrossFittedRidge(design, FOLDS, 1.0).fit(Y)
    A = BASIS.expand(X)
    expected = [Ridge(1.0).fit(A[fold.train], Y[fold.train], WEIGHT[fold.train]).predict(A) for fold in FOLDS]
    for fold, predicted in zip(FOLDS, expected, strict=True):
        np.testing.assert_allclose(held_out[fold.held_out], predicted[fold.held_out], atol=1e-3)
    np.testing.assert_allclose(design.model(coefficients).scores(X), np.mean(expected, axis=0), atol=1e-3)


def test_noise_gets_a_heavier_penalty_than_signal():
    design, noise = Design(BASIS, X, WEIGHT, lambda: None), np.random.default_rng(1).normal(size=(len(X), 8))
    assert choose_penalty(design, FOLDS, noise) >= 10
    assert choose_penalty(design, FOLDS, X[:, :1]) == min(ridge.PENALTIES)


@pytest.mark.parametrize("most_columns", [20, 1500])
def test_a_wide_table_of_repeated_columns_is_fitted(monkeypatch, most_columns):
    monkeypatch.setattr(ridge, "MOST_COLUMNS", most_columns)
    wide = np.tile(X, 10)
    design = Design(Basis(Scaler.fit(wide, np.random.default_rng(0))), wide, 1e5 * WEIGHT, lambda: None)
    coefficients, _ = CrossFittedRidge(design, FOLDS, 0.01).fit(X[:, :1])
    np.testing.assert_allclose(design.model(coefficients).scores(wide), X[:, :1], atol=0.02)
