"""What the held-out rows say of a trained model."""

from collections.abc import Callable
from typing import Self

import numpy as np
from msgspec import Struct, structs

from weakcore.evaluation.bias import estimate_by_bias, spanning
from weakcore.evaluation.bootstrap import N_RESAMPLES, Bootstrap
from weakcore.evaluation.decision import DecisionRule, choose_rule, cross_fitted_probability, published_rule
from weakcore.evaluation.intervals import Estimate, draw_scores, intervals, point_scores
from weakcore.evaluation.signal import signal
from weakcore.evaluation.time.drift import with_drift
from weakcore.evaluation.verdict import Evaluation
from weakcore.events import LearnerScore
from weakcore.findings import Finding, LabelsShareGroups
from weakcore.labels import kind_of
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.metrics import Draws
from weakcore.learners.problem import Problem
from weakcore.learners.step import Learned, Member
from weakcore.settings import Settings


class HeldOut(Struct, frozen=True, eq=False):
    """The m rows that the estimates rest on, each scored by a model that never saw it."""

    rows: np.ndarray
    """(m,) their positions in the problem or, after `in_table`, the table. A `place` is a position among these m."""
    weight: np.ndarray
    """(m,) how many rows of the table each stands for."""
    groups: np.ndarray
    """(m,) rows that share a code are resampled together."""
    probability: np.ndarray
    """(m, K)"""
    bag_probability: np.ndarray | None
    """(m,) each row's bag's, where bags have a model of their own."""
    unseen: float
    """The share of the training rows that such a model lacked."""
    other_tags_shift: np.ndarray | None = None
    """(m, K) what a row's other tags add to its log-odds. It serves beliefs about these rows, and no estimate."""
    period: np.ndarray | None = None
    """(m,) where rows were held out period after period, each row's."""

    def take(self, places: np.ndarray) -> Self:
        arrays = {name: value for name, value in structs.asdict(self).items() if isinstance(value, np.ndarray)}
        return structs.replace(self, **{name: value[places] for name, value in arrays.items()})

    def intervals(self, draw: Callable[[np.ndarray, Bootstrap], Draws], seed: int = 0) -> dict[str, Estimate]:
        """For new rows, of the scores that `draw(places, bootstrap)` gives on any of the held-out ones."""
        estimates = intervals(draw(np.arange(len(self.rows)), self.bootstrap(seed)), self.unseen)
        return estimates if self.period is None else with_drift(estimates, draw, self.period, self.weight, self.groups)

    def in_table(self, rows: np.ndarray) -> Self:
        """With rows counted as in the table, of which the problem had these `rows`."""
        return structs.replace(self, rows=rows[self.rows])

    def bootstrap(self, seed: int = 0) -> Bootstrap:
        return Bootstrap(self.weight, self.groups, N_RESAMPLES, seed)


def decide(problem: Problem, learned: Learned, settings: Settings) -> tuple[DecisionRule, HeldOut]:
    """The model's decision rule, and the held-out rows' probabilities under rules that never saw their labels."""
    labels, scores = problem.held_out_labels, learned.held_out_scores
    if settings.preset == "published":
        ranking = scores if learned.pilot_scores is None else learned.pilot_scores
        rule = published_rule(labels, ranking, learned.threshold, settings)
        probability = rule.probability(scores)
    else:
        headline = kind_of(labels).headline(settings)
        rule = choose_rule(labels, scores, settings, headline)
        probability = cross_fitted_probability(rule, scores, problem.held_out_fold, settings, headline)
    shift = learned.other_tags_shift(rule.labels, labels.target.link(probability)) if learned.other_tags_shift else None
    # A refit on all rows, if there is one, scores no held-out row and so does not count.
    unseen_by_fold = [1 - len(fold.train) / len(problem.X) for fold in problem.without_refit().folds]
    held_out = HeldOut(
        rows=problem.held_out,
        weight=labels.weight,
        groups=problem.splitter.groups[problem.held_out],
        probability=probability,
        bag_probability=learned.bags.held_out_probability if learned.bags else None,
        unseen=float(np.mean(unseen_by_fold)),
        period=None if problem.splitter.time is None else problem.held_out_fold,
        other_tags_shift=shift,
    )
    return rule, held_out


def evaluate_held_out(labels: WeakLabels, held_out: HeldOut, threshold: float, settings: Settings) -> Evaluation:
    """All that the held-out rows' weak `labels` and probabilities show."""
    kind, probability = kind_of(labels), held_out.probability
    headline, bootstrap = kind.headline(settings), held_out.bootstrap(settings.seed)

    def draw(places: np.ndarray, bootstrap: Bootstrap) -> Draws:
        return draw_scores(labels.take(places), probability[places], threshold, bootstrap)

    estimates = held_out.intervals(draw, settings.seed)
    by_bias = estimate_by_bias(labels, probability, threshold, bootstrap, headline, held_out.unseen)
    return Evaluation(
        headline=headline,
        estimates=estimates | {headline: spanning(estimates[headline], by_bias)},
        by_bias=by_bias,
        baseline=kind.target.baseline(kind.scores.priors(labels, probability), headline),
        signal=signal(labels, probability, held_out.groups),
        n_labels=labels.n_labels,
        findings=tuple(kind.scores.check_assumptions(labels, probability)),
    )


def evaluate(
    problem: Problem, learned: Learned, rule: DecisionRule, held_out: HeldOut, settings: Settings, found: list[Finding]
) -> Evaluation:
    """`evaluate_held_out`, with what the whole problem adds: the bag model, the count of labels, and other findings."""
    evaluation = evaluate_held_out(rule.labels, held_out, rule.threshold, settings)
    estimates = evaluation.estimates
    if learned.bags:
        estimates = estimates | intervals(learned.bags.estimate(held_out.bootstrap(settings.seed)), held_out.unseen)
    n_labels = problem.labels.n_labels
    n_marked_groups = len(np.unique(problem.splitter.groups[problem.labels.is_marked]))
    if n_marked_groups < n_labels:
        name = kind_of(problem.labels).wording.labels_name
        text = f"The {n_labels:,} {name} count as {n_marked_groups:,}: one for each group."
        found = [*found, LabelsShareGroups(text)]
    findings = (*found, *evaluation.findings)
    return structs.replace(evaluation, estimates=estimates, n_labels=min(n_labels, n_marked_groups), findings=findings)


def score_learners(
    problem: Problem, learned: Learned, rule: DecisionRule, evaluation: Evaluation
) -> tuple[LearnerScore, ...]:
    """Each learner that was tried, under the model's decision rule, and last the model itself."""
    labels = problem.held_out_labels

    def scored(member: Member, score: float) -> LearnerScore:
        loss = float(labels.loss(member.held_out_scores) / labels.weight.sum())
        return LearnerScore(member.name, score, loss, float(member.weight), member.steps)

    learners = []
    for member in learned.members:
        scores = point_scores(rule.labels, rule.probability(member.held_out_scores), rule.threshold)
        learners.append(scored(member, scores[evaluation.headline]))
    final = Member("blend" if learned.members else "published method", learned.held_out_scores, weight=1, steps=0)
    return (*learners, scored(final, evaluation.score.value))
