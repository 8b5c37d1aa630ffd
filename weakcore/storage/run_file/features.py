"""How each column becomes features, as stored."""

from typing import Any, Self

import numpy as np

from weakcore.features.encoders import Category, Date, Terms
from weakcore.features.encoding import Features
from weakcore.features.numeric import Numbers
from weakcore.storage.run_file.record import Document, Record


class NumbersRecord(Record):
    columns: tuple[str, ...]
    varies: np.ndarray
    blank: np.ndarray
    median: np.ndarray
    centre: np.ndarray
    commas: tuple[str, ...]

    @classmethod
    def of(cls, numbers: Numbers) -> Self:
        return cls(
            columns=numbers.columns,
            varies=numbers.varies,
            blank=numbers.blank,
            median=numbers.median,
            centre=numbers.centre,
            commas=numbers.commas,
        )

    def restore(self) -> Numbers:
        return Numbers(
            columns=self.columns,
            varies=self.varies,
            blank=self.blank,
            median=self.median,
            centre=self.centre,
            commas=self.commas,
        )


class CategoryRecord(Record, tag="category"):
    column: str
    blank: bool
    levels: tuple[str, ...]
    shares: np.ndarray
    width: int

    @classmethod
    def of(cls, encoder: Category) -> Self:
        return cls(
            column=encoder.column,
            blank=encoder.blank,
            levels=encoder.levels,
            shares=encoder.shares,
            width=encoder.width,
        )

    def restore(self) -> Category:
        return Category(column=self.column, blank=self.blank, levels=self.levels, shares=self.shares, width=self.width)


class DateRecord(Record, tag="date"):
    column: str
    blank: bool
    order: str
    parts: tuple[int, ...]
    middle: np.ndarray

    @classmethod
    def of(cls, encoder: Date) -> Self:
        return cls(
            column=encoder.column, blank=encoder.blank, order=encoder.order, parts=encoder.parts, middle=encoder.middle
        )

    def restore(self) -> Date:
        return Date(column=self.column, blank=self.blank, order=self.order, parts=self.parts, middle=self.middle)


class TermsRecord(Record, tag="terms"):
    column: str
    blank: bool
    terms: tuple[str, ...]
    idf: np.ndarray

    @classmethod
    def of(cls, encoder: Terms) -> Self:
        return cls(column=encoder.column, blank=encoder.blank, terms=encoder.terms, idf=encoder.idf)

    def restore(self) -> Terms:
        return Terms(column=self.column, blank=self.blank, terms=self.terms, idf=self.idf)


ENCODER_RECORDS: dict[type, Any] = {Category: CategoryRecord, Date: DateRecord, Terms: TermsRecord}


class FeaturesRecord(Record):
    columns: tuple[str, ...]
    left_out: dict[str, str]
    numbers: NumbersRecord
    encoders: tuple[CategoryRecord | DateRecord | TermsRecord, ...]

    @classmethod
    def of(cls, features: Features) -> Self:
        return cls(
            columns=features.columns,
            left_out=features.left_out,
            numbers=NumbersRecord.of(features.numbers),
            encoders=tuple(ENCODER_RECORDS[type(encoder)].of(encoder) for encoder in features.encoders),
        )

    def restore(self) -> Features:
        return Features(
            columns=self.columns,
            left_out=self.left_out,
            numbers=self.numbers.restore(),
            encoders=tuple(encoder.restore() for encoder in self.encoders),
        )


def features_from_version_2(features: Document) -> Document:
    return features
