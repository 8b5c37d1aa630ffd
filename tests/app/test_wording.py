"""Numbers keep their digits, messages name the app's controls, and the launch link is for loopback alone."""

import re
from pathlib import Path

import pytest

from pages.shared import launch_link
from pages.shared.text import message
from weakcore.evaluation.in_brief import in_everyday_terms
from weakcore.evaluation.intervals import Estimate
from weakcore.wording import count, number


def test_small_shares_keep_two_digits():
    shares = [0, 0.00004, 0.0081, 0.012, 0.5, 1]
    assert list(map(number, shares)) == ["0.00", "0.000040", "0.0081", "0.012", "0.50", "1.00"]


def test_a_noun_agrees_with_its_count():
    assert [count(1, "class"), count(0, "class"), count(2, "key"), count(1200, "entry")] == [
        "1 class",
        "0 classes",
        "2 keys",
        "1,200 entries",
    ]


def test_no_message_about_a_file_or_its_labels_names_an_option():
    engine = Path(__file__).parents[2] / "weakcore"
    for path in (*engine.glob("tables/**/*.py"), *engine.glob("labels/**/*.py")):
        shown = message(path.read_text(encoding="utf-8")).replace("\\", "").replace("\u2060", "")
        assert not re.findall(r"(?<!`)--[a-z]+", shown), path  # docstrings put theirs in backticks


def test_scores_in_everyday_terms():
    precision, recall = Estimate(value=0.7, low=0.6, high=0.8), Estimate(value=0.5, low=0.5, high=0.5)
    assert in_everyday_terms({"precision": precision, "recall": recall}, has_names=False) == (
        "Of 100 rows that it flags, it gets about 70 (60 to 80) right. "
        "Of 100 that are there to find, it finds about 50."
    )
    assert in_everyday_terms({"accuracy": recall}, has_names=True) == "Of 100 new rows, it gets about 50 right."


@pytest.mark.parametrize(
    ("address", "hosts", "is_offered"),
    [
        ("127.0.0.1", ["localhost", "127.0.0.1"], True),
        ("127.0.0.1", ["class.example"], False),
        ("127.0.0.1", [], False),
        (None, ["localhost"], False),
    ],
)
def test_there_is_no_launch_link_while_others_are_served(monkeypatch, address, hosts, is_offered):
    monkeypatch.setattr(launch_link.st, "get_option", {"server.address": address, "server.allowedHosts": hosts}.get)
    assert launch_link.is_offered() == is_offered
