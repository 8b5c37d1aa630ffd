"""The network's optimiser."""

import numpy as np

FIRST_DECAY, SECOND_DECAY = 0.9, 0.99
"""β₁ and β₂. Runs take hundreds of steps, too few for the usual β₂ of 0.999."""
EPSILON = 1e-12
"""Added to the gradient. It prevents 0 / 0, and keeps idle weights' moments out of the slow denormal range."""
WEIGHT_DECAY = 0.1
"""Each step shrinks the weights by this share of the learning rate."""
UPKEEP_EVERY = 4
"""Decay and averaging are each a pass over all weights, so they are made up for every few steps."""
AVERAGING = 24
"""At step t the average moves this / t of the way to the weights, so it covers about the last sixth of the run."""


class AveragedAdam:
    """Adam with decoupled weight decay (Loshchilov and Hutter, 2019), and a running average of the weights.

        m ← β₁·m + g,  v ← β₂·v + g²,  w ← w − rate · sqrt(1 − β₂ᵗ) / (1 − β₁ᵗ) · m / sqrt(v)

    The usual factors 1 − β₁ and sqrt(1 − β₂) are equal here, and cancel. The average takes the place of a falling
    learning rate. All arrays are changed in place, since allocating them would take longer than the sums.
    """

    def __init__(self, weights: np.ndarray, rate: float) -> None:
        self.weights, self.average, self.rate, self.n_steps = weights, weights.copy(), rate, 0
        self._first_moment, self._second_moment, self._scratch = np.zeros((3, *weights.shape), weights.dtype)

    def step(self, gradient: np.ndarray) -> None:
        self.n_steps += 1
        gradient += EPSILON
        self._first_moment *= FIRST_DECAY
        self._first_moment += gradient
        self._second_moment *= SECOND_DECAY
        self._second_moment += np.square(gradient, out=self._scratch)

        update = np.divide(self._first_moment, np.sqrt(self._second_moment, out=self._scratch), out=self._scratch)
        update *= self.rate * (1 - SECOND_DECAY**self.n_steps) ** 0.5 / (1 - FIRST_DECAY**self.n_steps)
        self.weights -= update

        if self.n_steps % UPKEEP_EVERY == 0 or self.n_steps < UPKEEP_EVERY:
            self.weights *= 1 - UPKEEP_EVERY * self.rate * WEIGHT_DECAY
            self.average += min(1, AVERAGING / self.n_steps) * (self.weights - self.average)
