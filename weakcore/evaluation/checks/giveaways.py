"""Columns that give the weak label away, such as a "reported at" date that only marked rows have."""

from __future__ import annotations

import numpy as np

from weakcore.features.encoding import Features
from weakcore.labels.likelihood import WeakLabels
from weakcore.splits.splitter import Splitter

SAMPLE_CELLS = 150_000
PURE = 0.98
GIVES_AWAY = "It gives the weak label away: it singles out the marked rows, as no column known beforehand could."


def find_giveaways(X: np.ndarray, features: Features, labels: WeakLabels, rng: np.random.Generator) -> list[str]:
    """The names of such columns.

    An honest column tells of the true label, and so can't know which positives happened to be marked. A column is
    suspect when it singles out marked rows all but perfectly: by being filled or blank, by its categories, by leaving a
    default value, or, where the labels are known to be incomplete, by a threshold.
    """
    rows, weight = Splitter.subsample(labels, budget := max(2000, SAMPLE_CELLS // X.shape[1]), rng)
    rows, weight = (part[:: len(part) // (10 * budget) + 1] for part in (rows, weight))  # huge bags overshoot
    X, face, roles = X[rows], labels.naive_labels[rows] > 0, features.roles
    Y = (face * weight[:, None]).astype(np.float32)
    marked, weight = Y.sum(0), weight.astype(np.float32)
    testable = (face.sum(0) >= 5) & ((~face).sum(0) >= 5)
    if not testable.any():
        return []

    def covered(chosen: np.ndarray) -> np.ndarray:
        """Features x labels: the share of marked rows that are chosen, or 0 unless nearly all chosen are marked."""
        chosen = chosen.astype(np.float32)
        hits = chosen.T @ Y
        return np.where(
            (hits >= PURE * (weight @ chosen)[:, None]) & (chosen.sum(0) >= 5)[:, None] & testable,
            hits / marked.clip(1e-9),
            0,
        )

    ordered = np.sort(X.T, axis=1)
    defaults = [ordered[:, len(X) * quarter // 4 - 1] for quarter in (1, 3)]
    share = np.max([covered(chosen) for value in defaults for chosen in (value != X, value == X)], axis=0)
    suspect = share >= 0.95
    # Several categories may give it away between them.
    levels = np.where((roles == "level")[:, None], covered(X == 1), 0)
    by_column = np.zeros((len(features.columns), labels.n_outputs))
    np.add.at(by_column, features.source, levels)
    suspect |= by_column[features.source] >= 0.95
    if labels.hides_positives:
        suspect |= (roles == "blank")[:, None] & (share * face.sum(0) >= 20)
        others = X[~face[:, 0]]
        for extreme in (others.max(0) < X, others.min(0) > X):
            suspect |= (covered(extreme) >= 0.95) & (roles == "number")[:, None]
    elif labels.n_outputs > 1:
        # One column may honestly decide one of many classes. Blanks don't, nor does it decide most of them.
        decided = np.zeros((len(features.columns), labels.n_outputs), bool)
        np.logical_or.at(decided, features.source, suspect)
        suspect &= ((roles == "blank") | (decided.sum(1) > testable.sum() / 2)[features.source])[
            :, None
        ] & labels.is_ambiguous
    else:
        suspect &= labels.is_ambiguous
    names = [features.columns[j] for j in np.unique(features.source[suspect.any(1)])]
    if len(names) > max(1, len(features.columns) / 2) and not (roles[suspect.any(1)] == "blank").any():
        return []  # when most columns agree, the classes are simply far apart
    return names
