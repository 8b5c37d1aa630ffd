"""Bags whose positives cluster, and bags that differ as wholes."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from benchmarks.conditions import bag_column, clustered
from benchmarks.tasks import Task, make_task
from weakcore import MultiInstanceClassifier, Settings, Spec, train
from weakcore.evaluation.intervals import true_scores
from weakcore.evaluation.verdict import Evaluation, judge
from weakcore.findings import LargeBags, WholeBagsDiffer
from weakcore.labels import KINDS
from weakcore.labels.bags.clustering import ClusteringModel
from weakcore.labels.bags.likelihood import Bags, bag_scores
from weakcore.storage.archive import dumps, loads
from weakcore.training import fit

KIND = KINDS["mil"]
RNG = np.random.default_rng


def trained(task, preset="quick"):
    """The fit, its F1 on new rows, and its verdict."""
    found = fit(task.frame, task.labels, Settings(preset=preset))
    probability = found.model.probability(task.test_frame)
    f1 = true_scores(KIND, task.test_truth, probability, found.model.threshold)["f1"]
    return found, f1, judge(found.evaluation, KIND, None)


def holds(found, f1):
    return found.evaluation.score.low - 0.02 < f1 < found.evaluation.score.high + 0.02


def warnings_of(found):
    return [finding.text for finding in found.evaluation.findings if isinstance(finding, WholeBagsDiffer)]


def test_the_posterior_and_bag_odds_are_those_of_summing_over_the_rows_labels():
    exposed, rate, scores = 0.3, 0.6, RNG(0).normal(size=(4, 1))
    prior = exposed * rate
    clustering = np.array([logit(rate) - logit(prior), logit(rate), exposed])
    likelihood_ratio = np.exp(scores[:, 0] - logit(prior))
    patterns = np.array(list(product([0, 1], repeat=4)))
    joint = exposed * np.where(patterns, rate * likelihood_ratio, 1 - rate).prod(axis=1)
    joint[0] += 1 - exposed
    labels = Bags(np.ones((4, 1), bool), np.zeros(4, int), clustering)
    np.testing.assert_allclose(labels.posterior(scores)[:, 0], joint @ patterns / joint[1:].sum())
    np.testing.assert_allclose(expit(bag_scores(scores, labels.bag, clustering)), joint[1:].sum() / joint.sum())


def test_the_gradients_are_the_derivatives_of_the_clustered_losses():
    rng = RNG(0)
    labels = Bags.from_rows(rng.random((30, 1)) < 0.2, np.arange(30) // 3)
    labels = replace(labels, clustering=np.array([1.5, 0, 0.5]), weight=rng.uniform(1, 3, 10)[labels.bag])
    scores = rng.normal(0, 2, (30, 1))
    slope = approx_fprime(scores[:, 0], lambda flat: labels.loss(flat[:, None]))
    np.testing.assert_allclose(labels.gradient(scores)[:, 0], slope, atol=1e-4)
    assert ((labels.curvature(scores) > 0) & (labels.curvature(scores) <= labels.supervised_curvature(scores))).all()
    model = ClusteringModel(scores, labels.bag, labels.bag_label, labels.bag_weight)
    parameters = np.array([1.3, -1, 0.4, 0.6])
    slope = approx_fprime(parameters, lambda at: model.loss_and_gradient(at)[0])
    np.testing.assert_allclose(model.loss_and_gradient(parameters)[1], slope, atol=1e-4)


@pytest.mark.parametrize(("exposed", "rate", "clusters"), [(1, 0.1, False), (0.6, 0.3, True), (0.2, 0.8, True)])
def test_the_witness_share_is_read_from_scores(exposed, rate, clusters):
    rng = RNG(0)
    bag = np.repeat(np.arange(800), rng.integers(2, 15, 800))
    truth = (rng.random(800) < exposed)[bag, None] & (rng.random((len(bag), 1)) < rate)
    labels = Bags.from_rows(truth, bag)
    fitted = labels.fit_parameters(labels, 2.5 * truth + rng.normal(size=truth.shape))
    assert bool(fitted.shift) == clusters
    assert fitted.witness_share[1] == pytest.approx(truth[labels.observed].mean(), abs=0.03)


@pytest.mark.parametrize("varying", [False, True])
def test_clustered_positives_are_found_and_estimated(varying):
    found, f1, verdict = trained(clustered(4000, 0, (5, 30), 0.4, 0.45, varying))
    assert f1 > 0.84  # full labels give 0.88, and independent rows 0.5 to 0.6
    assert holds(found, f1) and verdict == "feasible"
    assert found.evaluation.estimates["bag_accuracy"].value > 0.88


def test_a_rate_that_varies_between_clustered_bags_is_no_fault():
    for seed in range(2):
        found, _, _ = trained(clustered(4000, seed, (5, 40), 0.5, 0.3, varying=True))
        assert found.labels.shift and not found.evaluation.findings


def test_random_bags_stay_independent():
    found, f1, verdict = trained(make_task("mil", 2000))
    assert not found.labels.shift and holds(found, f1) and verdict == "feasible"


def test_published_keeps_its_loss_and_is_estimated_with_clustering():
    found, f1, _ = trained(clustered(2000, 0, (10, 10), 0.3, 0.6), "published")
    assert not found.labels.shift and found.model.bags is None
    assert found.labels.witness_share[1] == pytest.approx(0.6, abs=0.06)
    assert f1 < 0.75 and found.evaluation.estimates["recall"].high < 0.75  # independent rows would claim nearly 1


def test_a_column_that_is_constant_in_bags_tells_bags_but_not_rows():
    found, f1, verdict = trained(bag_column(3000, 0))
    assert "Bags can be told apart, but rows can't" in warnings_of(found)[0]
    assert holds(found, f1) and found.evaluation.score.value < 0.4 and verdict != "feasible"
    assert found.evaluation.estimates["bag_auc"].value > 0.85


def test_such_a_column_does_not_pass_for_clustering_beside_a_real_signal():
    found, f1, verdict = trained(bag_column(3000, 0, apart=3))
    assert not found.labels.shift and warnings_of(found) and holds(found, f1) and verdict == "marginal"


def test_an_unrelated_bag_column_does_not_hide_clustering():
    task, rng = clustered(3000, 0, (10, 10), 0.3, 0.5), RNG(0)
    task = task._replace(
        frame=task.frame.assign(oven=rng.normal(size=300)[task.labels.bag]),
        test_frame=task.test_frame.assign(oven=rng.normal(size=len(task.test_frame))),
    )
    found, f1, verdict = trained(task)
    assert f1 > 0.82 and holds(found, f1) and verdict == "feasible"


def test_rows_that_share_their_bags_conditions_are_not_taken_to_cluster():
    rng = RNG(0)
    bag = np.arange(8000) // 10
    X = 0.75 * rng.normal(size=(8000, 4)) + 0.65 * rng.normal(size=(800, 4))[bag]
    truth = X[:, :1] + rng.normal(0, 0.3, (8000, 1)) > 1.6
    frame = pd.DataFrame(X).add_prefix("x")
    task = Task(frame[:4000], Bags.from_rows(truth[:4000], bag[:4000]), truth[:4000], frame[4000:], truth[4000:])
    found, f1, _ = trained(task)
    assert not found.labels.shift and f1 > 0.7 and holds(found, f1)


def test_large_bags_with_few_positives_are_named_as_a_cause():
    labels = Bags.from_rows(np.arange(20_000)[:, None] % 2000 == 0, np.arange(20_000) // 1000)
    findings = KIND.scores.check_assumptions(labels, np.full((20_000, 1), 1e-3))
    assert [type(finding) for finding in findings] == [LargeBags]
    no_signal = Evaluation(headline="f1", estimates={}, baseline=0, signal=0, n_labels=80, findings=tuple(findings))
    assert "Label smaller bags" in judge(no_signal, KIND).text


def test_bags_with_a_time_all_get_a_held_out_answer():
    rng = np.random.default_rng(0)
    X, bags = rng.normal(size=(600, 4)), np.arange(600) // 3
    label = np.bincount(bags, X[:, 0] > 1)[bags] > 0
    model = MultiInstanceClassifier(rounds=4).fit(X, label, bags=bags, time=bags)
    fit = model.to_run().fit
    earliest = fit.held_out.rows < np.quantile(fit.held_out.rows, 0.25)
    assert roc_auc_score(label[fit.held_out.rows][earliest], fit.held_out.bag_probability[earliest]) > 0.9
    assert abs((fit.held_out.bag_probability - label[fit.held_out.rows])[earliest].mean()) < 0.08


def test_a_clustered_run_predicts_the_same_bags_after_loading():
    task = clustered(1500, 0, (10, 10), 0.3, 0.5)
    table = task.frame.join(KIND.as_columns(task.labels))
    run = train(table, Spec(method="mil", label=("label",), bag="bag", settings=Settings(preset="quick")))
    again = loads(dumps(run))
    chances = [
        one.model.bag_probability(task.frame, one.model.probability(task.frame), task.labels.bag)
        for one in (run, again)
    ]
    np.testing.assert_array_equal(*chances)
    assert np.mean((chances[0] > 0.5) == task.labels.bag_label) > 0.95
    assert again.fit.labels.shift == run.fit.labels.shift > 0
