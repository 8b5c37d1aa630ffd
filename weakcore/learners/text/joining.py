"""Train the text learners, and blend them with whatever has been learned from the dense features."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from weakcore.features.vocabulary import Texts
from weakcore.learners.blend import Mix, mix
from weakcore.learners.callback import LEARNING_ENDS, Callback
from weakcore.learners.ensemble import cross_fitted_scores, with_parameters
from weakcore.learners.problem import Problem
from weakcore.learners.step import Learned, Member
from weakcore.learners.stopping import BestStage, best_stage
from weakcore.learners.text.linear import KeywordRidge, TermWeights, TextRidge
from weakcore.learners.text.model import TextModel
from weakcore.settings import Settings

MOST_ROWS = {"best": 60_000, "quick": 12_000}
"""That a fold learns from. The published methods have no text model."""
RULES_PENALTY, RULES_PENALTY_A_ROW = 0.25, 5e-5
"""On labels from rules, λ is the larger of these. More rows must not buy a closer copy of the rules."""
EXPLAINS_RULES = 0.7
"""Rules are taken to be about the texts if those give this share of what the dense features gain in likelihood."""


class Candidate(NamedTuple):
    """A text learner at its best stage, calibrated, so that equal weights in a blend are a fair start."""

    best: BestStage

    def calibrated(self, scores: np.ndarray) -> np.ndarray:
        return self.best.calibration.scores([scores])

    @property
    def scores(self) -> np.ndarray:
        return self.calibrated(self.best.held_out_scores)

    @property
    def chosen_without(self) -> dict[int, np.ndarray]:
        return {fold: self.calibrated(scores) for fold, scores in self.best.chosen_without.items()}

    def model(self, weight: float) -> TermWeights:
        """Its part in a blend."""
        weights, bias = self.best.model()
        return TermWeights(
            weights * np.float32(weight * self.best.calibration.weights[0]), weight * self.calibrated(bias)
        )


def join_texts(problem: Problem, learned: Learned, settings: Settings, callback: Callback) -> Learned:
    texts, most_rows = problem.texts, MOST_ROWS.get(settings.preset)
    if texts is None or most_rows is None:
        return learned
    problem = replace(problem, labels=learned.labels)
    span = (LEARNING_ENDS, LEARNING_ENDS)

    if problem.labels.are_from_rules:
        penalty = max(RULES_PENALTY, RULES_PENALTY_A_ROW * min(problem.labels.n_labels, most_rows))
        smooth = Candidate(
            best_stage(TextRidge(problem, texts.terms, most_rows, (4 * penalty, penalty)), callback, span)
        )
        if _explains_rules(problem, smooth, learned):
            alone = Mix(np.array([0.0, 1.0]), np.zeros(problem.labels.n_outputs), 0)
            return _joined(problem, texts, learned, [smooth], alone, smooth.scores)

    learners = [make(problem, texts.terms, most_rows) for make in (TextRidge, KeywordRidge)]
    candidates = [Candidate(best_stage(learner, callback, span)) for learner in learners]
    scores = [learned.held_out_scores, *(candidate.scores for candidate in candidates)]
    first = mix(problem.held_out_labels, scores)
    problem = with_parameters(problem, first.scores(scores))
    blend = mix(problem.held_out_labels, scores, near=first)
    of_dense = dict.fromkeys(candidates[0].best.chosen_without, learned.held_out_scores)  # cross-fitted already
    chosen_without = [of_dense, *(candidate.chosen_without for candidate in candidates)]
    return _joined(
        problem, texts, learned, candidates, blend, cross_fitted_scores(problem, scores, chosen_without, blend)
    )


def _explains_rules(problem: Problem, smooth: Candidate, learned: Learned) -> bool:
    """Held-out rows can't choose a model of keyword rules: the best copy of the rules wins, and finds nothing that
    they miss. A well-penalised model leans on all the words that go with the keywords, so it is used alone.
    """
    labels = problem.held_out_labels
    blind_loss = labels.loss(np.tile(labels.initial_scores(), (labels.n_rows, 1)))
    gain, dense_gain = blind_loss - labels.loss(smooth.scores), blind_loss - labels.loss(learned.held_out_scores)
    return gain >= EXPLAINS_RULES * dense_gain


def _joined(
    problem: Problem, texts: Texts, learned: Learned, candidates: list[Candidate], blend: Mix, scores: np.ndarray
) -> Learned:
    """The first of the blend's weights is that of the dense features, and the others are the candidates'."""
    parts = [candidate.model(weight) for candidate, weight in zip(candidates, blend.weights[1:], strict=True)]
    weights, bias = sum(part.weights for part in parts), sum((part.bias for part in parts), blend.bias)
    ends = np.cumsum([len(vocabulary.hashes) for vocabulary in texts.vocabularies])
    model = TextModel(texts.vocabularies, tuple(np.split(weights, ends[:-1])), bias, float(blend.weights[0]))

    dense_share, *shares = blend.weights / (blend.weights.sum() or 1)
    members = [member._replace(weight=member.weight * dense_share) for member in learned.members]
    for candidate, share in zip(candidates, shares, strict=True):
        members.append(Member(candidate.best.learner.name, candidate.scores, share, candidate.best.number))
    return learned._replace(labels=problem.labels, held_out_scores=scores, members=members, text=model)
