"""Synthetic tasks with weak labels as they come in practice: biased, rare, late or clustered.

Each function makes one task from a number of rows and a seed. As in `benchmarks.tasks`, classes are Gaussian, and their
centres lie `apart` deviations from each other.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from benchmarks.tasks import COLUMNS, TEST_ROWS, Task, make_task, rotated
from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.noisy.likelihood import Votes
from weakcore.labels.positives.likelihood import Positives
from weakcore.labels.tags.likelihood import Tags

Bias = Callable[[np.ndarray], np.ndarray]
"""From a positive's rank among the positives, 0 to 1, to its relative chance of being marked."""

MARKED_SHARE = 0.3
"""Of the positives."""
TRAINING_DAYS, TEST_DAYS = 360, 30


def geometric(ratio: float) -> Bias:
    return lambda rank: ratio**rank


def linear(ratio: float) -> Bias:
    return lambda rank: 1 + (ratio - 1) * rank


def step(ratio: float, top: float) -> Bias:
    """The `top` share of the positives is `ratio` times as likely to be marked as the rest."""
    return lambda rank: np.where(rank > 1 - top, ratio, 1.0)


def _gaussian(truth: np.ndarray, apart: float, rng: np.random.Generator) -> np.ndarray:
    """(n, COLUMNS) for (n, K) true labels. Column k shows how obviously a row has label k."""
    X = rng.standard_normal((len(truth), COLUMNS))
    X[:, : truth.shape[1]] += apart * truth
    return X


def _mark(positive: np.ndarray, key: np.ndarray, bias: Bias, rng: np.random.Generator) -> np.ndarray:
    """(n,) about `MARKED_SHARE` of the positives, with a chance that follows their rank by `key`."""
    chance = np.zeros(len(positive))
    relative = bias(rankdata(key[positive]) / positive.sum())
    chance[positive] = MARKED_SHARE * relative / relative.mean()
    return rng.random(len(positive)) < chance


def marked(rows: int, seed: int, bias: Bias, obvious: bool = True, prior: float = 0.3, apart: float = 3.0) -> Task:
    """Marks favour the obvious positives or, with `obvious` off, those that are high in an unrelated column."""
    rng = np.random.default_rng([seed, rows])
    truth = rng.random((rows + round(TEST_ROWS * 0.3 / prior), 1)) < prior  # as many test positives, however rare
    X = _gaussian(truth, apart, rng)
    marks = _mark(truth[:rows, 0], X[:rows, 0 if obvious else 1], bias, rng)
    frame = rotated(X, rng)
    return Task(frame[:rows], Positives(marks[:, None]), truth[:rows], frame[rows:], truth[rows:])


def late(rows: int, seed: int, delay: float, bias: Bias, drift: float = 0.0, apart: float = 3.0) -> Task:
    """A year of rows, tested on the next month. A mark arrives after an exponential delay with this mean, in days.

    Each month, the positives' centre takes a random step of `drift` deviations in every column.
    """
    rng = np.random.default_rng([seed, rows])
    day = np.r_[
        np.sort(rng.integers(TRAINING_DAYS, size=rows)), TRAINING_DAYS + rng.integers(TEST_DAYS, size=TEST_ROWS)
    ]
    truth = rng.random((len(day), 1)) < 0.3
    X = _gaussian(truth, apart, rng)
    month = day // TEST_DAYS
    X += truth * rng.normal(0, drift, (month.max() + 1, COLUMNS)).cumsum(axis=0)[month]
    arrived = day[:rows] + rng.exponential(delay, rows) < TRAINING_DAYS
    marks = _mark(truth[:rows, 0], X[:rows, 0], bias, rng) & arrived
    frame = rotated(X, rng).assign(date=pd.Timestamp("2025-01-01") + pd.to_timedelta(day, "D"))
    return Task(frame[:rows], Positives(marks[:, None]), truth[:rows], frame[rows:], truth[rows:])


def tagged(rows: int, seed: int, bias: Bias, apart: float = 3.0) -> Task:
    """Four tags, of which the obvious ones are recorded more often."""
    rng = np.random.default_rng([seed, rows])
    classes = tuple("abcd")
    truth = rng.random((rows + TEST_ROWS, len(classes))) < 0.3
    X = _gaussian(truth, apart, rng)
    recorded = np.column_stack([_mark(truth[:rows, k], X[:rows, k], bias, rng) for k in range(len(classes))])
    frame = rotated(X, rng)
    return Task(frame[:rows], Tags(recorded, classes=classes), truth[:rows], frame[rows:], truth[rows:])


def _bags(rows: int, sizes: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Each row's bag, for the training rows and then the test rows. No bag has rows of both."""
    parts = [np.repeat(np.arange(n), rng.integers(*sizes, n, endpoint=True))[:n] for n in (rows, TEST_ROWS)]
    return np.r_[parts[0], parts[0][-1] + 1 + parts[1]]


def _bag_task(frame: pd.DataFrame, truth: np.ndarray, bag: np.ndarray, rows: int) -> Task:
    return Task(frame[:rows], Bags.from_rows(truth[:rows], bag[:rows]), truth[:rows], frame[rows:], truth[rows:])


def clustered(
    rows: int, seed: int, sizes: tuple[int, int], exposed: float, rate: float, varying: bool = False, apart: float = 3.0
) -> Task:
    """A share `exposed` of the bags hold positives, at this mean `rate`. A `varying` rate has a beta distribution."""
    rng = np.random.default_rng([seed, rows])
    bag = _bags(rows, sizes, rng)
    n_bags = bag.max() + 1
    bag_rate = rng.beta(2 * rate, 2 * (1 - rate), n_bags) if varying else rate
    truth = rng.random((len(bag), 1)) < (bag_rate * (rng.random(n_bags) < exposed))[bag, None]
    return _bag_task(rotated(_gaussian(truth, apart, rng), rng), truth, bag, rows)


def bag_column(rows: int, seed: int, apart: float = 0.0) -> Task:
    """A column that is constant within bags tells which are positive. About two of a positive bag's ten rows are."""
    rng = np.random.default_rng([seed, rows])
    bag = _bags(rows, (10, 10), rng)
    exposed = rng.random(bag.max() + 1) < 0.4
    truth = exposed[bag, None] & (rng.random((len(bag), 1)) < 0.2)
    temperature = 3 * exposed + rng.standard_normal(len(exposed))
    frame = rotated(_gaussian(truth, apart, rng), rng).assign(temperature=temperature[bag])
    return _bag_task(frame, truth, bag, rows)


def five_labels(rows: int, seed: int, method: str) -> Task:
    """Five rows keep their true label, and the others say nothing."""
    task = make_task(method, rows, seed, size=1)
    kept = np.isin(np.arange(rows), np.flatnonzero(task.truth.any(axis=1))[:5])[:, None]
    if isinstance(task.labels, Votes):
        votes = np.where(kept, task.truth.argmax(axis=1)[:, None], -1)
        return task._replace(labels=Votes.from_codes(votes, task.labels.sources[:1], task.labels.classes))
    silent = method == "pll"  # a full set says nothing, as does an empty one of the other kinds
    return task._replace(labels=replace(task.labels, observed=np.where(kept, task.truth, silent)))  # type: ignore[call-arg]
