"""Weights for several learners' held-out scores, chosen by the weak likelihood. With one learner, its calibration."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from weakcore.labels.likelihood import WeakLabels

PULL_TO_EVEN = 4.0
"""The precision of a normal prior round equal weights. It decides while labels are few, and fades as they grow."""
WEAK_PULL = 0.1
"""That of a prior which only keeps a lone weight, or the shift, finite where the labels can be told apart perfectly."""
MOST_WEIGHT, MOST_SHIFT = 50, 20
"""Keep the line search among scores that float32 can exponentiate."""
LBFGS = {"ftol": 1e-6, "maxfun": 40}
"""Looser than SciPy's defaults, since a mix is fitted at every stage that early stopping judges."""


class Mix(NamedTuple):
    """`weights` has shape (n_members,), and `bias` (K,). `loss` is the penalised loss that they reached."""

    weights: np.ndarray
    bias: np.ndarray
    loss: float

    def scores(self, members: Sequence[np.ndarray]) -> np.ndarray:
        return weighted_sum(self.weights, members, self.bias)

    def shift(self, labels: WeakLabels) -> float:
        """The part of the bias that all classes share, given the labels that the mix was fitted to."""
        return float((self.bias - labels.initial_scores() * (1 - self.weights.sum())).mean())


def weighted_sum(weights: np.ndarray, members: Sequence[np.ndarray], bias: np.ndarray | float = 0.0) -> np.ndarray:
    """bias + Σ weight · member. The weights go in as Python floats, so float32 members stay float32."""
    terms = (weight * member for weight, member in zip(weights.tolist(), members, strict=True))
    return np.asarray(sum(terms, bias))


def mix(labels: WeakLabels, members: Sequence[np.ndarray], near: Mix | None = None) -> Mix:
    """Stacking (Breiman, 1996) of M members' (n, K) held-out scores f_m. With f₀ the initial scores, it minimises

        loss(f₀ + Σ_m w_m · (f_m − f₀) + shift) + pull · |w − 1/M|² / 2,  w ≥ 0.

    The search starts from `near`, or else from equal weights.
    """
    initial, n_members = labels.initial_scores(), len(members)
    deviations = np.stack([(scores - initial).ravel() for scores in members]).astype(np.float32)
    pull_to_even = PULL_TO_EVEN if n_members > 1 else 0
    weight_pull = pull_to_even * labels.min_weight + WEAK_PULL * labels.min_weight
    shift_pull = WEAK_PULL * labels.min_weight
    per_label = max(labels.n_labels, 1) * labels.min_weight  # so that one tolerance suits tables of any size

    def objective(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, shift = parameters[:-1], parameters[-1]
        blended = (weights.astype(np.float32) @ deviations).reshape(labels.n_rows, labels.n_outputs)
        scores = blended + (initial + shift).astype(np.float32)
        from_even = weights - 1 / n_members
        penalty = (weight_pull * from_even @ from_even + shift_pull * shift**2) / 2
        gradient = labels.gradient(scores).ravel()
        weight_gradient = deviations @ gradient + weight_pull * from_even  # (M,)
        shift_gradient = gradient.sum() + shift_pull * shift
        return (labels.loss(scores) + penalty) / per_label, np.r_[weight_gradient, shift_gradient] / per_label

    bounds = [(0, MOST_WEIGHT)] * n_members + [(-MOST_SHIFT, MOST_SHIFT)]
    first = np.r_[near.weights, near.shift(labels)] if near else np.r_[np.full(n_members, 1 / n_members), 0]
    found = minimize(objective, first, method="L-BFGS-B", jac=True, bounds=bounds, options=LBFGS)
    weights, shift = found.x[:-1], found.x[-1]
    return Mix(weights, initial * (1 - weights.sum()) + shift, found.fun * per_label)
