"""What every registered kind promises. A kind of this file's own, whose labels are no n x K matrix, is among them."""

import sys
from dataclasses import dataclass
from types import ModuleType
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

from weakcore import Settings, Spec, score_table, train
from weakcore.charts.report import report_html
from weakcore.cli.main import main
from weakcore.evaluation.bootstrap import Bootstrap
from weakcore.labels import KIND_MODULES, KINDS, kind_of
from weakcore.labels.kind import Input, Kind, Slider, Summary, Wording
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.reading import Truth
from weakcore.labels.scores import Scores
from weakcore.labels.targets import BINARY
from weakcore.storage.archive import dumps, loads
from weakcore.tables.table import Table

RIGHT = 0.85


@dataclass(frozen=True, eq=False)
class Ballots(WeakLabels):
    """Yes votes less no votes, from voters who are each right with the chance RIGHT."""

    margin: np.ndarray
    row_fields: ClassVar = ("margin",)
    target = BINARY
    n_labels = property(lambda self: int((self.margin != 0).sum()))
    naive_labels = property(lambda self: self.margin[:, None] > 0)
    log_ratio = property(lambda self: self.margin[:, None] * np.log(RIGHT / (1 - RIGHT)))

    def initial_scores(self):
        return np.zeros(1)

    def loss(self, scores):
        return float(self.weight @ (np.logaddexp(0, scores) - np.logaddexp(0, scores + self.log_ratio))[:, 0])

    def posterior(self, scores):
        return BINARY.probability(scores + self.log_ratio).astype(scores.dtype)


class BallotScores(Scores):
    metrics: ClassVar = {"accuracy": "Accuracy"}
    headline = "accuracy"

    def estimate(self, labels, probability, predicted, resampler):
        belief = labels.posterior(BINARY.link(probability))
        return {"accuracy": resampler.mean(np.where(predicted, belief, 1 - belief)[:, 0])}

    def precision_recall(self, labels, probability, threshold, resampler):
        belief, flagged = labels.posterior(BINARY.link(probability))[:, 0], probability[:, 0] > threshold
        return {"precision": resampler.rate(belief, flagged), "recall": resampler.rate(flagged, belief)}


class BallotKind(Kind):
    method, likelihood, scores, target = "ballots", Ballots, BallotScores(), BINARY
    wording = Wording("Ballots", "People voted.", ("Voters err at random.",), "the votes", "ballots", "Upsets", "", "")
    inputs = (Input("label", "Column of margins"),)
    sliders: ClassVar = {"voters": Slider("Voters", 1, 9, 3, 1)}

    def read(self, table, marks):
        return Ballots(table.cells(marks.label[0]).astype(int).to_numpy())

    def as_columns(self, labels):
        return pd.DataFrame({"label": labels.margin})

    def validate(self, labels):
        assert labels.n_labels

    def summarise(self, labels):
        return Summary(f"{labels.n_labels} ballots", "Rows", {"ballots": labels.n_labels})

    def weaken(self, truth, sliders, rng):
        right = rng.binomial(int(sliders["voters"]), RIGHT, len(truth.values))
        return Ballots((2 * right - int(sliders["voters"])) * np.where(truth.values[:, 0], 1, -1))

    def degrade(self, labels, share, rng):
        return Ballots(labels.margin * (rng.random(labels.n_rows) < share), weight=labels.weight)

    def finds(self, labels, posterior):
        return (posterior > 0.5) != labels.naive_labels


@pytest.fixture(params=[*KINDS, "ballots"])
def kind(request, monkeypatch):
    module = ModuleType("ballots")
    module.KIND = BallotKind()
    monkeypatch.setitem(sys.modules, "ballots", module)
    monkeypatch.setitem(KIND_MODULES, "ballots", "ballots")
    return KINDS[request.param]


def weakened(kind, rows, rng):
    """Weak labels at the kind's default sliders, and the true ones."""
    classes = ("a", "b", "c") if kind.target.has_names else ("1",)
    values = kind.target.decide(rng.random((rows, len(classes))), 0.75)
    sliders = {name: slider.default for name, slider in kind.sliders.items()}
    return kind.weaken(Truth(values, np.ones(rows, bool), classes), sliders, rng), values


@pytest.fixture
def weighted(kind):
    """Labels with uneven weights and known parameters, and scores for them."""
    rng = np.random.default_rng(1)
    labels, _ = weakened(kind, 40, rng)
    weight = rng.uniform(1, 3, labels.n_rows)[labels.units]
    labels = labels.take(np.arange(labels.n_rows), weight).with_settings(Settings(prior=0.4, missing=0.5))
    return labels, rng.normal(0, 2, (labels.n_rows, labels.n_outputs))


def derivative(function, at, step=1e-5):
    """By central differences. Of an array-valued function, the derivative of each entry by its own input."""
    slope = np.zeros_like(at)
    for index in np.ndindex(at.shape):
        nudge = np.zeros_like(at)
        nudge[index] = step
        change = function(at + nudge) - function(at - nudge)
        slope[index] = (change[index] if np.ndim(change) else change) / (2 * step)
    return slope


@pytest.mark.parametrize("form", ["judging", "training", "supervised"])
def test_the_gradient_is_the_derivative_of_the_loss(weighted, form):
    labels, scores = weighted
    if form != "judging":
        labels = labels.for_training() if form == "training" else labels.supervised(labels.naive_labels)
    np.testing.assert_allclose(labels.gradient(scores), derivative(labels.loss, scores), atol=1e-5)


def test_curvature_is_positive_and_no_more_than_true_labels_give(weighted):
    labels, scores = weighted
    truth = labels.target.decide(labels.target.probability(scores))
    supervised = derivative(labels.supervised(truth).gradient, scores)
    np.testing.assert_allclose(labels.supervised(truth).curvature(scores), supervised, atol=1e-6)
    assert (labels.curvature(scores) > 0).all()
    assert (labels.curvature(scores) <= supervised + 1e-6).all()


def test_curvature_is_about_the_second_derivative_at_the_best_constant(kind):
    """A leaf's step is −Σ gradient / Σ curvature. Under half of the second derivative, it would diverge."""
    labels, _ = weakened(kind, 2000, np.random.default_rng(2))
    labels = labels.with_settings(Settings(prior=0.25, missing=0.5))
    scores = np.tile(labels.initial_scores(), (labels.n_rows, 1))
    shift = np.eye(labels.n_outputs)[0]
    second = derivative(lambda t: labels.gradient(scores + t * shift)[:, 0].sum(), np.zeros(1))[0]
    assert 0.5 * second < labels.curvature(scores)[:, 0].sum() < 5 * second


def test_the_likelihood_adds_up_over_units(weighted):
    labels, scores = weighted
    halves = [np.flatnonzero(labels.units % 2 == side) for side in (0, 1)]
    assert sum(labels.take(rows).loss(scores[rows]) for rows in halves) == pytest.approx(labels.loss(scores))
    assert labels.tile(2).loss(np.tile(scores, (2, 1))) == pytest.approx(2 * labels.loss(scores))


def test_extreme_scores_stay_finite_and_keep_their_type(weighted):
    labels, scores = weighted
    extreme = (30 * np.sign(scores)).astype(np.float32)
    posterior = labels.posterior(extreme)
    assert posterior.shape == extreme.shape and posterior.dtype == np.float32
    assert ((posterior >= 0) & (posterior <= 1 + 1e-6)).all()
    assert np.isfinite([labels.loss(extreme), labels.gradient(extreme).sum(), labels.curvature(extreme).sum()]).all()


def test_every_metric_is_estimated_with_its_resamples(kind, weighted):
    labels, scores = weighted
    probability = kind.target.probability(scores)
    bootstrap = Bootstrap(labels.weight, labels.units, 20)
    draws = kind.scores.estimate(labels, probability, kind.target.decide(probability), bootstrap)
    assert kind.scores.headline in kind.scores.metrics
    assert all(draws[name].shape == (21,) and np.isfinite(draws[name]).all() for name in kind.scores.metrics)


def test_labels_are_read_back_as_they_are_written(kind):
    labels, _ = weakened(kind, 60, np.random.default_rng(0))
    again = kind.read(Table.from_frame(kind.as_columns(labels)), kind.as_marks(labels))
    assert kind_of(again) is kind
    np.testing.assert_array_equal(again.naive_labels, labels.naive_labels)
    assert kind.summarise(again) == kind.summarise(labels)


def test_one_registration_gives_curves_a_verdict_a_run_file_a_report_and_a_command(kind, tmp_path):
    rng = np.random.default_rng(0)
    labels, truth = weakened(kind, 600, rng)
    signal = np.tile(2.2 * truth, 2)  # in two columns, as one that nearly settles the label would pass for a leak
    frame = pd.DataFrame(signal + rng.normal(size=signal.shape)).add_prefix("x").join(kind.as_columns(labels))
    frame["truth"] = kind.target.spell(truth, labels.classes)
    settings, marks = Settings(preset="quick"), kind.as_marks(labels)
    spec = Spec(method=kind.method, label=marks.label, bag=marks.bag, truth=("truth",), settings=settings)
    run = loads(dumps(train(frame, spec)))
    assert run.verdict() == "feasible", run.verdict().text
    assert run.true_scores[run.evaluation.headline] > 0.8
    assert len({point.role for point in run.points}) == 3
    assert (score_table(run, frame)["prediction"] == frame["truth"]).mean() > 0.8
    assert kind.wording.title in report_html(run)

    frame.to_csv(tmp_path / "table.csv", index=False)
    options = ["--method", kind.method, "--ignore", "truth", "--preset", "quick", "--rounds", "2"]
    options += [word for name in marks.label for word in ("--label", name)]
    assert main(["train", str(tmp_path / "table.csv"), *options, *["--bag", "bag"] * kind.takes("bag")]) == 0
