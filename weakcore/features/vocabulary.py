"""Free text as sparse features: the TF-IDF weights of all its words, word pairs and character n-grams.

A term is known only by a 32-bit hash, so a vocabulary holds no text. scikit-learn's vectorisers make each row's n-grams
in Python, which takes over ten times as long as making them in NumPy, once for each distinct word.
"""

import zlib
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from scipy import sparse

from weakcore.features.encoding import Features
from weakcore.features.text import MAX_CHARACTERS, MAX_IDF, MIN_DOCUMENTS, UNSPACED_CLASS, TextEncoder, tokenize
from weakcore.parallel import each
from weakcore.tables.names import find_columns
from weakcore.tables.text import Text, as_text, distinct, drop_blanks

LONGEST_NGRAM = 5
LONGEST_WORD = 40
"""The rest of a longer word, such as a code, gives no n-grams."""
MOST_TERMS, MOST_WEIGHTS = 250_000, 2_000_000
"""Over all columns. A model has a weight for each term and output, and these take 8 MB."""
TABLE_CHARACTERS = 30_000_000
"""Where the texts have more, each cell is cut short, so that their features fit in a few hundred megabytes."""
EDGE = np.uint64(0)
"""Stands for the start or end of a text, in a pair with its first or last word."""
_SIGN = r"[^\p{L}\p{M}\p{N}]"
_ACCENT = "[\u0300-\u036f]"
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ over the golden ratio, which spreads any change of input over the high bits (Knuth's multiplicative hash)."""


class Terms(NamedTuple):
    """An (n, d) matrix of rows by terms, as the product of two sparse ones.

    A word has a dozen n-grams wherever it stands, so the factors are about a tenth of the size of their product.
    """

    by_row: sparse.csr_array
    """(n, m) the parts of each row: its words and pairs, and its words again, for their n-grams."""
    by_part: sparse.csr_array
    """(m, d) the terms of each part."""

    @classmethod
    def side_by_side(cls, blocks: Sequence[Terms]) -> Self:
        by_row = sparse.hstack([block.by_row for block in blocks], format="csr")
        return cls(by_row, sparse.block_diag([block.by_part for block in blocks], format="csr"))

    @property
    def n_terms(self) -> int:
        return self.by_part.shape[1]

    def take(self, rows: np.ndarray) -> Self:
        return self._replace(by_row=self.by_row[rows])

    def times(self, weights: np.ndarray) -> np.ndarray:
        """A·W, from (d, K) to (n, K)."""
        return self.by_row @ (self.by_part @ weights)

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        """Aᵀ·V, from (n, K) to (d, K)."""
        return self.by_part.T @ (self.by_row.T @ values)


class Counts(NamedTuple):
    """How often each of some hashes occurs in each of some texts."""

    matrix: sparse.csr_array
    hashes: np.ndarray

    @classmethod
    def of(cls, text_of_each: np.ndarray, hashes: np.ndarray, n_texts: int) -> Self:
        codes, distinct_hashes = pd.factorize((hashes >> np.uint64(32)).astype(np.uint32))
        return cls(_count(text_of_each, codes, (n_texts, len(distinct_hashes))), distinct_hashes)


class Pieces(NamedTuple):
    """A column's distinct texts, taken apart. Each sign, such as "?" or an emoji, counts as a word."""

    text_of_row: np.ndarray
    phrases: Counts
    """Texts by their words and pairs of words."""
    words: sparse.csr_array
    """Texts by words."""
    ngrams: Counts
    """Words by n-grams."""


class Vocabulary(Struct, frozen=True, eq=False):
    """Words and pairs make one half of a row's squared length of 1, and n-grams the other."""

    column: str
    hidden: tuple[str, ...]
    """Terms of `TextEncoder` that are read as if they were not there."""
    most_characters: int
    hashes: np.ndarray
    """(d,) uint32, in order."""
    idf: np.ndarray
    """(d,) as in `TextEncoder`."""

    def __post_init__(self) -> None:
        is_sound = ((self.idf > 0) & (self.idf < MAX_IDF)).all() and 0 < self.most_characters <= MAX_CHARACTERS
        if not is_sound or self.idf.shape != (self.hashes.size,) or self.hashes.shape != self.idf.shape:
            raise ValueError("a vocabulary's parts disagree")

    @classmethod
    def fit_transform(cls, encoder: TextEncoder, cells: pd.Series, max_terms: int, budget: int) -> tuple[Self, Terms]:
        """The commonest terms, among those of several distinct texts. About `budget` characters are read."""
        most_characters = MAX_CHARACTERS if text_lengths(cells).sum() <= budget else max(budget // len(cells), 1)
        pieces = take_apart(cells, encoder.hidden, most_characters)
        n_texts = pieces.words.shape[0]

        texts_with_phrase = pieces.phrases.matrix.count_nonzero(axis=0)
        # A text that has an n-gram in two of its words counts twice, which spares multiplying the factors out.
        texts_with_ngram = pieces.words.count_nonzero(axis=0) @ pieces.ngrams.matrix.sign()
        hashes, term = np.unique(np.r_[pieces.phrases.hashes, pieces.ngrams.hashes], return_inverse=True)
        frequency = np.bincount(term, np.r_[texts_with_phrase, texts_with_ngram]).clip(max=n_texts)
        commonest = np.argsort(-frequency, kind="stable")[:max_terms]
        is_common = frequency[commonest] >= MIN_DOCUMENTS
        kept = np.sort(commonest[is_common])
        idf = 1 + np.log((1 + n_texts) / (1 + frequency[kept]))
        vocabulary = cls(encoder.column, encoder.hidden, most_characters, hashes[kept], idf.astype(np.float32))
        return vocabulary, vocabulary._weigh(pieces)

    def transform(self, cells: pd.Series) -> Terms:
        return self._weigh(take_apart(cells, self.hidden, self.most_characters))

    def _weigh(self, pieces: Pieces) -> Terms:
        of_phrase = self._look_up(pieces.phrases.hashes)
        is_known = np.flatnonzero(np.diff(of_phrase.indptr))
        phrases = _normalised(pieces.phrases.matrix[:, is_known], of_phrase[is_known])
        ngrams = _normalised(pieces.words, pieces.ngrams.matrix @ self._look_up(pieces.ngrams.hashes))
        by_text = sparse.hstack([phrases.by_row, ngrams.by_row], format="csr")
        return Terms(by_text[pieces.text_of_row], sparse.vstack([phrases.by_part, ngrams.by_part], format="csr"))

    def _look_up(self, hashes: np.ndarray) -> sparse.csr_array:
        """(hashes, d) each one's idf, in the column of its term. A row is empty if there is none."""
        in_order, term = np.argsort(hashes), np.empty(len(hashes), int)
        term[in_order] = np.searchsorted(self.hashes, hashes[in_order])  # three times as fast as out of order
        inside = np.flatnonzero(term < len(self.hashes))
        is_known = self.hashes[term[inside]] == hashes[inside]
        known = inside[is_known]
        cells = known.astype(np.int32), term[known].astype(np.int32)
        return sparse.csr_array((self.idf[term[known]], cells), shape=(len(hashes), len(self.hashes)))


class Texts(NamedTuple):
    """The sparse features of all of a table's text columns, side by side."""

    vocabularies: tuple[Vocabulary, ...]
    terms: Terms


def fit_texts(features: Features, frame: pd.DataFrame, rows: np.ndarray, n_outputs: int) -> Texts | None:
    """For these rows of the frame. None if no column that is learned from is free text."""
    encoders = features.encoders_of(TextEncoder)
    if not encoders:
        return None
    position = find_columns(frame, list(encoders))
    max_terms = min(MOST_TERMS, MOST_WEIGHTS // n_outputs) // len(encoders)

    def fit_column(encoder: TextEncoder) -> tuple[Vocabulary, Terms]:
        cells = frame.iloc[rows, position[encoder.column]]
        return Vocabulary.fit_transform(encoder, cells, max_terms, TABLE_CHARACTERS // len(encoders))

    vocabularies, blocks = zip(*each(fit_column, encoders.values()), strict=True)
    return Texts(vocabularies, Terms.side_by_side(blocks))


def text_lengths(cells: pd.Series) -> np.ndarray:
    """(n,) the characters of each cell that may be read."""
    return pc.utf8_length(as_text(cells)).fill_null(0).to_numpy().clip(max=MAX_CHARACTERS)


def take_apart(cells: pd.Series, hidden: Sequence[str], most_characters: int) -> Pieces:
    text_of_row, texts = distinct(drop_blanks(as_text(cells)).fill_null(""))
    folded = _fold(pc.utf8_slice_codeunits(texts, 0, most_characters))
    text, run, runs = _split(_space_out(folded, hidden))
    is_read = _are_read(runs, hidden)[run]
    text, run = text[is_read], run[is_read]

    # Each distinct run is split only once, into its words and signs.
    run_of_part, word_of_part, words = _split(pc.replace_substring_regex(runs, _SIGN, r" \0 "))
    starts = np.searchsorted(run_of_part, np.arange(len(runs) + 1))
    by_run = pa.LargeListArray.from_arrays(starts, word_of_part).take(run)
    text, word = text[pc.list_parent_indices(by_run).to_numpy()], by_run.flatten().to_numpy()

    spellings = words.cast(pa.large_binary()).to_numpy(zero_copy_only=False)
    checksums = np.fromiter(map(zlib.crc32, spellings), np.uint64, len(spellings))
    return Pieces(
        text_of_row,
        phrases=_count_phrases(text, _extend(EDGE, checksums)[word], len(texts)),
        words=_count(text, word, (len(texts), len(words))),
        ngrams=_count_ngrams(words),
    )


def _fold(texts: Text) -> Text:
    return pc.utf8_lower(pc.utf8_normalize(texts, "NFKD"))


def _split(texts: Text) -> tuple[np.ndarray, np.ndarray, Text]:
    """At spaces: each part's text, its position among the distinct parts, and those."""
    split = pc.utf8_split_whitespace(texts)
    part, parts = distinct(split.flatten())
    is_filled = (pc.binary_length(parts).to_numpy() > 0)[part]
    return pc.list_parent_indices(split).to_numpy()[is_filled], part[is_filled], parts


def _space_out(texts: Text, hidden: Sequence[str]) -> Text:
    """In a script without spaces, each character with its marks becomes a word, so two in a row become a pair."""
    if not pc.any(pc.match_substring_regex(texts, UNSPACED_CLASS)).as_py():
        return texts
    terms = _fold(pa.array(sorted(hidden, key=len, reverse=True), pa.string()))
    if unspaced := terms.filter(pc.match_substring_regex(terms, f"^{UNSPACED_CLASS}+$")).to_pylist():
        texts = pc.replace_substring_regex(texts, "|".join(unspaced), " ")
    return pc.replace_substring_regex(texts, rf"{UNSPACED_CLASS}\p{{M}}*", r" \0 ")


def _are_read(runs: Text, hidden: Sequence[str]) -> np.ndarray:
    """A hidden word takes along all that stands between the same spaces, or "[reported]" would leave its brackets."""
    if unwanted := set(hidden):
        return np.array([unwanted.isdisjoint(tokenize(run)) for run in runs.to_pylist()], bool)
    return np.ones(len(runs), bool)


def _count_phrases(text: np.ndarray, word: np.ndarray, n_texts: int) -> Counts:
    """From each word's text and hash, in the order of writing."""
    is_first, is_last = np.diff(text, prepend=-1) > 0, np.diff(text, append=n_texts) > 0
    with_previous = _extend(np.where(is_first, EDGE, np.roll(word, 1)), word)
    with_end = _extend(word[is_last], EDGE)
    return Counts.of(np.r_[text, text, text[is_last]], np.r_[word, with_previous, with_end], n_texts)


def _count_ngrams(words: Text) -> Counts:
    """Of each word without its accents, which people type or not as they please. A space marks either end."""
    bare = pc.replace_substring_regex(pc.utf8_slice_codeunits(words, 0, LONGEST_WORD), _ACCENT, "")
    padded = " " + "  ".join(bare.to_numpy(zero_copy_only=False)) + " " if len(bare) else ""
    characters = np.frombuffer(padded.encode("utf-32-le"), "<u4").astype(np.uint64)
    word = np.repeat(np.arange(len(words), dtype=np.int32), pc.utf8_length(bare).to_numpy() + 2)
    ngram = _extend(np.uint64(1), characters)  # not from `EDGE`, as words are
    is_letter = characters != ord(" ")
    owners, hashes = [word[is_letter]], [ngram[is_letter]]
    for offset in range(1, LONGEST_NGRAM):
        ngram = _extend(ngram[:-1], characters[offset:])
        within_word = word[:-offset] == word[offset:]
        owners.append(word[offset:][within_word])
        hashes.append(ngram[within_word])
    return Counts.of(np.concatenate(owners), np.concatenate(hashes), len(words))


def _extend(hashes: np.ndarray | np.uint64, following: np.ndarray | np.uint64) -> np.ndarray:
    """The hash of a sequence, from that of all but its last item. Stored vocabularies depend on this formula."""
    rotated = (hashes << np.uint64(5)) | (hashes >> np.uint64(59))
    return np.asarray((rotated + following + np.uint64(1)) * _MULTIPLIER)


def _count(row: np.ndarray, column: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """1 + log(count) of each pair of a row and a column."""
    cells = row.astype(np.int32), column.astype(np.int32)
    counts = sparse.csr_array((np.ones(len(row), np.float32), cells), shape=shape)
    counts.data = 1 + np.log(counts.data)
    return counts


def _normalised(by_row: sparse.csr_array, by_part: sparse.csr_array) -> Terms:
    """Scaled to a squared length of a half, taking the parts of a row to share no term."""
    squared_length = by_row.power(2) @ by_part.power(2).sum(axis=1)
    scale = 1 / np.sqrt(2 * squared_length.clip(min=1))  # a known term has a weight of at least 1
    return Terms(sparse.diags_array(scale.astype(np.float32)) @ by_row, by_part)
