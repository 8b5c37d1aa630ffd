"""Which rows a rule finds, which words are its own, and what is said of one that can't be used."""

import numpy as np
import pandas as pd
import pytest

from weakcore import Condition, InputError, Rule, Spec
from weakcore.rules import searching
from weakcore.rules.hiding import own_terms
from weakcore.rules.matching import matches, passes
from weakcore.rules.rule import ANY_WORD, NO_WORD, PATTERN, rules_from_json, rules_to_json
from weakcore.runs.inputs import read_labels
from weakcore.tables.table import Table

TEXTS = ["A FREE prize!", "Freedom at last", "claim\n now: 80082", None, "don’t win £5", "点击免费领取", "मुफ़्त इनाम"]
TABLE = Table.from_frame(pd.DataFrame({"text": TEXTS, "links": [2, 0, 1, 5, 0, 0, 0]}))
CELLS = TABLE.frame["text"]


@pytest.mark.parametrize(
    ("test", "value", "rows"),
    [
        (ANY_WORD, "prize, claim, free", [0, 2]),
        (ANY_WORD, '"prize", “claim” or free', [0, 2]),
        (ANY_WORD, "free*", [0, 1]),
        (ANY_WORD, "Claim now; don't", [2, 4]),
        (ANY_WORD, "£, (", [4]),
        (ANY_WORD, "免费，中奖", [5]),
        (ANY_WORD, "इनाम", [6]),
        (ANY_WORD, "इना", []),
        (NO_WORD, "free, claim", [1, 3, 4, 5, 6]),
        ("contains", "FREE", [0, 1]),
        (PATTERN, r"\d{5}|^a free", [0, 2]),
        (PATTERN, r"(?-i:Free)", [1]),
    ],
)
def test_words_and_patterns(test, value, rows):
    assert np.flatnonzero(passes(CELLS, Condition("text", test, value))).tolist() == rows


@pytest.mark.parametrize(("join", "rows"), [("and", [0]), ("or", [0, 1, 2, 3])])
def test_and_or(join, rows):
    rule = Rule((Condition("Text", "contains", "free"), Condition("links", "is at least", "1")), join=join)
    assert np.flatnonzero(matches(TABLE, rule)).tolist() == rows
    assert rules_from_json(rules_to_json(rule)) == (rule,)


@pytest.mark.parametrize(
    ("test", "value", "terms"),
    [
        (ANY_WORD, "free, claim now", {"free", "claim", "now"}),
        ("contains", "free", {"free", "freedom"}),
        (PATTERN, r"\d{3}", {"80082"}),
        (ANY_WORD, "免费", {"免", "费", "免费"}),
        ("is filled", "", None),
    ],
)
def test_a_rules_own_terms(test, value, terms):
    assert own_terms(CELLS, Condition("text", test, value)) == terms


def test_a_pattern_does_not_own_the_common_words_inside_its_matches():
    cells = pd.Series(["free to you call", "off to work", "to you too", "see you"])
    assert own_terms(cells, Condition("text", PATTERN, "free.*call")) == {"free", "call"}


def test_a_runaway_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(searching, "PATTERN_SECONDS", 0.05)
    with pytest.raises(InputError, match="takes too long"):
        passes(pd.Series(["a" * 60 + "!"]), Condition("text", PATTERN, "(a|aa)+$"))


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("prize", "not JSON"),
        ('{"when": []}', "no condition"),
        ('{"when": [{"column": "text", "test": "rhymes"}]}', "Choose one of"),
        ('{"when": [{"column": "text", "test": "is filled"}], "say": "no"}', "unknown field"),
        ('{"when": [{"column": "body", "test": "is filled"}]}', "no column 'body'"),
        ('{"when": [{"column": "links", "test": "contains", "value": "1"}]}', "doesn't suit"),
        ('{"when": [{"column": "text", "test": "has any of the words", "value": ", *"}]}', "no value"),
        ('{"when": [{"column": "text", "test": "matches the pattern", "value": "(a"}]}', "can't be read"),
        ('{"when": [{"column": "text", "test": "matches the pattern", "value": "(a{999}){999}"}]}', "too often"),
        ('{"when": [{"column": "text", "test": "is filled"}], "says": "no"}', "--method noisy"),
    ],
)
def test_a_rule_that_cannot_be_used_says_why(written, message):
    with pytest.raises(InputError, match=message):
        read_labels(TABLE, Spec(method="pu", rules=rules_from_json(written)))


@pytest.mark.parametrize(("column", "marked"), [(["yes", "no", None, None], [0, 2]), ([1, 0, 0, 0], [0, 1, 2])])
def test_a_rule_adds_to_a_column_but_yields_to_a_known_negative_and_to_a_tick(column, marked):
    table = Table.from_frame(pd.DataFrame({"x": range(4), "seen": column}))
    spec = Spec(method="pu", label=("seen",), rules=(Rule((Condition("x", "is filled"),)),), edits={3: ()})
    assert np.flatnonzero(read_labels(table, spec).labels.is_marked).tolist() == marked


def test_each_rule_is_a_source_beside_any_columns():
    table = Table.from_frame(pd.DataFrame({"x": range(4), "ann": ["Cat", None, "dog", None]}, index=[9, 8, 7, 6]))
    low, high = (Condition("x", "is at most", "1"),), (Condition("x", "is at least", "1"),)
    rules = (Rule(low, "cat"), Rule(high, "owl"), Rule(high, "emu", on=False))
    votes = read_labels(table, Spec(method="noisy", label=("ann",), rules=rules)).labels
    assert votes.sources == ("ann", "x is at most “1”", "x is at least “1”")
    assert votes.votes.T.tolist() == [[0, -1, 1, -1], [0, 0, -1, -1], [-1, 2, 2, 2]]
    with pytest.raises(InputError, match="Use pu or noisy"):
        read_labels(table, Spec(method="pll", label=("ann",), rules=rules))
