from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.tasks import make_task
from weakcore.evaluation.intervals import true_scores
from weakcore.evaluation.verdict import judge
from weakcore.findings import BagSizeTrend, ContradictedPrior, Duplicates, GiveAway, Grouped, Subsampled, UnevenMarking
from weakcore.labels import KINDS
from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.candidates.likelihood import Candidates
from weakcore.labels.noisy.reading import read_votes
from weakcore.labels.positives.likelihood import Positives
from weakcore.settings import Settings
from weakcore.splits.splitter import Splitter
from weakcore.training import fit

RNG = np.random.default_rng


def trained(frame, labels, groups=None, keep=(), preset="quick", **settings):
    return fit(frame, labels, Settings(preset=preset, **settings), groups, keep)


def verdict(found, target=None):
    return judge(found.evaluation, found.model.kind, target)


def checks(found):
    return {type(finding) for finding in found.evaluation.findings}


@pytest.mark.parametrize("method", KINDS)
def test_noise_has_no_signal(method):
    for seed, preset in enumerate(["best", "quick", "quick"]):
        task = make_task(method, 1000, seed, apart=0)
        found = trained(task.frame, task.labels, preset=preset)
        assert verdict(found) == "no signal"
        assert found.evaluation.score.value < found.evaluation.baseline + 0.05
        assert all(0 <= e.low <= e.value <= e.high <= 1 for e in found.evaluation.estimates.values())


@pytest.mark.parametrize("method", KINDS)
def test_estimates_are_near_the_score_on_new_rows_and_answer_to_a_target(method):
    """A 90% interval may miss on one sample, so each must hold on two of three."""
    missed = []
    for seed, preset in ((2, "quick"), (1, "quick"), (0, "best")):
        task = make_task(method, 3000, seed, apart=3)
        found = trained(task.frame, task.labels, preset=preset)
        probability, estimates = found.model.probability(task.test_frame), found.evaluation.estimates
        for name, value in true_scores(KINDS[method], task.test_truth, probability, found.model.threshold).items():
            if not estimates[name].low - 0.02 < value < estimates[name].high + 0.02:
                missed.append(name)
    assert len(missed) == len(set(missed)), missed
    assert (verdict(found), verdict(found, 0.999)) == ("feasible", "marginal")
    assert "falls short of the 1.00 that you need" in verdict(found, 0.999).text


@pytest.mark.parametrize("preset", ["best", "quick", "published"])
@pytest.mark.parametrize("method", KINDS)
def test_five_labelled_rows_are_too_few(method, preset):
    task = make_task(method, 200, size=1)
    rest = np.ones(200, bool)
    rest[np.flatnonzero(task.truth.any(1))[:5]] = False
    face = np.where(rest[:, None], method == "pll", task.truth)
    if method == "noisy":
        labels = read_votes(pd.DataFrame({"voter": task.truth.argmax(1)}).mask(rest[:, None]))
    else:
        labels = replace(task.labels, observed=face)
    assert verdict(fit(task.frame, labels, Settings(preset=preset, rounds=2, trees=8))) == "too few labels"


def leaks(marked, rng):
    n = len(marked)
    days = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=n), "D"))
    return {
        "reported_at": days.where(marked),
        "sometimes_filled": days.where(marked & (rng.random(n) < 0.5)),
        "reports": np.where(marked, rng.integers(1, 9, n), 0),
        "status": np.where(marked, rng.choice(["open", "closed", "merged"], n), rng.choice(["new", "read"], n)),
        "score": marked + rng.normal(0, 0.05, n),
    }


@pytest.mark.parametrize("column", leaks(np.ones(1, bool), RNG(0)))
def test_a_give_away_is_left_out_and_can_be_put_back(column):
    task = make_task("pu", 1500, apart=0)
    frame = task.frame.assign(**{column: leaks(task.labels.observed[:, 0], RNG(0))[column]})
    found = trained(frame, task.labels)
    assert list(found.model.features.left_out) == [column]
    assert GiveAway in checks(found) and verdict(found) == "no signal"
    kept = trained(frame, task.labels, keep=(column,))
    assert column in kept.model.features.columns and verdict(kept) == "marginal"


@pytest.mark.parametrize("method", ["pll", "mil", "lcforest"])
def test_give_aways_of_the_other_labels(method):
    task = make_task(method, 1500, apart=0)
    copy = task.labels.target.spell(task.labels.observed, task.labels.classes)
    frame = task.frame.assign(copy=copy, checked_at=leaks(task.labels.observed[:, 0], RNG(0))["reported_at"])
    assert set(trained(frame, task.labels).model.features.left_out) == {"copy", "checked_at"}


@pytest.mark.parametrize("method", KINDS)
def test_a_column_that_honestly_decides_the_true_label_stays(method):
    task = make_task(method, 1500, apart=0)
    found = trained(task.frame.assign(honest=task.labels.target.spell(task.truth, task.labels.classes)), task.labels)
    assert not found.model.features.left_out and verdict(found) == "feasible"


@pytest.mark.parametrize("method", ["pu", "pll", "lcforest"])
def test_copies_and_one_customers_rows_cannot_pass_for_signal(method):
    task, rows = make_task(method, 300, apart=0), np.tile(np.arange(300), 6)
    frame, labels = task.frame.iloc[rows], task.labels.take(rows)
    copies = trained(frame, labels)
    assert Duplicates in checks(copies) and verdict(copies) == "no signal"
    similar = frame + RNG(0).normal(0, 0.01, frame.shape)
    assert trained(similar, labels, grouping=False).evaluation.signal > 5
    assert verdict(trained(similar, labels, groups=rows, grouping=False)) == "no signal"
    named = similar.assign(customer=[f"C{row}" for row in rows])
    assert Grouped in checks(found := trained(named, labels)) and verdict(found) == "no signal"
    assert "customer" in trained(named, labels, keep=("customer",)).model.features.columns


def test_rows_that_are_equal_by_chance_are_not_copies():
    rng = RNG(0)
    frame = pd.DataFrame(rng.integers(4, size=(3000, 3)))
    found = trained(frame, Positives(((frame.sum(axis=1) > 5) & (rng.random(3000) < 0.4)).to_numpy()[:, None]))
    assert Duplicates not in checks(found) and verdict(found) == "feasible"


@pytest.mark.parametrize(("prior", "contradicted"), [(0.12, True), (0.3, False), (0.6, True)])
def test_a_prior_that_the_data_contradict_lowers_the_verdict(prior, contradicted):
    task = make_task("pu", 3000, apart=5)
    found = trained(task.frame, task.labels, prior=prior)
    assert (ContradictedPrior in checks(found)) == contradicted
    assert (verdict(found) == "feasible") != contradicted


def test_uneven_marking_lowers_the_verdict():
    rng = RNG(0)
    X, positive = rng.normal(size=(5000, 4)), rng.random(5000) < 0.4
    X[:, 0] += 6 * positive
    marked = positive & (rng.random(5000) < np.where(X[:, 1] > 0.3, 0.7, 0.25))
    found = trained(pd.DataFrame(X), Positives(marked[:, None]), marking="random")
    assert UnevenMarking in checks(found) and verdict(found) == "marginal"


def test_classes_that_always_appear_together_lower_the_verdict():
    task = make_task("pll", 1500, extra=0.1)
    face = task.labels.observed.copy()
    face[:, :2] = face[:, :2].any(1, keepdims=True)
    found = trained(task.frame, Candidates(face, classes=task.labels.classes))
    assert "'a' and 'b'" in found.evaluation.findings[0].text and verdict(found) == "marginal"


def sized_bags(rng):
    sizes = rng.integers(1, 20, 500)
    return sizes, np.repeat(np.arange(500), sizes)


def test_bag_size_alone_is_no_signal():
    rng = RNG(0)
    sizes, bag = sized_bags(rng)
    frame = pd.DataFrame({"noise": rng.normal(size=len(bag)), "size": sizes[bag] + rng.normal(0, 0.1, len(bag))})
    found = trained(frame, Bags((rng.random(500) < 1 - 0.9**sizes)[bag, None], bag=bag))
    assert found.evaluation.estimates["bag_auc"].value > 0.65
    assert verdict(found) == "no signal"


def test_bag_labels_that_ignore_size_lower_the_verdict():
    rng = RNG(0)
    sizes, bag = sized_bags(rng)
    positive = rng.random(500) < np.where(sizes < 8, 0.8, 0.2)
    frame = pd.DataFrame(rng.normal(size=(len(bag), 3)) + 0.4 * positive[bag, None])
    found = trained(frame, Bags(positive[bag, None], bag=bag))
    assert BagSizeTrend in checks(found) and verdict(found) != "feasible"


def test_held_out_rows_and_samples_keep_bags_whole():
    task = make_task("mil", 4000)
    rows, weight = Splitter.subsample(task.labels, 1000, RNG(0))
    assert len(rows) < 1200 and weight.sum() == pytest.approx(4000)
    for some in (rows, trained(task.frame, task.labels).held_out.rows):
        assert set(np.bincount(task.labels.units[some])) - {0} == {4}


def test_a_sampled_table_says_so():
    task = make_task("pu", 20_000, labelled=0.05)
    found = trained(task.frame, task.labels)
    assert found.rows_used < 10_000 and Subsampled in checks(found)
    assert found.evaluation.estimates["prior"].value == pytest.approx(0.3, abs=0.06)
