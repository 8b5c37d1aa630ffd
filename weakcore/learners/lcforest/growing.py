"""LCForest in the presets `best` and `quick`: a cascade within each fold, grown for as long as a new layer helps."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from msgspec import structs
from scipy.optimize import nnls

from weakcore.events import Layer
from weakcore.labels.recorded.likelihood import Recorded
from weakcore.learners.basis import Basis
from weakcore.learners.blend import weighted_sum
from weakcore.learners.callback import Callback
from weakcore.learners.forest import Forest
from weakcore.learners.lcforest import published
from weakcore.learners.lcforest.cascade import BlendedCascade
from weakcore.learners.lcforest.complement import Complement
from weakcore.learners.lcforest.fold import FOREST_NAMES, FoldCascade, FoldLayer
from weakcore.learners.lcforest.other_tags import cross_fitted_shift
from weakcore.learners.lcforest.progress import report_layer
from weakcore.learners.lcforest.readout import Readout
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.ridge import CrossFittedRidge, Design, choose_penalty
from weakcore.learners.scaling import Scaler
from weakcore.learners.step import Learned, Member, Step
from weakcore.parallel import each
from weakcore.settings import Settings
from weakcore.splits.splitter import Fold


class Recipe(NamedTuple):
    most_layers: int
    n_inner_folds: int
    n_trees: int
    """In each of a layer's two forests, over all folds."""
    n_landmarks: int
    linear_ridge: bool


RECIPES = {"best": Recipe(3, 4, 60, 800, True), "quick": Recipe(2, 3, 30, 300, False)}
LONG_TABLE_RECIPES = RECIPES | {"best": Recipe(2, 3, 30, 1000, True)}
LONG = 10_000
"""With more rows than this, trees take long and the ridges have enough to go on."""
LEAST_GAIN = 2
"""A layer is used if it lowers the held-out error by so many standard errors, which chance does one time in forty."""
PENALTY_SHARE = 1 / 3
"""The penalty is chosen for one ridge on the recorded tags. A mean of many, on completed tags, needs less."""
BLEND_PENALTY = 1e-3
"""As a share of the members' mean square. It splits the weight between members that are all but equal."""


class Depth(NamedTuple):
    """The cascade down to some layer."""

    step: Step
    cascade: BlendedCascade
    member_rates: dict[str, np.ndarray]
    """The held-out rates of the last layer's forests and ridges."""


def learn(problem: Problem, settings: Settings, callback: Callback) -> Learned:
    if settings.preset == "published":
        return published.learn(problem, settings, callback)
    most_layers = _recipe(problem, settings).most_layers
    depths = []
    report_layer(callback, None, most_layers)
    for depth in _grow(problem, settings):
        report_layer(callback, depth.step, most_layers)
        depths.append(depth)

    layers = tuple(cast(Layer, depth.step.layer) for depth in depths)
    used = [depth for depth, layer in zip(depths, layers, strict=True) if layer.helps]
    last = used[-1]
    return Learned(
        last.cascade,
        last.step.problem.labels,
        last.step.held_out_scores(),
        _members(used),
        layers=layers,
        other_tags_shift=partial(cross_fitted_shift, problem),
    )


def steps(problem: Problem, settings: Settings) -> Iterator[Step]:
    """A cascade for a curve to compare with. On labels taken as complete every flag is set at once, after one layer."""
    if settings.preset == "published":
        return published.steps(problem, settings)
    return (depth.step for depth in _grow(problem, settings))


def _recipe(problem: Problem, settings: Settings) -> Recipe:
    recipe = (LONG_TABLE_RECIPES if len(problem.X) > LONG else RECIPES)[settings.preset]
    return recipe._replace(most_layers=settings.rounds or recipe.most_layers, n_trees=settings.trees or recipe.n_trees)


def _grow(problem: Problem, settings: Settings) -> Iterator[Depth]:
    """Layer after layer, until one doesn't help, every tag is at its bound, or the recipe allows no more."""
    recipe, labels = _recipe(problem, settings), cast(Recorded, problem.labels)
    designs = _designs(problem, recipe)
    cascades = [FoldCascade(problem, fold, recipe.n_inner_folds) for fold in problem.folds]
    attach_ridges(problem, recipe, cascades)
    builder = _ModelBuilder(problem, list(designs.values()))
    rates = [np.zeros(labels.observed.shape, np.float32)] * len(cascades)
    complement, previous_scores = None, None

    for number in range(1, recipe.most_layers + 1):
        grown = [cascade.grow_layer(number, _n_trees(problem, recipe, cascade.fold)) for cascade in cascades]
        members = [[rate, *layer.rates] for rate, layer in zip(rates, grown, strict=True)]
        weights, rates = _blend(problem, members)

        held_out_rate = _held_out(problem, rates)
        if number == 1:
            labels = labels.fit_parameters(labels.take(problem.held_out), labels.target.link(held_out_rate))
            problem = replace(problem, labels=labels)
        readout = Readout.fit(cast(Recorded, problem.held_out_labels), held_out_rate)
        held_out_scores = readout.scores(held_out_rate)
        helps = previous_scores is None or _improves(problem, previous_scores, held_out_scores)

        belief = _complete(problem, cascades, rates, readout, settings.theta)
        complement = complement or Complement(labels, settings.theta, stops_at_bound=True)
        layer = structs.replace(complement.update(belief), helps=helps)
        model = builder.add_layer(grown, weights, readout)
        votes = belief[None, problem.held_out]
        step = Step(number, problem, held_out_scores.view, model.scores, calibrated=True, layer=layer, votes=votes)
        by_member = zip(*(layer.rates for layer in grown), strict=True)
        member_rates = [_held_out(problem, fold_rates) for fold_rates in by_member]
        yield Depth(step, model, dict(zip([*FOREST_NAMES, *designs], member_rates, strict=True)))
        if not helps or layer.flagged.all():
            return
        previous_scores = held_out_scores


def _n_trees(problem: Problem, recipe: Recipe, fold: Fold) -> int:
    """A fold's share of each forest, which its inner folds divide equally. Those that predict share the whole."""
    n_sharing = sum(other.predicts for other in problem.folds) if fold.predicts else len(problem.folds)
    return recipe.n_inner_folds * max(round(recipe.n_trees / n_sharing / recipe.n_inner_folds), 1)


def _designs(problem: Problem, recipe: Recipe) -> dict[str, Design]:
    """The ridges' design matrices, by name. They depend on the features and weights, and not on the tags."""
    weight = problem.labels.weight / problem.labels.min_weight
    key = ("designs", weight.sum())
    if key not in problem.cache:
        scaler = Scaler.fit(problem.X, problem.rng(Stream.SCALER))
        bases = {"kernel ridge": Basis.kernel(scaler, problem.X, recipe.n_landmarks, problem.rng(Stream.LANDMARKS))}
        if recipe.linear_ridge:
            bases["linear ridge"] = Basis(scaler)
        designs = each(lambda basis: Design(basis, problem.X, weight, problem.check_cancelled), bases.values())
        problem.cache[key] = dict(zip(bases, designs, strict=True))
    return problem.cache[key]


def attach_ridges(problem: Problem, recipe: Recipe, cascades: list[FoldCascade]) -> None:
    """Give each cascade its ridges. Their penalties are chosen once, among the training rows of the largest fold."""
    designs = list(_designs(problem, recipe).values())
    largest = max(cascades, key=lambda cascade: len(cascade.fold.train))
    folds = [fold._replace(held_out=np.setdiff1d(largest.fold.train, fold.train)) for fold in largest.inner_folds]
    penalties = each(lambda design: PENALTY_SHARE * choose_penalty(design, folds, largest.targets), designs)

    def factorise(cascade: FoldCascade) -> None:
        pairs = zip(designs, penalties, strict=True)
        cascade.ridges = [CrossFittedRidge(design, cascade.inner_folds, penalty) for design, penalty in pairs]

    each(factorise, cascades)


def _held_out(problem: Problem, by_fold: Sequence[np.ndarray]) -> np.ndarray:
    """From an (n, K) array for each fold, the rows that the fold holds out, in the order of `problem.held_out`."""
    return np.concatenate([values[fold.held_out] for fold, values in zip(problem.folds, by_fold, strict=True)])


def _blend(problem: Problem, members: list[list[np.ndarray]]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Non-negative least squares of the held-out rows' recorded tags on the members' rates.

    `members` has, for each fold, each member's (n, K) rate. Returns the weights from all held-out rows, and each
    fold's blend under the weights from the other folds' rows, so that no row has a say in its own score.
    """
    labels = cast(Recorded, problem.labels)
    moments = []
    for fold, rates in zip(problem.folds, members, strict=True):
        columns = np.array([values[fold.held_out].ravel() for values in (*rates, labels.observed)], float)
        cell_weight = np.repeat(labels.weight[fold.held_out], labels.n_outputs)
        moments.append((columns * cell_weight) @ columns.T)
    total = np.sum(moments, axis=0)
    n_scoring_folds = sum(len(fold.held_out) > 0 for fold in problem.folds)
    fold_weights = [_least_squares(total - own if n_scoring_folds > 1 else total) for own in moments]
    return _least_squares(total), list(map(weighted_sum, fold_weights, members, strict=False))


def _least_squares(moments: np.ndarray) -> np.ndarray:
    """The w ≥ 0 that minimises |Aw − y|², given [A y]ᵀ[A y]. With AᵀA = LLᵀ, that is also |Lᵀw − L⁻¹Aᵀy|²."""
    gram, cross = moments[:-1, :-1], moments[:-1, -1]
    penalty = BLEND_PENALTY * (gram.diagonal().mean() or 1)
    root = np.linalg.cholesky(gram + penalty * np.eye(len(gram)))
    return nnls(root.T, np.linalg.solve(root, cross))[0]


def _improves(problem: Problem, before: np.ndarray, after: np.ndarray) -> bool:
    """A paired test on the held-out rows' Brier scores, in which a group of rows counts as one observation."""
    labels = cast(Recorded, problem.held_out_labels)

    def brier_score(scores: np.ndarray) -> np.ndarray:
        chance_of_record = labels.propensity * labels.target.probability(scores)
        return np.square(chance_of_record - labels.observed).sum(axis=1)

    gain_by_row = labels.weight * (brier_score(before) - brier_score(after))
    group = np.unique(problem.splitter.groups[problem.held_out], return_inverse=True)[1]
    gain_by_group = np.bincount(group, gain_by_row)
    standard_error = np.sqrt(len(gain_by_group) * gain_by_group.var())
    return bool(gain_by_group.sum() > LEAST_GAIN * standard_error)


def _complete(
    problem: Problem, cascades: list[FoldCascade], rates: list[np.ndarray], readout: Readout, theta: float
) -> np.ndarray:
    """Work out every fold's complement. Returns (n, K) the held-out belief in each cell, given the row's tags.

    A row that no fold holds out, as the earliest are with a split by time, gets its belief from an inner fold.
    """
    labels = cast(Recorded, problem.labels)

    def complete(pair: tuple[FoldCascade, np.ndarray]) -> np.ndarray:
        cascade, rate = pair
        return cascade.complete(labels, rate, readout.scores(rate).astype(np.float32), theta)

    shifts = each(complete, zip(cascades, rates, strict=True))
    scores = np.tile(labels.initial_scores(), (labels.n_rows, 1))
    for fold, rate, shift in zip(problem.folds, rates, shifts, strict=True):
        rows = np.setdiff1d(fold.train, problem.held_out)
        shifted = readout.scores(rate[rows]) + shift[rows]
        scores[rows] = shifted
    scores[problem.held_out] = readout.scores(_held_out(problem, rates)) + _held_out(problem, shifts)
    return labels.posterior(scores)


class _ModelBuilder:
    """Merges the predicting folds' layers into one cascade: their trees are pooled and their ridges averaged."""

    def __init__(self, problem: Problem, designs: list[Design]) -> None:
        self.folds, self.designs = problem.folds, designs
        self.forests: list[tuple[Forest, ...]] = []
        self.coefficients: list[np.ndarray] = [np.empty((design.matrix.shape[1], 0), np.float32) for design in designs]
        self.weights: list[np.ndarray] = []

    def add_layer(self, grown: list[FoldLayer], weights: np.ndarray, readout: Readout) -> BlendedCascade:
        predicting = [layer for layer, fold in zip(grown, self.folds, strict=True) if fold.predicts]
        self.forests.append(tuple(map(Forest.pool, zip(*(layer.forests for layer in predicting), strict=True))))
        for k, earlier in enumerate(self.coefficients):
            mean = np.mean([layer.ridge_coefficients[k] for layer in predicting], axis=0)
            self.coefficients[k] = np.hstack([earlier, mean])
        self.weights.append(weights)
        ridges = tuple(map(Design.model, self.designs, self.coefficients, strict=False))
        return BlendedCascade(tuple(self.forests), ridges, np.array(self.weights), readout)


def _members(depths: list[Depth]) -> list[Member]:
    """Every forest and ridge of the layers that are used, with its share of the final rate."""
    cascade = depths[-1].cascade
    weights = cascade.weights[:, 1:].copy()
    for depth in range(1, len(weights)):
        weights[:depth] *= cascade.weights[depth, 0]
    shares = weights / (weights.sum() or 1)
    return [
        Member(f"{name}, layer {number}", cascade.readout.scores(rate), float(share), number)
        for number, (depth, layer_shares) in enumerate(zip(depths, shares, strict=True), 1)
        for (name, rate), share in zip(depth.member_rates.items(), layer_shares, strict=True)
    ]
