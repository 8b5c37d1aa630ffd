"""A free text in training, and whether a later file still has its words."""

from typing import Self

import numpy as np
import pandas as pd

from weakcore.features.profiles.column import ColumnProfile, FilledCells
from weakcore.features.profiles.difference import plainly_exceeds
from weakcore.features.text import TextEncoder, tokenize
from weakcore.tables.text import as_text, drop_blanks, sample

TOKENIZED_ROWS = 200
"""Enough to know the share of known words to a few points."""
MIN_KNOWN_RATIO = 1 / 3
"""A new topic still has the language's common words, about half of any text. Another language, or a code, has not."""

OTHER_WORDS = "Most of its words are unknown, as in another language."


class TextProfile(ColumnProfile, frozen=True):
    known: float
    """The mean share of a cell's terms that are in the encoder's vocabulary."""

    @classmethod
    def fit(cls, encoder: TextEncoder, cells: pd.Series) -> Self:
        n_filled, known = _known_shares(encoder, cells)
        return cls(encoder.column, n_filled / len(cells), float(known.mean()) if n_filled else 0.0)

    def draw(self, encoder: TextEncoder, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """Bags of words, each term as common as in training."""
        share_of_rows = np.exp(1 - encoder.idf)
        has_term = rng.random((n_rows, len(encoder.terms))) < share_of_rows
        terms = np.array(encoder.terms, object)
        return np.array([" ".join(terms[row]) for row in has_term], object)

    def _compare_filled(self, encoder: TextEncoder, cells: pd.Series) -> FilledCells:
        n_filled, known = _known_shares(encoder, cells)
        before = f"{self.known:.0%} of words known"
        if not n_filled:
            return FilledCells(0, before, "", 0)
        n_foreign = (known < MIN_KNOWN_RATIO * self.known).sum()
        is_foreign = plainly_exceeds(n_foreign, len(known), 0.5) and known.mean() < MIN_KNOWN_RATIO * self.known
        after = f"{known.mean():.0%} of words known"
        return FilledCells(n_filled, before, after, self.known - known.mean(), OTHER_WORDS if is_foreign else "")


def _known_shares(encoder: TextEncoder, cells: pd.Series) -> tuple[int, np.ndarray]:
    """How many cells are filled and, for a sample of them, the share of each one's terms that the encoder knows."""
    text = drop_blanks(as_text(cells))
    vocabulary = set(encoder.terms)
    documents = [tokenize(cell) for cell in sample(text, TOKENIZED_ROWS).to_pylist()]
    shares = [sum(term in vocabulary for term in terms) / max(len(terms), 1) for terms in documents]
    return len(text) - text.null_count, np.array(shares)
