"""Words that would make good new rules: the model believes in the rows that have them, and no label reaches those."""

from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from weakcore.errors import InputError
from weakcore.features.text import VOCABULARY_ROWS, TextEncoder, tokenize
from weakcore.rules.matching import matches
from weakcore.rules.rule import ANY_WORD, YES, Condition, Rule
from weakcore.runs.run import Run
from weakcore.tables.table import Table
from weakcore.tables.text import spread

MOST_SUGGESTIONS = 8
LEAST_NEW_ROWS = 4
"""A rule for fewer is not worth keeping, and the model's belief in so few may be chance."""
LEAST_AGREEMENT = 0.8
"""The model must give the rule's class to this share of the rows that have the word."""
DOUBTING_ROWS = 1
"""Counted against every word, so that a rare one needs a cleaner record than a common one."""
LEAST_LIFT = 4
"""A word must be this many times as common in its class as outside it. Agreement alone favours a large class."""
LEAST_LETTERS = 3
"""In most languages, shorter words are mainly function words, such as "at", "de" and "на"."""


class SuggestedRule(NamedTuple):
    rule: Rule
    rows: int
    new_rows: int
    """Those of its rows that have no label yet."""
    agreement: float
    """The share of its rows that the model gives the same class. That is not its accuracy."""

    @property
    def word(self) -> str:
        return self.rule.when[0].value


def suggest_rules(run: Run, table: Table | pd.DataFrame) -> list[SuggestedRule]:
    """Best first, for the table that the run learned from. Each adds rows that the earlier ones don't reach."""
    table = table if isinstance(table, Table) else Table.from_frame(table)
    if len(table.frame) != len(run.probability):
        raise InputError("Rules are suggested for the table that the run learned from, and this is another.")
    if not run.kind.takes_rules:
        return []
    predicted = run.kind.target.decide(run.probability, run.model.threshold)
    is_new = ~run.fit.labels.is_marked
    names = run.model.classes if run.kind.target.has_names else (YES,)
    sample = spread(len(predicted), VOCABULARY_ROWS)

    suggestions = []
    for column, encoder in run.model.features.encoders_of(TextEncoder).items():
        has_word, words = _words_by_row(table.cells(column).iloc[sample], set(encoder.hidden))
        for word, k in _choose(has_word, predicted[sample], is_new[sample]):
            rule = Rule((Condition(column, ANY_WORD, words[word]),), says=names[k])
            rows = matches(table, rule)
            if rows.any():
                agreement = float(predicted[rows, k].mean())
                suggestions.append(SuggestedRule(rule, int(rows.sum()), int(is_new[rows].sum()), agreement))
    return suggestions[:MOST_SUGGESTIONS]


def _is_long_enough(term: str) -> bool:
    """A wide character, as in Chinese, Japanese or Korean, is a syllable, and counts as two letters."""
    return sum(2 if east_asian_width(character) == "W" else 1 for character in term) >= LEAST_LETTERS


def _words_by_row(cells: pd.Series, hidden: set[str]) -> tuple[sparse.csr_array, list[str]]:
    """(n, d) 0/1, and the d words."""

    def words_of(text: str) -> list[str]:
        return [term for term in tokenize(text) if _is_long_enough(term) and not term.isdigit() and term not in hidden]

    vectorizer = CountVectorizer(analyzer=words_of, binary=True, min_df=LEAST_NEW_ROWS)
    try:
        has_word = vectorizer.fit_transform(cells.fillna(""))
    except ValueError:  # No word is in enough rows.
        return sparse.csr_array((len(cells), 0)), []
    return sparse.csr_array(has_word), vectorizer.get_feature_names_out().tolist()


def _choose(has_word: sparse.csr_array, predicted: np.ndarray, is_new: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of a word and a class, by greedy cover of each class's unlabelled rows. `predicted` is (n, K) bool.

    A word must halve the chance that a row is of another class, or any word would do for a class that most rows have.
    """
    class_size = np.maximum(predicted.sum(axis=0), 1)
    others_size = np.maximum((~predicted).sum(axis=0), 1)
    in_class = has_word.T @ predicted.astype(float)
    in_all = has_word.sum(axis=0)[:, None]
    agreement = in_class / (in_all + DOUBTING_ROWS)
    is_good = agreement >= np.maximum(LEAST_AGREEMENT, (1 + predicted.mean(axis=0)) / 2)
    is_good &= in_class / class_size >= LEAST_LIFT * (in_all - in_class) / others_size  # P(w | k) / P(w | not k)
    unreached = predicted & is_new[:, None]
    for _ in range(MOST_SUGGESTIONS):
        gain = (has_word.T @ unreached.astype(float)) * is_good
        share_of_class = np.where(gain >= LEAST_NEW_ROWS, gain / class_size, 0)
        if not share_of_class.any():
            return
        word, k = np.unravel_index(share_of_class.argmax(), gain.shape)
        unreached[has_word[:, [word]].nonzero()[0]] = False
        yield int(word), int(k)
