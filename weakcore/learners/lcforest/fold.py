"""A cascade within one fold of the problem.

The complement passes a row's recorded tags on to its neighbours. If the held-out rows took part in it, deeper layers
would learn their tags from those neighbours, and seem to improve. So each fold grows a cascade of its own from its
training rows alone, and cross-validates among them to get the votes that its complement needs.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from weakcore.labels.recorded.likelihood import Recorded
from weakcore.learners.forest import Forest, TreeGrower, TreeSettings
from weakcore.learners.lcforest.complement import Complement
from weakcore.learners.lcforest.other_tags import OtherTags
from weakcore.learners.problem import Problem, Stream
from weakcore.learners.ridge import CrossFittedRidge
from weakcore.splits.splitter import Fold

FOREST_NAMES = ("random forest", "extra trees")
FEATURES_PER_CANDIDATE = 3
"""Extra trees try a third of the features at each split, which is the usual share for regression."""
LEAF_ROWS, FEW_ROWS = 3, 200
"""A leaf of one row would repeat that row's missing tags. Only a table of few rows can't afford larger ones."""
TREE_CELLS, LEAST_TREE_ROWS = 150_000, 2000
"""A tree's time goes with its rows times its candidate features, so on a long table it learns from a sample."""
SKETCH = 8
"""A split's time goes with the number of tags, so with more than this it is chosen on as many mixes of them."""
TREE_SHARE = 0.85
"""The most of its inner fold's training rows that a tree sees, so that trees of one inner fold differ."""
LEAST_BELIEF = 0.02
"""A smaller belief is taken as 0, which keeps the leaves of forests sparse where tags are many."""


class FoldLayer(NamedTuple):
    forests: list[Forest]
    ridge_coefficients: list[np.ndarray]
    rates: list[np.ndarray]
    """For each forest and then each ridge, (n, K) its prediction for the fold's rows, made without seeing them."""


class FoldCascade:
    """The state of one fold's cascade. Arrays have an entry for every row of the problem."""

    def __init__(self, problem: Problem, fold: Fold, n_inner_folds: int) -> None:
        self.problem, self.fold = problem, fold
        self.inner_folds = inner_folds(problem, fold, n_inner_folds)
        self.ridges: Sequence[CrossFittedRidge] = ()
        self._complement: Complement | None = None
        self._rate: np.ndarray | None = None
        observed = cast(Recorded, problem.labels).observed
        self.targets = np.zeros(observed.shape, np.float32)
        self.targets[fold.train] = observed[fold.train]

    def grow_layer(self, number: int, n_trees: int) -> FoldLayer:
        """Fit forests of `n_trees` each, and the ridges, to the present targets."""
        problem = self.problem
        inputs = problem.X if self._rate is None else np.hstack([problem.X, self._rate])
        grower = TreeGrower(inputs, self.targets, problem.labels.weight, problem.check_cancelled)
        rng = problem.rng(Stream.CASCADE_LAYER, number, self.fold.number)
        grown = [
            self._grow_forest(grower, settings, n_trees, seed=int(rng.integers(2**31)))
            for settings in _tree_settings(len(inputs), problem.labels.n_outputs, n_inputs=inputs.shape[1])
        ]
        forests, forest_rates = zip(*grown, strict=True)
        coefficients, ridge_rates = zip(*(ridge.fit(self.targets) for ridge in self.ridges), strict=True)
        return FoldLayer(list(forests), list(coefficients), [*forest_rates, *ridge_rates])

    def complete(self, labels: Recorded, rate: np.ndarray, scores: np.ndarray, theta: float) -> np.ndarray:
        """Make the next layer's inputs and targets from this layer's (n, K) rate and its calibrated scores.

        An added cell counts as tagged, and any other unrecorded cell as the belief in it: the E-step of EM. Returns
        the (n, K) shift that each row's other tags give its scores.
        """
        train = self.fold.train
        self.problem.check_cancelled()
        training_labels, rng = labels.take(train), self.problem.rng(Stream.OTHER_TAGS, self.fold.number)
        shift = OtherTags.fit(training_labels, scores[train], rng).shift(labels, scores)
        belief = training_labels.posterior(scores[train] + shift[train])
        self._complement = self._complement or Complement(training_labels, theta, stops_at_bound=True)
        self._complement.update(belief)
        clear_belief = belief * (belief >= LEAST_BELIEF)
        completed = np.where(self._complement.tagged, 1, clear_belief)

        # Scaled back to each tag's recorded share, every layer predicts the same rate, and layers can be blended.
        completed_share = np.average(completed, axis=0, weights=training_labels.weight)
        scale = training_labels.recorded_share / np.where(completed_share > 0, completed_share, 1)
        self.targets[train] = completed * scale
        self._rate = rate
        return shift

    def _grow_forest(
        self, grower: TreeGrower, settings: TreeSettings, n_trees: int, seed: int
    ) -> tuple[Forest, np.ndarray]:
        most_rows = max(LEAST_TREE_ROWS, TREE_CELLS // settings.max_features)

        def draw_rows(tree: int, train: np.ndarray) -> np.ndarray:
            n_rows = min(int(np.ceil(TREE_SHARE * len(train))), most_rows)
            return self.problem.rng(seed, tree).choice(train, n_rows, replace=False)

        return grower.cross_fit(self.inner_folds, settings, n_trees, draw_rows, seed)


def inner_folds(problem: Problem, fold: Fold, n_folds: int) -> list[Fold]:
    """A split of the fold's training rows. Each inner fold also holds out the rows that the fold itself does."""
    splitter, labels = problem.splitter.take(fold.train), problem.labels.take(fold.train)
    part = splitter.assign_parts(labels, n_folds, problem.rng(Stream.INNER_FOLDS, fold.number))
    if not part.any():  # a single group can't be split, so its rows go without votes
        return [fold]
    return [
        Fold(k, fold.train[part != k], np.concatenate([fold.train[part == k], fold.held_out]))
        for k in range(part.max() + 1)
    ]


def _tree_settings(n_rows: int, n_tags: int, n_inputs: int) -> tuple[TreeSettings, TreeSettings]:
    root = int(np.sqrt(n_inputs))
    leaf_rows = LEAF_ROWS if n_rows > FEW_ROWS else 1
    sketch = SKETCH if n_tags > SKETCH else None
    many = max(root, n_inputs // FEATURES_PER_CANDIDATE)
    return (
        TreeSettings(random_thresholds=False, max_features=root, min_samples_leaf=leaf_rows, sketch=sketch),
        TreeSettings(random_thresholds=True, max_features=many, min_samples_leaf=leaf_rows, sketch=sketch),
    )
