"""What a trained model keeps of its texts."""

from __future__ import annotations

import numpy as np
import pandas as pd
from msgspec import Struct

from weakcore.features.vocabulary import Vocabulary
from weakcore.tables.names import find_columns


class TextModel(Struct, frozen=True, eq=False):
    """scores = `scorer_weight` · the scores from the dense features + Σ_column its terms · its weights + `bias`."""

    vocabularies: tuple[Vocabulary, ...]
    weights: tuple[np.ndarray, ...]
    """(d, K) for each vocabulary."""
    bias: np.ndarray
    scorer_weight: float

    def __post_init__(self) -> None:
        shapes = [(len(vocabulary.hashes), *self.bias.shape) for vocabulary in self.vocabularies]
        if shapes != [weights.shape for weights in self.weights] or not all(np.isfinite(w).all() for w in self.weights):
            raise ValueError("vocabularies and their weights disagree")

    def blend(self, dense_scores: np.ndarray, from_texts: np.ndarray | float) -> np.ndarray:
        """`from_texts` is the sum of `scores_by_column`."""
        return self.scorer_weight * dense_scores + from_texts + self.bias

    def scores_by_column(self, frame: pd.DataFrame) -> dict[str, np.ndarray]:
        """(n, K) what each text column adds."""
        position = find_columns(frame, [vocabulary.column for vocabulary in self.vocabularies])
        return {
            vocabulary.column: vocabulary.transform(frame.iloc[:, position[vocabulary.column]]).times(weights)
            for vocabulary, weights in zip(self.vocabularies, self.weights, strict=True)
        }
