from dataclasses import replace

import numpy as np
import pandas as pd

from weakcore import PUClassifier, Settings, Spec, train
from weakcore.labels.positives.likelihood import Positives
from weakcore.learners.problem import Problem
from weakcore.learners.screening import screen
from weakcore.splits.splitter import Fold, Splitter
from weakcore.storage.archive import dumps, loads


def wide(rows, seed=0):
    """Of 400 columns, one matters by its value and one by its size."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, 400), np.float32)
    truth = X[:, 3] + 2 * abs(X[:, 250]) > 2.4
    return X, truth, truth & (rng.random(rows) < 0.6)


def problem_of(X, marked):
    rows = np.arange(len(X))
    folds = tuple(Fold(k, rows[rows % 4 != k], rows[k::4]) for k in range(4))
    return Problem(X, Positives(marked[:, None]), Splitter(rows), folds, 0, lambda: None)


def test_the_few_useful_columns_are_found_and_learned_from():
    X, truth, marked = wide(3000)
    assert all({3, 250} <= {*columns} and len(columns) < 40 for columns, _ in screen(problem_of(X, marked)))
    model = PUClassifier(preset="quick", marking="random", metric="accuracy").fit(X[:1500], marked[:1500])
    assert (model.predict(X[1500:]) == truth[1500:]).mean() > 0.88


def test_held_out_labels_never_choose_a_folds_columns():
    X, _, marked = wide(1500)
    problem = problem_of(X, marked)
    held = problem.folds[0].held_out
    marked = marked.copy()
    marked[held] = X[held, 7] > 0.5
    changed = replace(problem, labels=Positives(marked[:, None]), cache={})
    np.testing.assert_array_equal(screen(problem)[0][0], screen(changed)[0][0])
    assert 7 in screen(changed)[1][0]


def test_noise_is_not_screened_into_a_signal():
    X, _, marked = wide(600)
    model = PUClassifier(preset="quick").fit(X, np.random.default_rng(1).permutation(marked))
    assert model.verdict_ == "no signal"


def test_a_screened_run_is_saved_and_has_all_its_curves():
    X, truth, marked = wide(600)
    frame = pd.DataFrame(X).add_prefix("x").assign(label=marked, truth=truth)
    run = train(frame, Spec(method="pu", label=("label",), truth=("truth",), settings=Settings(rounds=8)))
    assert {point.role for point in run.points} == {"weak", "ordinary", "supervised"}
    assert sum(tried.weight for tried in run.fit.learners if "chosen columns" in tried.name) > 0.5
    np.testing.assert_array_equal(loads(dumps(run)).model.probability(frame), run.model.probability(frame))
