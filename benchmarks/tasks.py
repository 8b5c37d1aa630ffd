"""Synthetic weak-label tasks whose true labels are known, for the benchmarks and the tests."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.labels import KINDS
from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.candidates.likelihood import Candidates
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.noisy.likelihood import Votes
from weakcore.labels.reading import Truth
from weakcore.labels.targets import MULTICLASS

CLASSES = 4
COLUMNS = 8
TEST_ROWS = 4000


class Task(NamedTuple):
    frame: pd.DataFrame
    labels: WeakLabels
    truth: np.ndarray
    test_frame: pd.DataFrame
    test_truth: np.ndarray


def make_task(
    method: str, rows: int, seed: int = 0, apart: float = 4.0, biased: bool = False, **sliders: float
) -> Task:
    """Gaussian classes whose centres lie `apart` deviations from each other; at 0 the labels are unrelated to them.

    `biased` breaks the method's main assumption.
    """
    rng, kind, n = np.random.default_rng([seed, rows]), KINDS[method], rows + TEST_ROWS
    width = CLASSES if kind.target.has_names else 1
    if kind.target is MULTICLASS:
        truth = rng.integers(width, size=n)[:, None] == np.arange(width)
        shift = apart / float(np.sqrt(2))
    else:
        truth, shift = rng.random((n, width)) < (0.12 if kind.takes("bag") else 0.3), apart
    X = rng.standard_normal((n, COLUMNS))
    X[:, :width] += shift * truth
    known = Truth(truth[:rows], np.ones(rows, bool), tuple("abcd") if width > 1 else ("1",))
    labels = kind.weaken(known, {name: s.default for name, s in kind.sliders.items()} | sliders, rng)
    if biased:
        labels = _bias(labels, truth[:rows], X[:rows], shift, rng)
    frame = rotated(X, rng)
    return Task(frame[:rows], labels, truth[:rows], frame[rows:], truth[rows:])


def rotated(X: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """X under a random rotation, so that no single column holds the signal."""
    rotation = np.linalg.qr(rng.standard_normal((COLUMNS, COLUMNS)))[0]
    return pd.DataFrame(X @ rotation).add_prefix("x")


def _bias(labels: WeakLabels, truth: np.ndarray, X: np.ndarray, shift: float, rng: np.random.Generator) -> WeakLabels:
    if isinstance(labels, Votes):  # on a fifth of the rows, every source names the class that the row resembles next
        rival = np.where(truth, -np.inf, X[:, : labels.n_outputs])
        misleads = rival.max(1) > np.quantile(rival.max(1), 0.8)
        votes = np.where(misleads[:, None] & (labels.votes >= 0), rival.argmax(1)[:, None], labels.votes)
        return Votes.from_codes(votes, labels.sources, labels.classes)
    state = labels.arrays()
    if isinstance(labels, Candidates):  # the class that a row most resembles after its own nearly always joins
        rival = np.where(truth, -np.inf, X[:, : labels.n_outputs]).argmax(1)[:, None] == np.arange(labels.n_outputs)
        state["observed"] = truth | (rival & (rng.random(truth.shape) < 0.9))
    elif isinstance(labels, Bags):  # half of the bags with a single positive row go unnoticed
        count = np.bincount(labels.units, truth[:, 0])
        state["observed"] = ((count > 1) | ((count == 1) & (rng.random(len(count)) < 0.5)))[labels.units, None]
    else:  # obvious positives are marked far more often than subtle ones
        state["observed"] = truth & (
            rng.random(truth.shape) < 0.7 / (1 + np.exp(2 * (shift - X[:, : labels.n_outputs])))
        )
    return type(labels)(classes=labels.classes, **state)
