"""What the words of a text did to its row's score: how far the score falls when a word is taken out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.features.text import TextEncoder, find_words
from weakcore.model import Model
from weakcore.reasons.variants import Variants, log_odds, score_variants

WORDS_TRIED = 5
"""Of each text. Taking out every word in turn would cost the square of its length."""
MOST_WORDS = 5_000
"""The commonest so many distinct words of the texts are scored alone, to find those that are worth trying."""


class WordEffects(NamedTuple):
    """m words, each in one row. A word is in lower case, and is taken out wherever the row's text has it."""

    row: np.ndarray
    word: np.ndarray
    before: np.ndarray
    """(m,) the probability of the row's output."""
    after: np.ndarray
    """(m,) the same without the word."""

    @property
    def effect(self) -> np.ndarray:
        return log_odds(self.before) - log_odds(self.after)


def text_columns(model: Model) -> list[str]:
    return list(model.features.encoders_of(TextEncoder))


def word_effects(model: Model, rows: pd.DataFrame, column: str, outputs: np.ndarray) -> WordEffects:
    """The words that are likeliest to have raised the (n,) `outputs`, each tried in its own row and text."""
    at = list(rows.columns).index(column)
    texts = rows[column].astype("str").fillna("").tolist()
    pairs = [(row, found[0].lower()) for row, text in enumerate(texts) for found in find_words(text)]
    words = pd.DataFrame(pairs, columns=["row", "word"]).astype({"row": int}).drop_duplicates()

    vocabulary = words["word"].value_counts().index[:MOST_WORDS]
    words = words[words["word"].isin(vocabulary)]
    alone = _with_texts(model, rows, at, np.zeros(len(vocabulary), int), vocabulary.tolist())
    promise = alone[vocabulary.get_indexer(pd.Index(words["word"])), outputs[words["row"]]]
    tried = words.iloc[np.argsort(-promise, kind="stable")].groupby("row").head(WORDS_TRIED)

    row, word = tried["row"].to_numpy(), tried["word"].to_numpy(object)
    shortened = [_without(texts[i], one) for i, one in zip(row, word, strict=True)]
    after = _with_texts(model, rows, at, row, shortened)[np.arange(len(row)), outputs[row]]
    return WordEffects(row, word, model.probability(rows)[row, outputs[row]], after)


def _with_texts(model: Model, rows: pd.DataFrame, at: int, row: np.ndarray, texts: list[str]) -> np.ndarray:
    """(m, K) the probabilities of the (m,) `row`, each with one of the texts in the column at position `at`."""
    variants = Variants(row, np.full(len(row), at), np.arange(len(row)))
    return score_variants(model, rows, {at: pd.Series(texts, dtype="str")}, variants)


def _without(text: str, word: str) -> str:
    pieces, start = [], 0
    for found in find_words(text):
        if found[0].lower() == word:
            pieces.append(text[start : found.start()])
            start = found.end()
    return " ".join([*pieces, text[start:]])
