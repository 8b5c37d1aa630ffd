import numpy as np
import pytest

from benchmarks.tasks import make_task
from weakcore import LCForestClassifier
from weakcore.labels.tags.likelihood import Tags
from weakcore.learners.lcforest.complement import Complement
from weakcore.learners.lcforest.tice import quarters, tice


@pytest.mark.parametrize("c", [0.3, 0.7])
def test_tice_recovers_a_known_frequency(c):
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 4))
    recorded = (X[:, 1] > 0.5) & (X[:, 2] < 0.75) & (rng.random(len(X)) < c)
    assert c - 0.1 < tice(quarters(X), recorded, rng) < c  # a lower bound; the plain recorded rate is 0.375·c


def test_frequencies_may_differ_by_label():
    rng, c = np.random.default_rng(0), np.array([0.3, 0.5, 0.9])
    truth = rng.random((6000, 3)) < 0.3
    labels = Tags(truth & (rng.random(truth.shape) < c))
    low, value, high = labels.infer_marking(rng.normal(4 * truth), "random").frequencies[0]
    np.testing.assert_allclose(value, c, atol=0.05)
    assert (low <= value).all() and (value <= high).all()


def votes(*forests):
    return np.min(forests, axis=0).T


def test_complement_and_flags_on_a_worked_case():
    recorded = np.array([[1, 0, 0, 0, 0], [1, 1, 0, 0, 0]], bool).T
    complement = Complement(Tags(recorded).with_frequency(0.5), theta=0.4, stops_at_bound=False)
    # Row 2 of the first label has only one forest behind it; a vote of exactly θ counts.
    first = complement.update(votes([[0, 0.4, 0.9, 0, 0], [0, 0, 0.8, 0, 0]], [[0, 0.7, 0.3, 0, 0], [0, 0, 0.5, 0, 0]]))
    assert first.cells.tolist() == [[1, 0], [2, 1]]
    assert (first.bound.tolist(), first.counts.tolist(), first.flagged.tolist()) == ([2, 4], [2, 3], [True, False])
    # The flagged label is frozen; the other loses its cell and gains another.
    second = complement.update(votes([[0, 0, 1, 1, 1], [0, 0, 0.1, 0.6, 0]]))
    assert second.cells.tolist() == [[1, 0], [3, 1]]
    assert (second.added.tolist(), second.withdrawn.tolist(), second.flagged.tolist()) == (
        [0, 1],
        [0, 1],
        [True, False],
    )


@pytest.mark.parametrize(("capped", "rows"), [(True, [3]), (False, [1, 2, 3])])
def test_a_capped_label_keeps_its_surest_cells(capped, rows):
    complement = Complement(Tags(np.array([[1, 0, 0, 0]], bool).T).with_frequency(0.5), 0.4, capped)
    assert complement.update(votes([[1, 0.5, 0.6, 0.9]])).cells[:, 0].tolist() == rows


@pytest.mark.parametrize("shape", ["blobs", "half-spaces"])
def test_complete_separable_tags_gain_under_two_percent(shape):
    task = make_task("lcforest", 1200, apart=7, missing=0)
    tags = task.truth if shape == "blobs" else task.frame.to_numpy()[:, :4] > task.frame.median().to_numpy()[:4]
    model = LCForestClassifier().fit(task.frame, tags)
    assert len(model.features_) == 8
    assert max(len(layer.cells) for layer in model.layers_) < 0.02 * tags.sum()


def test_heavy_and_uneven_loss_of_tags_is_made_good():
    task = make_task("lcforest", 2500, apart=5, missing=0)
    recorded = task.truth & (np.random.default_rng(0).random(task.truth.shape) > [0.7, 0.7, 0.4, 0.1])
    model = LCForestClassifier(preset="quick").fit(task.frame, recorded)
    last = model.layers_[-1]
    np.testing.assert_allclose(last.bound, task.truth.sum(0), rtol=0.2)
    assert (last.counts <= last.bound).all()
    assert task.truth[tuple(last.cells.T)].mean() > 0.85
    assert (model.predict(task.test_frame) == task.test_truth).mean() > 0.96


def test_a_sample_of_a_long_table_speaks_for_all_of_it():
    task = make_task("lcforest", 40_000, apart=5, missing=0.9)
    last = LCForestClassifier(preset="quick").fit(task.frame, task.labels.observed).layers_[-1]
    np.testing.assert_allclose(last.bound, task.truth.sum(0), rtol=0.15)
    np.testing.assert_allclose(last.counts, task.truth.sum(0), rtol=0.25)


def test_theta_drives_training():
    task = make_task("lcforest", 600, apart=3)
    low, high = (
        LCForestClassifier(theta, preset="quick").fit(task.frame, task.labels.observed) for theta in (0.4, 0.95)
    )
    assert len(low.layers_[0].cells) > 1.5 * len(high.layers_[0].cells)
    assert not np.allclose(low.predict_proba(task.test_frame), high.predict_proba(task.test_frame), atol=0.01)
