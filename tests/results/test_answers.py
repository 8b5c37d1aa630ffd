"""A run's answers: what they change, where they travel, and the sheet that they come back on."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from pages.shared.samples import FOLDER
from weakcore.analysis import answers
from weakcore.analysis.answers import sways
from weakcore.analysis.beliefs import Beliefs
from weakcore.checking.advice import advise
from weakcore.checking.answers import Answer
from weakcore.cli.main import main
from weakcore.errors import InputError
from weakcore.learners.callback import Callback
from weakcore.runs.command import ANSWERS_FILE, repeat_command
from weakcore.runs.review import Review
from weakcore.runs.scoring import score_table
from weakcore.runs.train import train_on_true_labels
from weakcore.storage.archive import dumps, loads
from weakcore.tables.export import frame_to_csv
from weakcore.tables.reading import read_table


def width(estimate):
    return estimate.high - estimate.low


def answered(run, truth, n):
    rows = run.rows_to_check(n).order
    return run.with_answers(answers.from_values(run.model.classes, rows, truth[rows]))


def test_answers_travel_in_the_run_file_with_the_verdict_and_predictions_that_they_gave(case):
    table, run, truth = case
    taught = answered(run, truth, 100)
    again = loads(dumps(taught))
    assert again.answers == taught.answers and again.verdict().text == taught.verdict().text
    assert score_table(again, table).equals(score_table(taught, table))
    assert not score_table(again, table).equals(score_table(run, table))
    assert not set(Beliefs(again).finds().rows) & set(again.answers)
    assert again.with_answers({}).verdict().text == run.verdict().text


def test_more_answers_give_tighter_intervals_around_the_true_score(case):
    _, run, truth = case
    few, many = answered(run, truth, 30), answered(run, truth, 400)
    score = many.fit.evaluation.score
    assert width(many.update.score_by_answers) < 0.8 * width(few.update.score_by_answers)
    assert score.value == pytest.approx(many.true_scores[run.evaluation.headline], abs=0.05)
    assert all(0 <= e.low <= e.value <= e.high <= 1 for e in [*few.estimates.values(), *many.estimates.values()])
    assert (
        advise(many.evaluation, 400, None).more
        == 0
        < advise(many.evaluation, 400, score.value - 0.7 * (score.value - score.low)).more
    )


def test_a_run_that_does_not_learn_from_answers_is_only_measured_by_them(trained):
    table, run, truth = trained("pu")
    measured = answered(replace(run, learns_from_answers=False), truth, 100)
    assert score_table(measured, table).equals(score_table(run, table))
    assert "100 true labels" in measured.verdict().text


def test_a_review_with_answers_that_contradict_decides_the_verdict(case):
    _, run, truth = case
    rows = (review := Review(run.fit)).sample(100)
    after = review.answered(rows, truth[np.random.default_rng(0).permutation(rows)])
    assert review.verdict() == "feasible" != after.verdict()
    assert "contradict" in after.verdict().text


def test_answers_overturn_too_few_labels_only_if_they_show_a_good_model(trained):
    _, run, truth = trained("pu")
    review = Review(replace(run.fit, evaluation=replace(run.fit.evaluation, n_labels=5)))
    rows = review.sample(100)
    assert review.verdict() == "too few labels"
    assert review.answered(rows, truth[rows]).verdict() == "feasible"
    assert review.answered(rows, truth[rows[::-1]]).verdict() == "too few labels"


def test_a_few_answers_change_nothing_and_a_review_refuses_chosen_rows(trained):
    _, run, truth = trained("pu")
    rows = (review := Review(run.fit)).sample(9)
    assert review.answered(rows, ~truth[rows]).estimates == run.fit.evaluation.estimates
    assert np.array_equal(review.sample(100)[:9], rows)
    stray = np.setdiff1d(np.arange(len(truth)), review.sample())[:1]
    with pytest.raises(InputError, match="not in the sample"):
        review.answered(stray, truth[stray])


def test_the_sheet_reads_back_in_any_order(case):
    table, run, truth = case
    first, drawn = run.rows_to_check(60), run.rows_to_check(100).by_row
    given = answers.from_truth(run, table, first.by_row)
    assert np.array_equal([np.isin(run.model.classes, given[row].names) for row in first.order], truth[first.order])
    unsure = list(drawn)[60]
    given[unsure] = Answer(None, drawn[unsure])
    sheet = answers.answer_sheet(run.with_answers(given), table, drawn)
    assert len(sheet) == 100 and not {*run.spec.label, *run.spec.truth} & set(sheet)
    filled = read_table(frame_to_csv(sheet[::-1]), "sheet.csv")
    assert answers.read_answers(answers.Choices.of(run), filled, len(truth), drawn) == given


@pytest.mark.parametrize(
    ("method", "lines", "message"),
    [
        ("pu", "1,maybe\n2,no", "Write yes or no"),
        ("pu", "1,yes\n1,no", "answered twice"),
        ("pu", "1,yes\n9,no", "Row 9 .* not among the rows to check"),
        ("pu", "1,yes\n11,no", "Row 11 .* not in the table"),
        ("pu", "1,\n2,", "blank on every row"),
        ("pll", "1,billing\n2,biling", "holds 'biling'"),
        ("pll", "1,billing|repairs\n2,billing", "several classes"),
    ],
)
def test_a_bad_sheet_gets_a_message(trained, method, lines, message):
    sheet = read_table(f"{answers.ROW},{answers.ANSWER}\n{lines}\n".encode(), "sheet.csv")
    with pytest.raises(InputError, match=message):
        answers.read_answers(answers.Choices.of(trained(method)[1]), sheet, 10, dict.fromkeys(range(3)))


def test_the_command_line_asks_for_rows_and_learns_from_their_answers(trained, tmp_path, monkeypatch):
    table, run, truth = trained("pu")
    monkeypatch.chdir(tmp_path)
    shutil.copy(FOLDER / table.name, tmp_path)
    assert main([*shlex.split(repeat_command(run))[1:], "--rows-to-check", "rows.csv"]) == 0
    sheet = pd.read_csv("rows.csv")
    assert (sheet[answers.ROW] - 1).tolist() == run.rows_to_check(100).order.tolist()
    sheet[answers.ANSWER] = np.where(truth[sheet[answers.ROW] - 1, 0], "yes", "no")
    sheet.loc[0, answers.ANSWER] = "?"
    sheet.to_csv("rows.csv", index=False)
    given = answers.read_answers_file(Path("rows.csv"), table, run.spec)
    assert [answer.density for answer in given.values()] == pytest.approx(run.rows_to_check(100).density)

    taught = train_on_true_labels(run.with_answers(given), table, Callback())
    Path(ANSWERS_FILE).write_bytes(answers.write_answers(taught))
    assert main([*shlex.split(repeat_command(taught))[1:], "--out", "again.weakcore"]) == 0
    again = loads(Path("again.weakcore").read_bytes())
    assert "99 true labels" in again.verdict().text == taught.verdict().text
    assert again.probability == pytest.approx(taught.probability, abs=1e-4)


def test_labels_are_hidden_from_the_judge_however_their_column_was_spelt(case):
    table, run, _ = case
    respelt = replace(run.spec, label=tuple(f"{name.upper()}_" for name in run.spec.label))
    assert np.array_equal(sways(replace(run, spec=respelt), table), sways(run, table))


def test_true_labels_that_are_merely_left_out_are_hidden_from_the_judge(trained):
    table, run, _ = trained("pu")
    ignoring = replace(run, spec=replace(run.spec, truth=(), ignore=run.spec.truth))
    assert table.frame.columns[sways(ignoring, table)].tolist() == ["reported", "true_spam"]
