"""Multi-output forests, cross-validated over given folds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct
from scipy import sparse
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from weakcore.learners.trees import LEAF, Nodes, Trees
from weakcore.parallel import each
from weakcore.splits.splitter import Fold

SPARSE_SHARE = 0.1
"""With fewer non-zero features than this, trees grow faster on a sparse matrix."""
BATCHES = 4
"""Trees grow side by side in so many batches on any number of cores, so that sums are always taken in one order."""
PSEUDO_TREES = 1e-3
"""The weight of the overall mean in a held-out prediction. It matters only to a row that no fold holds out."""


class Forest(Struct, frozen=True, eq=False):
    """Trees whose leaves hold each output's mean.

    Most outputs are 0 in most leaves, so `values`, `outputs` and `offsets` are the data, column indices and row
    pointers of a sparse matrix of shape (n_nodes, n_outputs).
    """

    trees: Trees
    n_outputs: int
    values: np.ndarray
    outputs: np.ndarray
    offsets: np.ndarray

    def __post_init__(self) -> None:
        self.leaf_values().check_format(full_check=True)

    @classmethod
    def of(cls, trees: Sequence[Nodes | Trees], leaf_values: Sequence[sparse.csr_array]) -> Self:
        values = sparse.vstack(leaf_values, "csr", np.float32)
        return cls(Trees.concatenate(trees), values.shape[1], values.data, values.indices, values.indptr)

    @classmethod
    def pool(cls, forests: Sequence[Forest]) -> Self:
        """One forest of all their trees."""
        return cls.of([forest.trees for forest in forests], [forest.leaf_values() for forest in forests])

    def leaf_values(self) -> sparse.csr_array:
        shape = (len(self.trees.left), self.n_outputs)
        return sparse.csr_array((self.values, self.outputs, self.offsets), shape=shape)

    def scores(self, X: np.ndarray) -> np.ndarray:
        """(n_rows, n_outputs) the mean of the leaves that each row reaches."""
        leaf_values, n_trees = self.leaf_values(), len(self.trees.sizes)
        scores = np.empty((len(X), self.n_outputs), np.float32)
        for rows, leaves in self.trees.apply(X):
            shares = np.full(leaves.size, 1 / n_trees, np.float32)
            row_starts = np.arange(0, leaves.size + 1, n_trees)
            shape = (leaves.shape[1], leaf_values.shape[0])
            reached = sparse.csr_array((shares, leaves.T.ravel(), row_starts), shape=shape)
            scores[rows] = (reached @ leaf_values).toarray()
        return scores


class TreeSettings(NamedTuple):
    random_thresholds: bool
    """As in extra trees: each candidate feature is tried at one random threshold, and not at its best."""
    max_features: int
    min_samples_leaf: int
    sketch: int | None = None
    """Splits are chosen on so many random mixes of the outputs, which is about as good and far cheaper."""


class GrownTree(NamedTuple):
    nodes: Nodes
    leaf_values: sparse.csr_array
    """(n_nodes, K)"""


class TreeGrower:
    """Grows regression trees on one table. On 0/1 targets they split as Gini's impurity would."""

    def __init__(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray, check_cancelled: Callable[[], None]) -> None:
        """X has shape (n, n_features), Y (n, K) and `weight` (n,)."""
        self.X, self.Y, self.weight, self.check_cancelled = X, Y.astype(float), weight, check_cancelled
        self._sparse_Y = sparse.csr_array(Y, dtype=np.float32)
        is_sparse = np.count_nonzero(X) < SPARSE_SHARE * X.size
        self._X_by_column = sparse.csc_array(X) if is_sparse else np.asfortranarray(X)

    def cross_fit(
        self,
        folds: Sequence[Fold],
        settings: TreeSettings,
        n_trees: int,
        draw_rows: Callable[[int, np.ndarray], np.ndarray],
        seed: int,
        n_kept: int | None = None,
    ) -> tuple[Forest, np.ndarray]:
        """A forest, and (n, K) each row's mean prediction by the trees whose fold holds it out.

        The trees take the folds in turn, and tree t learns from `draw_rows(t, fold.train)`. With `n_kept`, the forest
        keeps only the first so many.
        """

        def grow_batch(numbers: np.ndarray) -> tuple[list[GrownTree], np.ndarray, np.ndarray]:
            kept, total, n_votes = [], np.zeros(self.Y.shape, np.float32), np.zeros(len(self.Y))
            for number in numbers:
                fold = folds[number % len(folds)]
                rows, is_kept = draw_rows(number, fold.train), number < (n_kept or n_trees)
                votes, tree = self._grow(rows, fold.held_out, settings, (seed + number) % 2**32, is_kept)
                total[fold.held_out] += votes
                n_votes[fold.held_out] += 1
                if tree:
                    kept.append(tree)
            return kept, total, n_votes

        batches, totals, n_votes = zip(*each(grow_batch, np.array_split(np.arange(n_trees), BATCHES)), strict=True)
        total = np.sum(totals, axis=0) + PSEUDO_TREES * self.Y.mean(axis=0)
        held_out = total / (np.sum(n_votes, axis=0) + PSEUDO_TREES)[:, None]
        trees = [tree for batch in batches for tree in batch]
        forest = Forest.of([tree.nodes for tree in trees], [tree.leaf_values for tree in trees])
        return forest, held_out.astype(np.float32)

    def _grow(
        self, rows: np.ndarray, held_out: np.ndarray, settings: TreeSettings, seed: int, is_kept: bool
    ) -> tuple[np.ndarray, GrownTree | None]:
        """The (held-out rows, K) votes of a tree on these rows, which may repeat; and the tree, if it is to be kept."""
        self.check_cancelled()
        n_rows, n_outputs = self.Y.shape
        weight = np.bincount(rows, minlength=n_rows) * self.weight
        if settings.sketch:
            mixes = self._sparse_Y @ np.random.default_rng(seed).standard_normal((n_outputs, settings.sketch))
            tree = fit_tree(self._X_by_column, mixes, weight, settings, seed)
            leaves = tree.apply(self.X, check_input=False)
            leaf_values = self._leaf_means(leaves, weight, tree.tree_.node_count)
            return leaf_values[leaves[held_out]].toarray(), GrownTree(nodes_of(tree), leaf_values) if is_kept else None

        # Without a sketch the tree already holds the means. Making sparse arrays would take longer than growing it.
        tree = fit_tree(self._X_by_column, self.Y, weight, settings, seed)
        means = tree.tree_.value[:, :, 0].astype(np.float32)
        votes = means[tree.apply(self.X[held_out], check_input=False)]
        if not is_kept:
            return votes, None
        nodes = nodes_of(tree)
        return votes, GrownTree(nodes, sparse.csr_array(means * (nodes.left == LEAF)[:, None]))

    def _leaf_means(self, leaves: np.ndarray, weight: np.ndarray, n_nodes: int) -> sparse.csr_array:
        """(n_nodes, K) the weighted mean of Y in each leaf, given every row's."""
        share_of_leaf = (weight / np.bincount(leaves, weight, n_nodes)[leaves]).astype(np.float32)
        membership = sparse.csc_array((share_of_leaf, leaves, np.arange(len(leaves) + 1)), shape=(n_nodes, len(leaves)))
        return membership.tocsr() @ self._sparse_Y


def fit_tree(
    X: np.ndarray | sparse.csc_array, Y: np.ndarray, weight: np.ndarray | None, settings: TreeSettings, seed: int
) -> DecisionTreeRegressor:
    """X must be float32. scikit-learn's checks are skipped, as they take longer than a small tree does."""
    kind = ExtraTreeRegressor if settings.random_thresholds else DecisionTreeRegressor
    tree = kind(max_features=settings.max_features, min_samples_leaf=settings.min_samples_leaf, random_state=seed)
    with config_context(skip_parameter_validation=True, assume_finite=True):
        return tree.fit(X, Y, weight, check_input=False)


def nodes_of(tree: DecisionTreeRegressor) -> Nodes:
    """Copies of a tree's arrays, since views would keep all of it alive."""
    structure = tree.tree_
    return Nodes(
        sizes=np.array([structure.node_count]),
        left=structure.children_left.astype(np.int32),
        right=structure.children_right.astype(np.int32),
        feature=structure.feature.astype(np.int32),
        threshold=structure.threshold.copy(),
    )
