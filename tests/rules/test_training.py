"""From rules to a model that finds more than they do, and to a run that can be repeated."""

import shlex

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.metrics import f1_score

from tests.rules.messages import KEYWORDS, SPAM_WORDS, messages
from weakcore import Condition, Rule, Settings, Spec, load_run, save_run, score_table, suggest_rules, train
from weakcore.analysis.new_rules import _is_long_enough
from weakcore.checking.answers import Answer
from weakcore.cli.main import main
from weakcore.findings import GiveAway, Predictable
from weakcore.rules.rule import ANY_WORD
from weakcore.runs.command import repeat_command

FRAME, IS_SPAM = messages()
RULE = Rule((Condition("text", ANY_WORD, ", ".join(KEYWORDS)),))
QUICK = Settings(preset="quick")


@pytest.fixture(scope="module")
def run():
    return train(FRAME, Spec(method="pu", rules=[RULE]))


def test_three_keywords_find_the_spam_that_lacks_them(run):
    new, is_spam = messages(seed=1)
    assert run.fit.labels.n_labels < 0.6 * IS_SPAM.sum()
    assert f1_score(is_spam, score_table(run, new).prediction.astype(int)) > 0.9


def test_no_learner_sees_the_keywords(run):
    with_keywords = FRAME.assign(text=FRAME.text + " FREE prize")
    np.testing.assert_allclose(run.model.probability(with_keywords), run.model.probability(FRAME), atol=1e-6)


def test_agreement_with_rules_is_never_called_feasible(run):
    verdict = run.verdict(target=0.3)
    assert verdict == "marginal" and "not accuracy" in verdict.text and "should be" not in verdict.text


def test_true_labels_lift_the_doubt(run):
    drawn = zip(*run.rows_to_check(80), strict=True)
    checked = run.with_answers({int(row): Answer(("1",) * int(IS_SPAM[row]), density) for row, density in drawn})
    assert checked.verdict() == "feasible" and "your rules" not in checked.verdict().text


def test_suggested_words_are_new_and_right(run):
    suggested = suggest_rules(run, FRAME)
    assert len(suggested) >= 3 and {one.word for one in suggested} <= set(SPAM_WORDS)
    assert all(one.rows == FRAME.text.str.contains(one.word, case=False).sum() > one.new_rows for one in suggested)


@pytest.mark.parametrize(("word", "is_offered"), [("at", False), ("на", False), ("win", True), ("免费", True)])
def test_short_function_words_are_not_suggested(word, is_offered):
    assert _is_long_enough(word) == is_offered


def test_the_run_file_and_the_command_carry_the_rules(run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("table.csv", index=False)
    save_run(run, "first.weakcore")
    assert main([*shlex.split(repeat_command(load_run("first.weakcore")))[1:], "--out", "again.weakcore"]) == 0
    again = load_run("again.weakcore")
    assert again.spec.rules == (RULE,) and "may make good rules" in capsys.readouterr().out
    np.testing.assert_array_equal(again.probability, run.probability)


@pytest.mark.parametrize("on", [True, False])
def test_words_are_hidden_only_while_their_rule_is_on_and_are_no_leak(on):
    reported = IS_SPAM & (np.arange(len(FRAME)) % 5 == 0)
    frame = FRAME.assign(reported=np.where(reported, "yes", None), size=np.arange(len(FRAME)) % 17)
    rules = [replace(RULE, when=(*RULE.when, Condition("size", "is at least", "1")), on=on)]
    run = train(frame, Spec(method="pu", label="reported", rules=rules, settings=QUICK))
    [text] = run.model.features.encoders
    assert set(KEYWORDS) <= set(text.hidden if on else text.terms) and set(SPAM_WORDS) <= set(text.terms)
    assert list(run.left_out) == ["size"] * on
    assert not any(isinstance(finding, GiveAway | Predictable) for finding in run.evaluation.findings)


def test_rules_that_name_classes():
    ham = {"when": [{"column": "text", "test": ANY_WORD, "value": "lunch, sorry"}], "says": "ham"}
    run = train(FRAME, Spec(method="noisy", rules=[replace(RULE, says="spam"), ham], settings=QUICK))
    assert f1_score(IS_SPAM, score_table(run, FRAME).prediction == "spam") > 0.9
    assert all((one.rule.says == "spam") == (one.word in SPAM_WORDS) for one in suggest_rules(run, FRAME))
