"""What the answers say of every row's true label.

The weak labels give each cell a belief q. The answers correct it by a smooth function of the cell's score:

    link(q′) = link(q) + level + slope · f + Σ_j bump_j(rank of f) + output's own level + γ · (g − f)

f is the model's held-out log-odds, and g, if there is one, those of a model of the true labels alone. Cells that the
weak label speaks for, and the others, each have a level, slope and bumps of their own. Every coefficient has a normal
prior, so this is a small Gaussian process. Where there are no answers its prior stays: rows that nobody looked at
can still hide positives. docs/answers.md has the reasons.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import norm

from weakcore.checking.answers import TrueLabels
from weakcore.checking.design import chance_of_draw
from weakcore.checking.regression import draw_coefficients
from weakcore.labels.targets import TINY, Target
from weakcore.training import Fit

LEVEL, SLOPE, BUMP, OWN_LEVEL, SECOND_MODEL = 1.0, 0.4, 0.9, 0.4, 0.5
"""The priors' standard deviations, in log-odds or as factors on them."""
BUMP_CENTRES, BUMP_WIDTH = np.linspace(0, 1, 6), 0.17
"""In ranks. Neighbours overlap by half, so their sum can take any smooth shape."""
MOST_LOG_ODDS = 7
"""Unless the weak label settles a cell, no model is believed beyond one in a thousand."""
SELECTED_LEVEL = 3.0
"""Labels that we did not draw get a level of their own if they may have been chosen by their outcome."""
LIKE_THE_TABLE = 0.01
"""They count as a random sample unless their scores or weak labels differ from the table's at this p-value."""
MOST_CLASHES = 2
"""This many true labels that the weak ones rule out are no longer put down to a slip."""
LEAST_DOUBT, MOST_DOUBT = 0.1, 0.9
"""How far the settled cells then move from their weak label toward their score, before the answers correct it."""
MOST_WEIGHT = 3
"""A cap on the weight of an answer that was drawn for another model, for the sake of the variance."""
N_DRAWS, POPULATION_CELLS, ANSWER_CELLS = 500, 16_000, 4_000
LEAST_POPULATION_ROWS = 500
"""Sized so that an update takes about a tenth of a second."""


class Cells(NamedTuple):
    """Some of the table's rows. Each array has shape (rows, K)."""

    probability: np.ndarray
    belief: np.ndarray
    """q."""
    is_certain: np.ndarray
    is_supported: np.ndarray
    """The weak label, at face value, says yes."""
    second_scores: np.ndarray | None
    """g."""

    def take(self, places: np.ndarray) -> Cells:
        return Cells(*(None if part is None else part[places] for part in self))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class TruthModel:
    """Draws of the corrected beliefs, on a weighted sample of the held-out rows."""

    places: np.ndarray
    """(r,) among the held-out rows."""
    weight: np.ndarray
    belief: np.ndarray
    """(draws, r, K) q′."""
    second_share: np.ndarray
    """(draws,) γ."""
    clashes: np.ndarray
    """The table rows whose true label their weak label had ruled out."""


def cells_of(fit: Fit, probability: np.ndarray, rows: np.ndarray, second_scores: np.ndarray | None) -> Cells:
    """`probability` and `second_scores` are for the whole table. A row's belief depends on the rest of its bag."""
    units = fit.labels.units
    whole = np.flatnonzero(np.isin(units, units[rows]))
    labels = fit.labels.take(whole)
    second = None if second_scores is None else second_scores[whole]
    cells = Cells(
        probability[whole], fit.posterior(probability, whole), labels.is_certain, labels.naive_labels > 0, second
    )
    return cells.take(np.searchsorted(whole, rows))


def fit_truth_model(
    fit: Fit, probability: np.ndarray, true: TrueLabels, second_scores: np.ndarray | None = None
) -> TruthModel:
    """`probability` and `second_scores` have shape (n, K), and are held-out values wherever there are any."""
    target, rng = fit.labels.target, np.random.default_rng(0)
    places, weight = _sample_held_out(fit, rng)
    population = cells_of(fit, probability, fit.held_out.rows[places], second_scores)
    every_label, true = true, _usable(true, ANSWER_CELLS // fit.labels.n_outputs, rng)
    answered = _apart_from_weak_label(
        cells_of(fit, probability, true.rows, second_scores), true.origin == "label column"
    )

    # Where a row must have one class, "none of these" says at least that it is not the predicted one.
    classless = (target.decide(true.values * 1.0) != true.values).any(axis=1, keepdims=True)
    true = true._replace(values=np.where(classless, ~target.decide(answered.probability), true.values))
    clashing = (answered.is_certain & (abs(answered.belief - true.values) > 0.5)).any(axis=1)
    answer_weight = _answer_weights(fit, true)
    if clashing.sum() >= MOST_CLASHES:
        clashes_if_scores_are_right = (answered.is_certain * abs(answered.belief - answered.probability)).sum()
        doubt = np.clip(clashing.sum() / (clashes_if_scores_are_right + 1), LEAST_DOUBT, MOST_DOUBT)
        population, answered = _in_doubt(population, doubt), _in_doubt(answered, doubt)
    else:
        answer_weight *= ~clashing

    terms = Terms(target, fit.model.threshold, population.probability, weight)
    selected = ~true.is_drawn & (not _is_like_the_table(answered, true, population, weight, terms))
    selection = SELECTED_LEVEL * np.eye(fit.labels.n_outputs)[:, None, :] * selected[:, None]
    basis = np.concatenate([terms.basis(answered), selection if selected.any() else selection[:0]])
    labels = target.normalise(true.values)
    drawn = draw_coefficients(target, terms.offset(answered), basis, labels, answer_weight, N_DRAWS, rng)

    if (true.origin == "label column").any() and not selected.any():  # then a blank only means "not looked at"
        population = _apart_from_weak_label(population, np.ones(len(places), bool))
    basis = terms.basis(population).astype(np.float32)
    coefficients = drawn[:, : len(basis)].astype(np.float32)
    scores = terms.offset(population).astype(np.float32) + np.tensordot(coefficients, basis, 1)
    belief = target.probability(scores.reshape(-1, scores.shape[2])).reshape(scores.shape)
    place = pd.Index(every_label.rows).get_indexer(pd.Index(fit.held_out.rows[places]))
    belief[:, place >= 0] = every_label.values[place[place >= 0]]
    return TruthModel(places, weight, belief, SECOND_MODEL * coefficients[:, -1], true.rows[clashing])


class Terms:
    """The terms of the correction, each scaled by its prior's standard deviation."""

    def __init__(self, target: Target, threshold: float, probability: np.ndarray, weight: np.ndarray) -> None:
        """The (r, K) `probability` of a sample with these weights defines the ranks."""
        self.target, self.centre = target, float(target.link(np.array(threshold)))
        order = np.argsort(probability, axis=None)
        self._sorted = probability.ravel()[order]
        cells = np.repeat(weight, probability.shape[1])[order]
        positives = cells * self._sorted
        self._rank = (cells.cumsum() / cells.sum() + positives.cumsum() / positives.sum()) / 2

    def rank(self, probability: np.ndarray) -> np.ndarray:
        """The mean of a cell's rank among all cells and among the positives, so that both are finely resolved."""
        return np.interp(probability, self._sorted, self._rank)

    def offset(self, cells: Cells) -> np.ndarray:
        scores = self.target.link(cells.belief.astype(float))
        return np.where(cells.is_certain, scores, scores.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS))

    def basis(self, cells: Cells) -> np.ndarray:
        """(J, rows, K). The last term is γ's."""
        scores = self.target.link(cells.probability.astype(float)).clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
        distance = (self.rank(cells.probability) - BUMP_CENTRES[:, None, None]) / BUMP_WIDTH
        smooth = np.array(
            [np.full_like(scores, LEVEL), SLOPE * (scores - self.centre), *(BUMP * np.exp(-(distance**2) / 2))]
        )
        n_outputs = scores.shape[1]
        own_levels = OWN_LEVEL * (n_outputs > 1) * np.eye(n_outputs)[:, None, :] * np.ones_like(scores)
        second = scores if cells.second_scores is None else cells.second_scores.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
        terms = [
            smooth * cells.is_supported,
            smooth * ~cells.is_supported,
            own_levels,
            [SECOND_MODEL * (second - scores)],
        ]
        return np.concatenate(terms) * ~cells.is_certain


def _sample_held_out(fit: Fit, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Places among the held-out rows, and weights. Likely positives, on which the scores turn, are kept more often."""
    held_out = fit.held_out
    highest = held_out.probability.max(axis=1)
    interest = held_out.weight * np.sqrt(highest + np.average(highest, weights=held_out.weight))
    budget = max(POPULATION_CELLS // fit.labels.n_outputs, LEAST_POPULATION_ROWS)
    chance = np.ones(len(highest)) if len(highest) <= budget else np.minimum(budget * interest / interest.sum(), 1)
    places = np.flatnonzero(rng.random(len(chance)) < chance)
    return places, held_out.weight[places] / chance[places]


def _usable(true: TrueLabels, most: int, rng: np.random.Generator) -> TrueLabels:
    """The drawn rows, and up to `most` informative others."""
    others = np.flatnonzero(true.is_informative & ~true.is_drawn)
    return true.take(np.r_[np.flatnonzero(true.is_drawn), rng.permutation(others)[: max(most, LEAST_POPULATION_ROWS)]])


def _apart_from_weak_label(cells: Cells, rows: np.ndarray) -> Cells:
    """On these `rows` the weak label was read from the true one, which is therefore judged by the score alone."""
    own = rows[:, None]
    return cells._replace(
        belief=np.where(own, cells.probability, cells.belief),
        is_certain=cells.is_certain & ~own,
        is_supported=cells.is_supported & ~own,
    )


def _in_doubt(cells: Cells, doubt: float) -> Cells:
    """The weak labels have been shown wrong, so a cell that they settled goes some way toward its score."""
    softened = (1 - doubt) * cells.belief + doubt * cells.probability
    return cells._replace(
        belief=np.where(cells.is_certain, softened, cells.belief), is_certain=cells.is_certain & False
    )


def _answer_weights(fit: Fit, true: TrueLabels) -> np.ndarray:
    """1 for a row that was drawn for this model. One drawn for another counts as this model's design would have it."""
    held_out = fit.held_out
    density = np.full(fit.labels.n_rows, np.nan)
    density[held_out.rows] = chance_of_draw(fit) / held_out.weight * held_out.weight.sum()
    ratio = (density[true.rows] / true.density).clip(1 / MOST_WEIGHT, MOST_WEIGHT)
    known = np.isfinite(ratio)
    if known.any():
        ratio *= ratio[known].sum() / (ratio[known] ** 2).sum()  # they sum to their effective number (Kish)
    return np.where(known, ratio, 1)


def _is_like_the_table(answered: Cells, true: TrueLabels, population: Cells, weight: np.ndarray, terms: Terms) -> bool:
    """z-tests of the labelled rows that we did not draw: on their highest rank, and on having a weak label."""
    tests = (
        (lambda cells: terms.rank(cells.probability.max(axis=1)), ~true.is_drawn),
        (lambda cells: cells.is_supported.any(axis=1), true.origin == "known"),
    )
    for statistic, rows in tests:
        if rows.any():
            mean = np.average(statistic(population), weights=weight)
            variance = np.average((statistic(population) - mean) ** 2, weights=weight) * (
                1 / rows.sum() + 1 / len(weight)
            )
            if abs(statistic(answered)[rows].mean() - mean) > norm.isf(LIKE_THE_TABLE / 2) * np.sqrt(variance + TINY):
                return False
    return True
