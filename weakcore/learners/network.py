"""A small neural network in NumPy: ReLU layers, Adam, noisy inputs, and a running average of the weights."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from msgspec import Struct

from weakcore.labels.base import WeakLabels
from weakcore.learners.folds import Fold, Problem
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.scaling import Scaler

Layers = tuple[np.ndarray, ...]
"""Each layer's weights, with its biases as the last row."""


def forward(layers: Layers, Z: np.ndarray) -> list[np.ndarray]:
    """The input, each hidden layer's output, and the scores."""
    outputs = [Z]
    for depth, layer in enumerate(layers, 1):
        out = outputs[-1] @ layer[:-1]
        out += layer[-1]
        outputs.append(out if depth == len(layers) else np.maximum(out, 0, out=out))
    return outputs


def backward(layers: Layers, outputs: list[np.ndarray], gradient: np.ndarray, slopes: Layers) -> None:
    """Write into `slopes` the derivative of each layer, given that of the scores."""
    for depth in reversed(range(len(layers))):
        np.matmul(outputs[depth].T, gradient, out=slopes[depth][:-1])
        np.matmul(np.ones(len(gradient), gradient.dtype), gradient, out=slopes[depth][-1])
        if depth:
            gradient = np.dot(gradient, layers[depth][:-1].T)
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
        self.shapes = [(a + 1, b) for a, b in pairwise([self.Z.shape[1], *hidden, problem.labels.width])]
        self.batch, self.stages, self.rate = batch, stages, rate
        oversize = problem.labels.n / (problem.labels.unit.max() + 1) / batch  # a step takes at least one whole bag
        self.steps = max(int(steps / max(oversize, 1)), 4 * stages)
        gaps = 0.7 if problem.labels.incomplete else 0.5  # a few marked rows are easier to memorise
        self.noise = gaps * neighbour_gap(self.Z, problem.labels.evidence, problem.rng(4))

    def _layers(self, flat: np.ndarray) -> Layers:
        parts = np.split(flat, np.cumsum([a * b for a, b in self.shapes])[:-1])
        return tuple(part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True))

    def _batches(self, fold: Fold, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, WeakLabels]]:
        """Whole bags at a time, without end.

        Each pass takes all rows with the rarer label and a fresh few of the rest.
        """
        marked = int(self.problem.labels.face[fold.train].any(1).sum())
        budget = max(3 * min(marked, len(fold.train) - marked) or marked, 4 * self.batch)
        while True:
            rows, labels = self.problem.sample(fold.train, budget, rng)
            turn = rng.permutation(labels.unit.max() + 1)[labels.unit]
            order = np.argsort(turn)
            turn = turn[order]
            cuts = np.unique(np.searchsorted(turn, turn[:: -(-len(rows) // max(1, round(len(rows) / self.batch)))]))
            for part in np.split(order, cuts[1:]):
                yield rows[part], labels.take(part)

    def train(self, fold: Fold) -> Iterator[Stage]:
        rng, width = self.problem.rng(3, fold.number), self.Z.shape[1]
        weights, slope, momentum, energy, scratch = np.zeros((5, sum(a * b for a, b in self.shapes)), np.float32)
        layers, slopes = self._layers(weights), self._layers(slope)
        for layer in layers[:-1]:
            layer[:-1] = rng.standard_normal(layer[:-1].shape, np.float32) * np.sqrt(1.0 / len(layer))
        layers[-1][-1] = self.problem.labels.start()
        average, batches, step, held = weights.copy(), self._batches(fold, rng), 0, self.Z[fold.held]
        noise = rng.standard_normal(2**17 + width, np.float32) * np.float32(
            self.noise
        )  # drawn once and read at random offsets
        noise_rows = np.lib.stride_tricks.sliding_window_view(noise, width)
        for stage in range(1, self.stages + 1):
            while step < self.steps * (stage / self.stages) ** 1.5:
                step += 1
                self.problem.pulse()
                rows, labels = next(batches)
                outputs = forward(layers, self.Z[rows] + noise_rows[rng.integers(len(noise_rows), size=len(rows))])
                backward(layers, outputs, labels.gradient(outputs[-1]) + labels.sharpening(outputs[-1]), slopes)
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
            snapshot = self._layers(average.copy())
            yield Stage(partial(network_scores, snapshot, held), partial(tuple, snapshot))

    def merge(self, models: Sequence[Layers]) -> Networks:
        return Networks(self.scaler, tuple(models))
