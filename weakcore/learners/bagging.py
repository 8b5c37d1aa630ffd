"""Balanced bagging, for when marked rows are few and hide among their like."""

from collections.abc import Iterator, Sequence

import numpy as np

from weakcore.learners.boosting import BoostedTrees
from weakcore.learners.forest import TreeSettings, fit_tree, nodes_of
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.trees import Trees
from weakcore.splits.splitter import Fold

ROWS_A_MARK, LEAF_ROWS = 4, 2
"""A tree sees three unmarked rows for each marked one. From one to seven, and leaves of one row, do about as well."""
FEATURE_SHARE, MOST_CANDIDATES = 0.5, 50
"""A split tries half of the features, up to a number that keeps a wide table quick."""
SLOPE = 6
"""A vote's score is 6 · (vote − ½): roughly its log-odds, but linear, so the forest is a sum of trees."""


class BalancedBagging(Learner):
    """Extra trees, each grown on all the marked rows and a small sample of the others (Mordelet and Vert, 2014).

    A sample is unlikely to hold the hidden positives near any one marked row, and the mean over the trees smooths out
    those that it does. The trees take the labels at face value; the blend calibrates their votes.
    """

    name = "balanced forest"
    n_stages = 1

    def __init__(self, problem: Problem, n_trees: int) -> None:
        """`n_trees` is for each fold."""
        super().__init__(problem)
        self.n_trees, self.start = n_trees, problem.labels.initial_scores()
        n_candidates = int(np.clip(FEATURE_SHARE * problem.X.shape[1], 1, MOST_CANDIDATES))
        self.settings = TreeSettings(random_thresholds=True, max_features=n_candidates, min_samples_leaf=LEAF_ROWS)

    def train(self, fold: Fold) -> Iterator[Stage]:
        problem, rng = self.problem, self.problem.rng(Stream.BAGGING, fold.number)
        labels = problem.labels.take(fold.train)
        n_marked = int(labels.is_marked.sum())
        grown = []
        for _ in range(self.n_trees):
            problem.check_cancelled()
            sample = problem.splitter.subsample(labels, ROWS_A_MARK * n_marked, rng).rows
            X, is_marked = problem.X[fold.train[sample]], labels.is_marked[sample].astype(float)
            tree = fit_tree(X, is_marked, None, self.settings, seed=int(rng.integers(2**31)))
            grown.append((nodes_of(tree), SLOPE * (tree.tree_.value.ravel() - 0.5)))
        forest = BoostedTrees.mean_of(grown, self.start)
        yield Stage(lambda: forest.scores(problem.X[fold.held_out]), lambda: (forest.trees, forest.values))

    def merge(self, models: Sequence[tuple[Trees, np.ndarray]]) -> BoostedTrees:
        return BoostedTrees.mean_of(models, self.start)
