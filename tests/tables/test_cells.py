import pandas as pd
import pytest

from weakcore.errors import InputError
from weakcore.tables.cells import read_flags, read_keys
from weakcore.tables.options import Ambiguous
from weakcore.tables.sets import read_sets, split_typed_names


def sets(cells, **options):
    matrix, names = read_sets(pd.Series(cells, name="y"), **options)
    assert list(names) == sorted(names)
    return [{name for name, held in zip(names, row, strict=True) if held} for row in matrix]


@pytest.mark.parametrize(
    "cells",
    [
        [1, 0, None],
        ["1", "-1", ""],
        ["1.0", "0,0", "NA"],
        [" Yes", "NO ", " "],
        [True, False, None],
        ["x", "no", None],
        ["Spam", "not spam", "unlabelled"],
    ],
)
def test_flags(cells):
    assert read_flags(pd.Series(cells)).tolist() == [1, 0, -1]


def test_two_words_need_the_positive_one_named():
    cells = pd.Series(["spam", "ham", "SPAM ", None], name="y")
    with pytest.raises(Ambiguous, match=r"'y'.*--positive"):
        read_flags(cells)
    assert read_flags(cells, ["Spam"]).tolist() == [1, 0, 1, -1]
    with pytest.raises(InputError, match="no value 'junk'"):
        read_flags(cells, ["junk"])


def test_an_initial_is_not_taken_for_a_no():
    with pytest.raises(Ambiguous):
        read_flags(pd.Series(["F", "M"]))
    assert read_flags(pd.Series(["F", "T"])).tolist() == [0, 1]


def test_the_positive_value_may_be_spelled_another_way():
    assert read_flags(pd.Series(["TRUE", "FALSE"]), ["1"]).tolist() == [1, 0]
    assert read_flags(pd.Series([1.0, 0.0]), ["0"]).tolist() == [0, 1]


@pytest.mark.parametrize(
    "both",
    [
        *("cat|dog", "dog, cat", " CAT ; dog;", "cat\ndog"),
        *('["cat","dog"]', "['dog', 'cat']", "{cat,dog}", {"cat", "dog"}),
    ],
)
def test_sets(both):
    assert sets([both, "cat", "cat", "dog", None]) == [{"cat", "dog"}, {"cat"}, {"cat"}, {"dog"}, set()]


def test_names_that_look_like_something_else():
    assert sets(["None", "NA|None", "[]", "#N/A"]) == [{"None"}, {"NA", "None"}, set(), set()]
    assert sets(["Smith, J|Jones", "Jones"]) == [{"Smith, J", "Jones"}, {"Jones"}]
    assert sets(["very good", "very bad", "good", "bad"])[0] == {"very good"}
    assert sets(["a|A", "a"]) == [{"a", "A"}, {"a"}]
    assert sets(["1|2", "1.0"]) == [{"1", "2"}, {"1"}]
    assert sets(['["caf\\u00e9", "a, b"]']) == [{"café", "a, b"}]


@pytest.mark.parametrize("mark", "/+ ")
def test_rarer_separators_count_when_the_parts_recombine(mark):
    assert sets(["a", "b", "c", f"a{mark}b", f"c{mark}a"])[3:] == [{"a", "b"}, {"a", "c"}]
    assert sets([f"a{mark}b", f"c{mark}d"]) == [{f"a{mark}b"}, {f"c{mark}d"}]


def test_mixed_separators():
    assert sets(["a|b", "b, c", "c"]) == [{"a", "b"}, {"b", "c"}, {"c"}]


def test_known_names_keep_their_spelling():
    assert sets(["smith, j", "JONES"], known=("Jones", "Smith, J")) == [{"Smith, J"}, {"Jones"}]


def test_too_many_classes():
    with pytest.raises(InputError, match="'y' has more than the limit of 2,000 classes"):
        sets([f"c{i}" for i in range(2_001)])


def test_to_name_one_spelling_of_yes_is_to_name_them_all():
    cells = pd.Series(["yes", "TRUE", "Y", "1.0", "x", "no", "pending", None])
    assert read_flags(cells, ["yes"]).tolist() == [1, 1, 1, 1, 1, 0, -1, -1]
    assert read_flags(pd.Series(["1", "2", "y", "t"]), ["1"]).tolist() == [1, 0, 0, 0]
    assert read_flags(pd.Series(["-1", "0", "1"]), ["-1"]).tolist() == [1, 0, 0]


def test_other_values_than_the_chosen_one_need_not_say_no():
    cells = pd.Series(["fraud", "pending", "Suspected", "escalated", "not fraud", "no"])
    assert read_flags(cells, ["fraud"], others_are_no=False).tolist() == [1, -1, -1, -1, 0, 0]
    assert read_flags(cells, ["fraud"]).tolist() == [1, -1, -1, 0, 0, 0]


def test_a_question_mark_or_a_dash_names_no_class():
    assert sets(["a|b", "?", "-", "a"]) == [{"a", "b"}, set(), set(), {"a"}]
    assert sets(["+|-", "-", "+"]) == [{"+", "-"}, {"-"}, {"+"}]


def test_names_typed_for_one_row():
    known = ("fox", "owl", "a|b")
    assert split_typed_names(["fox|Owl", "hare | fox", "?"], known) == ("fox", "owl", "hare")
    assert split_typed_names(["a|b", "owl, fox", "Smith, J"], known) == ("a|b", "owl", "fox", "Smith, J")


def test_keys():
    cells = ["007", "7", " 7", "7.0", None, "NA", "a", "A", "9007199254740993", "9007199254740992"]
    assert read_keys(pd.Series(cells)).tolist() == [0, 1, 1, 1, -1, 2, 3, 4, 5, 6]
    assert read_keys(pd.Series([2.0, None, 1.0, 2.0])).tolist() == [0, -1, 1, 0]
