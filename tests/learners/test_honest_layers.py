import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from weakcore import LCForestClassifier
from weakcore.labels.tags.likelihood import Tags
from weakcore.learners.lcforest import growing
from weakcore.learners.lcforest.fold import FoldCascade, inner_folds
from weakcore.learners.problem import Problem
from weakcore.settings import Settings
from weakcore.splits.splitter import FoldPlan, Splitter


def problem_of(X, observed, groups=None, time=None):
    labels = Tags(observed, classes=tuple("abcdef"[: observed.shape[1]])).with_frequency(0.5)
    splitter = Splitter(np.arange(len(X)) if groups is None else groups, time)
    folds = splitter.split(labels, FoldPlan(4, 4), np.random.default_rng(0))
    return Problem(X.astype(np.float32), labels, splitter, folds, 0, lambda: None)


def half_recorded(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 5))
    truth = X[:, :3] + X[:, 2:] > 0.5
    return X, truth, truth & (rng.random(truth.shape) < 0.5)


def test_a_folds_cascade_never_reads_its_held_out_tags():
    X, _, observed = half_recorded(300)
    problem = problem_of(X, observed)
    fold = problem.folds[0]

    def second_layer(labels):
        own = Problem(problem.X, labels.with_frequency(0.5), problem.splitter, problem.folds, 0, lambda: None)
        cascade = FoldCascade(own, fold, n_inner_folds=3)
        growing.attach_ridges(own, growing.RECIPES["quick"], [cascade])
        rate = np.mean(cascade.grow_layer(1, n_trees=3).rates, axis=0)
        cascade.complete(own.labels, rate, 8 * (rate - 0.25), theta=0.4)
        return np.array(cascade.grow_layer(2, n_trees=3).rates)

    flipped = observed.copy()
    flipped[fold.held_out] ^= True
    np.testing.assert_array_equal(second_layer(problem.labels), second_layer(Tags(flipped)))


def test_inner_folds_keep_groups_whole():
    X, _, observed = half_recorded(200)
    groups = np.arange(200) // 5
    problem = problem_of(X, observed, groups)
    for inner in inner_folds(problem, problem.folds[0], 3):
        assert np.isin(inner.train, problem.folds[0].train).all()
        assert not np.isin(groups[inner.held_out], groups[inner.train]).any()


@pytest.mark.parametrize("preset", ["quick", "published"])
def test_depth_finds_nothing_in_tags_that_are_noise(preset):
    """Rows come in close pairs, so a leak through a neighbour's complement would show at once."""
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(300, 4)), 2, axis=0) + rng.normal(scale=0.01, size=(600, 4))
    problem = problem_of(X, rng.random((600, 4)) < 0.2)
    *_, last = growing.steps(problem, Settings(preset=preset, rounds=2, trees=8, theta=0.3))
    recorded = problem.held_out_labels.observed
    assert last.number > 1
    assert average_precision_score(recorded.ravel(), last.held_out_scores().ravel()) < recorded.mean() + 0.04


def test_a_layer_that_does_not_help_is_not_used():
    rng = np.random.default_rng(0)
    model = LCForestClassifier(preset="quick", missing=0.5).fit(rng.normal(size=(400, 4)), rng.random((400, 3)) < 0.2)
    assert [layer.helps for layer in model.layers_] == [True, False]
    assert len(model.model_.scorer.forests) == 1


@pytest.mark.parametrize("preset", ["quick", "published"])
def test_folds_by_time_leave_the_earliest_rows_a_complement(preset):
    X, truth, observed = half_recorded(800)
    problem = problem_of(X, observed, time=np.arange(800.0))
    *_, last = growing.steps(problem, Settings(preset=preset, rounds=2, trees=6))
    assert len(last.held_out_scores()) == len(problem.held_out) < 800
    assert np.isin(last.layer.cells[:, 0], problem.held_out, invert=True).any()
    assert average_precision_score(truth.ravel(), last.scores(problem.X).ravel()) > 0.85


def test_other_tags_show_which_are_missing():
    """Two tags always come together, and the features say little about either."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1000, 3)), columns=list("xyz"))
    pair = frame["x"].to_numpy() + 2 * rng.normal(size=1000) > 1
    truth = np.column_stack([pair, pair, frame["y"] > 0.5])
    observed = truth & (rng.random(truth.shape) < 0.5)
    belief = LCForestClassifier(preset="quick", missing=0.5).fit(frame, observed).label_distributions_
    assert belief[observed[:, 0] & ~observed[:, 1], 1].mean() > 0.6
    assert belief[~observed[:, 0] & ~observed[:, 1], 1].mean() < 0.2
