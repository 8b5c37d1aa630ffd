"""Decision trees as plain, checked arrays, whichever library grew them.

Neither library may see a stored model unchecked: LightGBM aborts the process on damaged text, and scikit-learn follows
any index that it is given. So trees are kept as arrays, checked on loading, and walked by scikit-learn's fast `apply`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np
from msgspec import Struct
from sklearn.tree import DecisionTreeRegressor

if TYPE_CHECKING:
    import lightgbm

LEAF = -1


@cache
def _template(width: int) -> tuple[type, tuple, np.ndarray]:
    """The class, its arguments and a node that splits on a number. All differ between versions of scikit-learn."""
    tree = DecisionTreeRegressor(random_state=0).fit(np.eye(2, width), [0.0, 1.0]).tree_
    kind, arguments, state = tree.__reduce__()
    return kind, arguments, state["nodes"][:1].copy()


class Trees(Struct, frozen=True, eq=False):
    """The nodes of several trees, end to end. Children are counted within their tree and come after their parent."""

    sizes: np.ndarray
    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray

    def __post_init__(self) -> None:
        arrays, n = (self.left, self.right, self.feature, self.threshold), len(self.left)
        whole = all(a.dtype.kind == "i" for a in (self.sizes, *arrays[:3]))
        if (
            not whole
            or any(a.shape != (n,) for a in arrays)
            or ((self.sizes < 1) | (self.sizes > n)).any()
            or self.sizes.sum() != n
        ):
            raise ValueError("the trees' arrays disagree")
        size, place = np.repeat(self.sizes, self.sizes), np.arange(n) - np.repeat(self.starts, self.sizes)
        sound = (
            (self.left > place) & (self.left < size) & (self.right > place) & (self.right < size) & (self.feature >= 0)
        )
        if not (sound | (self.left == LEAF)).all():
            raise ValueError("a tree points outside itself")

    @property
    def starts(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes

    @classmethod
    def of(cls, parts: Sequence[tuple[np.ndarray, ...]]) -> Self:
        """From parts of one or more trees each: their sizes, and their nodes' left, right, feature and threshold."""
        sizes, left, right, feature, threshold = map(np.concatenate, zip(*parts, strict=True))
        # Inputs are float32, so the largest float32 at or below a threshold makes the same decisions.
        short = threshold.clip(-3e38, 3e38).astype(np.float32)
        short = np.where(short > threshold, np.nextafter(short, np.float32(-np.inf)), short)
        return cls(sizes, left.astype(np.int32), right.astype(np.int32), feature.astype(np.int32), short)

    def leaves(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """Tree by tree, the node that each row ends in, counted over all trees."""
        if self.feature.max(initial=-1) >= X.shape[1]:
            raise ValueError("a tree asks for a feature that is not there")
        kind, arguments, split = _template(X.shape[1])
        nodes = split.repeat(len(self.left))
        nodes["left_child"], nodes["right_child"] = self.left, self.right
        nodes["feature"], nodes["threshold"] = self.feature, self.threshold
        for start, size in zip(self.starts.tolist(), self.sizes.tolist(), strict=True):
            walker = kind(*arguments)
            own = nodes[start : start + size]
            walker.__setstate__({"max_depth": 0, "node_count": size, "nodes": own, "values": np.zeros((size, 1, 1))})
            yield walker.apply(X) + start


def read_booster(booster: lightgbm.Booster, rounds: int) -> tuple[np.ndarray, ...]:
    """The trees' sizes, then every node's left, right, feature, threshold and value, from LightGBM's text."""
    text = booster.model_to_string(num_iteration=rounds).partition("end of trees")[0]

    def field(name: str) -> np.ndarray:
        return np.array(" ".join(re.findall(f"\n{name}=(.*)", text)).split(), float)

    splits = field("num_leaves").astype(int) - 1
    sizes = 2 * splits + 1
    inner = np.arange(sizes.sum()) < np.repeat(sizes.cumsum() - splits - 1, sizes)  # a tree's splits come first
    nodes, values = np.full((4, len(inner)), float(LEAF)), np.zeros(len(inner))
    children = np.array([field("left_child"), field("right_child")])
    nodes[:2, inner] = np.where(children < 0, np.repeat(splits, splits) - children - 1, children)
    nodes[2:, inner], values[~inner] = (field("split_feature"), field("threshold")), field("leaf_value")
    return sizes, *nodes, values
