from itertools import product

import numpy as np
import pytest
from scipy.special import expit, softmax

from benchmarks.tasks import make_task
from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.candidates.likelihood import Candidates
from weakcore.labels.positives.likelihood import Positives
from weakcore.learners.network import backward, forward
from weakcore.settings import Settings


def numerical(function, at, step=1e-5):
    slope = np.zeros_like(at)
    for index in np.ndindex(at.shape):
        nudge = np.zeros_like(at)
        nudge[index] = step
        slope[index] = (function(at + nudge) - function(at - nudge)) / (2 * step)
    return slope


def small(method):
    labels = make_task(method, 40).labels
    rng = np.random.default_rng(1)
    weight = rng.uniform(1, 3, labels.n_rows)[labels.units]
    labels = labels.take(np.arange(labels.n_rows), weight).with_settings(Settings(prior=0.4, missing=0.5))
    return labels, rng.normal(0, 2, labels.observed.shape)


@pytest.mark.parametrize("method", ["pll", "mil"])
def test_published_objective_has_the_supervised_hessian(method):
    labels, scores = small(method)
    gradient, hessian = labels.published_objective(scores, Settings())
    p = labels.target.probability(scores)
    np.testing.assert_allclose(gradient, numerical(labels.loss, scores), atol=1e-6)
    np.testing.assert_allclose(hessian, p * (1 - p) * labels.weight[:, None])


def test_published_pu_gradients():
    labels, scores = small("pu")
    n = labels.weight.sum()

    def bracket(f):
        terms = labels.risk_terms(f)
        return n * (terms["unlabelled"] - terms["correction"])

    memorised = np.where(labels.observed, 5.0, -5.0)
    assert bracket(memorised) < 0 < bracket(0 * scores)
    for at in (scores, memorised):
        expected = numerical(lambda f: n * labels.risk_terms(f)["risk"], at)
        np.testing.assert_allclose(labels.published_objective(at, Settings())[0], expected, atol=1e-6)
    careful = Settings(risk="non-negative")
    np.testing.assert_allclose(
        labels.published_objective(memorised, careful)[0], -numerical(bracket, memorised), atol=1e-6
    )
    np.testing.assert_array_equal(
        labels.published_objective(0 * scores, careful), labels.published_objective(0 * scores, Settings())
    )


def test_pu_risk_averages_over_all_rows():
    labels = Positives(np.array([[True], [False], [False], [False]])).with_settings(Settings(prior=0.5))
    f = np.array([[2.0], [1.0], [-1.0], [0.0]])
    expected = 0.5 * (np.log1p(np.exp(-2)) - np.log1p(np.exp(2))) + np.log1p(np.exp(f)).mean()
    assert labels.risk_terms(f)["risk"] == pytest.approx(expected)


def test_an_estimated_frequency_is_never_taken_for_a_given_one():
    face = np.arange(20_000)[:, None] % 200 > 0
    labels = Positives(face)
    settled = labels.fit_parameters(labels, face * 10.0 - 5)
    assert settled.frequency == pytest.approx(1) and not settled.frequency_is_given
    assert labels.with_frequency(1.0).frequency_is_given


def test_bag_posterior_matches_enumeration():
    bag = np.array([2, 0, 1, 0, 2, 2, 3, 1, 2])
    positive = np.array([True, False, True, True])
    scores = np.random.default_rng(0).normal(0, 2, (len(bag), 1))
    worlds = np.array(list(product([0, 1], repeat=len(bag))))
    worlds = worlds[[((np.bincount(bag, world) > 0) == positive).all() for world in worlds]]
    chance = np.where(worlds, expit(scores.T), expit(-scores.T)).prod(1)
    labels = Bags(positive[bag, None], bag)
    np.testing.assert_allclose(labels.posterior(scores)[:, 0], chance @ worlds / chance.sum())
    assert labels.loss(scores) == pytest.approx(-np.log(chance.sum()))


@pytest.mark.parametrize("score", [-60.0, 60.0])
def test_huge_bags_and_extreme_scores_stay_finite(score):
    labels = Bags(np.repeat([[True], [False]], 10_000, axis=0), bag=np.repeat([0, 1], 10_000))
    scores = np.full((20_000, 1), score, np.float32)
    assert np.isfinite([labels.loss(scores), labels.gradient(scores).sum(), labels.curvature(scores).sum()]).all()
    assert labels.posterior(scores).sum() >= 0.999


def test_singleton_sets_and_bags_of_one_have_the_supervised_gradient():
    rng = np.random.default_rng(0)
    scores, onehot = rng.normal(size=(30, 3)), np.eye(3, dtype=bool)[rng.integers(3, size=30)]
    np.testing.assert_allclose(Candidates(onehot).for_training().gradient(scores), softmax(scores, 1) - onehot)
    f, y = scores[:, :1], onehot[:, :1]
    np.testing.assert_allclose(Bags(y, bag=np.arange(30)).gradient(f), expit(f) - y, atol=1e-12)


def test_network_backward_pass():
    rng = np.random.default_rng(0)
    layers, Z, outer = (
        (rng.normal(size=(4, 5)), rng.normal(size=(6, 2))),
        rng.normal(size=(7, 3)),
        rng.normal(size=(7, 2)),
    )
    slopes = tuple(map(np.zeros_like, layers))
    backward(layers, forward(layers, Z), outer, slopes)
    np.testing.assert_allclose(
        slopes[0], numerical(lambda w: (forward((w, layers[1]), Z)[-1] * outer).sum(), layers[0]), atol=1e-6
    )
    np.testing.assert_allclose(
        slopes[1], numerical(lambda w: (forward((layers[0], w), Z)[-1] * outer).sum(), layers[1]), atol=1e-6
    )
