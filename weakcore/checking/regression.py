"""Bayesian logistic regression with an offset: draws of β, given labels y with P(y) = link⁻¹(offset + basis · β)."""

import numpy as np
from scipy import linalg
from scipy.special import softmax

from weakcore.labels.targets import Target

NEWTON_STEPS, LONGEST_STEP = 25, 2.0
"""The posterior is log-concave, so a few steps suffice if none is long enough to overshoot."""
PROPOSALS_A_DRAW = 4
NUDGE = 1e-4
"""For the derivative of the probabilities, which is taken numerically so as to serve any link."""


def draw_coefficients(
    target: Target,
    offset: np.ndarray,
    basis: np.ndarray,
    labels: np.ndarray,
    weight: np.ndarray,
    n_draws: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """(n_draws, J) from the posterior under the prior β ~ N(0, I).

    `offset` and `labels` have shape (a, K), `basis` (J, a, K) and `weight` (a,). Laplace's approximation proposes,
    and importance resampling corrects it: where no answer was a yes, the posterior is far from normal.
    """
    n_terms = len(basis)
    flat, cell_weight = basis.reshape(n_terms, -1), np.repeat(weight, offset.shape[1])

    def probability(scores: np.ndarray) -> np.ndarray:
        return target.probability(scores.reshape(-1, offset.shape[1])).reshape(*scores.shape[:-2], -1)

    mode = np.zeros(n_terms)
    for _ in range(NEWTON_STEPS):
        scores = offset + np.tensordot(mode, basis, 1)
        gradient = flat @ (cell_weight * (probability(scores) - labels.ravel())) + mode
        jacobian = (probability(scores + NUDGE * basis) - probability(scores - NUDGE * basis)) / (2 * NUDGE)
        hessian = (flat * cell_weight) @ jacobian.T + np.eye(n_terms)
        step = np.linalg.solve(hessian, gradient)
        mode -= step * min(1, LONGEST_STEP / max(abs(step).max(), NUDGE))
        if abs(step).max() < NUDGE:
            break

    noise = rng.standard_normal((PROPOSALS_A_DRAW * n_draws, n_terms))
    proposals = mode + linalg.solve_triangular(linalg.cholesky(hessian), noise.T).T
    scores = (offset.ravel() + proposals @ flat).astype(np.float32).reshape(-1, offset.shape[1])
    losses = target.log_loss(scores, np.tile(labels, (len(proposals), 1))).reshape(len(proposals), -1) @ weight
    log_ratio = -losses - (proposals**2).sum(axis=1) / 2 + (noise**2).sum(axis=1) / 2
    return proposals[rng.choice(len(proposals), n_draws, p=softmax(log_ratio))]
