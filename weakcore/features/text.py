"""Free text as features: the TF-IDF weights of its commonest terms."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec.structs import replace
lazy from sklearn.feature_extraction.text import TfidfVectorizer

from weakcore.features.encoder import Encoder, Role
from weakcore.tables.text import as_text, distinct, drop_blanks, fold, sample

VOCABULARY_ROWS = 20_000
"""The commonest terms of so many rows are those of the whole column."""
MAX_CHARACTERS = 5_000
"""Only so much of a cell is read, so that one pasted document can't hold up the rest."""
MIN_DOCUMENTS = 2
"""A term in a single row says nothing about any other."""
MAX_IDF = 100
"""No corpus gives a weight this large, so a run file that says so is damaged."""

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""The scripts that are written without spaces: Thai, Lao, Burmese, Khmer, Japanese and Chinese."""
UNSPACED_CLASS = f"[{_UNSPACED}]"
_PUNCTUATION = r"!-/:-@\[-`{-~\u2000-\u206f\u3000-\u303f"
_TERM = re.compile(rf"[^\s{_PUNCTUATION}{_UNSPACED}]+|[!?$€£%{_UNSPACED}]")
_SHOWN_WORD = re.compile(rf"[^\s{_PUNCTUATION}{_UNSPACED}]+|[{_UNSPACED}]{{1,2}}|[!?$€£%]")
_CHARACTER_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_WORD = re.compile(rf"[{_UNSPACED}]{{1,3}}|[^\s{_UNSPACED}]+")


def count_words(cell: str) -> int:
    """In a script without spaces, three characters count as a word."""
    return len(_WORD.findall(cell))


def find_words(cell: str) -> Iterator[re.Match[str]]:
    """The words and signs of the part of a cell that is read, as a person would point at them."""
    return _SHOWN_WORD.finditer(cell, 0, MAX_CHARACTERS)


def tokenize(cell: str) -> list[str]:
    """Words and a few telling signs; in scripts without spaces, single characters and their pairs."""
    folded = fold(cell[:MAX_CHARACTERS])
    pairs = [] if folded.isascii() else _CHARACTER_PAIR.findall(folded)
    return _TERM.findall(folded) + pairs


class TextEncoder(Encoder, frozen=True):
    """A feature for each term: (1 + log count)·idf, scaled so that each row has length 1."""

    terms: tuple[str, ...]
    """Commonest first."""
    idf: np.ndarray
    """1 + log((1 + rows) / (1 + rows with the term)), of shape (n_terms,)."""
    hidden: tuple[str, ...] = ()
    """The terms that no learner may see, common or not. `Vocabulary` hides them too."""

    def __post_init__(self) -> None:
        if self.idf.shape != (len(self.terms),) or not ((self.idf > 0) & (self.idf < MAX_IDF)).all():
            raise ValueError("terms and their weights disagree")

    @classmethod
    def fit(cls, name: str, cells: pd.Series, max_terms: int) -> Self:
        text = drop_blanks(as_text(cells))
        has_blanks = text.null_count > 0
        try:
            vectorizer = _vectorizer(min_df=MIN_DOCUMENTS).fit(sample(text, VOCABULARY_ROWS).to_pylist())
        except ValueError:  # No term is in enough rows.
            return cls(name, has_blanks, (), np.empty(0, np.float32))
        # `max_features` would count occurrences instead of rows, and break ties in no fixed way.
        commonest = np.argsort(vectorizer.idf_, kind="stable")[:max_terms]
        terms = vectorizer.get_feature_names_out()[commonest]
        return cls(name, has_blanks, tuple(terms), vectorizer.idf_[commonest].astype(np.float32))

    def without(self, terms: Collection[str]) -> Self:
        """This encoder, blind to some terms. They don't count towards a row's length either."""
        kept = [i for i, term in enumerate(self.terms) if term not in terms]
        hidden = tuple(sorted({*self.hidden, *terms}))
        return replace(self, terms=tuple(self.terms[i] for i in kept), idf=self.idf[kept], hidden=hidden)

    def _value_roles(self) -> list[Role]:
        return ["term"] * len(self.terms)

    def _encode_values(self, cells: pd.Series, out: np.ndarray) -> np.ndarray:
        codes, documents = distinct(drop_blanks(as_text(cells)))
        if self.terms:
            # The code of a blank, -1, finds the empty document at the end.
            weights = self._fitted_vectorizer.transform([*documents.to_pylist(), ""])[codes].tocoo()
            out[weights.row, weights.col] = weights.data
        return codes < 0

    @cached_property
    def _fitted_vectorizer(self) -> TfidfVectorizer:
        vectorizer = _vectorizer(vocabulary=self.terms, dtype=np.float32)
        vectorizer.idf_ = self.idf
        return vectorizer


def _vectorizer(**options: Any) -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=tokenize, lowercase=False, token_pattern=None, sublinear_tf=True, **options)
