"""The package among other libraries: searches, other tables, LightGBM, run files and notebooks."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from scipy.special import expit, softmax
from sklearn.metrics import f1_score, get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate

from benchmarks.tasks import make_task
from weakcore import (
    InputError,
    LCForestClassifier,
    MultiInstanceClassifier,
    PartialLabelClassifier,
    PUClassifier,
    load_run,
    objectives,
    save_run,
    score_table,
)

ESTIMATORS = {
    "pu": PUClassifier,
    "pll": PartialLabelClassifier,
    "mil": MultiInstanceClassifier,
    "lcforest": LCForestClassifier,
}


def weak(method, task):
    """`y`, and the other arguments of `fit`."""
    y = task.labels.observed * 1
    return y[:, 0] if method in ("pu", "mil") else y, {"bags": task.labels.units} if method == "mil" else {}


def test_a_search_over_the_prior_picks_a_model_near_the_best():
    task = make_task("pu", 2500, apart=2.5)
    y, _ = weak("pu", task)
    priors = [1.3 * y.mean(), task.truth.mean(), 0.9]
    model = PUClassifier(preset="published", risk="non-negative", rounds=30)
    picked = GridSearchCV(model, {"prior": priors}, cv=2, refit=False).fit(task.frame, y).best_index_
    predictions = [model.set_params(prior=prior).fit(task.frame, y).predict(task.test_frame) for prior in priors]
    true = [f1_score(task.test_truth, predicted) for predicted in predictions]
    assert true[picked] >= max(true) - 0.03 and min(true) < max(true) - 0.2


@pytest.mark.parametrize("method", ["pu", "mil", "lcforest"])
def test_score_follows_the_true_f1_as_the_threshold_moves(method):
    task = make_task(method, 2400, apart=3)
    y, extras = weak(method, task)
    seen, unseen = task.labels.units % 2 == 0, task.labels.units % 2 == 1
    model = ESTIMATORS[method](preset="quick", rounds=1 if method == "lcforest" else None)
    model.fit(task.frame[seen], y[seen], **{name: ids[seen] for name, ids in extras.items()})
    X, bags, scores, true = task.frame[unseen], {name: ids[unseen] for name, ids in extras.items()}, [], []
    for threshold in (0.001, 0.4, 0.9999):
        model.threshold_ = threshold
        scores.append(model.score(X, y[unseen], **bags))
        true.append(f1_score(task.truth[unseen].ravel(), model.predict(X).ravel()))
    assert np.argmax(scores) == np.argmax(true) == 1


def test_routing_passes_the_bags_and_groups():
    task = make_task("mil", 400, apart=5)
    y, extras = weak("mil", task)
    with sklearn.config_context(enable_metadata_routing=True):
        params = extras | {"groups": extras["bags"], "known": [None] * 400}
        model = MultiInstanceClassifier(preset="quick")
        found = cross_validate(model, task.frame, y, cv=GroupKFold(2), params=params, return_estimator=True)
    assert all(one.verdict_ is not None for one in found["estimator"])
    assert found["test_score"].min() > 0.2


def test_two_tags_are_not_taken_for_two_classes():
    task = make_task("lcforest", 300)
    y = task.labels.observed[:, :2] * 1
    model = LCForestClassifier(preset="quick", rounds=1).fit(task.frame, y)
    expected = roc_auc_score(y, model.predict_proba(task.frame))
    assert get_scorer("roc_auc")(model, task.frame, y) == pytest.approx(expected)


def test_arrow_tables_are_matched_by_name():
    task = make_task("pu", 300)
    y, _ = weak("pu", task)
    table = pa.table(task.frame.assign(marked=y))
    model = PUClassifier(preset="quick").fit(table.drop_columns("marked"), table["marked"])
    expected = PUClassifier(preset="quick").fit(task.frame, y).predict_proba(task.frame)
    np.testing.assert_array_equal(model.predict_proba(table.select(table.column_names[::-1])), expected)


@pytest.mark.parametrize("method", ["pu", "pll", "mil"])
def test_an_objective_gives_the_published_model(method):
    task = make_task(method, 400)
    X, (y, extras) = task.frame.to_numpy(np.float32), weak(method, task)
    options = {"prior": 0.4} if method == "pu" else {}
    make = {"pu": objectives.positive_unlabelled, "pll": objectives.partial_labels, "mil": objectives.multiple_instance}
    params = {"objective": make[method](y, **extras, **options), "num_class": task.labels.n_outputs, "verbose": -1}
    raw = lightgbm.train(params | {"num_threads": 1}, lightgbm.Dataset(X), 5).predict(X)
    expected = ESTIMATORS[method](preset="published", rounds=5, **options).fit(X, y, **extras).predict_proba(X)
    chance = softmax(raw, axis=1) if method == "pll" else np.c_[expit(-raw), expit(raw)]
    np.testing.assert_allclose(chance, expected, atol=1e-4)
    with pytest.raises(InputError, match="400 rows, but LightGBM trains on 300"):
        lightgbm.train(params, lightgbm.Dataset(X[:300]), 1)


@pytest.mark.parametrize("method", ESTIMATORS)
def test_a_checked_and_pickled_estimator_saves_as_a_run(method, tmp_path):
    task = make_task(method, 300)
    y, extras = weak(method, task)
    model = ESTIMATORS[method](preset="quick").fit(task.frame, y, **extras)
    rows = model.rows_to_check(20)
    model.check(rows, task.truth[rows, 0] * 1 if y.ndim == 1 else task.truth[rows] * 1)
    save_run(pickle.loads(pickle.dumps(model)), tmp_path / "run")
    run = load_run(tmp_path / "run")
    assert (run.verdict().text, run.estimates, set(run.answers)) == (model.verdict_.text, model.estimates_, set(rows))
    chance = score_table(run, task.frame).filter(like="probability")
    np.testing.assert_allclose(chance, model.predict_proba(task.frame)[:, -chance.shape[1] :], atol=1e-5)
    assert len(repr(run)) < 100 and model.verdict_ in repr(run)
    for html in (run._repr_html_(), model._repr_mimebundle_()["text/html"]):
        assert "<polyline" in html and f"{run.evaluation.score.value:.3f}" in html


def test_a_notebook_shows_names_as_text():
    task = make_task("pu", 300)
    y, _ = weak("pu", task)
    leaky = task.frame.assign(**{"<b>": pd.Series(y).map({1: "case", 0: None})})
    model = PUClassifier(preset="quick").fit(leaky, y)
    assert "<b>" not in model.to_run()._repr_html_()
