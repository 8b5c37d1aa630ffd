"""How one category, date or free-text column becomes features."""

import re
from collections import Counter
from functools import cached_property

import msgspec
import numpy as np
import pandas as pd
import pyarrow.compute as pc

from weakcore.errors import InputError
from weakcore.features.columns import FIT_ROWS, UNSPACED
from weakcore.tables.cells import NO, YES, yes_and_no
from weakcore.tables.dates import are_day_numbers, as_stamps, date_readings
from weakcore.tables.text import BLANKS, as_text, distinct, drop_blanks, fold, quoted, sample

_MOST_COUNTED = 50_000
_TEXT_ROWS = 20_000
_TEXT_LENGTH = 5_000
_TERM = re.compile(rf"[^\s!-/:-@\[-`{{-~\u2000-\u206f\u3000-\u303f{UNSPACED}]+|[!?$€£%{UNSPACED}]")
_PAIR = re.compile(rf"(?=([{UNSPACED}]{{2}}))")
_TRIMMINGS = re.compile(r"^0+(?=\d+$)|(?<=\w\w)\.$")
_MAY_CHANGE = r"[^ -~]|  |^0|\.$|[.,]0+$"
"""Any other trimmed value needs only lower case, which Arrow gives many times faster."""
_AMOUNT = re.compile(r"[$€£¥]? ?(-?\d+(?:\.\d+)?) ?(?:[^\W\d]*|[%$€£])")
_DATE_PARTS = 5


class _Encoder(msgspec.Struct, frozen=True, dict=True, eq=False):
    """`blank` adds a last feature that is 1 where the cell is blank."""

    column: str
    blank: bool

    def _with_blank(self, roles: list[str]) -> list[str]:
        return roles + ["blank"] * self.blank


def _levels(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's index into a list of folded values. The last of them is "", which stands for a blank."""
    codes, values = distinct(as_text(cells))
    levels = pc.ascii_lower(values).to_pylist()
    for at in np.flatnonzero(pc.match_substring_regex(values, _MAY_CHANGE)).tolist():
        levels[at] = _TRIMMINGS.sub("", fold(levels[at]))
    return codes, [*("" if level in BLANKS else level for level in levels), ""]


class Category(_Encoder, frozen=True, tag="category"):
    """A 0/1 feature for each of the first `width` levels and, if there are more, how common the level is."""

    levels: tuple[str, ...]
    shares: np.ndarray
    width: int

    def __post_init__(self) -> None:
        if self.shares.shape != (len(self.levels),) or not 0 <= self.width <= len(self.levels):
            raise ValueError("levels and their shares disagree")
        if not ((self.shares >= 0) & (self.shares <= 1)).all():
            raise ValueError("a share is out of range")

    @classmethod
    def fit(cls, name: str, cells: pd.Series, most: int) -> "Category":
        codes, levels = _levels(cells)
        counts: Counter[str] = Counter()
        for level, count in zip(levels, np.bincount(codes % len(levels), minlength=len(levels)).tolist(), strict=True):
            counts[level] += count
        blank = counts.pop("") > 0
        common = sorted(counts, key=lambda level: (-counts[level], level))
        # In the long tail, a level seen once is treated like one never seen.
        kept = common[:most] + [level for level in common[most:_MOST_COUNTED] if counts[level] > 1]
        shares = np.array([counts[level] / len(cells) for level in kept], dtype=np.float32)
        return cls(name, blank, tuple(kept), shares, min(most, len(kept)))

    @property
    def roles(self) -> list[str]:
        return self._with_blank(["level"] * self.width + ["number"] * (len(self.levels) > self.width))

    @cached_property
    def _positions(self) -> dict[str, int]:
        """A later file may spell a yes/no column in another way, as a workbook has TRUE for a German CSV's WAHR."""
        own = {level: position for position, level in enumerate(self.levels)}
        if pair := yes_and_no(self.levels):
            return dict.fromkeys(YES, own[pair[0]]) | dict.fromkeys(NO, own[pair[1]])
        return own

    @cached_property
    def _bare_positions(self) -> dict[str, int]:
        """A later file that happens to have only "2 years" or "10%" arrives as the numbers 2 and 10."""
        amounts = [(_AMOUNT.fullmatch(level), position) for level, position in reversed(self._positions.items())]
        return {fold(str(float(found[1]))): position for found, position in amounts if found} | self._positions

    def write(self, cells: pd.Series, out: np.ndarray) -> None:
        codes, levels = _levels(cells)
        positions = self._bare_positions if cells.dtype.kind in "iuf" else self._positions
        found = np.array([positions.get(level, len(self.levels)) for level in levels])[codes]
        rows = np.flatnonzero(found < self.width)
        out[rows, found[rows]] = 1
        if len(self.levels) > self.width:
            out[:, self.width] = np.append(self.shares, 0)[found]
        if self.blank:
            out[:, -1] = np.array([not level for level in levels])[codes]


class Date(_Encoder, frozen=True, tag="date"):
    """Days from the middle date, then month, day of the month, weekday and hour: those `parts` that vary."""

    order: str
    parts: tuple[int, ...]
    middle: np.ndarray

    def __post_init__(self) -> None:
        if self.middle.shape != (_DATE_PARTS,) or not (np.abs(self.middle) < 1e9).all():
            raise ValueError("a date's middle values are damaged")
        if not set(self.parts) <= set(range(_DATE_PARTS)):
            raise ValueError("unknown part of a date")

    @classmethod
    def fit(cls, name: str, cells: pd.Series) -> "Date":
        order, stamps = _read_dates(name, cells, "")
        filled = stamps[~np.isnat(stamps)]
        parts = _date_parts(filled[:: 1 + len(filled) // FIT_ROWS])
        varying = tuple(np.flatnonzero(np.ptp(parts, axis=0) > 0).tolist())
        return cls(name, len(filled) < len(stamps), order, varying, np.median(parts, axis=0))

    @property
    def roles(self) -> list[str]:
        return self._with_blank(["number"] * len(self.parts))

    def write(self, cells: pd.Series, out: np.ndarray) -> None:
        _, stamps = _read_dates(self.column, cells, self.order)
        blank = np.isnat(stamps)
        parts = _date_parts(stamps)
        parts[blank] = self.middle
        parts[:, 0] -= self.middle[0]
        out[:, : len(self.parts)] = parts[:, list(self.parts)]
        if self.blank:
            out[:, -1] = blank


def _read_dates(name: str, cells: pd.Series, order: str) -> tuple[str, np.ndarray]:
    """The order of day and month, and the stamps. `order` settles text that fits both."""
    if cells.dtype.kind == "M":
        return "", as_stamps(cells)
    text = drop_blanks(as_text(cells))
    if text.null_count == len(text):
        return "", np.full(len(text), np.datetime64("NaT", "us"))
    if are_day_numbers(cells):
        return "", as_stamps(pd.to_datetime(cells.astype(float), unit="D", origin="1899-12-30").dt.round("s"))
    readings = date_readings(text)
    if len(readings) == 1:
        return next(iter(readings.items()))
    if order in readings:
        return order, readings[order]
    problem = "could be day-first or month-first" if readings else "are not dates in one format"
    examples = quoted(sample(text, 3).to_pylist())
    raise InputError(f"Column '{name}' should hold dates, but {examples} {problem}. Write them as 2024-01-31.")


def _date_parts(stamps: np.ndarray) -> np.ndarray:
    days = stamps.astype(np.int64) / 86_400e6
    day, month = stamps.astype("datetime64[D]"), stamps.astype("datetime64[M]")
    parts = (days, month.astype(np.int64) % 12 + 1, (day - month).astype(np.int64) + 1, (days // 1 + 3) % 7)
    return np.column_stack([*parts, (stamps - day).astype(np.int64) / 3_600e6])


def _terms(cell: str) -> list[str]:
    """Words; and single characters and their pairs, in scripts without spaces."""
    cell = fold(cell[:_TEXT_LENGTH])
    return _TERM.findall(cell) + ([] if cell.isascii() else _PAIR.findall(cell))


class Terms(_Encoder, frozen=True, tag="terms"):
    """TF-IDF weights of the commonest terms, scaled so that each row has length 1."""

    terms: tuple[str, ...]
    idf: np.ndarray

    def __post_init__(self) -> None:
        if self.idf.shape != (len(self.terms),) or not ((self.idf > 0) & (self.idf < 100)).all():
            raise ValueError("terms and their weights disagree")

    @classmethod
    def fit(cls, name: str, cells: pd.Series, most: int) -> "Terms":
        text = drop_blanks(as_text(cells))
        documents = sample(text, _TEXT_ROWS).to_pylist()
        counts = Counter(term for cell in documents for term in set(_terms(cell)))
        repeated = (term for term, count in counts.items() if count > 1)
        terms = sorted(repeated, key=lambda term: (-counts[term], term))[:most]
        idf = 1 + np.log((1 + len(documents)) / (1 + np.array([counts[term] for term in terms])))
        return cls(name, text.null_count > 0, tuple(terms), idf.astype(np.float32))

    @property
    def roles(self) -> list[str]:
        return self._with_blank(["term"] * len(self.terms))

    def write(self, cells: pd.Series, out: np.ndarray) -> None:
        from sklearn.feature_extraction.text import CountVectorizer  # Slow to import, and most tables have no text.
        from sklearn.preprocessing import normalize

        codes, values = distinct(drop_blanks(as_text(cells)))
        if self.terms:
            counter = CountVectorizer(analyzer=_terms, vocabulary=self.terms, dtype=np.float32)
            weights = counter.transform([*values.to_pylist(), ""])
            weights.data = (1 + np.log(weights.data)) * self.idf[weights.indices]
            found = normalize(weights)[codes].tocoo()
            out[found.row, found.col] = found.data
        if self.blank:
            out[:, -1] = codes < 0
