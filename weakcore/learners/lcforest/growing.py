"""Growing LCForest: each layer learns from the features, the last layer's votes and its label complement."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np
from scipy.optimize import nnls

from weakcore.labels.recorded.likelihood import Recorded
from weakcore.learners.blend import Mix
from weakcore.learners.callback import Callback
from weakcore.learners.lcforest.cascade import Cascade, Readout
from weakcore.learners.lcforest.complement import Complement
from weakcore.learners.lcforest.layers import bagged_forests, most_layers, published_forests, ridges
from weakcore.learners.lcforest.tice import quarters, tice
from weakcore.learners.problem import Problem
from weakcore.learners.step import Learned, Member, Step
from weakcore.settings import Settings

DEEP_SHARE = 0.2


class Depth(NamedTuple):
    """The cascade after one layer, and the held-out output of each member that its weights choose among."""

    step: Step
    cascade: Cascade
    outputs: dict[str, np.ndarray]


def learn(problem: Problem, settings: Settings, callback: Callback) -> Learned:
    """As published, the last layer predicts. Otherwise the depth with the best held-out likelihood does."""
    most, history = most_layers(problem, settings), []
    callback.on_progress(0.03, "Growing layer 1")
    for depth in _grow(problem, settings):
        callback.on_step(depth.step)
        callback.on_progress(
            0.03 + 0.89 * depth.step.number / most, f"Growing layer {min(depth.step.number + 1, most)}"
        )
        history.append(depth)
    labels, members = cast(Recorded, depth.step.problem.labels), []
    if depth.outputs:
        depth = min(history, key=lambda depth: depth.step.problem.held_out_labels.loss(depth.step.held_out_scores()))
        readout, shares = (
            cast(Readout, depth.cascade.readout),
            depth.cascade.weights / (depth.cascade.weights.sum() or 1),
        )
        for (name, output), share in zip(depth.outputs.items(), shares, strict=True):
            scores = readout.scores(_least_squares([output], labels)[1])
            members.append(Member(name, scores[problem.held_out], share, depth.step.number))
    layers = tuple(depth.step.layer for depth in history if depth.step.layer)
    return Learned(depth.cascade, labels, depth.step.held_out_scores(), members, depth.step.threshold, layers)


def steps(problem: Problem, settings: Settings) -> Iterator[Step]:
    """A cascade for a curve to compare with. On labels taken as complete every flag is set at once, after one layer."""
    return (depth.step for depth in _grow(problem, settings))


def _grow(problem: Problem, settings: Settings) -> Iterator[Depth]:
    published, labels = settings.preset == "published", cast(Recorded, problem.labels)
    smooth = {} if published else ridges(problem, settings)
    complement, inputs, layers = None, problem.X, []
    outputs: dict[str, np.ndarray] = {}
    for number in range(1, most_layers(problem, settings) + 1):
        targets = complement.labels if complement else labels.observed
        grown = (published_forests if published else bagged_forests)(problem, settings, inputs, targets, number)
        layers.append(tuple(forest for forest, _ in grown.values()))
        votes = rates = np.array([rate for _, rate in grown.values()])
        if published:
            if complement is None:
                # TIcE sets the bounds, as published. It is only a lower bound, and too loose to estimate scores with.
                complement = Complement(_by_tice(problem, labels), settings.theta, capped=False)
                labels = labels.fit_parameters(labels, labels.target.link(rates.mean(0)))
            cascade = Cascade(tuple(layers), (), np.r_[np.zeros(4 * number - 4), np.full(4, 0.25)], None)
            scores, threshold, members = (
                labels.target.link(rates.mean(0)),
                settings.theta - 1e-6,
                {},
            )  # reaching θ counts
        else:
            outputs |= {f"{name}, layer {number}": rate for name, (_, rate) in grown.items()}
            members = outputs | {name: rate for name, (_, rate) in smooth.items()}
            weights, rate = _least_squares(list(members.values()), labels)
            if complement is None:
                labels, shallow = labels.fit_parameters(labels, labels.target.link(rate)), weights
                complement = Complement(labels, settings.theta, capped=True)
            weights = _limit_depth(weights, shallow, len(grown))
            rate = Mix(weights, np.zeros(1), 0).scores(list(members.values()))
            readout = Readout.fit(labels, rate)
            cascade = Cascade(tuple(layers), tuple(model for model, _ in smooth.values()), weights, readout)
            scores = readout.scores(rate)
            threshold = _best_threshold(labels, labels.target.probability(scores))
            # A forest's rate tops out at the share of the true tags that it was shown, so θ applies to their ratio.
            shown = (complement.count(targets) / complement.bound.clip(1)).clip(labels.frequency, 1)
            votes = (rates / shown).clip(0, 1)
        held, layer = problem.held_out, complement.update(votes)
        step = Step(number, replace(problem, labels=labels), scores[held].view, cascade.scores, True)
        yield Depth(replace(step, threshold=threshold, layer=layer, votes=votes[:, held]), cascade, members)
        if layer.flagged.all():
            return
        inputs = np.hstack([problem.X, *rates])


def _by_tice(problem: Problem, labels: Recorded) -> Recorded:
    if labels.has_parameters:
        return labels
    rows = np.arange(labels.n_rows)
    if np.ptp(labels.weight):
        rows = problem.rng(7).choice(rows, len(rows), p=labels.weight / labels.weight.sum())
    codes, found = quarters(problem.X[rows]), np.empty(labels.n_outputs)
    for k in range(labels.n_outputs):
        problem.check_cancelled()
        found[k] = tice(codes, labels.observed[rows, k], problem.rng(7, k))
    return labels.with_frequency(found)


def _least_squares(outputs: list[np.ndarray], labels: Recorded) -> tuple[np.ndarray, np.ndarray]:
    """The non-negative weights with which held-out outputs come nearest to the recorded tags, and their mix."""
    A = np.array([output.ravel() for output in outputs])
    weighted = A * np.repeat(labels.weight.astype(np.float32), labels.n_outputs)
    gram = (weighted @ A.T).astype(float)
    root = np.linalg.cholesky(gram + (1e-3 * gram.diagonal().mean() + 1e-6) * np.eye(len(A)))
    weights = nnls(root.T, np.linalg.solve(root, weighted @ labels.observed.ravel().astype(np.float32)))[0]
    return weights, (weights.astype(np.float32) @ A).reshape((labels.n_rows, labels.n_outputs))


def _limit_depth(weights: np.ndarray, shallow: np.ndarray, forests: int) -> np.ndarray:
    """Move toward the first layer's own weights until deeper layers have no more than their share.

    A row's recorded tags vote on its neighbours' complement, from which the next layer learns. So deeper layers look
    better on held-out rows than they are on new ones.
    """
    extra = len(weights) - len(shallow)
    trust = DEEP_SHARE / max(weights[forests : forests + extra].sum() / (weights.sum() or 1), DEEP_SHARE)
    return trust * weights + (1 - trust) * np.insert(shallow, forests, np.zeros(extra))


def _best_threshold(labels: Recorded, probability: np.ndarray) -> float:
    """The threshold with the best estimated micro F1. With calibrated probabilities it is half that score."""
    threshold = 0.35
    for _ in range(3):
        predicted = probability > threshold
        hits = (labels.weight @ (predicted & labels.observed) / labels.frequency).sum()
        flagged, positive = (labels.weight @ predicted).sum(), labels.prior.sum() * labels.weight.sum()
        threshold = max(float(min(hits, flagged) / (flagged + positive + 1e-9)), 0.1)
    return threshold
