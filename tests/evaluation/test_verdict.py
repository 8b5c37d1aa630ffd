"""From an evaluation to a word and its reasons."""

import pytest
from msgspec.structs import replace

from weakcore.evaluation.bias import UnderBias, spanning
from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.verdict import Evaluation, judge
from weakcore.labels import KINDS

PU = KINDS["pu"]


def near(value, margin=0.03):
    return Estimate(value, value - margin, value + margin)


BY_BIAS = (
    UnderBias(1, 0.9, near(0.8), near(0.2)),
    UnderBias(4, 0.08, near(0.65), near(0.3)),
    UnderBias(15, 0.02, near(0.45), near(0.5)),
)
HEDGED = Evaluation(
    headline="f1",
    estimates={"f1": spanning(near(0.78, 0.06), BY_BIAS), "prior": Estimate(0.21, 0.17, 0.3)},
    baseline=0.35,
    signal=20,
    n_labels=300,
    findings=(),
    by_bias=BY_BIAS,
)


def test_feasible_means_that_the_target_is_cleared_under_every_bias_that_is_left_open():
    assert judge(HEDGED, PU, 0.64) == "feasible"
    assert "up to 15 times" in judge(HEDGED, PU, 0.64).text
    verdict = judge(HEDGED, PU, 0.7)
    assert verdict == "marginal"
    assert "0.80 if they were made at random, but 0.65 if obvious cases were marked 4 times" in verdict.text
    assert "the true share of positives if you know it, would settle it" in verdict.text


def test_a_range_that_no_bias_explains_is_put_down_to_the_prior_or_the_labels():
    assert "hinges on the share of positives" in judge(HEDGED, PU, 0.82).text
    given = replace(HEDGED, estimates=HEDGED.estimates | {"prior": near(0.2, 0)})
    assert "adding labels would narrow" in judge(given, PU, 0.82).text


@pytest.mark.parametrize("target", [None, 0.3, 0.9])
def test_a_score_below_guessing_is_never_marginal(target):
    verdict = judge(replace(HEDGED, baseline=0.79), PU, target)
    assert verdict == "no signal" and "no better than guessing" in verdict.text


def test_the_default_target_is_presented_as_ours():
    assert "our default bar of 0.57" in judge(HEDGED, PU).text
    assert "default" not in judge(HEDGED, PU, 0.6).text
