"""Scoring many rows with many small trees, without walking them (QuickScorer: Lucchese and others, SIGIR 2015).

Number a tree's leaves from left to right, and keep a bit for each. A split that sends a row right rules out the leaves
of its left branch, wherever in the tree it is, and the row ends in the leftmost leaf that no split rules out. What a
feature rules out depends only on which of its thresholds the row passes. So it is tabulated for all trees at once:

    possible leaves = AND over the features j of table_j[number of thresholds under x_j].
"""

from typing import NamedTuple, Self

import numpy as np

from weakcore.learners.trees import LEAF, Trees

MOST_LEAVES = 32
"""One bit each, in an unsigned integer."""
MOST_FEATURES = 150
"""The work grows with the features in use, and that of a walk doesn't. About here the two are level."""
MOST_TABLE_CELLS = 8_000_000
"""Keeps the tables to 32 MB."""
MOST_JOINT_ROWS = 64
"""Features with few thresholds, such as a category's levels, share a table of up to so many rows, and one look-up."""
BLOCK_CELLS = 262_144
"""Masks, one for each row and tree, are worked out in blocks that stay in the processor's cache."""


class Table(NamedTuple):
    """What some features rule out."""

    features: tuple[int, ...]
    thresholds: tuple[np.ndarray, ...]
    """Each feature's distinct ones, in order."""
    masks: np.ndarray
    """(n_combinations, n_trees) the leaves that are left, for each combination of the numbers of thresholds passed."""

    def joined(self, other: Table) -> Table:
        masks = (self.masks[:, None] & other.masks).reshape(-1, self.masks.shape[1])
        return Table(self.features + other.features, self.thresholds + other.thresholds, masks)

    def combination(self, X: np.ndarray) -> np.ndarray:
        """(n_rows,) each row's."""
        combination = np.zeros(len(X), np.intp)
        for feature, thresholds in zip(self.features, self.thresholds, strict=True):
            n_passed = np.searchsorted(thresholds, X[:, feature])
            combination = combination * (len(thresholds) + 1) + n_passed
        return combination


class LeafMasks(NamedTuple):
    tables: list[Table]
    leaf_values: np.ndarray
    """(n_trees, MOST_LEAVES) from left to right."""

    @classmethod
    def of(cls, trees: Trees, values: np.ndarray) -> Self | None:
        """None where walking the trees is the better way. `values` has one entry for each node."""
        n_trees, is_leaf = len(trees.sizes), trees.left == LEAF
        splits, most_leaves = np.flatnonzero(~is_leaf), (trees.sizes.max(initial=0) + 1) // 2
        features = np.unique(trees.feature[splits])
        if not 0 < len(features) <= MOST_FEATURES or most_leaves > MOST_LEAVES:
            return None
        by_feature = [splits[trees.feature[splits] == feature] for feature in features]
        thresholds = [np.unique(trees.threshold[nodes]) for nodes in by_feature]
        if n_trees * sum(map(len, thresholds)) > MOST_TABLE_CELLS:
            return None

        tree = np.repeat(np.arange(n_trees), trees.sizes)
        root = trees.roots[tree]
        left, right = trees.left + root, trees.right + root
        n_parents = np.bincount(np.r_[trees.roots, left[splits], right[splits]], minlength=len(tree))
        if (n_parents != 1).any():  # as only a damaged file's could be
            return None
        first_leaf, n_leaves = _number_leaves(trees.roots, left, right, is_leaf)
        mask_type = np.min_scalar_type(2 ** int(most_leaves) - 1)
        tables = []
        for feature, nodes, ordered in zip(features.tolist(), by_feature, thresholds, strict=True):
            left_branch = (2 ** n_leaves[left[nodes]] - 1) << first_leaf[nodes]
            ruled_out = np.zeros((len(ordered) + 1, n_trees), mask_type)
            passed = np.searchsorted(ordered, trees.threshold[nodes]) + 1
            np.bitwise_or.at(ruled_out, (passed, tree[nodes]), left_branch.astype(mask_type))
            tables.append(Table((feature,), (ordered,), ~np.bitwise_or.accumulate(ruled_out, axis=0)))
        leaf_values = np.zeros((n_trees, MOST_LEAVES), values.dtype)
        leaf_values[tree[is_leaf], first_leaf[is_leaf]] = values[is_leaf]
        return cls(_join_small(tables), leaf_values)

    def sums(self, X: np.ndarray, n_outputs: int) -> np.ndarray:
        """(n_rows, n_outputs) the sums of the leaves that each row reaches. Trees take the outputs in turn."""
        n_trees = len(self.leaf_values)
        combinations = [table.combination(X) for table in self.tables]
        before_first_leaf = np.arange(n_trees) * MOST_LEAVES - 1
        of_output = np.eye(n_outputs)[np.arange(n_trees) % n_outputs]
        sums, block_rows = np.empty((len(X), n_outputs)), BLOCK_CELLS // n_trees + 1
        for start in range(0, len(X), block_rows):
            rows = slice(start, start + block_rows)
            possible = self.tables[0].masks.take(combinations[0][rows], axis=0)
            for table, combination in zip(self.tables[1:], combinations[1:], strict=True):
                possible &= table.masks.take(combination[rows], axis=0)
            leaf_from_one = np.bitwise_count(possible ^ (possible - 1))  # the bits up to the lowest that is set
            sums[rows] = self.leaf_values.take(before_first_leaf + leaf_from_one, mode="clip") @ of_output
        return sums


def _join_small(tables: list[Table]) -> list[Table]:
    joined: list[Table] = []
    for table in sorted(tables, key=lambda table: len(table.masks)):
        if joined and len(joined[-1].masks) * len(table.masks) <= MOST_JOINT_ROWS:
            table = joined.pop().joined(table)
        joined.append(table)
    return joined


def _number_leaves(
    roots: np.ndarray, left: np.ndarray, right: np.ndarray, is_leaf: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the number within its tree of the leftmost leaf under it, and how many leaves are under it."""
    splits_by_depth, nodes = [], roots
    is_split = ~is_leaf
    while is_split[nodes].any():
        splits = nodes[is_split[nodes]]
        splits_by_depth.append(splits)
        nodes = np.r_[left[splits], right[splits]]
    n_leaves, first_leaf = np.ones(len(left), int), np.zeros(len(left), int)
    for splits in reversed(splits_by_depth):
        n_leaves[splits] = n_leaves[left[splits]] + n_leaves[right[splits]]
    for splits in splits_by_depth:
        first_leaf[left[splits]] = first_leaf[splits]
        first_leaf[right[splits]] = first_leaf[splits] + n_leaves[left[splits]]
    return first_leaf, n_leaves
