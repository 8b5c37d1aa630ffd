"""For each kind of weak label: the playground's controls, and labels that may break the method's assumptions."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from weakcore.labels import KINDS
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.noisy.likelihood import Votes
from weakcore.labels.reading import Truth

ROWS = 480
POSITIVE_SHARE = 0.4
CAREFUL_WRONG = 0.1
"""How often the one careful voter is wrong."""
TAGS_OF_GROUP = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 1], [0, 0, 1]], bool)

SliderValues = Mapping[str, float]


class Slider(NamedTuple):
    title: str
    low: float
    high: float
    default: float
    step: float
    help: str


class Toy(NamedTuple):
    sliders: dict[str, Slider]
    """One that is named like a field of Settings is passed on to the engine."""
    shape: str
    """The one to start with."""
    steps: int
    """The most rounds or layers."""
    truth: Callable[[SliderValues], tuple[np.ndarray, Truth]]
    """Each row's group, which decides where it is drawn, and its true label."""
    weaken: Callable[[Truth, np.ndarray, SliderValues, np.random.Generator], WeakLabels]
    """Given the rows' positions too."""
    conflict: Callable[[SliderValues], str] = lambda sliders: ""
    """If the sliders can't all hold at once: which gave way, and how far."""


def _yes_no(share: float) -> tuple[np.ndarray, Truth]:
    positive = np.arange(ROWS) < round(share * ROWS)
    return 1 - positive, Truth(positive[:, None], np.ones(ROWS, bool))


def _groups(labels: np.ndarray) -> tuple[np.ndarray, Truth]:
    """Even groups, one for each row of `labels`."""
    group = np.arange(ROWS) % len(labels)
    return group, Truth(labels[group], np.ones(ROWS, bool), tuple("ABCD"[: labels.shape[1]]))


def _chances_of_a_mark(sliders: SliderValues) -> np.ndarray:
    """(positives,), from left to right. Both biases hold as they are set.

    The chances are scaled so that their mean is the `labelled` share, or as near to it as chances of at most 1 can get.
    """
    n_positives = round(POSITIVE_SHARE * ROWS)
    n_within_reach = round((1 - sliders["bias"]) * n_positives)
    highest_chances = np.zeros(n_positives)
    highest_chances[:n_within_reach] = np.geomspace(1, 1 / sliders["favour"], n_within_reach)
    return highest_chances * min(1, sliders["labelled"] / highest_chances.mean())


def _mark(truth: Truth, xy: np.ndarray, sliders: SliderValues, rng: np.random.Generator) -> WeakLabels:
    """Biased marks are a systematic sample in random order, which gives each row its chance and fixes their number."""
    at_random = KINDS["pu"].weaken(truth, sliders, rng)
    if sliders["bias"] == 0 and sliders["favour"] == 1:
        return at_random

    positives = np.flatnonzero(truth.values)
    chance = np.zeros(ROWS)
    chance[positives[np.argsort(xy[positives, 0])]] = _chances_of_a_mark(sliders)
    order = rng.permutation(ROWS)
    marks_so_far = np.floor(rng.random() + np.cumsum(chance[order]))
    marked = order[np.diff(marks_so_far, prepend=0) > 0]
    return replace(at_random, observed=np.isin(np.arange(ROWS), marked)[:, None])


def _too_few_marks(sliders: SliderValues) -> str:
    marked_share = _chances_of_a_mark(sliders).mean()
    if round(marked_share, 2) >= sliders["labelled"]:
        return ""
    return f"With this bias, only {marked_share:.0%} of the positives can be marked, not {sliders['labelled']:.0%}."


def _shortlist(truth: Truth, xy: np.ndarray, sliders: SliderValues, rng: np.random.Generator) -> WeakLabels:
    labels = KINDS["pll"].weaken(truth, sliders, rng)
    sets = labels.observed.copy()
    sets[sets[:, :2].any(1) & (rng.random(len(sets)) < sliders["confused"]), :2] = True
    return replace(labels, observed=sets)


def _vote(truth: Truth, xy: np.ndarray, sliders: SliderValues, rng: np.random.Generator) -> WeakLabels:
    """One careful voter and some careless ones. All of them take the `shared` part of A, from the right, for B."""
    believed, n_classes = truth.values.argmax(axis=1), len(truth.classes)
    is_a, x = believed == 0, xy[:, 0]
    believed[is_a & (x > np.quantile(x[is_a], 1 - sliders["shared"]))] = 1
    wrong = np.r_[CAREFUL_WRONG, np.full(int(sliders["careless"]), sliders["wrong"])]
    shape = (len(believed), len(wrong))
    slip = rng.integers(1, n_classes, shape) * (rng.random(shape) < wrong)
    sources = ("careful", *(f"careless {j}" for j in range(1, len(wrong))))
    return Votes.from_codes((believed[:, None] + slip) % n_classes, sources, truth.classes)


NOISE = Slider("Noise", 0.0, 1.0, 0.2, 0.05, "Pushes the points about, so that the classes overlap.")

TOYS = {
    "pu": Toy(
        {
            "noise": NOISE,
            "labelled": Slider("Positives marked", 0.05, 0.95, 0.25, 0.05, "The share of positives that have a label."),
            "prior": Slider(
                f"Prior (truly {POSITIVE_SHARE})",
                0.1,
                0.9,
                POSITIVE_SHARE,
                0.05,
                "The share of positives that the model is told to expect. Any other value is a wrong prior.",
            ),
            "bias": Slider(
                "Never marked",
                0.0,
                0.9,
                0.0,
                0.05,
                "Breaks the assumption of marking at random: this share of positives, from the right, is never marked.",
            ),
            "favour": Slider(
                "Left favoured",
                1,
                15,
                1,
                1,
                "The leftmost positive is about this many times as likely to be marked as the rightmost.",
            ),
        },
        "moons",
        60,
        lambda sliders: _yes_no(POSITIVE_SHARE),
        _mark,
        _too_few_marks,
    ),
    "pll": Toy(
        {
            "noise": NOISE,
            "extra": Slider("Wrong candidates", 0.0, 0.9, 0.8, 0.05, "The chance that each wrong class joins a set."),
            "confused": Slider(
                "A and B confused",
                0.0,
                1.0,
                0.0,
                0.05,
                "Breaks the assumption of joining at random: the chance that a set with A or B gets the other too.",
            ),
        },
        "blobs",
        40,
        lambda sliders: _groups(np.eye(4, dtype=bool)),
        _shortlist,
    ),
    "mil": Toy(
        {
            "noise": NOISE,
            "size": Slider("Rows in a bag", 1, 30, 6, 1, "Rows join bags at random. A bag of one is a full label."),
            "share": Slider(
                "Positive rows",
                0.02,
                0.4,
                0.16,
                0.02,
                "Their share of all rows. Rare positives in large bags leave very little to learn from.",
            ),
        },
        "rings",
        60,
        lambda sliders: _yes_no(sliders["share"]),
        lambda truth, xy, sliders, rng: KINDS["mil"].weaken(truth, sliders, rng),
    ),
    "lcforest": Toy(
        {
            "noise": NOISE,
            "lost": Slider("Tags missing", 0.0, 0.9, 0.5, 0.05, "The share of true tags that were not recorded."),
            "theta": Slider(
                "Threshold θ",
                0.05,
                0.95,
                0.4,
                0.05,
                "How sure every forest must be before a missing tag is added. With the published preset, it is also "
                "the vote at which all three models predict a tag.",
            ),
        },
        "blobs",
        6,
        lambda sliders: _groups(TAGS_OF_GROUP),
        lambda truth, xy, sliders, rng: KINDS["lcforest"].weaken(truth, {"missing": sliders["lost"]}, rng),
    ),
    "noisy": Toy(
        {
            "noise": NOISE,
            "careless": Slider("Careless voters", 1, 9, 3, 1, "They vote beside one who is right nine times in ten."),
            "wrong": Slider(
                "Their mistakes",
                0.0,
                0.75,
                0.65,
                0.05,
                "The chance that a careless vote is wrong. At 0.75 it is a guess.",
            ),
            "shared": Slider(
                "Shared mistake",
                0.0,
                0.9,
                0.0,
                0.05,
                "Breaks the assumption that voters err apart: all take this share of A, from the right, for B.",
            ),
        },
        "blobs",
        30,
        lambda sliders: _groups(np.eye(4, dtype=bool)),
        _vote,
    ),
}
