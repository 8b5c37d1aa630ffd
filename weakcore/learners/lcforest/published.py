"""LCForest as published (Wang, Yang and Li, AAAI 2020), as far as docs/published.md could piece it together.

A row's recorded tags vote on its neighbours' complement, from which the next layer learns. So from the second layer
on, the cascade's own cross-validation has seen the rows that it scores. The held-out scores therefore come from
further cascades, with smaller forests, each grown on the training rows of one fold.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import cast

import numpy as np

from weakcore.events import Layer
from weakcore.labels.recorded.likelihood import Recorded
from weakcore.learners.callback import Callback
from weakcore.learners.forest import Forest, TreeGrower, TreeSettings
from weakcore.learners.lcforest.cascade import VotingCascade
from weakcore.learners.lcforest.complement import Complement
from weakcore.learners.lcforest.fold import inner_folds
from weakcore.learners.lcforest.progress import report_layer
from weakcore.learners.lcforest.tice import quarters, tice
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.step import Learned, Step
from weakcore.settings import Settings
from weakcore.splits.splitter import Fold

MOST_LAYERS, N_TREES, N_FOLDS = 10, 100, 5
N_FORESTS = 4
"""Two random forests, then two completely random ones."""
MOST_SPLIT_TAGS, SKETCH = 24, 12
"""With more tags than this, splitting on all of them would take hours."""
LEAST_SCORING_TREES = 4
"""For each fold of a cascade that serves only to score. With fewer, its votes would be too coarse to compare with θ."""
JUST_UNDER = 1e-6
"""A prediction must pass the threshold, and a vote that just reaches θ counts."""


def learn(problem: Problem, settings: Settings, callback: Callback) -> Learned:
    """The last layer predicts."""
    most_layers, layers = settings.rounds or MOST_LAYERS, []
    report_layer(callback, None, most_layers)
    for step, model in _grow(problem, settings):  # noqa: B007
        report_layer(callback, step, most_layers)
        layers.append(cast(Layer, step.layer))
    return Learned(model, step.problem.labels, step.held_out_scores(), [], step.threshold, tuple(layers))


def steps(problem: Problem, settings: Settings) -> Iterator[Step]:
    """A cascade for a curve to compare with."""
    return (step for step, _ in _grow(problem, settings))


def _grow(problem: Problem, settings: Settings) -> Iterator[tuple[Step, VotingCascade]]:
    """Layer after layer, until every tag's flag is set."""
    labels, n_trees = cast(Recorded, problem.labels), settings.trees or N_TREES
    bounded = _with_tice_frequencies(problem, labels)
    # The method needs a vote on every row. The problem's folds give one, unless they go by time.
    holds_out_all = len(problem.held_out) == len(problem.X)
    own_folds = problem.without_refit().folds if holds_out_all else inner_folds(problem, problem.folds[-1], N_FOLDS)
    cascade = _Cascade(problem, bounded, settings.theta, own_folds, n_trees)
    nested_rates = enumerate(_nested_rates(problem, bounded, settings.theta, n_trees), 1)
    layers = []
    for number in range(1, (settings.rounds or MOST_LAYERS) + 1):
        forests, votes, layer = cascade.grow_layer(problem.rng(Stream.CASCADE_LAYER, number))
        layers.append(forests)
        last_layer_only = np.r_[np.zeros(N_FORESTS * (number - 1)), np.full(N_FORESTS, 1 / N_FORESTS)]
        model = VotingCascade(tuple(layers), last_layer_only)

        if number == 1 and holds_out_all:  # no complement has been made yet, so these votes are honest
            held_out_rate = votes[:, problem.held_out].mean(axis=0)
        else:
            held_out_rate = next(rate for depth, rate in nested_rates if depth == number)
        scores = labels.target.link(held_out_rate)
        if number == 1:  # TIcE gives only a lower bound, which is too loose to estimate scores with
            problem = replace(problem, labels=labels.fit_parameters(labels.take(problem.held_out), scores))

        threshold = settings.theta - JUST_UNDER
        step = Step(number, problem, scores.view, model.scores, calibrated=True, threshold=threshold, layer=layer)
        yield replace(step, votes=votes[:, problem.held_out]), model
        if layer.flagged.all():
            return


def _nested_rates(problem: Problem, labels: Recorded, theta: float, n_trees: int) -> Iterator[np.ndarray]:
    """Layer after layer, the mean vote on each held-out row by a cascade that is grown without its fold."""
    folds = problem.without_refit().folds
    fewer_trees = max(n_trees // N_FOLDS, LEAST_SCORING_TREES)
    cascades = [_Cascade(problem, labels, theta, inner_folds(problem, fold, N_FOLDS), fewer_trees) for fold in folds]
    for number in count(1):
        rates = []
        for fold, cascade in zip(folds, cascades, strict=True):
            _, votes, _ = cascade.grow_layer(problem.rng(Stream.CASCADE_LAYER, number, 1 + fold.number))
            rates.append(votes[:, fold.held_out].mean(axis=0))
        yield np.concatenate(rates)


class _Cascade:
    """The published cascade on the rows that its folds train on. Other rows get votes, and have no say."""

    def __init__(self, problem: Problem, labels: Recorded, theta: float, folds: Sequence[Fold], n_trees: int) -> None:
        self.problem, self.folds, self.n_trees = problem, folds, n_trees
        self.rows = np.unique(np.concatenate([fold.train for fold in folds]))
        self.complement = Complement(labels.take(self.rows), theta, stops_at_bound=False)
        self._earlier_votes = np.empty((0, labels.n_rows, labels.n_outputs), np.float32)

    def grow_layer(self, rng: np.random.Generator) -> tuple[tuple[Forest, ...], np.ndarray, Layer]:
        """The forests, their held-out votes of shape (N_FORESTS, n, K), and the complement that these give."""
        problem = self.problem
        inputs = np.hstack([problem.X, *self._earlier_votes])
        targets = np.zeros(self._earlier_votes.shape[1:], bool)
        targets[self.rows] = self.complement.tagged
        grower = TreeGrower(inputs, targets, problem.labels.weight, problem.check_cancelled)
        root, sketch = int(np.sqrt(inputs.shape[1])), SKETCH if targets.shape[1] > MOST_SPLIT_TAGS else None
        random = TreeSettings(random_thresholds=False, max_features=root, min_samples_leaf=1, sketch=sketch)
        completely_random = TreeSettings(random_thresholds=True, max_features=1, min_samples_leaf=1, sketch=sketch)
        grown = [
            self._grow_forest(grower, settings, int(rng.integers(2**31)))
            for settings in (random, random, completely_random, completely_random)
        ]
        self._earlier_votes = votes = np.array([votes for _, votes in grown])
        layer = self.complement.update(votes[:, self.rows].min(axis=0))
        return tuple(forest for forest, _ in grown), votes, layer.in_table(self.rows)

    def _grow_forest(self, grower: TreeGrower, settings: TreeSettings, seed: int) -> tuple[Forest, np.ndarray]:
        """A whole forest on every fold. An equal share of each makes the one that is kept, at a fifth of the size."""

        def draw_rows(tree: int, train: np.ndarray) -> np.ndarray:
            return train if settings.random_thresholds else self.problem.rng(seed, tree).choice(train, len(train))

        return grower.cross_fit(self.folds, settings, self.n_trees * len(self.folds), draw_rows, seed, self.n_trees)


def _with_tice_frequencies(problem: Problem, labels: Recorded) -> Recorded:
    """TIcE takes no weights, so a weighted sample is first resampled in proportion to them."""
    if labels.has_parameters:
        return labels
    rows = np.arange(labels.n_rows)
    if np.ptp(labels.weight):
        rows = problem.rng(Stream.TICE).choice(rows, len(rows), p=labels.weight / labels.weight.sum())
    bins, frequency = quarters(problem.X[rows]), np.empty(labels.n_outputs)
    for tag in range(labels.n_outputs):
        problem.check_cancelled()
        frequency[tag] = tice(bins, labels.observed[rows, tag], problem.rng(Stream.TICE, tag))
    return labels.with_frequency(frequency)
