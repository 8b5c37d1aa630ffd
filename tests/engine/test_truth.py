"""What a column of true labels changes, and the model that ours is compared with."""

import pickle

import numpy as np
import pandas as pd
import pytest

from weakcore import PUClassifier, Settings, Spec, train
from weakcore.analysis.sweeps import sweep
from weakcore.analysis.trade_off import trade_off
from weakcore.findings import TruthDisagrees
from weakcore.learners.callback import Callback
from weakcore.storage.archive import dumps, loads

N = 1500
SPEC = Spec(method="pu", label=("marked",), truth=("truth",), settings=Settings(preset="quick", marking="random"))


@pytest.fixture(scope="module")
def table():
    """`found` positives stand out and get marked. The `unseen` ones look like negatives, and never do."""
    rng = np.random.default_rng(0)
    found, unseen = rng.random(N) < 0.15, rng.random(N) < 0.4
    frame = pd.DataFrame({"x": rng.normal(6 * found), "y": rng.normal(size=N)})
    return frame.assign(marked=found & (rng.random(N) < 0.4)), found, found | unseen


def run_with(table, truth):
    return loads(dumps(train(table[0].assign(truth=truth), SPEC)))


def disagreements(run):
    return [finding for finding in run.evaluation.findings if isinstance(finding, TruthDisagrees)]


def test_complete_truth_that_contradicts_replaces_the_estimates_everywhere(table):
    run = run_with(table, table[2])
    assert run.fit.evaluation.score.value > 0.9
    assert run.estimates["f1"].value == run.true_scores["f1"] < 0.55
    assert run.verdict() != "feasible" and "measured on your true labels" in run.verdict().text
    assert trade_off(run, 0.6).recall.high < 0.45
    swept = sweep(run, None, "prior", Callback())
    assert [one.evaluation for one in swept.outcomes if one.value == swept.current] == [run.evaluation]


def test_partial_truth_that_contradicts_only_withholds_feasible(table):
    run = run_with(table, pd.Series(table[2]).map({True: "yes", False: "no"}).where(np.arange(N) < 400))
    assert run.estimates == run.fit.evaluation.estimates
    assert run.verdict() == "marginal" and disagreements(run)[0].serious


def test_truth_that_agrees_leaves_the_verdict_and_the_ordinary_model_is_a_fair_rival(table):
    run = run_with(table, table[1])
    assert run.verdict() == "feasible" and not any(finding.serious for finding in disagreements(run))
    assert run.fit.evaluation.comparison > 0.85  # cut at 0.5, it would find next to nothing
    assert {point.role for point in run.points} == {"weak", "ordinary", "supervised"}


def test_label_distributions_know_the_weak_label_and_survive_a_pickle(table):
    frame, found, _ = table
    model = PUClassifier(preset="quick").fit(frame[["x", "y"]], frame["marked"])
    data = pickle.dumps(model)
    belief = pickle.loads(data).label_distributions_
    assert frame["x"].to_numpy()[:4].tobytes() not in data
    np.testing.assert_array_equal(belief, model.label_distributions_)
    np.testing.assert_allclose(belief.sum(axis=1), 1, atol=1e-6)
    assert (belief[frame["marked"], 1] == 1).all()
    assert ((belief[:, 1] > 0.5) == found).mean() > 0.97
