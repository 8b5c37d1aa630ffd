"""The linear model on the texts' full vocabulary, as stored. It holds hashes of terms, and no text."""

from typing import Self

import numpy as np

from weakcore.features.vocabulary import Vocabulary
from weakcore.learners.text.model import TextModel
from weakcore.storage.run_file.record import Record


class TextColumnRecord(Record):
    column: str
    hidden: tuple[str, ...]
    most_characters: int
    hashes: np.ndarray
    idf: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, vocabulary: Vocabulary, weights: np.ndarray) -> Self:
        return cls(
            column=vocabulary.column,
            hidden=vocabulary.hidden,
            most_characters=vocabulary.most_characters,
            hashes=vocabulary.hashes,
            idf=vocabulary.idf,
            weights=weights,
        )

    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.column, self.hidden, self.most_characters, self.hashes, self.idf)


class TextModelRecord(Record):
    columns: tuple[TextColumnRecord, ...]
    bias: np.ndarray
    scorer_weight: float

    @classmethod
    def of(cls, model: TextModel) -> Self:
        columns = tuple(map(TextColumnRecord.of, model.vocabularies, model.weights, strict=False))
        return cls(columns=columns, bias=model.bias, scorer_weight=model.scorer_weight)

    def restore(self) -> TextModel:
        vocabularies = tuple(column.vocabulary() for column in self.columns)
        return TextModel(vocabularies, tuple(column.weights for column in self.columns), self.bias, self.scorer_weight)
