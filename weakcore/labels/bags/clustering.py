"""How far positive rows cluster in bags, read from held-out scores by maximum likelihood.

A bag is *exposed* with probability ρ. Each row of an exposed bag is positive with probability w, and no row of any
other bag is. ρ = 1 gives bags drawn at random, and the smaller ρ is, the more the positives cluster. A row's features
depend on its own label alone. The share of positive rows is π = ρ·w.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import norm

from weakcore.labels.targets import softplus

Z90 = norm.ppf(0.95)
SLOPES, INTERCEPTS = (0.0, 30.0), (-30.0, 20.0)
"""Bounds on the calibration of standardised scores, which perfectly separated rows would send to infinity."""
RATE_LOGITS = (-14.0, 5.0)
"""From one positive in a million rows to 99.3%."""
EXPOSED = (1e-4, 1 - 1e-9)
FIRST_STEP, MOST_STEPS, STEP_FACTOR, CLOSE_Z = 0.15, 4, 4, 0.25
"""The search for an end of the range of logit w. It stops within `CLOSE_Z` standard errors of the end."""


def hazard(scores: np.ndarray, bag: np.ndarray) -> np.ndarray:
    """(bags,) H = −log P(no row of the bag is positive) = Σ_i log(1 + e^f_i), kept above 0. `scores` is (n, 1)."""
    return np.bincount(bag, softplus(scores[:, 0])) + 1e-300


class ClusteringFit(NamedTuple):
    parameters: np.ndarray
    """(4,) the calibration's slope and intercept, logit w, and ρ."""
    log_likelihood: float
    shift: float
    """δ = logit w − logit π: what knowing that its bag is exposed adds to a row's log-odds."""
    witness_share: float
    """The share of positives among the rows of positive bags."""
    recall: float
    """Σ q·p / Σ q: the mean probability that the scores alone give to a positive row."""


class ClusteringModel:
    """The joint likelihood of the bags' labels and their rows' held-out scores s.

    With p = sigmoid(a·s + b) and π its mean, Bayes' rule gives the density of s among positive rows as p/π times that
    among all rows, and among negative rows as (1 − p)/(1 − π) times it. Summing over the rows' labels, a bag of m rows
    has the likelihood Π_i (1 − p_i)/(1 − π) times

        1 − ρ + ρ·(1 − w)^m            if it is negative,
        ρ·(1 − w)^m · (e^H − 1)        if it is positive, with H the hazard of the log-odds logit p + δ.
    """

    def __init__(self, scores: np.ndarray, bag: np.ndarray, bag_label: np.ndarray, bag_weight: np.ndarray) -> None:
        """`scores` is (n, 1), `bag` is (n,), and the others are (bags,)."""
        scores = scores.astype(float)
        self.standardised = (scores - scores.mean()) / (scores.std() + 1e-9)
        self.bag, self.bag_label, self.sizes = bag, bag_label, np.bincount(bag)
        # Weights sum to Kish's effective count, so that a weighted sample claims no more evidence than it has.
        self.bag_weight = bag_weight * bag_weight.sum() / (bag_weight @ bag_weight)
        self.weight = self.bag_weight[bag]
        self.in_positive_bag = bag_label[bag]
        self.positive_share = float(np.average(self.in_positive_bag, weights=self.weight))

    def fit_independent(self, initial_score: float) -> ClusteringFit:
        """With ρ = 1, from the row log-odds that explain the bag labels without features."""
        return self._fit(np.array([1, initial_score, initial_score, 1]), exposed=(EXPOSED[1], EXPOSED[1]))

    def fit_clustered(self, independent: ClusteringFit) -> ClusteringFit:
        """With ρ free. The search starts where only the positive bags are exposed, and half of their rows positive."""
        clustered = self._fit(np.array([1, logit(self.positive_share / 2), 0, self.positive_share]))
        return max(clustered, independent, key=lambda fit: fit.log_likelihood)

    def witness_share_end(self, best: ClusteringFit, direction: int) -> float:
        """The witness share at the low (−1) or high (+1) end of the 90% profile-likelihood interval of w.

        The root of twice the loss in log-likelihood is about proportional to the distance from the best logit w, so
        each step scales that distance by how far the root is from 1.645.
        """
        step = FIRST_STEP
        for _ in range(MOST_STEPS):
            rate_logit = np.clip(best.parameters[2] + direction * step, *RATE_LOGITS)
            end = self._fit(best.parameters, rate_logits=(rate_logit, rate_logit))
            z = np.sqrt(2 * max(best.log_likelihood - end.log_likelihood, 1e-9))
            if abs(z - Z90) < CLOSE_Z:
                break
            step *= np.clip(Z90 / z, 1 / STEP_FACTOR, STEP_FACTOR)
        return end.witness_share

    def _fit(
        self, start: np.ndarray, rate_logits: tuple[float, float] = RATE_LOGITS, exposed: tuple[float, float] = EXPOSED
    ) -> ClusteringFit:
        bounds = [SLOPES, INTERCEPTS, rate_logits, exposed]
        found = minimize(self.loss_and_gradient, start, jac=True, bounds=bounds, options={"ftol": 1e-6})
        _, probability, _, _, posterior = self._rows(found.x)
        positives = self.weight @ posterior
        witness_share = positives / (self.weight @ self.in_positive_bag)
        recall = self.weight @ (posterior * probability) / positives
        # Where every p is small the intercept is arbitrary, and the mean of p with it. The mean of q is not.
        shift = found.x[2] - logit(positives / self.weight.sum())
        return ClusteringFit(found.x, -found.fun, shift, witness_share, recall)

    def _rows(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, np.ndarray, np.ndarray]:
        """The rows' (n, 1) log-odds and (n,) p, then δ, the bags' H, and the rows' (n,) posterior q."""
        slope, intercept, rate_logit, _ = parameters
        log_odds = slope * self.standardised + intercept
        probability = expit(log_odds[:, 0])
        prior = np.clip(self.weight @ probability / self.weight.sum(), 1e-12, 1 - 1e-12)
        shift = rate_logit - logit(prior)
        exposed_hazard = hazard(log_odds + shift, self.bag)
        posterior = self.in_positive_bag * expit(log_odds[:, 0] + shift) / -np.expm1(-exposed_hazard)[self.bag]
        return log_odds, probability, shift, exposed_hazard, posterior

    def loss_and_gradient(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood, and its (4,) derivatives."""
        _, _, rate_logit, exposed = parameters
        log_odds, probability, shift, exposed_hazard, posterior = self._rows(parameters)
        prior, total_weight = expit(rate_logit - shift), self.weight.sum()
        log_none = -self.sizes * np.logaddexp(0, rate_logit)  # log (1 − w)^m
        none = np.exp(log_none)
        negative = 1 - exposed + exposed * none
        log_positive = np.log(exposed) + log_none + exposed_hazard + np.log(-np.expm1(-exposed_hazard))
        of_labels = self.bag_weight @ np.where(self.bag_label, log_positive, np.log(negative))
        of_rows = -self.weight @ softplus(log_odds[:, 0]) - total_weight * np.log1p(-prior)

        # A row's log-odds act directly, by q − p, and through π, of which they move their share p·(1 − p).
        positives = self.weight @ posterior
        by_prior = (1 - positives / total_weight / prior) / (1 - prior)
        by_log_odds = self.weight * (posterior - probability + probability * (1 - probability) * by_prior)
        is_exposed = np.where(self.bag_label, 1, exposed * none / negative)
        gradient = [
            by_log_odds @ self.standardised[:, 0],
            by_log_odds.sum(),
            positives - expit(rate_logit) * self.bag_weight @ (self.sizes * is_exposed),
            self.bag_weight @ np.where(self.bag_label, 1 / exposed, (none - 1) / negative),
        ]
        return -(of_labels + of_rows), -np.array(gradient)
