"""What the held-out rows say of a trained model."""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from weakcore.evaluation.intervals import DRAWS, intervals, scores_of, toward
from weakcore.evaluation.verdict import SURE, Assessment, signal
from weakcore.events import Tried
from weakcore.labels.base import Finding
from weakcore.labels.draws import Draws
from weakcore.learners.bag_level import LearnedBags
from weakcore.learners.folds import Problem
from weakcore.learners.step import Learned, Member


class HeldOut(Struct, frozen=True, eq=False):
    """The rows that the estimates rest on, each scored by a model that never saw it."""

    rows: np.ndarray
    weight: np.ndarray
    groups: np.ndarray
    probability: np.ndarray
    bag_probability: np.ndarray | None
    """Each row's bag's, where bags have a model of their own."""
    unseen: float
    """The share of the training rows that such a model lacked."""


def assess(
    problem: Problem, learned: Learned, bags: LearnedBags | None, findings: list[Finding]
) -> tuple[HeldOut, Assessment, tuple[Tried, ...]]:
    labels, groups = problem.held_labels, problem.groups[problem.held]
    probability = labels.probability(learned.held_scores.astype(float))
    draws = Draws(labels.weight, groups, DRAWS, problem.seed)
    chosen = scores_of(labels, probability, learned.threshold, draws) | (bags.estimate(draws) if bags else {})
    rivals = [scores_of(labels, labels.probability(m.held_scores), learned.threshold, draws) for m in learned.members]

    def tried(member: Member, drawn: dict[str, np.ndarray]) -> Tried:
        loss = float(labels.loss(member.held_scores) / labels.weight.sum())
        return Tried(member.name, float(drawn[labels.headline][0]), loss, float(member.weight), member.steps)

    final = Member("blend" if rivals else "published method", learned.held_scores, 1, 0)
    out_of_bag = labels.cascade and rivals  # such forests are the final ones, and lack no fold
    unseen = 0.0 if out_of_bag else len(problem.folds[0].held) / len(problem.X)
    marked_groups = len(np.unique(problem.groups[problem.labels.face.any(1)]))
    if marked_groups < (evidence := problem.labels.evidence):
        text = f"The {evidence:,} {labels.evidence_name} count as {marked_groups:,}: one for each group."
        findings = [*findings, Finding("evidence", text)]
    estimates, strength = intervals(chosen, rivals, labels.headline, unseen), signal(labels, probability, groups)
    if strength < SURE:
        blind = scores_of(labels, problem.rng(11).permutation(probability), learned.threshold, draws)
        estimates = toward(estimates, intervals(blind), trust=max(strength / SURE, 0) ** 4)
    assessment = Assessment(
        estimates,
        labels.guess(probability),
        strength,
        min(evidence, marked_groups),
        (*findings, *labels.findings(probability)),
    )
    held = HeldOut(problem.held, labels.weight, groups, probability, bags.held_probability if bags else None, unseen)
    return held, assessment, tuple(map(tried, [*learned.members, final], [*rivals, chosen]))
