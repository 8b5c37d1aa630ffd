"""What a trained model keeps of its texts."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from msgspec import Struct

from weakcore.features.vocabulary import Vocabulary, text_lengths
from weakcore.parallel import each
from weakcore.tables.names import find_columns

BATCH_CHARACTERS = 5_000_000
"""A word's n-grams are made once for each batch, so large ones are quicker. This one takes about 200 MB."""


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
        """`from_texts` is `scores`, or the sum of `scores_by_column`."""
        return self.scorer_weight * dense_scores + from_texts + self.bias

    def scores(self, frame: pd.DataFrame, check_cancelled: Callable[[], None] = lambda: None) -> np.ndarray:
        """(n, K) what all the text columns add. A long table goes in batches, side by side."""
        total = np.zeros((len(frame), len(self.bias)), np.float32)
        n_characters = sum(int(text_lengths(cells).sum()) for cells in self._cells(frame))
        n_batches = n_characters // BATCH_CHARACTERS + 1
        batch_rows = len(frame) // n_batches + 1

        def add_batch(start: int) -> None:
            check_cancelled()
            rows = slice(start, start + batch_rows)
            total[rows] = sum(self.scores_by_column(frame.iloc[rows]).values())

        each(add_batch, range(0, len(frame), batch_rows))
        return total

    def scores_by_column(self, frame: pd.DataFrame) -> dict[str, np.ndarray]:
        """(n, K) what each text column adds."""
        columns = zip(self.vocabularies, self._cells(frame), self.weights, strict=True)
        return {vocabulary.column: vocabulary.transform(cells).times(weights) for vocabulary, cells, weights in columns}

    def _cells(self, frame: pd.DataFrame) -> list[pd.Series]:
        names = [vocabulary.column for vocabulary in self.vocabularies]
        position = find_columns(frame, names)
        return [frame.iloc[:, position[name]] for name in names]
