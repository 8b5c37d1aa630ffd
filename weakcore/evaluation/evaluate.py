"""What the held-out rows say of a trained model."""

from __future__ import annotations

from typing import Self

import numpy as np
from msgspec import Struct, structs

from weakcore.evaluation.bootstrap import N_RESAMPLES, Bootstrap
from weakcore.evaluation.intervals import draw_scores, intervals, shrink_toward
from weakcore.evaluation.signal import CLEAR_SIGNAL, signal
from weakcore.evaluation.verdict import Evaluation
from weakcore.events import LearnerScore
from weakcore.findings import Finding, LabelsShareGroups
from weakcore.labels import kind_of
from weakcore.labels.metrics import Draws
from weakcore.learners.problem import Problem
from weakcore.learners.step import Learned, Member


class HeldOut(Struct, frozen=True, eq=False):
    """The m rows that the estimates rest on, each scored by a model that never saw it."""

    rows: np.ndarray
    weight: np.ndarray
    groups: np.ndarray
    probability: np.ndarray
    """(m, K)"""
    bag_probability: np.ndarray | None
    """(m,) each row's bag's, where bags have a model of their own."""
    unseen: float
    """The share of the training rows that such a model lacked."""

    def in_table(self, rows: np.ndarray) -> Self:
        """With rows counted as in the table, of which the problem had these `rows`."""
        return structs.replace(self, rows=rows[self.rows])

    def bootstrap(self, seed: int = 0) -> Bootstrap:
        return Bootstrap(self.weight, self.groups, N_RESAMPLES, seed)


def evaluate(
    problem: Problem, learned: Learned, headline: str, findings: list[Finding]
) -> tuple[HeldOut, Evaluation, tuple[LearnerScore, ...]]:
    labels, kind = problem.held_out_labels, kind_of(problem.labels)
    probability = kind.target.probability(learned.held_out_scores.astype(float))
    out_of_bag = learned.layers and learned.members  # such forests are the final ones, and lack no fold
    held_out = HeldOut(
        rows=problem.held_out,
        weight=labels.weight,
        groups=problem.splitter.groups[problem.held_out],
        probability=probability,
        bag_probability=learned.bags.held_out_probability if learned.bags else None,
        unseen=0.0 if out_of_bag else len(problem.folds[0].held_out) / len(problem.X),
    )
    bootstrap = held_out.bootstrap(problem.seed)

    def draws_of(probability: np.ndarray) -> Draws:
        return draw_scores(labels, probability, learned.threshold, bootstrap)

    def score_of(member: Member, draws: Draws) -> LearnerScore:
        loss = float(labels.loss(member.held_out_scores) / labels.weight.sum())
        return LearnerScore(member.name, float(draws[headline][0]), loss, float(member.weight), member.steps)

    draws = draws_of(probability) | (learned.bags.estimate(bootstrap) if learned.bags else {})
    member_draws = [draws_of(kind.target.probability(member.held_out_scores)) for member in learned.members]
    estimates = intervals(draws, member_draws, headline, held_out.unseen)

    strength = signal(labels, probability, held_out.groups)
    if strength < CLEAR_SIGNAL:
        shuffled = intervals(draws_of(problem.rng(11).permutation(probability)))
        estimates = shrink_toward(estimates, shuffled, trust=max(strength / CLEAR_SIGNAL, 0) ** 4)

    n_labels = problem.labels.n_labels
    n_marked_groups = len(np.unique(problem.splitter.groups[problem.labels.is_marked]))
    if n_marked_groups < n_labels:
        text = f"The {n_labels:,} {kind.wording.labels_name} count as {n_marked_groups:,}: one for each group."
        findings = [*findings, LabelsShareGroups(text)]

    evaluation = Evaluation(
        headline=headline,
        estimates=estimates,
        baseline=kind.target.baseline(kind.scores.priors(labels, probability), headline),
        signal=strength,
        n_labels=min(n_labels, n_marked_groups),
        findings=(*findings, *kind.scores.check_assumptions(labels, probability)),
    )
    final = Member("blend" if learned.members else "published method", learned.held_out_scores, 1, 0)
    return held_out, evaluation, tuple(map(score_of, [*learned.members, final], [*member_draws, draws]))
