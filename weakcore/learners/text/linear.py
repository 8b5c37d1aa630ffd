"""Two linear learners on a text's terms: one that listens to every term a little, and one that looks for keywords."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from weakcore.features.vocabulary import Terms
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.text.descent import Descent
from weakcore.splits.splitter import Fold

PENALTIES = (1.0, 0.25, 0.06, 0.015, 0.004)
"""The stages' values of λ, for rows of length 1. A few marks need the heaviest."""
KEYWORD_PENALTIES = (0.25, 0.12)
FEW_CLASSES = 8
"""Where more classes than this compete for a row, the penalties are lighter in proportion. Under a heavy one the common
classes swallow the rare, and later stages don't recover them."""
N_STEPS, N_STEPS_IF_LONG, LONG = 10, 6, 20_000
"""Of descent, in each stage. Each starts from the last, so they add up. On a long table a step takes a while."""
LEAST_INFORMATION = 0.05
"""An output's penalty is at least this share of the mean one, so that a tag on two rows doesn't learn them by heart."""
LEAST_VARIANCE = 1e-3
"""As a share of the mean. A term that one stage gave no weight can still gain some in the next."""


class TermWeights(NamedTuple):
    weights: np.ndarray
    """(d, K)"""
    bias: np.ndarray

    def scores(self, terms: Terms) -> np.ndarray:
        return terms.times(self.weights) + self.bias


class TextRidge(Learner):
    """Minimises loss(A·W + b) + Σ_k λ_k · |W_k|² / 2 under ever lighter penalties.

    λ_k follows the information that the labels hold on output k. Under one penalty for all, a rare tag would be shrunk
    far more than a common one, and no one threshold would suit both.
    """

    name = "text model"
    patience = 1

    def __init__(self, problem: Problem, terms: Terms, most_rows: int, penalties: Sequence[float] = PENALTIES) -> None:
        super().__init__(problem)
        self.terms, self.most_rows, self.penalties, self.n_stages = terms, most_rows, penalties, len(penalties)

    def train(self, fold: Fold) -> Iterator[Stage]:
        problem = self.problem
        rows, labels = problem.subsample(fold.train, self.most_rows, problem.rng(Stream.TEXT, fold.number))
        n_steps = N_STEPS_IF_LONG if len(rows) > LONG else N_STEPS
        descent = Descent(self.terms.take(rows), labels, n_steps, problem.check_cancelled)
        information = labels.curvature(descent.scores).sum(axis=0, keepdims=True)
        by_output = (information / information.mean()).clip(LEAST_INFORMATION).astype(np.float32)
        if not labels.target.allows_several:
            by_output *= min(FEW_CLASSES / labels.n_outputs, 1)
        held_out = self.terms.take(fold.held_out)
        for penalty in self.penalties:
            self._fit(descent, 1 / (penalty * by_output))
            make_model = partial(TermWeights, descent.weights, descent.intercept)
            yield Stage(partial(make_model().scores, held_out), make_model)

    def merge(self, models: Sequence[TermWeights]) -> TermWeights:
        return TermWeights(*(sum(parts[1:], parts[0]) / len(models) for parts in zip(*models, strict=True)))

    def _fit(self, descent: Descent, variance: np.ndarray) -> None:
        descent.minimise(variance)


class KeywordRidge(TextRidge):
    """Each weight's prior variance follows its size in the stage before, which leads toward the lasso.

    This is the adaptive ridge (Grandvalet, 1998). It suits labels that a few words decide, as tags often are.
    """

    name = "keyword model"

    def __init__(self, problem: Problem, terms: Terms, most_rows: int) -> None:
        super().__init__(problem, terms, most_rows, KEYWORD_PENALTIES)

    def _fit(self, descent: Descent, variance: np.ndarray) -> None:
        if not descent.weights.any():
            descent.minimise(variance)
        by_row, by_part = descent.terms
        mean_square = by_part.power(2).T @ (by_row.power(2).T @ descent.row_share)
        size = abs(descent.weights)
        mean_size = mean_square @ size / max(mean_square.sum(), 1e-12)
        descent.minimise(variance * (size / mean_size.clip(1e-12) + LEAST_VARIANCE))
