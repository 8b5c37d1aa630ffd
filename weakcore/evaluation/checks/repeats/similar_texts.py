"""Texts that are the same but for a word or two, such as one message sent to many people."""

import numpy as np
from scipy import sparse

from weakcore.evaluation.checks.repeats.entities import ALL_OR_NONE, MIN_REPEATED_SHARE
from weakcore.evaluation.checks.repeats.units import agreement, pairs_within
from weakcore.splits.groups import linked_groups

MIN_TERMS = 5
"""Shorter texts are often alike by chance."""
MIN_COSINE = 0.7
"""What two texts of seven words keep if two of them differ."""
N_BANDS, HASHES_PER_BAND = 8, 3
"""Texts that share 70% of their terms meet in at least one band 96 times in 100."""


def find_similar_texts(
    X: np.ndarray, terms: np.ndarray, marked: np.ndarray, rng: np.random.Generator
) -> np.ndarray | None:
    """(n,) groups of near-copies, if many rows have one and share its label. `terms` are X's TF-IDF features.

    Candidates come from MinHash (Broder, 1997): under a random order of the terms, two texts have the same first term
    as often as their Jaccard similarity says.
    """
    rows, features = np.divmod(np.flatnonzero(X != 0), X.shape[1])  # Much faster than converting X itself.
    texts = sparse.csr_array((X[rows, features], (rows, features)), shape=X.shape)[:, terms]
    long_enough = np.flatnonzero(np.diff(texts.indptr) >= MIN_TERMS)
    if not len(long_enough):
        return None
    texts = texts[long_enough]
    candidates = []
    for _ in range(N_BANDS):
        bucket = np.zeros(len(long_enough), np.int64)
        for _ in range(HASHES_PER_BAND):
            place = rng.permutation(len(terms))[texts.indices]
            bucket = bucket * len(terms) + np.minimum.reduceat(place, texts.indptr[:-1])
        candidates.append(pairs_within(bucket, rng))
    first, second = np.concatenate(candidates, axis=1)
    lengths = np.sqrt((texts * texts).sum(axis=1))
    is_similar = (texts[first] * texts[second]).sum(axis=1) >= MIN_COSINE * lengths[first] * lengths[second]
    groups = linked_groups(long_enough[first[is_similar]], long_enough[second[is_similar]], len(X))
    first, second = pairs_within(groups, rng)
    if len(first) < MIN_REPEATED_SHARE * len(X) or agreement(marked, first, second) < ALL_OR_NONE:
        return None
    return groups
