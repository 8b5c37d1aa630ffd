import threading

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.tasks import make_task
from weakcore import (
    Cancelled,
    InputError,
    LCForestClassifier,
    MultiInstanceClassifier,
    PartialLabelClassifier,
    PUClassifier,
    parallel,
)
from weakcore.estimators.validation import sets_of
from weakcore.labels import kind_of

ESTIMATORS = {
    "pu": PUClassifier,
    "pll": PartialLabelClassifier,
    "mil": MultiInstanceClassifier,
    "lcforest": LCForestClassifier,
}
PROMISED = {
    "pu": {"accuracy", "precision", "recall", "f1", "auc", "prior"},
    "pll": {"accuracy", "covering_rate"},
    "mil": {"bag_accuracy", "bag_auc", "f1"},
    "lcforest": {"micro_f1", "macro_f1", "hamming_loss"},
}


def fitted(task, preset="quick", **extras):
    method, observed = kind_of(task.labels).method, task.labels.observed * 1
    model = ESTIMATORS[method](preset=preset)
    if method == "lcforest" and preset == "published":
        model.set_params(trees=10, rounds=2, theta=0.25)
    extras |= {"bags": task.labels.units} if method == "mil" else {}
    return model.fit(task.frame, observed[:, 0] if method in ("pu", "mil") else observed, **extras)


@pytest.mark.parametrize("preset", ["best", "quick", "published"])
@pytest.mark.parametrize("method", ESTIMATORS)
def test_every_method_and_preset_learns_the_true_label(method, preset):
    task = make_task(method, 800, apart=5)
    model = fitted(task, preset)
    predicted, chance = model.predict(task.test_frame), model.predict_proba(task.test_frame)
    truth = task.test_truth.argmax(1) if method == "pll" else task.test_truth.reshape(predicted.shape)
    assert (predicted == truth).mean() > (0.85 if preset == "published" else 0.95)
    assert chance.shape == (len(truth), len(model.classes_)) and 0 <= chance.min() <= chance.max() <= 1
    assert PROMISED[method] <= set(model.estimates_)
    assert all(0 <= e.low <= e.value <= e.high <= 1 for e in model.estimates_.values())
    assert model.verdict_ == "feasible" or preset == "published"


@pytest.mark.parametrize("method", ESTIMATORS)
def test_a_seed_gives_one_result_on_any_number_of_cores(method, monkeypatch):
    task = make_task(method, 300)
    first = fitted(task)
    monkeypatch.setattr(parallel, "cores", lambda: 1)
    second = fitted(task)
    np.testing.assert_array_equal(first.predict_proba(task.frame), second.predict_proba(task.frame))
    assert first.estimates_ == second.estimates_


@pytest.mark.parametrize("method", ESTIMATORS)
def test_progress_rises_and_cancel_stops(method):
    task, cancel, seen = make_task(method, 300), threading.Event(), []
    fitted(task, on_event=seen.append)
    shares = [event.share for event in seen]
    assert shares == sorted(shares) and len(set(shares)) > 2
    with pytest.raises(Cancelled):
        fitted(task, on_event=lambda event: event.share > 0 and cancel.set(), cancel=cancel)


def test_singleton_sets_and_bags_of_one_equal_supervised_lightgbm():
    task = make_task("mil", 400, apart=2)
    X, y = task.frame.to_numpy(np.float32), task.truth[:, 0] * 1
    params = {"objective": "binary", "boost_from_average": False, "verbose": -1, "num_threads": 1}
    expected = lightgbm.train(params, lightgbm.Dataset(X, y), 10).predict(X)
    bags = MultiInstanceClassifier(preset="published", rounds=10).fit(X, y, bags=np.arange(400))
    np.testing.assert_allclose(bags.predict_proba(X)[:, 1], expected, atol=1e-4)
    # With two classes each one's tree takes the whole step, so the log-odds move twice as far.
    expected = lightgbm.train(params | {"learning_rate": 0.2}, lightgbm.Dataset(X, y), 10).predict(X)
    sets = PartialLabelClassifier(preset="published", rounds=10).fit(X, [{label} for label in y])
    np.testing.assert_allclose(sets.predict_proba(X)[:, 1], expected, atol=1e-4)


def test_the_prior_is_estimated():
    task = make_task("pu", 4000, apart=5)
    assert fitted(task).prior_ == pytest.approx(task.truth.mean(), abs=0.04)


def test_sets_may_be_names_a_frame_or_a_matrix():
    task = make_task("pll", 200)
    names = np.array(["NA", "None", "cat", "dog"])
    sets = [set(names[row]) for row in task.labels.observed]
    forms = [
        pd.DataFrame(task.labels.observed * 1, columns=names),
        sets,
        [sorted(s) for s in sets],
        pd.Series(sets).map("|".join),
        ["|".join(s) if row % 2 else s for row, s in enumerate(sets)],
        pd.DataFrame(task.labels.observed, columns=names, dtype="boolean").mask(~task.labels.observed),
    ]
    expected = names[fitted(task).predict(task.frame)]
    for form in forms:
        assert (PartialLabelClassifier(preset="quick").fit(task.frame, form).predict(task.frame) == expected).all()


def test_bag_ids_may_be_anything_and_are_no_feature():
    task = make_task("mil", 400, apart=5)
    frame = task.frame.assign(lot=[f"lot {bag}" for bag in task.labels.units], failed=task.labels.observed[:, 0])
    model = MultiInstanceClassifier().fit(frame, frame["failed"], bags=frame["lot"])
    chance = model.predict_bags(frame, frame["lot"])
    assert model.features_ == list(task.frame.columns)
    assert ((chance > 0.5) == frame.groupby("lot")["failed"].max()[chance.index]).mean() > 0.95


def test_pipelines_and_reordered_columns():
    task = make_task("pu", 400)
    pipeline = clone(make_pipeline(StandardScaler(), PUClassifier(prior=0.3, preset="quick")))
    assert pipeline.fit(task.frame, task.labels.observed[:, 0]).score(task.test_frame, task.test_truth[:, 0]) > 0.9
    model = fitted(task)
    np.testing.assert_array_equal(model.predict_proba(task.frame.iloc[:, ::-1]), model.predict_proba(task.frame))


X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)))
HALF = np.arange(40) // 20


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: PUClassifier().fit(X, HALF * 0), "No row is marked positive"),
        (lambda: PUClassifier().fit(X, HALF * 0 + 1), "only one class"),
        (lambda: PUClassifier(prior=0.2).fit(X, HALF), "0.5 of the rows are already marked"),
        (lambda: PUClassifier(prior=30).fit(X, HALF), "between 0 and 1"),
        (lambda: PUClassifier().fit(X[18:22], HALF[18:22]), "too few rows"),
        (lambda: PUClassifier().fit(X * 0, HALF), "No usable feature"),
        (lambda: PUClassifier().fit(X, HALF[:30]), "40 rows but the labels have 30"),
        (lambda: PUClassifier().fit(X, np.where(HALF, "fraud", "other")), "which is positive"),
        (lambda: PUClassifier(preset="fast").fit(X, HALF), "best, quick, published"),
        (lambda: PartialLabelClassifier().fit(X, [{"cat"}] * 40), "only one class"),
        (lambda: MultiInstanceClassifier().fit(X, HALF, bags=np.arange(40) // 3), "Bag '6' has two different labels"),
        (lambda: MultiInstanceClassifier().fit(X, HALF * 0 + 1, bags=np.arange(40) // 4), "No bag is negative"),
        (lambda: MultiInstanceClassifier().fit(X, HALF, bags=HALF), "only 2 bags"),
        (lambda: MultiInstanceClassifier().fit(X, HALF, groups=HALF), "as bags="),
        (lambda: MultiInstanceClassifier().fit(X, HALF[::4], bags=np.arange(40) // 4), "10 labels but 40 bag ids"),
        (lambda: PUClassifier(keep=["zz"]).fit(X, HALF), "no column 'zz'"),
        (lambda: PUClassifier().fit(X[0], HALF), "2-dimensional"),
        (lambda: PUClassifier().fit(X, HALF * 0.7), "continuous"),
        (lambda: LCForestClassifier().fit(X, "tags"), "a label for each row"),
        (lambda: LCForestClassifier().fit(X, np.zeros((40, 3))), "No row has a tag"),
    ],
)
def test_bad_input_names_its_cause(fit, message):
    with pytest.raises(InputError, match=message):
        fit()


@pytest.mark.parametrize("rows", [lambda y: [tuple(row) for row in y], lambda y: pd.Series(y.tolist())])
def test_rows_of_a_matrix_are_not_sets_of_the_classes_0_and_1(rows):
    y = np.eye(3, dtype=int)[np.arange(40) % 3]
    np.testing.assert_array_equal(sets_of(rows(y))[0], y)


def test_partial_labels_are_scored_on_candidates_or_true_classes():
    task = make_task("pll", 200)
    model = fitted(task)
    predicted, truth = model.predict(task.frame), task.truth.argmax(1)
    sets = [set(np.flatnonzero(row)) for row in task.labels.observed]
    covered = np.mean([name in names for name, names in zip(predicted, sets, strict=True)])
    assert model.score(task.frame, sets) == model.score(task.frame, task.labels.observed) == covered
    assert model.score(task.frame, truth) == (predicted == truth).mean()


def test_bag_ids_given_as_an_array_or_several_columns_are_no_feature():
    frame = X.assign(site=np.arange(40) // 2 % 4, lot=np.arange(40) // 8)
    model = MultiInstanceClassifier(preset="quick", rounds=2).fit(frame, HALF, bags=frame[["site", "lot"]].to_numpy())
    assert model.features_ == ["0", "1"]
    assert len(model.predict_bags(frame, frame[["site", "lot"]])) == 20


@pytest.mark.parametrize("other", ["no", "unknown", "0"])
def test_words_as_labels_follow_scikit_learns_order(other):
    task = make_task("pu", 400)
    words = np.where(task.labels.observed[:, 0], "fraud", other)
    model, plain = PUClassifier(preset="quick").fit(task.frame, words), fitted(task)
    assert model.classes_.tolist() == sorted(["fraud", other])
    np.testing.assert_array_equal(model.predict(task.frame) == "fraud", plain.predict(task.frame) == 1)
    auc = get_scorer("roc_auc")
    assert auc(model, task.frame, words) == pytest.approx(auc(plain, task.frame, task.labels.observed[:, 0]))


@pytest.mark.parametrize("other", ["?", "no"])
def test_numbers_and_words_may_mix_in_y(other):
    y = pd.Series([other, 1], dtype=object)[HALF]
    assert PUClassifier(preset="quick", rounds=2).fit(X, y).classes_[1] == 1


def test_forgetting_the_bags_is_pointed_out():
    with pytest.warns(UserWarning, match="No bags="):
        assert MultiInstanceClassifier(preset="quick", rounds=2).fit(X, HALF).verdict_ is None


def test_a_failed_fit_leaves_the_last_model_whole():
    model = PartialLabelClassifier(preset="quick", rounds=2).fit(X, np.where(HALF, "cat", "dog"))
    before = model.predict(X.to_numpy())
    with pytest.raises(InputError):
        model.fit(X[[0]], ["fox", "owl"])
    np.testing.assert_array_equal(model.predict(X.to_numpy()), before)
    assert model.predict(X.to_numpy()[:0]).shape == (0,)


def not_applicable(estimator):
    if isinstance(estimator, PUClassifier | MultiInstanceClassifier):
        return {
            "check_classifiers_classes": "which of two arbitrary words is positive can't be guessed",
            "check_classifiers_train": "predict cuts at threshold_, as TunedThresholdClassifierCV's does",
        }
    if isinstance(estimator, PartialLabelClassifier):
        return {}
    names = [
        "estimator_sparse_array",
        "estimator_sparse_matrix",
        "classifiers_train",
    ]
    rounding = {"check_methods_subset_invariance": "the float32 kernel rounds a row by its batch, by up to 4e-7"}
    return rounding | {f"check_{name}": "expects one label a row, not a matrix of tags" for name in names}


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast", "ignore:No bags=")
@parametrize_with_checks(
    [
        PUClassifier(rounds=10),
        PartialLabelClassifier(rounds=10),
        MultiInstanceClassifier(rounds=10),
        LCForestClassifier(rounds=1, trees=4),
    ],
    expected_failed_checks=not_applicable,
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
