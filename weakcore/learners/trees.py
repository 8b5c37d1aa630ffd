"""Decision trees as plain, checked arrays, whichever library grew them.

Neither library may be handed a stored model: LightGBM aborts the process on damaged text, and scikit-learn can only
be given one by pickle. So trees are kept as arrays, checked when they are made or loaded, and walked with NumPy.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct
lazy import lightgbm

LEAF = -1
"""In place of a child or a feature. scikit-learn marks its leaves' children in the same way."""
BLOCK_ROWS = 1024
BLOCK_PATHS = 32_768
"""Paths, one for each row and tree, are walked in blocks that stay in the processor's cache."""
LEVELS_PER_SWEEP = 3
"""Sweeping out the paths that have ended costs about as much as descending a level, so it is not done at each."""


class Nodes(NamedTuple):
    """One or more trees as their library gave them. The fields are those of `Trees`."""

    sizes: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray


class Trees(Struct, frozen=True, eq=False, dict=True):
    """The nodes of several trees, end to end. A row goes left where `row[feature] <= threshold`.

    `sizes` has shape (n_trees,), and the other arrays (n_nodes,). Children are counted within their tree and come
    after their parent, so every walk ends.
    """

    sizes: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray

    def __post_init__(self) -> None:
        n_nodes = len(self.left)
        integers = all(array.dtype.kind == "i" for array in (self.sizes, self.left, self.right, self.feature))
        aligned = all(array.shape == (n_nodes,) for array in (self.left, self.right, self.feature, self.threshold))
        sizes_add_up = ((self.sizes >= 1) & (self.sizes <= n_nodes)).all() and self.sizes.sum() == n_nodes
        if not (integers and aligned and sizes_add_up):
            raise ValueError("the trees' arrays disagree")

        tree_size = np.repeat(self.sizes, self.sizes)
        position = np.arange(n_nodes) - np.repeat(self.roots, self.sizes)
        children = np.array([self.left, self.right])
        sound_split = ((children > position) & (children < tree_size)).all(axis=0) & (self.feature >= 0)
        if not (sound_split | (self.left == LEAF)).all():
            raise ValueError("a tree points outside itself")

    @classmethod
    def concatenate(cls, parts: Sequence[Nodes | Trees]) -> Self:
        """The trees of all the parts, in order."""
        return cls(
            sizes=np.concatenate([part.sizes for part in parts]),
            left=np.concatenate([part.left for part in parts]).astype(np.int32),
            right=np.concatenate([part.right for part in parts]).astype(np.int32),
            feature=np.concatenate([part.feature for part in parts]).astype(np.int32),
            threshold=_floor_to_float32(np.concatenate([part.threshold for part in parts])),
        )

    @property
    def roots(self) -> np.ndarray:
        """Each tree's first node, counted over all trees."""
        return self.sizes.cumsum() - self.sizes

    def apply(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Blocks of the rows of X, each with the leaves that they reach, of shape (n_trees, n_block_rows).

        Leaves are counted over all trees.
        """
        if self.feature.max(initial=LEAF) >= X.shape[1]:
            raise ValueError("a tree asks for a feature that is not there")
        roots = self.roots
        for start in range(0, len(X), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            block = np.ascontiguousarray(X[rows])
            leaves = np.empty((len(roots), len(block)), np.intp)
            n_trees = BLOCK_PATHS // len(block)
            for first in range(0, len(roots), n_trees):
                leaves[first : first + n_trees] = self._descend(block, roots[first : first + n_trees])
            yield rows, leaves

    @cached_property
    def _routes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which nodes are leaves, each node's feature, and its children at 2·node and 2·node + 1.

        A leaf is its own child, so a path that has ended can go on with the others and stay where it is.
        """
        is_leaf = self.left == LEAF
        children = np.array([self.left, self.right]) + np.repeat(self.roots, self.sizes)
        children = np.where(is_leaf, np.arange(len(is_leaf)), children)
        feature = np.where(is_leaf, 0, self.feature).astype(np.intp)
        return is_leaf, feature, children.ravel(order="F")

    def _descend(self, X: np.ndarray, roots: np.ndarray) -> np.ndarray:
        """Take every row down every one of these trees, a level at a time.

        All indices have been checked, so `mode="clip"` changes none. It spares NumPy its own, slower check.
        """
        is_leaf, feature, children = self._routes
        node = np.repeat(roots, len(X))
        row_start = np.tile(np.arange(len(X)) * X.shape[1], len(roots))
        path = np.arange(len(node))
        leaves = np.empty_like(node)
        while len(path):
            for _ in range(LEVELS_PER_SWEEP):
                value = X.take(row_start + feature.take(node, mode="clip"), mode="clip")
                goes_right = value > self.threshold.take(node, mode="clip")
                node = children.take(2 * node + goes_right, mode="clip")
            leaves[path] = node
            unfinished = np.flatnonzero(~is_leaf.take(node))
            node, row_start, path = node.take(unfinished), row_start.take(unfinished), path.take(unfinished)
        return leaves.reshape(len(roots), len(X))


def _floor_to_float32(threshold: np.ndarray) -> np.ndarray:
    """Features are float32, so the largest float32 at or below a threshold makes the same decisions."""
    largest = np.finfo(np.float32).max
    nearest = threshold.clip(-largest, largest).astype(np.float32)
    return np.where(nearest > threshold, np.nextafter(nearest, -largest), nearest)


def read_booster(booster: lightgbm.Booster, rounds: int) -> tuple[Nodes, np.ndarray]:
    """The trees of a booster's first rounds, and the value of each node, which is 0 unless it is a leaf."""
    sizes, records = [], []
    for tree in booster.dump_model(num_iteration=rounds)["tree_info"]:
        queue = [tree["tree_structure"]]
        for node in queue:  # breadth first: a split's children join the end of the queue
            if "leaf_value" in node:
                records.append((LEAF, LEAF, LEAF, 0.0, node["leaf_value"]))
            else:
                records.append((len(queue), len(queue) + 1, node["split_feature"], node["threshold"], 0.0))
                queue += [node["left_child"], node["right_child"]]
        sizes.append(len(queue))
    left, right, feature, threshold, values = np.reshape(records, (-1, 5)).T
    return Nodes(np.array(sizes, int), left, right, feature, threshold), values
