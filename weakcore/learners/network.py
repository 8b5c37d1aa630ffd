"""A small neural network on the weak likelihood, in NumPy: ReLU layers, trained on noisy inputs.

scikit-learn's `MLPClassifier` can't take another loss. On small batches NumPy's calls cost more than its sums, so the
networks of several folds are trained as one stack: their arrays have a leading axis of length n_folds.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.lib.stride_tricks import sliding_window_view

from weakcore.learners.adam import UPKEEP_EVERY, AveragedAdam
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.scaling import Scaler
from weakcore.splits.splitter import Fold

Layers = tuple[np.ndarray, ...]
"""Each layer's weights, of shape (n_inputs + 1, n_outputs), with its biases as the last row."""

SCORED_ROWS = 1024
"""Rows are scored in blocks whose hidden layers stay in the processor's cache."""
NOISE_POOL = 2**17
"""Drawing fresh noise would take longer than a step, so it is drawn once and read at random offsets."""
GAP_ROWS, MOST_NEIGHBOURS = 100, 2000
"""The gap is the median over so many rows, among at most so many others."""
ROWS_PER_RARE_LABEL, LEAST_BATCHES_AN_EPOCH = 3, 4
"""An epoch takes every row with the rarer label, and twice as many of the others."""
CHECKPOINT_POWER = 1.5
"""Checkpoint k of m comes after (k / m) to this power of the steps: closer together early, when the loss moves most."""


def forward(layers: Layers, Z: np.ndarray) -> list[np.ndarray]:
    """The input, each hidden layer's output, and the scores."""
    activations = [Z]
    for depth, layer in enumerate(layers, 1):
        output = activations[-1] @ layer[..., :-1, :]
        output += layer[..., -1:, :]
        activations.append(output if depth == len(layers) else np.maximum(output, 0, out=output))
    return activations


def backward(layers: Layers, activations: list[np.ndarray], gradient: np.ndarray, out: Layers) -> None:
    """Back-propagate the gradient at the scores, and write that of each layer into `out`."""
    ones = np.ones(gradient.shape[-2], gradient.dtype)
    for depth in reversed(range(len(layers))):
        np.matmul(activations[depth].mT, gradient, out=out[depth][..., :-1, :])
        np.matmul(ones, gradient, out=out[depth][..., -1, :])
        if depth:
            back = layers[depth][..., :-1, :].mT
            gradient = gradient @ back if gradient.shape[-1] > 1 else gradient * back  # matmul is slow on one column
            gradient *= activations[depth] > 0


def network_scores(layers: Layers, Z: np.ndarray) -> np.ndarray:
    blocks = np.array_split(Z, len(Z) // SCORED_ROWS + 1)
    return np.concatenate([forward(layers, block)[-1] for block in blocks])


def neighbour_gap(Z: np.ndarray, n_examples: int, rng: np.random.Generator) -> float:
    """The usual distance, per column, from a row to its nearest other among as many as the labels point to.

    Noise on this scale fills the gaps between labelled rows without blurring classes.
    """
    n_rows, n_features = Z.shape
    n_neighbours = min(n_rows, int(np.clip(n_examples, GAP_ROWS, MOST_NEIGHBOURS)))
    sample = Z[rng.choice(n_rows, n_neighbours, replace=False)]
    squared_norms = np.einsum("ij,ij->i", sample, sample)
    squared_distances = squared_norms[:GAP_ROWS, None] + squared_norms - 2 * sample[:GAP_ROWS] @ sample.T
    np.fill_diagonal(squared_distances, np.inf)
    between_unrelated_rows = 2 * n_features
    squared_gap = np.median(squared_distances.min(axis=1)).clip(0, between_unrelated_rows)
    return float(np.sqrt(squared_gap / n_features))


class Networks(Struct, frozen=True, eq=False):
    """The mean of the folds' networks."""

    scaler: Scaler
    networks: tuple[Layers, ...]

    def scores(self, X: np.ndarray) -> np.ndarray:
        """The last layer sums in float64, since in float32 BLAS rounds a row by its place among the others."""
        Z = self.scaler.transform(X)
        return np.mean([network_scores((*hidden, last.astype(float)), Z) for *hidden, last in self.networks], axis=0)


class NetworkSettings(NamedTuple):
    hidden_units: tuple[int, ...]
    n_steps: int
    batch_rows: int
    n_checkpoints: int
    learning_rate: float
    noise: float
    """On the inputs, as a share of the `neighbour_gap`."""


class Network(Learner):
    """Minimises the loss at z + noise, plus the labels' penalty on indecision. A stage is a checkpoint."""

    name = "neural network"
    cost = 6

    def __init__(self, problem: Problem, scaler: Scaler, settings: NetworkSettings) -> None:
        super().__init__(problem)
        labels = problem.labels
        self.settings, self.n_stages = settings, settings.n_checkpoints
        self.scaler, self.Z = scaler, scaler.transform(problem.X)
        widths = [self.Z.shape[1], *settings.hidden_units, labels.n_outputs]
        self.shapes = [(n_inputs + 1, n_outputs) for n_inputs, n_outputs in pairwise(widths)]

        # A step takes at least one whole bag, so bags that are larger than a batch get fewer steps.
        batches_a_bag = labels.n_rows / (labels.units.max() + 1) / settings.batch_rows
        self.n_steps = max(int(settings.n_steps / max(batches_a_bag, 1)), UPKEEP_EVERY * self.n_stages)
        gap = neighbour_gap(self.Z, int(labels.n_examples), problem.rng(Stream.NETWORK_NOISE))
        self.noise_scale = gap * settings.noise

    def train(self, fold: Fold) -> Iterator[Stage]:
        return (stage for [stage] in self._train_stack([fold]))

    def train_folds(self) -> list[Iterator[Sequence[Stage]]]:
        """Two stacks, however many cores there are."""
        folds = self.problem.folds
        half = ceil(len(folds) / 2)
        return [self._train_stack(stack) for stack in (folds[:half], folds[half:]) if stack]

    def merge(self, models: Sequence[Layers]) -> Networks:
        return Networks(self.scaler, tuple(models))

    def _train_stack(self, folds: Sequence[Fold]) -> Iterator[Sequence[Stage]]:
        rngs = [self.problem.rng(Stream.NETWORK, fold.number) for fold in folds]
        optimiser = AveragedAdam(self._initial_weights(rngs), self.settings.learning_rate)
        gradient = np.zeros_like(optimiser.weights)
        layers, layer_gradients = self._as_layers(optimiser.weights), self._as_layers(gradient)
        passes = self._forward_passes(folds, rngs, layers)
        held_out = [self.Z[fold.held_out] for fold in folds]
        for checkpoint in range(1, self.n_stages + 1):
            while optimiser.n_steps < self.n_steps * (checkpoint / self.n_stages) ** CHECKPOINT_POWER:
                self.problem.check_cancelled()
                activations, gradient_at_scores = next(passes)
                backward(layers, activations, gradient_at_scores, out=layer_gradients)
                optimiser.step(gradient)
            networks = map(self._as_layers, optimiser.average.copy())
            yield [
                Stage(partial(network_scores, network, Z), partial(tuple, network))
                for network, Z in zip(networks, held_out, strict=True)
            ]

    def _as_layers(self, flat: np.ndarray) -> Layers:
        """Views into an array whose last axis holds all of a network's weights."""
        ends = np.cumsum([np.prod(shape) for shape in self.shapes])
        parts = np.split(flat, ends[:-1], axis=-1)
        return tuple(part.reshape(*flat.shape[:-1], *shape) for part, shape in zip(parts, self.shapes, strict=True))

    def _initial_weights(self, rngs: Sequence[np.random.Generator]) -> np.ndarray:
        """Hidden weights have variance 1 / n_inputs. The last layer gives the labels' initial scores."""
        weights = np.zeros((len(rngs), sum(np.prod(shape) for shape in self.shapes)), np.float32)
        *hidden, last = self._as_layers(weights)
        for stack in hidden:
            for layer, rng in zip(stack, rngs, strict=True):
                layer[:-1] = rng.standard_normal(layer[:-1].shape, np.float32) * np.sqrt(1.0 / len(layer))
        last[:, -1] = self.problem.labels.initial_scores()
        return weights

    def _forward_passes(
        self, folds: Sequence[Fold], rngs: Sequence[np.random.Generator], layers: Layers
    ) -> Iterator[tuple[list[np.ndarray], np.ndarray]]:
        """The activations on each fold's next batch, and the gradient at the scores.

        Shorter batches are padded with rows that have no gradient.
        """
        n_rows, n_features = self.Z.shape
        # Each fold reads its own copy of the labels, so that a bag in two folds' batches stays two bags.
        labels = self.problem.training_labels.tile(len(folds))
        fold_index = np.arange(len(folds))[:, None]
        pool = np.stack([rng.standard_normal(NOISE_POOL + n_features, np.float32) for rng in rngs])
        noise_at_offset = sliding_window_view(pool * np.float32(self.noise_scale), n_features, axis=1)

        for batches in zip(*map(self._batches, folds, rngs, strict=False), strict=True):
            batch_rows, batch_weights = zip(*batches, strict=True)
            sizes = np.array([len(rows) for rows in batch_rows])
            is_real = np.arange(sizes.max()) < sizes[:, None]
            rows, offsets = np.zeros((2, *is_real.shape), int)
            rows[is_real] = np.concatenate(batch_rows)
            drawn = [rng.integers(NOISE_POOL + 1, size=size) for rng, size in zip(rngs, sizes, strict=True)]
            offsets[is_real] = np.concatenate(drawn)

            activations = forward(layers, self.Z[rows] + noise_at_offset[fold_index, offsets])
            scores = activations[-1][is_real]
            batch_labels = labels.take((rows + n_rows * fold_index)[is_real], np.concatenate(batch_weights))
            gradient = np.zeros_like(activations[-1])
            gradient[is_real] = batch_labels.gradient(scores) + batch_labels.entropy_gradient(scores)
            yield activations, gradient

    def _batches(self, fold: Fold, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows and their weights, in whole bags, epoch after epoch without end."""
        batch_rows = self.settings.batch_rows
        n_marked = int(self.problem.labels.is_marked[fold.train].sum())
        n_rarer = min(n_marked, len(fold.train) - n_marked)
        epoch_rows = max(ROWS_PER_RARE_LABEL * n_rarer or n_marked, LEAST_BATCHES_AN_EPOCH * batch_rows)
        while True:
            rows, labels = self.problem.subsample(fold.train, epoch_rows, rng)
            shuffled_unit = rng.permutation(labels.units.max() + 1)[labels.units]
            order = np.argsort(shuffled_unit)
            unit_in_order = shuffled_unit[order]
            n_batches = max(1, round(len(rows) / batch_rows))
            first_units = unit_in_order[:: ceil(len(rows) / n_batches)]
            starts = np.unique(np.searchsorted(unit_in_order, first_units))
            for batch in np.split(order, starts[1:]):
                yield rows[batch], labels.weight[batch]
