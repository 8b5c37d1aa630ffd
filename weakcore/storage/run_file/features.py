"""How each column becomes features, as stored."""

from typing import Any, Self

import numpy as np

from weakcore.features.categories import CategoryEncoder
from weakcore.features.dates import DateEncoder
from weakcore.features.encoding import Features
from weakcore.features.numeric import NumericEncoder
from weakcore.features.text import TextEncoder
from weakcore.storage.run_file.profile import ProfileRecord
from weakcore.storage.run_file.record import Record


class NumbersRecord(Record):
    columns: tuple[str, ...]
    varies: np.ndarray
    blank: np.ndarray
    median: np.ndarray
    centre: np.ndarray
    commas: tuple[str, ...]

    @classmethod
    def of(cls, numbers: NumericEncoder) -> Self:
        return cls(
            columns=numbers.columns,
            varies=numbers.varies,
            blank=numbers.has_blanks,
            median=numbers.medians,
            centre=numbers.offsets,
            commas=numbers.decimal_commas,
        )

    def restore(self) -> NumericEncoder:
        return NumericEncoder(
            columns=self.columns,
            varies=self.varies,
            has_blanks=self.blank,
            medians=self.median,
            offsets=self.centre,
            decimal_commas=self.commas,
        )


class CategoryRecord(Record, tag="category"):
    column: str
    blank: bool
    levels: tuple[str, ...]
    shares: np.ndarray
    width: int

    @classmethod
    def of(cls, encoder: CategoryEncoder) -> Self:
        return cls(
            column=encoder.column,
            blank=encoder.has_blanks,
            levels=encoder.levels,
            shares=encoder.shares,
            width=encoder.n_one_hot,
        )

    def restore(self) -> CategoryEncoder:
        return CategoryEncoder(
            column=self.column, has_blanks=self.blank, levels=self.levels, shares=self.shares, n_one_hot=self.width
        )


class DateRecord(Record, tag="date"):
    column: str
    blank: bool
    order: str
    parts: tuple[int, ...]
    middle: np.ndarray

    @classmethod
    def of(cls, encoder: DateEncoder) -> Self:
        return cls(
            column=encoder.column,
            blank=encoder.has_blanks,
            order=encoder.order,
            parts=encoder.parts,
            middle=encoder.medians,
        )

    def restore(self) -> DateEncoder:
        return DateEncoder(
            column=self.column, has_blanks=self.blank, order=self.order, parts=self.parts, medians=self.middle
        )


class TermsRecord(Record, tag="terms"):
    column: str
    blank: bool
    terms: tuple[str, ...]
    idf: np.ndarray
    hidden: tuple[str, ...] = ()

    @classmethod
    def of(cls, encoder: TextEncoder) -> Self:
        return cls(
            column=encoder.column, blank=encoder.has_blanks, terms=encoder.terms, idf=encoder.idf, hidden=encoder.hidden
        )

    def restore(self) -> TextEncoder:
        return TextEncoder(
            column=self.column, has_blanks=self.blank, terms=self.terms, idf=self.idf, hidden=self.hidden
        )


ENCODER_RECORDS: dict[type, Any] = {CategoryEncoder: CategoryRecord, DateEncoder: DateRecord, TextEncoder: TermsRecord}


class FeaturesRecord(Record):
    columns: tuple[str, ...]
    left_out: dict[str, str]
    numbers: NumbersRecord
    encoders: tuple[CategoryRecord | DateRecord | TermsRecord, ...]
    profile: ProfileRecord | None = None

    @classmethod
    def of(cls, features: Features) -> Self:
        return cls(
            columns=features.columns,
            left_out=features.left_out,
            numbers=NumbersRecord.of(features.numbers),
            encoders=tuple(ENCODER_RECORDS[type(encoder)].of(encoder) for encoder in features.encoders),
            profile=ProfileRecord.of(features.profile) if features.profile else None,
        )

    def restore(self) -> Features:
        return Features(
            columns=self.columns,
            left_out=self.left_out,
            numbers=self.numbers.restore(),
            encoders=tuple(encoder.restore() for encoder in self.encoders),
            profile=self.profile.restore() if self.profile else None,
        )
