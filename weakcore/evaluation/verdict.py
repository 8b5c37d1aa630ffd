"""Is this feasible? The evidence, and the answer in a word and a few plain sentences."""

from typing import NamedTuple, Self

from msgspec import Struct

from weakcore.evaluation.bias import UnderBias
from weakcore.evaluation.in_brief import Brief, NextStep, in_everyday_terms
from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.signal import CLEAR_SIGNAL
from weakcore.findings import Finding, LargeBags, RestsOnRules
from weakcore.labels.kind import Kind
from weakcore.wording import number

USEFUL = 1 / 3
"""Without a target, a model must go this share of the way from guessing to a perfect score."""
OUR_BAR = "That bar is a third of the way from guessing to a perfect score; set a target if you need another."
WIDE_PRIOR = 1.5
"""The share of positives is the main doubt if the high end of its interval is this many times the low end."""
COMFORTABLE = 5
"""With this multiple of the least number of labels, more are unlikely to turn "no signal" round."""


class Evaluation(Struct, frozen=True, kw_only=True):
    """All that the verdict is drawn from."""

    headline: str
    """The name of the score that the verdict answers to."""
    estimates: dict[str, Estimate]
    baseline: float
    """The headline score of the best guess that ignores the features."""
    signal: float
    """By how many standard errors held-out predictions track the weak labels."""
    n_labels: int
    findings: tuple[Finding, ...]
    by_bias: tuple[UnderBias, ...] = ()
    """The estimates under each bias in the marking that was allowed for, weakest first."""
    comparison: float | None = None
    """The score of a model that learns from the labels at face value, with its threshold chosen as ours is."""
    basis: str = ""
    """A sentence on what the estimates rest on, if that is more than the weak labels."""

    @property
    def score(self) -> Estimate:
        return self.estimates[self.headline]

    def needed(self, target: float | None) -> float:
        """The headline score that "feasible" takes."""
        return self.baseline + USEFUL * (1 - self.baseline) if target is None else target


class Verdict(str):
    """Equal to "feasible", "marginal", "no signal" or "too few labels".

    `text` says why, and what to do next, in a paragraph. `brief` has it in parts, for the app and the report.
    """

    text: str
    brief: Brief

    @classmethod
    def of(cls, word: str, brief: Brief, *sentences: str) -> Self:
        verdict = cls(word)
        verdict.brief, verdict.text = brief, _joined(*sentences)
        return verdict


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def judge(evaluation: Evaluation, kind: Kind, target: float | None = None) -> Verdict:
    """The one place where a verdict is made. None is stored, so none can go stale.

    It asks in turn whether there are enough labels, whether there is any signal, and whether the score is high enough.
    `target` is the headline score that the user needs. It is unrelated to `kind.target`, the form of the true label.
    """
    least = kind.scores.min_labels
    count_text = f"{evaluation.n_labels:,} {kind.wording.labels_name}"  # such as "120 marked positives"
    if evaluation.n_labels < least:
        why = f"With {count_text}, a good model can't be told from a lucky one."
        hinge = f"It takes at least {least}, and better {COMFORTABLE * least}."
        brief = Brief("Too few labels to tell", why, hinge, NextStep.MORE_LABELS)
        return Verdict.of(
            "too few labels", brief, why, f"Get at least {least}, and better {COMFORTABLE * least}, then train again."
        )
    if evaluation.signal < CLEAR_SIGNAL:
        why = f"On held-out rows the model did no better than {kind.wording.baseline}, as far as {count_text} can show."
        if large_bags := [finding.text for finding in evaluation.findings if isinstance(finding, LargeBags)]:
            brief = Brief("No signal in bags this large", why, large_bags[0], NextStep.SETTLE_FINDING)
            return Verdict.of("no signal", brief, why, large_bags[0])
        if evaluation.n_labels < COMFORTABLE * least:
            brief = Brief("No signal so far", why, "More labels may yet reveal a pattern.", NextStep.MORE_LABELS)
            look = "More labels may yet reveal a pattern; otherwise look"
        else:
            brief = Brief(
                "No signal in these columns", why, "More labels are unlikely to change that.", NextStep.BETTER_COLUMNS
            )
            look = "Look"
        return Verdict.of("no signal", brief, why, look, "for columns that say more about the label.")
    return _judge_pattern(evaluation, kind, target, count_text)


def _judge_pattern(evaluation: Evaluation, kind: Kind, target: float | None, labels: str) -> Verdict:
    """The verdict on a model that has clearly learned something. `labels` is their count, in words.

    `evaluation.basis` is empty unless true labels back the estimates, so it also serves as the test for that.
    """
    score, needed = evaluation.score, evaluation.needed(target)
    title = kind.scores.metrics[evaluation.headline]
    against = f"{number(evaluation.baseline)} for guessing"
    if evaluation.comparison is not None:
        against += f" and {number(evaluation.comparison)} for an ordinary model with its threshold chosen as ours is"
    serious = [finding for finding in evaluation.findings if finding.serious]
    rests_on_rules = any(isinstance(finding, RestsOnRules) for finding in serious)
    claim = "would, if your rules were a fair guide, be" if rests_on_rules and not evaluation.basis else "should be"
    interval = f"{number(score.low)} to {number(score.high)}"
    expectation = f"{title} on new rows {claim} about {number(score.value)} ({interval}), against {against}."
    everyday = in_everyday_terms(evaluation.estimates, kind.target.has_names) or expectation
    if rests_on_rules and not evaluation.basis:
        everyday = f"If your rules were a fair guide: {everyday}"
    basis = evaluation.basis or f"That rests on {labels}{_premise(evaluation, kind)}."
    if score.value <= evaluation.baseline:
        advice = f"see what a check on the data ({serious[0].check}) found" if serious else "look for better columns"
        pattern = f"The model has found a pattern, but it scores no better than guessing: {advice}."
        step = NextStep.SETTLE_FINDING if serious else NextStep.BETTER_COLUMNS
        brief = Brief("No signal to use: it does no better than guessing", everyday, basis, step, expectation)
        return Verdict.of("no signal", brief, expectation, evaluation.basis, pattern)

    bar = f"our default bar of {needed:.2f}" if target is None else f"the {needed:.2f} that you need"
    outcome = _against_the_bar(evaluation, title, needed, bar)
    whose_bar = OUR_BAR if target is None and outcome.turns_on_bar else ""
    in_scores = _joined(expectation, f"It is judged against {bar}.", whose_bar)
    brief = Brief(outcome.headline, everyday, outcome.hinge or basis, outcome.step, in_scores)
    return Verdict.of(outcome.word, brief, expectation, basis, outcome.advice, whose_bar)


class _Outcome(NamedTuple):
    word: str
    headline: str
    advice: str
    step: NextStep
    hinge: str = ""
    """What the verdict depends on, if that is more than what the estimates rest on."""
    turns_on_bar: bool = True
    """False if no other bar would make it "feasible"."""


def _against_the_bar(evaluation: Evaluation, title: str, needed: float, bar: str) -> _Outcome:
    """The first reason why the score can't be said to reach what is `needed`; or, with none, "feasible"."""
    serious = [finding for finding in evaluation.findings if finding.serious]
    check = NextStep.CHECK_MORE if evaluation.basis else NextStep.CHECK
    if evaluation.score.high < needed:
        advice = f"There is a pattern, but the score falls short of {bar}: look for better columns or more labels."
        return _Outcome(
            "marginal", "Marginal: there is a pattern, but it is not enough", advice, NextStep.BETTER_COLUMNS
        )
    if lasting := [finding for finding in serious if finding.lasting]:
        doubt = f"A check on the data ({lasting[0].check}) puts that in doubt, and checking rows can't settle it."
        headline = "Marginal: the score may be too good to be true"
        return _Outcome("marginal", headline, doubt, NextStep.SETTLE_FINDING, doubt, turns_on_bar=False)
    if any(isinstance(finding, RestsOnRules) for finding in serious):
        doubt = "Agreement with your rules is not accuracy, and only true labels can confirm this"
        headline = "Marginal until true labels confirm it"
        return _Outcome("marginal", headline, f"{doubt}: check some rows.", check, f"{doubt}.", turns_on_bar=False)
    if serious:
        doubt = f"A check on the data ({serious[0].check}) puts that in doubt"
        advice = f"{doubt}: read its finding, and check a few rows."
        return _Outcome("marginal", "Marginal: the score is in doubt", advice, check, f"{doubt}.", turns_on_bar=False)
    if evaluation.score.low < needed:
        hinge = _what_would_settle(evaluation, title, needed)
        advice = f"It may or may not reach {bar}. {hinge}"
        return _Outcome("marginal", "Marginal: it may or may not be good enough", advice, check, hinge)
    if evaluation.basis:
        return _Outcome("feasible", "Feasible, going by true labels", f"It clears {bar}, so go ahead.", NextStep.USE)
    advice = f"It clears {bar}, so go ahead, and confirm it by checking a few rows."
    return _Outcome("feasible", "Feasible, as far as weak labels can show", advice, check)


def _premise(evaluation: Evaluation, kind: Kind) -> str:
    if not evaluation.by_bias:
        return f" and on {kind.wording.premise}"
    most = evaluation.by_bias[-1].ratio
    if most == 1:
        return ", of which too many are marked for any bias to be possible"
    return f", and allows for obvious cases having been marked up to {most:g} times as often as subtle ones"


def _what_would_settle(evaluation: Evaluation, title: str, needed: float) -> str:
    """What an interval that straddles the score that is `needed` hinges on, and what would narrow it."""
    if evaluation.basis:
        return "More true labels would narrow the range."
    prior = evaluation.estimates.get("prior")
    prior_is_given = prior is not None and prior.low == prior.high
    settle = "Checking rows" if prior_is_given else "Checking rows, or the true share of positives if you know it,"
    open_biases = sorted((under for under in evaluation.by_bias if under.is_open), key=lambda one: one.score.value)
    if open_biases and open_biases[0].score.value < needed <= open_biases[-1].score.value:
        worst, best = _under(open_biases[0]), _under(open_biases[-1])
        return f"That hinges on how the marks were made: {title} is {best}, but {worst}. {settle} would settle it."
    if evaluation.by_bias and prior is not None and prior.high > WIDE_PRIOR * prior.low:
        return (
            f"That hinges on the share of positives, which could be anywhere from {prior.low:.1%} to {prior.high:.1%}. "
            f"{settle} would settle it."
        )
    return "The labels are too few to say: checking rows or adding labels would narrow the range."


def _under(bias: UnderBias) -> str:
    if bias.ratio == 1:
        return f"{bias.score.value:.2f} if they were made at random"
    return f"{bias.score.value:.2f} if obvious cases were marked {bias.ratio:g} times as often"
