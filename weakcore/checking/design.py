"""Which rows to ask about.

Rows are drawn at random with known, unequal probabilities (Zrnic and Candès, ICML 2024). The probabilities depend only
on a row's held-out score and its weak label, so among rows that are alike in those, the answers are a fair sample.
"""

from typing import NamedTuple

import numpy as np

from weakcore.labels.targets import TINY
from weakcore.training import Fit

HUMILITY = 0.6
"""The model's log-odds are scaled by this first. It may be wrong about just the rows that it is surest of."""
TO_MEASURE, TO_TEACH = 0.58, 0.42
"""How the draws among rows in doubt are shared: to narrow the estimates most, and to place the threshold best."""
LEAST_TO_TEST, MOST_TO_TEST = 0.05, 0.25
"""The share of all draws that go to rows whose weak label should settle them, to see whether it does. It follows how
much of the score rests on those that the model disputes."""
NEAR_THRESHOLD = 1.0
"""Rows within about so many log-odds of the threshold are the ones that it could move across."""
GOLDEN = (np.sqrt(5) - 1) / 2
"""Steps of this length round a circle stay as evenly spread as any can, wherever they stop."""
EVEN_DRAWS = 2000
"""More than anyone answers by hand. After them come the other rows, in an order that follows the probabilities."""


class Design(NamedTuple):
    order: np.ndarray
    """Table rows. However many are taken from the front, they are a stratified random sample."""
    density: np.ndarray
    """For each of `order`, how much likelier it was to be drawn than the table's average row."""

    @property
    def by_row(self) -> dict[int, float | None]:
        """Each row's density, as an `Answer` keeps it."""
        densities = [None if np.isnan(density) else density for density in self.density.tolist()]
        return dict(zip(self.order.tolist(), densities, strict=True))

    def next_rows(self, n: int, answered: np.ndarray) -> Design:
        waiting = np.flatnonzero(~np.isin(self.order, answered))[:n]
        return Design(self.order[waiting], self.density[waiting])


def design(fit: Fit, seed: int = 0) -> Design:
    """Over the held-out rows."""
    held_out, rng = fit.held_out, np.random.default_rng([seed, 14])
    chance = chance_of_draw(fit)
    by_score = np.lexsort((held_out.probability.max(axis=1), fit.held_out_labels.is_certain.all(axis=1)))
    positions = (rng.random() + GOLDEN * np.arange(EVEN_DRAWS)) % 1
    even = by_score[np.searchsorted(chance[by_score].cumsum(), positions).clip(max=len(chance) - 1)]
    rest = np.argsort(np.log(rng.exponential(size=len(chance))) - np.log(chance))  # Efraimidis and Spirakis, 2006
    every = np.r_[even, rest]
    places = every[np.sort(np.unique(every, return_index=True)[1])]
    return Design(held_out.rows[places], (chance / held_out.weight * held_out.weight.sum())[places])


def aimed_design(rows: np.ndarray, seed: int = 0) -> Design:
    """A simple random sample of these rows, which were chosen by their scores, as a list's are."""
    order = np.random.default_rng([seed, 15]).permutation(np.unique(rows))
    return Design(order, np.full(len(order), np.nan))


def chance_of_draw(fit: Fit) -> np.ndarray:
    """(m,) each held-out row's chance of being the next one drawn."""
    held_out, labels, target = fit.held_out, fit.held_out_labels, fit.labels.target
    scores = target.link(held_out.probability.astype(float))
    settled = fit.held_out_labels.is_certain
    posterior = labels.posterior(scores)
    belief = target.probability(HUMILITY * target.link(posterior))
    doubt = belief * (1 - belief) * ~settled

    # Neyman's allocation: in proportion to the deviation of a row's effect on the score. A wrong label among the
    # flagged cells moves F1 about twice as far as one among the others.
    flagged = target.decide(held_out.probability, fit.model.threshold)
    to_measure = np.sqrt((doubt * np.where(flagged, 4, 1)).sum(axis=1))
    distance = (scores - target.link(np.array(fit.model.threshold))) / NEAR_THRESHOLD
    to_teach = (np.sqrt(doubt) / (1 + distance**2)).sum(axis=1)
    weak_label = posterior > 0.5
    to_test = (settled * abs(weak_label - held_out.probability) ** 2).sum(axis=1)
    n_disputed = held_out.weight @ (settled & (weak_label != flagged)).sum(axis=1)
    n_flagged = held_out.weight @ flagged.sum(axis=1)
    test_share = np.clip(n_disputed / max(n_flagged, n_disputed, TINY), LEAST_TO_TEST, MOST_TO_TEST)

    chance = np.full(len(scores), np.finfo(float).tiny)
    shares = ((1 - test_share) * TO_MEASURE, (1 - test_share) * TO_TEACH, test_share)
    for share, interest in zip(shares, (to_measure, to_teach, to_test), strict=True):
        mass = held_out.weight * interest
        if mass.any():
            chance += share * mass / mass.sum()
    return chance / chance.sum()
