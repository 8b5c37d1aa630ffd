import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from weakcore import Settings
from weakcore.labels.positives.likelihood import Positives
from weakcore.learners import presets
from weakcore.learners.bagging import BalancedBagging
from weakcore.learners.callback import Callback
from weakcore.learners.problem import Problem
from weakcore.learners.stopping import best_stage
from weakcore.splits.splitter import FoldPlan, Splitter

X = np.random.default_rng(0).normal(size=(4000, 4)).astype(np.float32)
TRUTH = (X[:, 0] > 0.5) & (X[:, 1] > 0)


def problem_with(n_marks, time=None):
    rng, marked = np.random.default_rng(1), np.zeros((len(X), 1), bool)
    marked[rng.choice(np.flatnonzero(TRUTH), n_marks, replace=False)] = True
    labels, splitter = Positives(marked).with_frequency(n_marks / TRUTH.sum()), Splitter(np.arange(len(X)), time)
    return Problem(X, labels, splitter, splitter.split(labels, FoldPlan(4, 4), rng), 0, lambda: None)


@pytest.mark.parametrize("time", [None, np.arange(len(X), dtype=float)], ids=["random folds", "folds by time"])
def test_a_few_marks_rank_the_hidden_positives(time):
    problem = problem_with(50, time)
    found = best_stage(BalancedBagging(problem, n_trees=10), Callback())
    assert roc_auc_score(TRUTH[problem.held_out], found.held_out_scores[:, 0]) > 0.9
    assert roc_auc_score(TRUTH, found.model().scores(X)[:, 0]) > 0.95


@pytest.mark.parametrize(("n_marks", "joins"), [(50, True), (400, False)])
def test_it_joins_the_blend_only_while_marks_are_few(n_marks, joins):
    learners = presets.others(problem_with(n_marks), Settings())
    assert any(isinstance(learner, BalancedBagging) for learner in learners) == joins
