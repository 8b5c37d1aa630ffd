"""Multi-output forests that tell, for every training row, what the trees that never saw it would say."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct
from scipy import sparse
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from weakcore.learners.trees import LEAF, Nodes, Trees
from weakcore.parallel import each

SPLIT_OUTPUTS = 24


class Forest(Struct, frozen=True, eq=False, tag="forest"):
    """Trees whose leaves hold each label's mean, as a sparse nodes x K matrix: most labels never reach most leaves."""

    trees: Trees
    width: int
    values: np.ndarray
    labels: np.ndarray
    offsets: np.ndarray

    def __post_init__(self) -> None:
        self._leaf_values().check_format(full_check=True)

    def _leaf_values(self) -> sparse.csr_array:
        return sparse.csr_array((self.values, self.labels, self.offsets), shape=(len(self.trees.left), self.width))

    @classmethod
    def of(cls, grown: Sequence[Grown]) -> Self:
        values = sparse.vstack([tree.values for tree in grown], "csr", np.float32)
        return cls(
            Trees.concatenate([tree.nodes for tree in grown]),
            values.shape[1],
            values.data,
            values.indices,
            values.indptr,
        )

    def scores(self, X: np.ndarray) -> np.ndarray:
        leaves = np.hstack([leaves for _, leaves in self.trees.apply(X)]).T
        count = leaves.shape[1]
        reached = sparse.csr_array(
            (np.full(leaves.size, 1 / count, np.float32), leaves.ravel(), np.arange(len(X) + 1) * count),
            shape=(len(X), len(self.trees.left)),
        )
        values = self._leaf_values()
        return reached @ values.toarray() if self.width <= 32 else (reached @ values).toarray()


class Grown(NamedTuple):
    nodes: Nodes
    values: sparse.csr_array
    leaves: np.ndarray
    """Where each row of the table ends, seen or not."""


class Grower:
    """Grows trees on one table. A random forest picks the best of some splits; a completely random one takes any."""

    def __init__(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray, check_cancelled: Callable[[], None]) -> None:
        self.weight = weight
        self.X, self.Y, self.check_cancelled, self._labels = (
            X,
            Y.astype(float),
            check_cancelled,
            sparse.csr_array(Y, dtype=np.float32),
        )
        self._columns = sparse.csc_array(X) if np.count_nonzero(X) < 0.1 * X.size else np.asfortranarray(X)

    def tree(self, weight: np.ndarray, seed: int, *, best: int, features: int, leaf: int) -> Grown:
        self.check_cancelled()
        target, rng = self.Y, np.random.default_rng(seed)
        if target.shape[1] > SPLIT_OUTPUTS:  # splitting on a random sketch of many labels is as good, and far cheaper
            target = self._labels @ rng.standard_normal((target.shape[1], SPLIT_OUTPUTS // 2))
        kind = DecisionTreeRegressor if best else ExtraTreeRegressor
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree = (
                kind(max_features=features, min_samples_leaf=leaf, random_state=seed)
                .fit(self._columns, target, weight, check_input=False)
                .tree_
            )
        leaves = tree.apply(self.X)
        share = weight / np.bincount(leaves, weight, tree.node_count)[leaves]
        members = sparse.csc_array(
            (share.astype(np.float32), leaves, np.arange(len(leaves) + 1)), (tree.node_count, len(leaves))
        )
        feature = np.where(tree.children_left == LEAF, LEAF, tree.feature)
        nodes = Nodes(
            np.array([tree.node_count]),
            tree.children_left.astype(np.int32),
            tree.children_right.astype(np.int32),
            feature,
            tree.threshold.copy(),
        )
        return Grown(nodes, members.tocsr() @ self._labels, leaves)

    def forest(
        self,
        weights: Callable[[int], np.ndarray],
        unseen: Callable[[int], np.ndarray],
        count: int,
        keep: int,
        seed: int,
        **shape: int,
    ) -> tuple[Forest, np.ndarray]:
        """`count` trees, of which `keep` are kept, and each row's mean over the trees for which it is `unseen`."""

        def batch(numbers: np.ndarray) -> tuple[list[Grown], np.ndarray, np.ndarray]:
            kept, total, times = [], np.zeros(self.Y.shape, np.float32), np.zeros(len(self.Y))
            for number in numbers:
                tree, rows = self.tree(weights(number) * self.weight, (seed + number) % 2**32, **shape), unseen(number)
                total[rows] += tree.values[tree.leaves[rows]].toarray()
                times[rows] += 1
                if number < keep:
                    kept.append(tree._replace(leaves=np.empty(0)))
            return kept, total, times

        kept, totals, times = zip(*each(batch, np.array_split(np.arange(count), 4)), strict=True)
        held = (np.sum(totals, 0) + 1e-3 * self.Y.mean(0)) / (np.sum(times, 0) + 1e-3)[:, None]
        return Forest.of([tree for part in kept for tree in part]), held.astype(np.float32)

    def bagged(
        self, groups: np.ndarray, count: int, share: float, rng: np.random.Generator, **shape: int
    ) -> tuple[Forest, np.ndarray]:
        """Each group of rows is shown to the same share of the trees and scored by the rest, which spares folds."""
        groups = np.unique(groups, return_inverse=True)[1]
        turns = rng.permuted(np.tile(np.arange(count, dtype=np.int16), (groups.max() + 1, 1)), axis=1).T
        shown = (turns < np.clip(round(share * count), 1, count - 1))[:, groups]
        shown[~shown.any(1), 0] = True
        return self.forest(
            lambda t: shown[t] * 1.0,
            lambda t: np.flatnonzero(~shown[t]),
            count,
            count,
            int(rng.integers(2**31)),
            **shape,
        )
