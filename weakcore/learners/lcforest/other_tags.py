"""What a row's other tags say about a tag that it lacks.

A photo tagged "beach" is likelier than its pixels alone suggest to be missing "sea", and less likely to be missing
"snow". New rows come without tags, so this serves only to complete the rows that are learned from.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from weakcore.labels.recorded.likelihood import Recorded
from weakcore.learners.problem import Problem, Stream
from weakcore.parallel import each
from weakcore.splits.splitter import each_fold_and_the_rest

COUPLING_PENALTY = 0.5
"""The precision of a normal prior on each coupling and bias: a tag may well move another's log-odds by one or two."""
SLOPE_PENALTY = 20
"""The scores are already calibrated, so their slope is held near 1."""
MOST_CELLS, LEAST_ROWS = 100_000, 1500
"""There are few parameters for each tag, so a sample of the rows is enough."""
MOST_STEPS = 15
"""Of L-BFGS. With each parameter scaled by its curvature, more steps hardly change the order of the cells."""


class OtherTags(NamedTuple):
    """For each tag k, a shift of the score f_k that the features gave it:

        shift_k = Σ_{j ≠ k} coupling_jk · (q_j − p_j) + slope_k · (f_k − centre_k) + bias_k

    q_j − p_j is the surprise in tag j: the belief in it given whether it was recorded, less that from the features.
    A tag's own record is no input to its shift. `centre` has shape (K,), and `parameters` (K + 2, K): the couplings,
    the slopes and the biases.
    """

    centre: np.ndarray
    parameters: np.ndarray

    @classmethod
    def fit(cls, labels: Recorded, scores: np.ndarray, rng: np.random.Generator) -> Self:
        """By the penalised likelihood of the recorded tags, given (n, K) scores by models that didn't see the rows."""
        n_tags = labels.n_outputs
        rows = rng.permutation(labels.n_rows)[: max(MOST_CELLS // n_tags, LEAST_ROWS)]
        labels, scores = labels.take(rows), scores[rows].astype(np.float32)
        centre = scores.mean(axis=0)
        surprise, centred = _surprise(labels, scores), scores - centre
        is_free = np.vstack([1 - np.eye(n_tags), np.ones((2, n_tags))])
        penalty = labels.min_weight * np.r_[np.full(n_tags, COUPLING_PENALTY), SLOPE_PENALTY, COUPLING_PENALTY][:, None]

        curvature = labels.curvature(scores).astype(np.float32)
        information = np.vstack([(surprise**2).T @ curvature, (centred**2 * curvature).sum(0), curvature.sum(0)])
        step_size = is_free / np.sqrt(information + penalty)

        def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
            parameters = steps.reshape(step_size.shape) * step_size
            shifted = scores + _shift(parameters, surprise, centred)
            gradient = labels.gradient(shifted)
            slope = np.vstack([surprise.T @ gradient, (centred * gradient).sum(0), gradient.sum(0)])
            loss = labels.loss(shifted) + (penalty * parameters**2).sum() / 2
            return loss, ((slope + penalty * parameters) * step_size).ravel()

        options = {"maxfun": MOST_STEPS, "maxiter": MOST_STEPS}
        found = minimize(objective, np.zeros(step_size.size), method="L-BFGS-B", jac=True, options=options)
        return cls(centre, found.x.reshape(step_size.shape) * step_size)

    def shift(self, labels: Recorded, scores: np.ndarray) -> np.ndarray:
        """(n, K) what each row's other tags add to its scores."""
        return _shift(self.parameters, _surprise(labels, scores), scores - self.centre)


def cross_fitted_shift(problem: Problem, labels: Recorded, scores: np.ndarray) -> np.ndarray:
    """For the problem's held-out rows, given their labels and scores. Each fold's shift is fitted on the others."""
    shift = np.zeros(scores.shape, np.float32)

    def fill(split: tuple[int, np.ndarray, np.ndarray]) -> None:
        problem.check_cancelled()
        fold, own, others = split
        model = OtherTags.fit(labels.take(others), scores[others], problem.rng(Stream.OTHER_TAGS, fold))
        shift[own] = model.shift(labels.take(own), scores[own])

    each(fill, each_fold_and_the_rest(problem.held_out_fold))
    return shift


def _surprise(labels: Recorded, scores: np.ndarray) -> np.ndarray:
    return (labels.posterior(scores) - expit(scores)).astype(np.float32)


def _shift(parameters: np.ndarray, surprise: np.ndarray, centred_scores: np.ndarray) -> np.ndarray:
    parameters = parameters.astype(np.float32)
    couplings, slopes, biases = parameters[:-2], parameters[-2], parameters[-1]
    return surprise @ couplings + slopes * centred_scores + biases
