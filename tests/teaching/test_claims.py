"""What the lessons say about each scene, against what the engine does in it. Tests are named after their claims.

A claim about the course of training is checked on several seeds, and names no round.
"""

import tomllib
from copy import copy
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import pytest
from scipy.spatial import KDTree

from weakcore.runs.spec import Spec
from weakcore.teaching.animation import Animation
from weakcore.teaching.digits import Digits
from weakcore.teaching.lessons import LESSONS
from weakcore.teaching.scene import Scene

SAMPLES = Path(__file__).parents[2] / "sample_data"
TIPS = {
    f"{method}_{name.replace('-', '_')}": tip
    for method, lesson in LESSONS.items()
    for name, tip in lesson.all_tips.items()
}

SEEDS = (1, 2, 4)


class Seen:
    """An animation as the player shows it. Scores are the one that it shows, unless another is named."""

    metric = "accuracy"

    def __init__(self, source):
        self.animation = Animation(source.experiment())
        self.animation.record()
        self.snapshots, self.observed, self.truth = (
            self.animation.snapshots,
            self.animation.labels.naive_labels,
            self.animation.truth,
        )
        self.layers = [snapshot.layer for snapshot in self.snapshots]
        self.belief = np.array([self.unpack(snapshot.belief)[0] for snapshot in self.snapshots])

    def unpack(self, packed):
        return np.frombuffer(packed, np.uint8).reshape(-1, *self.truth.shape) / 255

    def curve(self, metric=None, role="weak"):
        return np.array([snapshot.models[role].scores[metric or self.metric] for snapshot in self.snapshots])

    def score(self, metric=None, role="weak"):
        return self.curve(metric, role)[-1]

    @property
    def risk(self):
        return np.array([snapshot.terms["risk"] for snapshot in self.snapshots])


seen = cache(Seen)


def scene(name, **moved):
    it = copy(seen(Scene.read(TIPS[name].query | moved)[0]))
    it.metric = TIPS[name].metric
    assert it.metric in it.animation.setup()["metrics"]
    return it


def digits(method):
    entry = tomllib.loads((SAMPLES / "catalogue.toml").read_text(encoding="utf-8"))[f"{method}_digits"]
    return Seen(Digits(SAMPLES / f"{method}_digits.csv", msgspec.convert(entry["spec"], Spec)))


def test_every_claim_has_a_valid_link_and_a_test():
    assert all(Scene.of(tip.link).method == name.split("_")[0] for name, tip in TIPS.items())
    claims = [*TIPS, *(f"{method}_digits" for method, lesson in LESSONS.items() if lesson.digits)]
    assert [name for name in claims if f"test_{name}" not in globals()] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_pu_unbiased(seed):
    it = scene("pu_unbiased", seed=seed)
    early, *_, late = np.array_split(it.risk, 3)
    assert early.max() > 0 > early.min() > late.max()
    assert it.score() < it.curve().max() - 0.02


@pytest.mark.parametrize("seed", SEEDS)
def test_pu_non_negative(seed):
    it, unbiased = scene("pu_non_negative", seed=seed), scene("pu_unbiased", seed=seed)
    assert it.animation.experiment.table.equals(unbiased.animation.experiment.table)
    _, second_half = np.array_split(it.risk, 2)
    assert second_half == pytest.approx(0, abs=0.2) and second_half.mean() > 0
    assert it.score() > unbiased.score()


@pytest.mark.parametrize("seed", SEEDS)
def test_pu_favoured(seed):
    it = scene("pu_favoured", seed=seed)
    table, _, probe, _ = it.animation.experiment
    positive, marked = it.truth[:, 0], it.observed[:, 0]
    right = table["x"].to_numpy() > table["x"][positive].median()
    assert (marked & ~right).sum() > 2 * (marked & right).sum()

    model = it.snapshots[-1].models["weak"]
    nearest = KDTree(probe).query(table[["x", "y"]])[1]
    missed = positive & (np.frombuffer(model.surface, np.uint8)[nearest] / 255 <= model.threshold)
    assert it.score() < 0.95 and right[missed].mean() > 0.7


def test_pu_allowing():
    pairs = [(scene("pu_allowing", seed=seed), scene("pu_favoured", seed=seed)) for seed in SEEDS]
    assert all(it.animation.experiment.table.equals(other.animation.experiment.table) for it, other in pairs)
    gains = [it.score() - told_random.score() for it, told_random in pairs]
    assert min(gains) > 0 and np.mean(gains) > 0.03
    assert np.mean([it.score("precision") for it, _ in pairs]) > 0.87


def test_pu_low_prior():
    it = scene("pu_low_prior")
    assert it.score("precision") > 0.95
    assert it.score() == pytest.approx(0.5, abs=0.12)


def test_pu_high_prior():
    it = scene("pu_high_prior")
    assert np.array_split(it.curve(), 3)[0].max() > 0.85
    assert it.score("recall") > 0.95 and it.score("precision") < 0.45
    assert it.score() < it.score(role="naive") - 0.1


def test_pu_bias():
    it = scene("pu_bias")
    x, positive, found = it.animation.experiment.table["x"].to_numpy(), it.truth[:, 0], it.belief[-1, :, 0] > 0.5
    left = x <= x[it.observed[:, 0]].max()
    assert left[positive].mean() < 0.45
    assert found[positive & left].mean() > 0.85 and found[positive & ~left].mean() < 0.3
    assert it.score() < 0.5


def test_pll_row():
    it, row = scene("pll_row"), TIPS["pll_row"].row
    assert it.belief[0, row, it.observed[row]] == pytest.approx([1 / 3] * 3, abs=0.05)
    assert it.belief[-1, row, it.truth[row]] > 0.8
    assert it.score(role="naive") < it.curve(role="naive").max() - 0.05


def test_pll_long_lists():
    it = scene("pll_long_lists")
    assert it.observed.all(1).mean() > 0.6
    assert it.score() == pytest.approx(0.7, abs=0.05)
    assert it.score() > it.score(role="naive") + 0.12


def test_pll_twins():
    it = scene("pll_twins")
    right, twin = it.belief[-1].argmax(1) == it.truth.argmax(1), it.truth[:, :2].any(1)
    assert (it.observed[:, 0] == it.observed[:, 1]).all()
    assert right[~twin].mean() > 0.95 and right[twin].mean() == pytest.approx(0.5, abs=0.1)
    assert it.curve() == pytest.approx(0.75, abs=0.05)


def test_pll_near_twins():
    it = scene("pll_near_twins")
    assert 0 < (it.observed[:, 0] != it.observed[:, 1]).mean() < 0.15
    assert it.score() > 0.9


def test_noisy_row():
    it, row = scene("noisy_row"), TIPS["noisy_row"].row
    assert not (it.observed[row] & it.truth[row]).any()
    assert it.belief[0, row, it.truth[row]] < 0.5 and it.belief[-1, row, it.truth[row]] > 0.8
    assert it.score(role="naive") < it.curve(role="naive").max() - 0.04


def test_noisy_crowd():
    it = scene("noisy_crowd")
    assert (it.observed & it.truth).any(1).mean() < 0.7
    assert it.score() > it.score(role="naive") + 0.15


def test_noisy_good_voters():
    it = scene("noisy_good_voters")
    assert (it.observed & it.truth).any(1).mean() > 0.97
    assert np.ptp([it.score(role=role) for role in ("naive", "weak", "supervised")]) < 0.03


def test_noisy_together():
    it = scene("noisy_together")
    assert it.animation.labels.source_accuracy.min() > 0.75
    assert it.score() == pytest.approx(0.85, abs=0.04) and it.score(role="supervised") > 0.95


def test_mil_bag():
    it = scene("mil_bag")
    bag = it.animation.labels.units == it.animation.labels.units[TIPS["mil_bag"].row]
    belief, positive = it.belief[:, bag, 0], it.truth[bag, 0]
    assert (bag.sum(), positive.sum()) == (6, 1)
    assert np.ptp(belief[0]) < 0.06
    assert belief[-1, positive] > 0.8 and (belief[-1, ~positive] < 0.2).all()


def test_mil_single():
    it, six = scene("mil_single"), scene("mil_single", size=6)
    assert [it.score(role="naive"), it.score(role="supervised")] == pytest.approx([it.score()] * 2, abs=0.02)
    assert six.score(role="naive") < six.score() - 0.3


def test_mil_rare():
    it = scene("mil_rare")
    assert (len(it.animation.labels.sizes), len(it.observed)) == (24, 480)
    assert it.score("recall") < 0.15 and it.score() < 0.2
    assert it.score("accuracy") > 0.9


def test_mil_rare_small():
    it = scene("mil_rare_small")
    assert (it.truth == scene("mil_rare").truth).all()
    assert len(it.animation.labels.sizes) == 5 * 24 and it.observed.mean() < 0.3
    assert it.score() > 0.7


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_lcforest_cell(seed):
    it = scene("lcforest_cell", seed=seed)
    frozen = np.zeros(it.truth.shape[1], bool)
    for layer in it.layers:
        lowest_vote, added = it.unpack(layer.votes).min(axis=0), it.unpack(layer.added)[0] == 1
        decided_here = ~it.observed & ~frozen & (abs(lowest_vote - 0.4) > 1 / 255)  # votes are packed in a byte
        assert (added == (lowest_vote >= 0.4))[decided_here].all()
        frozen |= np.greater_equal(layer.counts, layer.bound)
        assert layer.flagged == frozen.tolist()
    assert layer.right > 3 * layer.wrong and layer.right > 0.3 * (it.truth & ~it.observed).sum()


def test_the_followed_row_lacks_tag_b_and_gets_it():
    it, row = scene("lcforest_cell"), TIPS["lcforest_cell"].row
    assert np.flatnonzero(it.truth[row] & ~it.observed[row]).tolist() == [1]
    assert any(it.unpack(layer.added)[0, row, 1] for layer in it.layers)


def test_lcforest_high_theta():
    it = scene("lcforest_high_theta")
    assert max(layer.right + layer.wrong for layer in it.layers) < 0.05 * (it.truth & ~it.observed).sum()
    assert not any(it.layers[-1].flagged)
    assert it.score() < 0.1 and it.score(role="naive") < 0.15
    assert scene("lcforest_high_theta", theta=0.4).score(role="naive") > 0.5


def test_lcforest_low_theta():
    it, patient = scene("lcforest_low_theta"), scene("lcforest_low_theta", theta=0.4)
    assert len(it.layers) < len(patient.layers) and all(it.layers[-1].flagged)
    assert patient.layers[-1].wrong < it.layers[-1].wrong / 2
    assert it.score(role="naive") == pytest.approx(it.score(), abs=0.03)
    assert patient.score(role="naive") < min(patient.score(), it.score(role="naive")) - 0.2


def test_lcforest_most_missing():
    it = scene("lcforest_most_missing")
    assert it.layers[-1].right < 0.1 * (it.truth & ~it.observed).sum() and it.score() < 0.4
    assert scene("lcforest_most_missing", preset="best").score() > 0.8


def test_pu_digits():
    it = digits("pu")
    assert it.observed.sum() / it.truth.sum() == pytest.approx(0.3, abs=0.03)
    assert 0.5 < it.score(role="naive") < 0.6 and it.score() > 0.8 and it.score(role="supervised") > 0.95
    assert it.risk.min() > 0


def test_pll_digits():
    it = digits("pll")
    assert it.observed.sum(1).min() >= 2
    assert (it.belief[-1][it.truth] > 0.5).mean() > 0.8
    assert it.score() > 0.85 and 0 <= it.score() - it.score(role="naive") < 0.06


def test_mil_digits():
    it = digits("mil")
    companions = it.observed[:, 0] & ~it.truth[:, 0]
    assert np.median(it.animation.labels.sizes) == 4 and it.belief[-1, companions].mean() < 0.2
    assert it.score() > 0.95 and it.truth.mean() == pytest.approx(0.1, abs=0.01)
    assert it.score("precision", "naive") < 0.6 < it.score("precision")
