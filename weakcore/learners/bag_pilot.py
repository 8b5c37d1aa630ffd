"""A first, rough model of the rows, from which the clustering of positives in bags is read before training."""

from dataclasses import replace
from typing import cast

import numpy as np
from scipy.stats import ks_2samp

from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.bags.spread import credible_witness_share
from weakcore.learners import presets
from weakcore.learners.callback import Callback
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.stopping import best_stage
from weakcore.settings import Settings

PILOT_CLUSTERING = np.array([1.0, 0.0, 0.5])
"""Only δ = 1 enters the loss. It lies between random and clustered bags, and ranks the rows of both well enough."""
COMPARED_ROWS = 2000
"""A column that equals its bag's first row on so many rows is taken to be constant within bags."""
TELLING_LEVEL = 0.01
"""The chance of finding that some bag column bears on the labels when none does."""


def with_clustering(problem: Problem, settings: Settings, callback: Callback) -> Problem:
    """The problem, with labels that know how far their positives cluster.

    A column that is constant within bags would pass for clustering, since it gives a bag's rows one score. If such
    columns bear on the labels, rows stay independent. If not, they are shuffled between rows for the pilot and, if it
    finds clustering, for the other learners of rows, which would otherwise learn the training bags by heart.
    """
    labels = cast(Bags, problem.labels)
    if not labels.is_ambiguous:
        return problem
    callback.on_progress(0.02, "Estimating how positives cluster")
    first_rows = np.unique(labels.bag, return_index=True)[1]
    bag_columns = _constant_within_bags(problem.X, first_rows[labels.bag])
    if not len(bag_columns):
        return _after_pilot(problem, settings, callback)
    if not _bear_on_labels(problem.X[np.ix_(first_rows, bag_columns)], labels.bag_label):
        shuffled = problem.X.copy()
        shuffled[:, bag_columns] = problem.rng(Stream.BAG_COLUMNS).permutation(problem.X[:, bag_columns])
        by_rows = _after_pilot(replace(problem, X=shuffled, cache={}), settings, callback)
        found = cast(Bags, by_rows.labels)
        return by_rows if found.shift else replace(problem, labels=replace(found, credible_share=0))
    return _after_pilot(replace(problem, labels=replace(labels, credible_share=0)), settings, callback)


def _after_pilot(problem: Problem, settings: Settings, callback: Callback) -> Problem:
    labels = cast(Bags, problem.labels)
    trial = replace(problem.without_refit(), labels=replace(labels, clustering=PILOT_CLUSTERING))
    scores = best_stage(presets.pilot(trial, settings), callback.silent()).held_out_scores
    # Each fold's model has an offset of its own, which would look like a difference between bags.
    fold_ends = np.cumsum([len(fold.held_out) for fold in trial.folds])
    centred = np.concatenate([part - part.mean() for part in np.split(scores, fold_ends[:-1])])
    # What is credible is judged here alone, as a model that is trained on the answer comes to agree with it.
    held_out = labels.take(trial.held_out)
    credible = credible_witness_share(centred[:, 0], held_out.bag, held_out.observed[:, 0])
    labels = replace(labels, credible_share=min(credible, labels.credible_share))
    return replace(problem, labels=labels.fit_parameters(held_out, centred))


def _constant_within_bags(X: np.ndarray, first_row: np.ndarray) -> np.ndarray:
    """The columns of X that vary between bags alone. `first_row` is (n,): that of each row's bag."""
    later = np.flatnonzero(first_row != np.arange(len(X)))
    compared = later[:: len(later) // COMPARED_ROWS + 1]
    same_as_first = X[compared] == X[first_row[compared]]
    columns = np.flatnonzero(same_as_first.all(axis=0))
    # A rare value, such as a word's count, can miss the compared rows.
    values = X[:, columns]
    return columns[(values == values[first_row]).all(axis=0) & (np.ptp(values, axis=0) > 0)]


def _bear_on_labels(bag_values: np.ndarray, bag_label: np.ndarray) -> bool:
    """By a Kolmogorov-Smirnov test of each of the (bags, columns), with Bonferroni's correction."""
    p_values = ks_2samp(bag_values[bag_label], bag_values[~bag_label], method="asymp").pvalue
    return bool(p_values.min() * len(p_values) < TELLING_LEVEL)
