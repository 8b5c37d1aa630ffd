import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from scipy.special import expit

from weakcore.analysis import answers
from weakcore.errors import InputError
from weakcore.evaluation.intervals import true_scores
from weakcore.labels.positives.likelihood import Positives
from weakcore.runs.review import Review
from weakcore.settings import Settings
from weakcore.tables.export import frame_to_csv
from weakcore.tables.reading import read_table
from weakcore.training import fit


def width(estimate):
    return estimate.high - estimate.low


def marked_at(rate, seed, rows=2000):
    """A fit that takes marks made at `rate(X)` for random, the true labels, and its F1 on fresh rows."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(5 * rows, 3)), columns=list("abc"))
    truth = (rng.random(len(X)) < expit(6 * (X.a + 0.7 * X.b - 0.6))).to_numpy()[:, None]
    marked = truth & (rng.random(len(X)) < np.asarray(rate(X)))[:, None]
    found = fit(X[:rows], Positives(marked[:rows]), Settings(preset="quick", marking="random"))
    fresh = truth[rows:]
    scores = true_scores(found.model.kind, fresh, found.model.probability(X[rows:]), found.model.threshold)
    return found, truth, scores["f1"]


@pytest.mark.parametrize("biased", [False, True])
def test_intervals_hold_the_true_score_and_bias_is_caught(biased):
    covered, caught = [], []
    for seed in range(5):
        found, truth, true = marked_at(lambda X: 0.7 * expit(3 * (X.a - 1)) if biased else 0.35, seed)
        review = Review(found)
        for rows in review.sample(400).reshape(4, 100):
            after = review.answered(rows, truth[rows])
            covered.append(after.estimates["f1"].low <= true <= after.estimates["f1"].high)
            caught.append(bool(after.objections))
    assert np.mean(covered) >= 0.8
    assert np.mean(caught) >= 0.8 if biased else np.mean(caught) <= 0.2


def test_more_answers_give_tighter_intervals_around_the_true_scores(case):
    _, run, truth = case
    review, name, held = Review(run.fit), run.evaluation.headline, run.fit.held_out
    few, many = (review.answered(rows, truth[rows]) for rows in (review.sample(50), review.sample(400)))
    assert width(many.answers_alone[name]) < 0.7 * width(few.answers_alone[name])
    assert all(0 <= e.low <= e.value <= e.high <= 1 for e in [*few.estimates.values(), *many.estimates.values()])
    true = true_scores(run.kind, truth[held.rows], held.probability, run.model.threshold, held.weight)
    for metric, value in true.items():
        assert many.answers_alone[metric].value == pytest.approx(value, abs=0.07), metric
    assert not len(many.clashes)


def test_answers_that_agree_tighten_the_weak_interval(trained):
    _, run, truth = trained("pu")
    rows = (review := Review(run.fit)).sample(200)
    after = review.answered(rows, truth[rows])
    assert width(after.estimates["f1"]) < width(run.estimates["f1"])
    assert after.verdict() == "feasible"
    assert "a spot check of 200 rows, which agree" in after.verdict().text


def test_answers_that_contradict_decide_the_verdict(case):
    _, run, truth = case
    rows, before = (review := Review(run.fit)).sample(100), run.probability.copy()
    after = review.answered(rows, truth[np.random.default_rng(0).permutation(rows)])
    assert run.verdict() == "feasible"
    below_guessing = after.evaluation.score.value <= after.evaluation.baseline
    assert after.verdict() == ("no signal" if below_guessing else "marginal")
    assert "contradicts" in after.verdict().text
    assert after.estimates[run.evaluation.headline] == after.answers_alone[run.evaluation.headline]
    assert np.array_equal(run.probability, before)


def test_answers_overturn_too_few_labels_only_if_they_show_a_good_model(trained):
    _, run, truth = trained("pu")
    review = Review(replace(run.fit, evaluation=replace(run.fit.evaluation, n_labels=5)))
    rows = review.sample(100)
    assert review.verdict() == "too few labels"
    assert review.answered(rows, truth[rows]).verdict() == "feasible"
    assert review.answered(rows, truth[rows[::-1]]).verdict() == "too few labels"


def test_a_few_answers_change_nothing_and_chosen_rows_are_refused(trained):
    _, run, truth = trained("pu")
    rows = (review := Review(run.fit)).sample(10)
    assert review.answered(rows, ~truth[rows]).estimates == run.estimates
    assert np.array_equal(review.sample(100)[:10], rows)
    assert len(set(review.sample())) == 400
    stray = np.setdiff1d(np.arange(len(truth)), review.sample())[:1]
    with pytest.raises(InputError, match="not in the sample"):
        review.answered(stray, truth[stray])


def test_the_sheet_reads_back_in_any_order(case):
    table, run, truth = case
    rows = Review(run.fit).sample(100)
    given = answers.from_truth(run, table, rows[:60])
    assert np.array_equal([np.isin(run.model.classes, given[row]) for row in rows[:60]], truth[rows[:60]])
    sheet = answers.answer_sheet(run.with_choices(None, None, given), table, rows)
    assert not {*run.spec.label, *run.spec.truth} & set(sheet)
    assert answers.read_answers(run, read_table(frame_to_csv(sheet[::-1]), "sheet.csv"), rows) == given


@pytest.mark.parametrize(
    ("method", "lines", "message"),
    [
        ("pu", "1,maybe\n2,no", "Write yes or no"),
        ("pu", "1,yes\n1,no", "answered twice"),
        ("pu", "1,yes\n9,no", "Row 9 .* not in this run's sample"),
        ("pu", "1,\n2,", "blank on every row"),
        ("pll", "1,billing\n2,biling", "holds 'biling'"),
        ("pll", "1,billing|repairs\n2,billing", "several classes"),
    ],
)
def test_a_bad_sheet_gets_a_message(trained, method, lines, message):
    sheet = read_table(f"{answers.ROW},{answers.ANSWER}\n{lines}\n".encode(), "sheet.csv")
    with pytest.raises(InputError, match=message):
        answers.read_answers(trained(method)[1], sheet, np.arange(3))
