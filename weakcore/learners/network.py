"""A small neural network in NumPy: ReLU layers, Adam, noisy inputs, and a running average of the weights."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from msgspec import Struct
from numpy.lib.stride_tricks import sliding_window_view

from weakcore.learners.learner import Learner, Stage
from weakcore.learners.problem import Problem
from weakcore.learners.scaling import Scaler
from weakcore.splits.splitter import Fold

Layers = tuple[np.ndarray, ...]
"""Each layer's weights, with its biases as the last row. In training they are stacks, of one network a fold."""
Pass = tuple[list[np.ndarray], np.ndarray]
"""Every layer's output, and the gradient at the scores."""
NOISE = 2**17


def forward(layers: Layers, Z: np.ndarray) -> list[np.ndarray]:
    """The input, each hidden layer's output, and the scores."""
    outputs = [Z]
    for depth, layer in enumerate(layers, 1):
        out = outputs[-1] @ layer[..., :-1, :]
        out += layer[..., -1:, :]
        outputs.append(out if depth == len(layers) else np.maximum(out, 0, out=out))
    return outputs


def backward(layers: Layers, outputs: list[np.ndarray], gradient: np.ndarray, slopes: Layers) -> None:
    """Write into `slopes` the derivative of each layer, given that of the scores."""
    for depth in reversed(range(len(layers))):
        np.matmul(outputs[depth].mT, gradient, out=slopes[depth][..., :-1, :])
        np.matmul(np.ones(gradient.shape[-2], gradient.dtype), gradient, out=slopes[depth][..., -1, :])
        if depth:
            back = layers[depth][..., :-1, :].mT
            gradient = gradient @ back if gradient.shape[-1] > 1 else gradient * back  # matmul is slow on one column
            gradient *= outputs[depth] > 0


def network_scores(layers: Layers, Z: np.ndarray) -> np.ndarray:
    return np.concatenate([forward(layers, part)[-1] for part in np.array_split(Z, len(Z) // 1024 + 1)])


def neighbour_gap(Z: np.ndarray, among: int, rng: np.random.Generator) -> float:
    """The usual distance per column from a row to its nearest other.

    Noise on this scale fills gaps without blurring classes.
    """
    sample = Z[rng.choice(len(Z), min(len(Z), int(np.clip(among, 100, 2000))), replace=False)]
    squares = np.einsum("ij,ij->i", sample, sample)
    distances = squares[:100, None] + squares - 2 * sample[:100] @ sample.T
    np.fill_diagonal(distances, np.inf)
    return float(np.sqrt(np.median(distances.min(1)).clip(0, 2 * Z.shape[1]) / Z.shape[1]))


class Networks(Struct, frozen=True, eq=False, tag="networks"):
    scaler: Scaler
    networks: tuple[Layers, ...]

    def scores(self, X: np.ndarray) -> np.ndarray:
        Z = self.scaler.transform(X)
        return np.mean([network_scores(layers, Z) for layers in self.networks], axis=0)


class Network(Learner):
    name = "neural network"
    cost = 6

    def __init__(
        self, problem: Problem, scaler: Scaler, hidden: Sequence[int], steps: int, batch: int, stages: int, rate: float
    ) -> None:
        super().__init__(problem)
        self.scaler, self.Z = scaler, scaler.transform(problem.X)
        self.shapes = [(a + 1, b) for a, b in pairwise([self.Z.shape[1], *hidden, problem.labels.n_outputs])]
        self.batch, self.stages, self.rate = batch, stages, rate
        oversize = (
            problem.labels.n_rows / (problem.labels.units.max() + 1) / batch
        )  # a step takes at least one whole bag
        self.steps = max(int(steps / max(oversize, 1)), 4 * stages)
        gaps = 0.7 if problem.labels.hides_positives else 0.5  # a few marked rows are easier to memorise
        self.noise = gaps * neighbour_gap(self.Z, problem.labels.n_labels, problem.rng(4))

    def _layers(self, flat: np.ndarray) -> Layers:
        parts = np.split(flat, np.cumsum([a * b for a, b in self.shapes])[:-1], axis=-1)
        return tuple(part.reshape(*flat.shape[:-1], *shape) for part, shape in zip(parts, self.shapes, strict=True))

    def _batches(self, fold: Fold, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows and their weights, whole bags at a time, without end.

        Each pass takes all rows with the rarer label and a fresh few of the rest.
        """
        marked = int(self.problem.labels.is_marked[fold.train].sum())
        budget = max(3 * min(marked, len(fold.train) - marked) or marked, 4 * self.batch)
        while True:
            rows, labels = self.problem.subsample(fold.train, budget, rng)
            turn = rng.permutation(labels.units.max() + 1)[labels.units]
            order = np.argsort(turn)
            turn = turn[order]
            cuts = np.unique(np.searchsorted(turn, turn[:: -(-len(rows) // max(1, round(len(rows) / self.batch)))]))
            for part in np.split(order, cuts[1:]):
                yield rows[part], labels.weight[part]

    def train(self, fold: Fold) -> Iterator[Stage]:
        return (stage for [stage] in self._train([fold]))

    def teams(self) -> list[Iterator[Sequence[Stage]]]:
        """Two stacks of networks. On small batches NumPy's calls cost more than its sums, so folds share them."""
        folds, half = self.problem.folds, -(-len(self.problem.folds) // 2)
        return [self._train(team) for team in (folds[:half], folds[half:]) if team]

    def _gradients(self, folds: Sequence[Fold], rngs: list[np.random.Generator], layers: Layers) -> Iterator[Pass]:
        """A forward pass on each fold's next batch. Shorter batches are padded with rows that have no gradient."""
        (n, width), labels = self.Z.shape, self.problem.training_labels.tile(len(folds))
        # Noise is drawn once and read at random offsets.
        noise = np.stack([rng.standard_normal(NOISE + width, np.float32) for rng in rngs]) * np.float32(self.noise)
        noise_rows, place = sliding_window_view(noise, width, axis=1), np.arange(len(folds))[:, None]
        for batches in zip(*map(self._batches, folds, rngs), strict=True):
            parts, weights = zip(*batches, strict=True)
            sizes = np.array([len(part) for part in parts])
            real = np.arange(sizes.max()) < sizes[:, None]
            rows, offsets = np.zeros((2, *real.shape), int)
            rows[real] = np.concatenate(parts)
            offsets[real] = np.concatenate(
                [rng.integers(NOISE + 1, size=k) for rng, k in zip(rngs, sizes, strict=True)]
            )
            outputs = forward(layers, self.Z[rows] + noise_rows[place, offsets])
            own, scores = labels.take((rows + n * place)[real], np.concatenate(weights)), outputs[-1][real]
            gradient = np.zeros_like(outputs[-1])
            gradient[real] = own.gradient(scores) + own.entropy_gradient(scores)
            yield outputs, gradient

    def _train(self, folds: Sequence[Fold]) -> Iterator[Sequence[Stage]]:
        rngs, size = [self.problem.rng(3, fold.number) for fold in folds], sum(a * b for a, b in self.shapes)
        weights, slope, momentum, energy, scratch = np.zeros((5, len(folds), size), np.float32)
        layers, slopes = self._layers(weights), self._layers(slope)
        for stack in layers[:-1]:
            for layer, rng in zip(stack, rngs, strict=True):
                layer[:-1] = rng.standard_normal(layer[:-1].shape, np.float32) * np.sqrt(1.0 / len(layer))
        layers[-1][:, -1] = self.problem.labels.initial_scores()
        average, passes, step = weights.copy(), self._gradients(folds, rngs, layers), 0
        held = [self.Z[fold.held_out] for fold in folds]
        for stage in range(1, self.stages + 1):
            while step < self.steps * (stage / self.stages) ** 1.5:
                step += 1
                self.problem.check_cancelled()
                backward(layers, *next(passes), slopes)
                slope += 1e-12  # keeps idle weights' moments out of the slow denormal range
                momentum *= 0.9
                momentum += slope
                energy *= 0.99
                energy += np.square(slope, out=scratch)
                np.divide(momentum, np.sqrt(energy, out=scratch), out=scratch)
                scratch *= self.rate * np.sqrt(1 - 0.99**step).item() / (1 - 0.9**step)
                weights -= scratch
                if step % 4 == 0 or step < 4:
                    weights *= 1 - 4 * self.rate * 0.1
                    average += min(1, 24 / step) * (weights - average)
            snapshots = zip(map(self._layers, average.copy()), held, strict=True)
            yield [Stage(partial(network_scores, own, Z), partial(tuple, own)) for own, Z in snapshots]

    def merge(self, models: Sequence[Layers]) -> Networks:
        return Networks(self.scaler, tuple(models))
