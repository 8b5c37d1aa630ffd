"""Votes that may be wrong: how they are read, how sources are rated, and what is learned from them."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from weakcore import InputError, NoisyLabelClassifier, load_run
from weakcore.charts.report import report_html
from weakcore.cli.main import main
from weakcore.labels.noisy.reading import read_votes

NAMES = np.array(["ant", "bee", "cat", "dog"], object)


def blobs(rows, n_classes, apart=3.0, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=rows)
    X = rng.normal(size=(rows, 6))
    X[np.arange(rows), truth] += apart
    return pd.DataFrame(X).add_prefix("x"), truth, rng


def person(truth, accuracy, coverage, rng):
    n_classes = truth.max() + 1
    slip = rng.integers(1, n_classes, len(truth)) * (rng.random(len(truth)) > accuracy)
    return np.where(rng.random(len(truth)) < coverage, NAMES[(truth + slip) % n_classes], None)


def rule(truth, named, on_own, on_others, rng):
    return np.where(rng.random(len(truth)) < np.where(truth == named, on_own, on_others), NAMES[named], None)


def spelt(labels):
    return np.array([*labels.classes, ""])[labels.votes].T.tolist()


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            [["Cat", "cat ", "cat", "?"], ["DOG", None, "abstain", "n/a"]],
            [["cat", "cat", "cat", ""], ["DOG", "", "", ""]],
        ),
        ([["yes", "no", "yes", "no"], [1, 0, None, None]], [["yes", "no", "yes", "no"], ["yes", "no", "", ""]]),
        ([[1.0, 2.0, None], [1, 2, 10]], [["1", "2", ""], ["1", "2", "10"]]),
        ([[1, -1, -1], [-1, 0, -1]], [["1", "", ""], ["", "0", ""]]),  # as Snorkel writes them
        ([[1, -1, 0], [-1, 0, 1]], [["1", "-1", "0"], ["-1", "0", "1"]]),  # a scale
    ],
)
def test_votes_are_read_as_people_and_programs_write_them(columns, expected):
    assert spelt(read_votes(pd.DataFrame(dict(enumerate(columns))))) == expected


def test_people_are_rated_near_their_true_accuracy():
    _, truth, rng = blobs(3000, 4)
    accuracies = [0.95, 0.8, 0.6, 0.3]
    labels = read_votes(pd.DataFrame({j: person(truth, right, 0.5, rng) for j, right in enumerate(accuracies)}))
    np.testing.assert_allclose(labels.source_accuracy, accuracies, atol=0.05)


def test_one_sided_rules_are_rated_near_their_true_accuracy():
    _, truth, rng = blobs(6000, 3)
    rates = [(0.4, 0.01), (0.3, 0.12)]
    votes = pd.DataFrame({f"{k}{j}": rule(truth, k, *rate, rng) for k in range(3) for j, rate in enumerate(rates)})
    true_accuracy = votes.eq(NAMES[truth], axis=0).sum() / votes.count()
    np.testing.assert_allclose(read_votes(votes).source_accuracy, true_accuracy, atol=0.12)


def test_copies_of_a_poor_source_do_not_outvote_good_ones():
    _, truth, rng = blobs(2000, 4)
    good = {j: person(truth, 0.85, 1, rng) for j in range(2)}
    labels = read_votes(pd.DataFrame(good | dict.fromkeys("abcde", person(truth, 0.5, 1, rng))))
    assert (labels.vote_posterior.argmax(axis=1) == truth).mean() > 0.85
    assert labels.source_accuracy[2:].max() < 0.56


def test_a_catch_all_rule_gives_way_to_specific_ones():
    _, truth, rng = blobs(2000, 4)
    votes = pd.DataFrame({k: rule(truth, k, 0.3, 0.005, rng) for k in range(4)})
    labels = read_votes(votes.assign(otherwise=np.where(rng.random(2000) < 0.9, "ant", None)))
    specific = votes.notna().any(axis=1)
    assert (labels.vote_posterior.argmax(axis=1) == truth)[specific].mean() > 0.9


def test_one_noisy_column_is_rated_by_the_model_and_its_wrong_rows_are_listed():
    X, truth, rng = blobs(2500, 4)
    votes = pd.Series(person(truth[:1500], 0.65, 1, rng), name="llm")
    model = NoisyLabelClassifier(preset="quick").fit(X[:1500], votes)
    accuracy, estimate = (model.predict(X[1500:]) == NAMES[truth[1500:]]).mean(), model.estimates_["accuracy"]
    assert accuracy > 0.9 and model.estimates_["agreement"].value < 0.7
    assert estimate.low < accuracy < estimate.high
    assert model.sources_.loc["llm", ["coverage", "accuracy"]].tolist() == pytest.approx([1, 0.65], abs=0.08)
    is_wrong = (votes != NAMES[truth[:1500]]).to_numpy()
    assert is_wrong[model.wrong_labels_].mean() > 0.9 and len(model.wrong_labels_) > 0.8 * is_wrong.sum()


def test_the_interval_allows_for_sources_that_are_wrong_together():
    X, truth, rng = blobs(2500, 4)
    believed = np.where(X["x5"] > 0.85, 0, truth)  # a mistake that all share, and that a model can learn
    votes = pd.DataFrame({j: person(believed[:1500], 0.85, 0.7, rng) for j in range(3)})
    model = NoisyLabelClassifier(preset="quick").fit(X[:1500], votes)
    accuracy = (model.predict(X[1500:]) == NAMES[truth[1500:]]).mean()
    assert model.estimates_["accuracy"].low < accuracy < model.estimates_["accuracy"].value


@pytest.mark.parametrize("no_rule", [False, True])
def test_rules_that_nearly_only_say_yes_find_the_rows_that_they_miss(no_rule):
    X, truth, rng = blobs(3000, 5)
    is_ant = truth == 0
    votes = pd.DataFrame({j: rule(truth[:2000], 0, 0.25, 0.003, rng) for j in range(3)})
    if no_rule:
        votes["no"] = np.where(~is_ant[:2000] & (rng.random(2000) < 0.03), "not ant", None)
    model = NoisyLabelClassifier(preset="quick").fit(X[:2000], votes)
    assert model.classes_.tolist() == ["ant", "not ant"]
    assert ((model.predict(X[2000:]) == "ant") == is_ant[2000:]).mean() > 0.92
    assert model.verdict_ != "no signal" and model.estimates_["accuracy"].value > 0.85


@pytest.mark.parametrize(("votes", "cause"), [([None] * 40, "No row has a vote"), (["spam"] * 40, "one class")])
def test_votes_that_teach_nothing_are_refused(votes, cause):
    with pytest.raises(InputError, match=cause):
        NoisyLabelClassifier().fit(blobs(40, 2)[0], votes)


def test_the_command_and_the_report_show_the_sources(tmp_path, capsys):
    X, truth, rng = blobs(400, 2)
    table = X.assign(**{"ann": person(truth, 0.9, 0.5, rng), "<b>": rule(truth, 1, 0.5, 0.05, rng), "idle": None})
    table.to_csv(tmp_path / "votes.csv", index=False)
    command = ["train", str(tmp_path / "votes.csv"), "--method", "noisy", "--preset", "quick", "--rounds", "5"]
    command += ["--label", "ann", "--label", "<b>", "--label", "idle", "--out", str(tmp_path / "run")]
    assert main(command) == 0
    assert f"{table['ann'].notna().mean():.0%}" in capsys.readouterr().out.split(" ann ")[1].splitlines()[0]
    assert main([*command, "--json"]) == 0
    ann, _, idle = json.loads(capsys.readouterr().out)["sources"]
    conflicts = (table["ann"].eq("ant") & table["<b>"].notna()).sum()
    assert ann["conflicts"] == pytest.approx(conflicts / table["ann"].count())
    assert (idle["votes"], idle["accuracy"]) == (0, None)
    assert "<td>&lt;b&gt;</td>" in report_html(load_run(tmp_path / "run"))


@parametrize_with_checks([NoisyLabelClassifier(preset="published", rounds=10)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_model_that_only_learns_the_rules_back_is_not_feasible():
    X, truth, _ = blobs(1500, 2)
    votes = pd.DataFrame({j: np.where((truth == 0) & (X[f"x{j}"] > 1), "ant", None) for j in (4, 5)})
    model = NoisyLabelClassifier(preset="quick").fit(X.assign(x0=0, x1=0, word=votes.notna().any(axis=1)), votes)
    assert model.verdict_ == "marginal" and "Agreement with your rules is not accuracy" in model.verdict_.text
