"""What each column looked like in training, as stored."""

from typing import Any, Self

import numpy as np

from weakcore.features.profiles.categories import CategoryProfile
from weakcore.features.profiles.dates import DateProfile
from weakcore.features.profiles.numbers import NumericProfile
from weakcore.features.profiles.profile import Profile
from weakcore.features.profiles.text import TextProfile
from weakcore.storage.run_file.record import Record


class NumericProfileRecord(Record):
    columns: tuple[str, ...]
    filled: np.ndarray
    quantiles: np.ndarray
    size_quantiles: np.ndarray
    units: dict[str, str]

    @classmethod
    def of(cls, profile: NumericProfile) -> Self:
        return cls(profile.columns, profile.filled, profile.quantiles, profile.size_quantiles, profile.units)

    def restore(self) -> NumericProfile:
        return NumericProfile(self.columns, self.filled, self.quantiles, self.size_quantiles, self.units)


class CategoryProfileRecord(Record, tag="category"):
    column: str
    filled: float
    unseen: float

    @classmethod
    def of(cls, profile: CategoryProfile) -> Self:
        return cls(profile.column, profile.filled, profile.unseen)

    def restore(self) -> CategoryProfile:
        return CategoryProfile(self.column, self.filled, self.unseen)


class DateProfileRecord(Record, tag="date"):
    column: str
    filled: float
    first_month: int
    last_month: int

    @classmethod
    def of(cls, profile: DateProfile) -> Self:
        return cls(profile.column, profile.filled, profile.first_month, profile.last_month)

    def restore(self) -> DateProfile:
        return DateProfile(self.column, self.filled, self.first_month, self.last_month)


class TextProfileRecord(Record, tag="text"):
    column: str
    filled: float
    known: float

    @classmethod
    def of(cls, profile: TextProfile) -> Self:
        return cls(profile.column, profile.filled, profile.known)

    def restore(self) -> TextProfile:
        return TextProfile(self.column, self.filled, self.known)


PROFILE_RECORDS: dict[type, Any] = {
    CategoryProfile: CategoryProfileRecord,
    DateProfile: DateProfileRecord,
    TextProfile: TextProfileRecord,
}


class ProfileRecord(Record):
    n_sampled: int
    numbers: NumericProfileRecord
    others: tuple[CategoryProfileRecord | DateProfileRecord | TextProfileRecord, ...]

    @classmethod
    def of(cls, profile: Profile) -> Self:
        others = tuple(PROFILE_RECORDS[type(other)].of(other) for other in profile.others)
        return cls(profile.n_sampled, NumericProfileRecord.of(profile.numbers), others)

    def restore(self) -> Profile:
        return Profile(self.n_sampled, self.numbers.restore(), tuple(other.restore() for other in self.others))
