import numpy as np
import pandas as pd
import pytest
from msgspec import Struct, structs
from scipy.spatial.distance import cdist

from weakcore import MultiInstanceClassifier, Settings, Spec, train
from weakcore.learners.basis import Basis
from weakcore.learners.scaling import Scaler
from weakcore.storage.archive import dumps, loads


def likeness(landmarks, rows):
    """The highest correlation between any landmark and any row."""
    return 1 - cdist(landmarks, rows, "correlation").min()


@pytest.mark.parametrize("shape", [(60, 150), (600, 80)], ids=["wide", "long"])
def test_no_landmark_is_like_a_row_and_together_they_span_none(shape):
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape).astype(np.float32)
    X[0] *= 20
    basis = Basis.kernel(Scaler.fit(X, rng), X, 1000, rng)
    rows = basis.scaler.transform(X)
    assert likeness(basis.landmarks, rows[1:]) < 0.6
    leading_axes = np.linalg.svd(basis.landmarks, full_matrices=False)[2][: len(X) // 10]
    share_recovered = np.square(rows[1:] @ leading_axes.T).sum(axis=1) / np.square(rows[1:]).sum(axis=1)
    assert share_recovered.max() < 0.95


def kernel_bases(part):
    """Every basis with landmarks, wherever it is in a model."""
    if isinstance(part, Basis):
        return [] if part.landmarks is None else [part]
    inside = structs.astuple(part) if isinstance(part, Struct) else part if isinstance(part, tuple) else ()
    return [basis for one in inside for basis in kernel_bases(one)]


def test_a_saved_cascade_holds_no_row():
    X = np.random.default_rng(0).normal(size=(240, 80)).astype(np.float32)
    frame = pd.DataFrame(X).add_prefix("x")
    tags = pd.DataFrame(X[:, :3] > 0.5, columns=list("abc")).astype(int)
    spec = Spec(method="lcforest", label=tuple(tags), settings=Settings(preset="quick", trees=4))
    model = loads(dumps(train(frame.join(tags), spec))).model
    [basis] = kernel_bases(model)
    assert likeness(basis.landmarks, basis.scaler.transform(model.features.transform(frame))) < 0.6


def test_a_bag_model_holds_no_bag():
    X = np.random.default_rng(0).normal(size=(120, 40)).astype(np.float32)
    bags, by_bag = np.arange(120) // 3, X.reshape(40, 3, 40)
    model = MultiInstanceClassifier(rounds=4).fit(X, (by_bag[:, :, 0].max(axis=1) > 1)[bags], bags=bags).model_
    [basis] = kernel_bases(model)
    ranges = np.hstack([by_bag.min(axis=1), by_bag.max(axis=1)])
    assert likeness(basis.landmarks, basis.scaler.transform(ranges)) < 0.7
