"""Dates written as text. One order of day and month must fit the whole column, so that they never swap row by row."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.tables.durations import CLOCK, parse_durations
from weakcore.tables.numbers import cast_all
from weakcore.tables.options import DATE_ORDERS
from weakcore.tables.text import LEAST_ALIKE, MOST_MISFITS, Text, as_mask, distinct, drop_blanks, sample_values

_NO_DATE = np.datetime64("NaT", "us")
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_DAY_AND_TIME = rf"^(?P<day>.+?)(?:,?[ T]+(?P<time>{CLOCK})(?: ?UTC| ?GMT|Z)?)?$"

# The forms of a day. `first` and `second` are the day and the month, in an order that the column must settle.
_YEAR = r"(?P<year>\d\d(?:\d\d)?)"
_FULL_YEAR = r"(?P<year>\d{4})"
_LIKELY_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NAME = r"(?P<name>[^\W\d]{3,10})\.?"
_WEEKDAY = r"(?:[^\W\d]{2,10}\.?,? )??"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_BASIC_FORMS = (
    rf"{_FULL_YEAR}[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    rf"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]{_YEAR}",
    rf"(?P<first>\d\d?)\. ?(?P<second>\d\d?)\. ?{_FULL_YEAR}",
    r"(?P<first>\d\d)\.(?P<second>\d\d)\.(?P<year>\d\d)",
    rf"(?P<day>\d\d?)[- /](?P<english>[A-Za-z]{{3,9}})[- /,]+{_YEAR}",
    rf"(?P<english>[A-Za-z]{{3,9}})\.? (?P<day>\d\d?),? {_FULL_YEAR}",
)
_RARER_FORMS = (
    rf"{_FULL_YEAR}[.년] ?(?P<month>\d\d?)[.월] ?(?P<day>\d\d?)[.일]?",
    rf"{_WEEKDAY}{_DAY}(?:[- /]?| de ){_NAME}(?:[- /,]*| de ){_YEAR}",
    rf"{_WEEKDAY}{_NAME}[- ]{_DAY}(?:,? |-){_YEAR}",
    rf"{_NAME}(?:[- /]{_FULL_YEAR})",
    rf"{_NAME}-(?P<year>\d\d)",
    rf"{_LIKELY_YEAR}(?:[-/](?=\d\d)|年)(?P<month>\d\d?)月?",
    rf"(?P<month>\d\d?)[-/]{_LIKELY_YEAR}",
)
_LOOKALIKE_FORMS = (
    rf"(?P<month>\d\d?)\.{_LIKELY_YEAR}",
    rf"{_LIKELY_YEAR}\.(?P<month>0\d|1[012])",
    r"(?P<first>\d\d?)\.(?P<second>\d\d?)\.(?P<year>\d\d)",
)
"""01.2020 may also be a number, and 1.2.24 a version, so these need the evidence of `spans_the_calendar`."""
_DECLARED_FORMS = (rf"{_LIKELY_YEAR}(?:(?P<month>\d\d)(?P<day>\d\d)?)?",)
"""2024, 202401 and 20240131 are dates only if the user says so."""
_FEWEST_MONTHS = 5  # Rates such as 1.2020 and versions such as 2.1.10 start with fewer different numbers.

_ENGLISH_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_OTHER_MONTHS = (
    "januar jänner janvier enero gennaio janeiro januari",
    "februar février fevrier febrero febbraio fevereiro februari",
    "märz mrz mars marzo março maart mrt",
    "avril abril aprile",
    "mai mayo maggio maio mei",
    "juni juin junio giugno junho",
    "juli juillet julio luglio julho",
    "août aout agosto augustus",
    "septembre septiembre settembre setembro",
    "oktober octobre octubre ottobre outubro",
    "novembre noviembre novembro",
    "dezember décembre diciembre dicembre dezembro",
)
_BASIC_MONTHS = {spelt: month for month, name in enumerate(_ENGLISH_MONTHS, 1) for spelt in (name, name[:3])}
_MONTHS = {
    name[:length]: month
    for month, (english, others) in enumerate(zip(_ENGLISH_MONTHS, _OTHER_MONTHS, strict=True), 1)
    for name in (english, *others.split())
    for length in (3, 4, 5, None)
    if name[:length] != "jui"  # juin or juillet
}

_FIRST_YEAR_OF_1900S = 69  # POSIX reads the two-digit years from here on as 1969 to 1999.
_YEARS_AHEAD = 10  # Deadlines and expiry dates rarely lie further ahead.
_YEARS_TO_THE_FIRST_DEADLINE = 2  # Of many running contracts, one ends about now.
_LAST_DAYS = (28, 29, 30, 31)
_DAY_NUMBERS = (10_000, 80_000)  # 1927 to 2119, as a spreadsheet counts days
_SPREADSHEET_EPOCH = "1899-12-30"


class _Day(NamedTuple):
    """A day as written. If it is not `ordered`, `day` and `month` are just the first number and the second."""

    year: int
    month: int
    day: int
    ordered: bool = True
    short_year: bool = False


_NO_DAY = _Day(0, 0, 0)


def as_stamps(dates: pd.Series) -> np.ndarray:
    """A column of pandas dates as plain microsecond stamps. Those with a time zone go to UTC."""
    if dates.dt.tz is not None:
        dates = dates.dt.tz_convert(None)
    return dates.to_numpy("datetime64[us]")


def are_day_numbers(cells: pd.Series) -> bool:
    """Whether a column could be dates as a spreadsheet counts them, in days from 1900."""
    return cells.dtype.kind in "iuf" and bool(cells.dropna().between(*_DAY_NUMBERS).all())


def from_day_numbers(days: np.ndarray) -> np.ndarray:
    """Stamps for a spreadsheet's day numbers; NaT for any other number."""
    days = np.where((days >= _DAY_NUMBERS[0]) & (days <= _DAY_NUMBERS[1]), days, np.nan)
    return as_stamps(pd.to_datetime(pd.Series(days), unit="D", origin=_SPREADSHEET_EPOCH).dt.round("s"))


def date_readings(text: Text, cell_formats: str | None = None) -> dict[str, np.ndarray]:
    """The ways to read a column as dates, by order of day and month, in the manner of `number_readings`.

    Dates with dots that fit both orders are taken to be day-first.
    """
    few = sample_values(text)
    _, readings = detect_dates(text, few, cell_formats)
    return {"": readings["day-first"]} if len(readings) > 1 and are_dotted(few) else readings


def detect_dates(text: Text, few: Text, cell_formats: str | None) -> tuple[str | None, dict[str, np.ndarray]]:
    """The readings of a column that holds dates, and its type if a few of its cells alone would not show that.

    `few` is a sample of the filled cells. A later file is read with that type, however short it is.
    """
    all_formats = cell_formats in (None, "apply")
    lookalike = all_formats and spans_the_calendar(few)
    forms = _BASIC_FORMS + _RARER_FORMS * all_formats + _LOOKALIKE_FORMS * lookalike
    has_a_year = len(few) and as_mask(pc.match_substring_regex(few, r"\d\d")).mean() >= LEAST_ALIKE  # a quick test
    if not has_a_year or _share_of_dates(few, forms) < LEAST_ALIKE:
        return None, {}
    text = drop_blanks(text)
    column_type = "date" if lookalike else None
    if all_formats and not _mostly_iso(few):
        column_type = _type_for_short_years(text, forms) or column_type
    readings = _best_readings(text, few, forms, column_type, mixed=cell_formats != "ignore")
    n_misfits = np.isnat(next(iter(readings.values()))).sum() - text.null_count
    if n_misfits > MOST_MISFITS * (len(text) - text.null_count):
        return None, {}
    return column_type, readings


def declared_date_readings(text: Text, column_type: str = "date") -> dict[str, np.ndarray]:
    """The readings of a column that is known to hold dates, however few of its cells fit."""
    text = drop_blanks(text)
    forms = _BASIC_FORMS + _RARER_FORMS + _LOOKALIKE_FORMS + _DECLARED_FORMS
    if column_type == "date":
        column_type = _type_for_short_years(text, forms) or column_type
    return _best_readings(text, sample_values(text), forms, column_type, mixed=True)


def are_dotted(few: Text) -> bool:
    """Whether those of these dates that start with a day or a month go on with a dot, as 01.02.2024 does."""
    marks = pc.extract_regex(few, r"^\d\d?(?P<mark>[-./])").flatten()[0]
    return set(marks.drop_null().to_pylist()) == {"."}


def spans_the_calendar(few: Text) -> bool:
    """Whether cells such as 01.2020 or 1.2.24 are dates: zero-padded months, or many different days or months."""
    cells = few.to_pylist()
    if not cells or "." not in cells[0] + cells[-1]:
        return False
    basic_form = re.compile(_BASIC_FORMS[3])
    for form in _LOOKALIKE_FORMS:
        found = [match for cell in cells if (match := re.fullmatch(form, cell.split(" ")[0]))]
        if len(found) < LEAST_ALIKE * len(cells) or all(basic_form.fullmatch(match[0]) for match in found):
            continue
        padded = any(re.match(r"0[1-9]", match[0]) for match in found)
        parts = found[0].groupdict().keys() - {"year"}
        if padded or any(len({match[part] for match in found}) >= _FEWEST_MONTHS for part in parts):
            return True
    return False


def _mostly_iso(few: Text) -> bool:
    n_iso = sum(bool(_ISO.fullmatch(cell)) for cell in few.to_pylist())
    return n_iso > (1 - MOST_MISFITS) * len(few)


def _share_of_dates(few: Text, forms: tuple[str, ...]) -> float:
    """The share of these cells that have the form of a date."""
    if _mostly_iso(few):
        return 1.0
    any_form = re.compile("|".join(re.sub(r"\?P<\w+>", "?:", form) for form in forms))
    days, _ = pc.extract_regex(few, _DAY_AND_TIME).flatten()
    pairs = zip(few.to_pylist(), days.to_pylist(), strict=True)
    return float(np.mean([bool(_ISO.fullmatch(cell) or any_form.fullmatch(day or "")) for cell, day in pairs]))


def _type_for_short_years(text: Text, forms: tuple[str, ...]) -> str | None:
    """The type that a column needs if its two-digit years can't be read in the usual way, as 1969 to 2068.

    If some would lie decades ahead, as 55 does, they are past, unless the column starts about now and runs on from
    there, as the ends of mortgages do.
    """
    days, _ = pc.extract_regex(pc.unique(text), _DAY_AND_TIME).flatten()
    written = [_parse_day(day, forms) for day in pc.unique(days).drop_null().to_pylist()]
    short = [day for day in written if day.short_year]
    if _years_come_first([day for day in short if not day.ordered]):
        return "year-first-date"
    years = np.array([day.year for day in short])
    this_year = date.today().year % 100
    if not ((years > this_year + _YEARS_AHEAD) & (years < _FIRST_YEAR_OF_1900S)).any():
        return None
    starts_now = years.min() <= this_year + _YEARS_TO_THE_FIRST_DEADLINE
    return "future-date" if starts_now and years.max() < _FIRST_YEAR_OF_1900S else "past-date"


def _years_come_first(days: list[_Day]) -> bool:
    """Whether the last numbers run through the days of a month, and the first take only a few values, as years do."""
    firsts, lasts = {day.day for day in days}, {day.year for day in days}
    fill_a_month = len(lasts) > _LAST_DAYS[0] / 2 and min(lasts) > 0 and max(lasts) in _LAST_DAYS
    are_month_ends = firsts <= {1, *_LAST_DAYS}  # a monthly series over many years
    return fill_a_month and len(firsts) < len(lasts) / 2 and not are_month_ends and min(firsts) > 12


def _best_readings(
    text: Text, few: Text, forms: tuple[str, ...], column_type: str | None, mixed: bool
) -> dict[str, np.ndarray]:
    """The readings that fit the most cells. With `mixed`, forms that show their own order may stand among others."""
    if _mostly_iso(few):
        stamps = _parse_iso(text)
        missed = np.isnat(stamps)
        if mixed and np.count_nonzero(missed) > text.null_count:
            local = np.array(list(_parse_local(text.filter(missed), forms, column_type).values()))
            earliest, latest = np.fmin.reduce(local), np.fmax.reduce(local)
            stamps = stamps.copy()
            stamps[missed] = np.where(earliest == latest, earliest, _NO_DATE)  # too few to settle an order
        return {"": stamps}
    readings = _parse_local(text, forms, column_type)
    if mixed:
        readings = {order: np.fmin(stamps, readings[""]) for order, stamps in readings.items()}
    n_blank = {order: np.isnat(stamps).sum() for order, stamps in readings.items()}
    best = {order: stamps for order, stamps in readings.items() if n_blank[order] == min(n_blank.values())}
    first, last = next(iter(best.values())), next(reversed(best.values()))
    if "" in best or (len(best) > 1 and np.array_equal(first, last, equal_nan=True)):
        return {"": first}
    return best


def _parse_iso(text: Text) -> np.ndarray:
    if (stamps := cast_all(text, pa.timestamp("us"))) is not None:
        return stamps
    codes, spellings = distinct(text)
    spellings = pc.replace_substring_regex(spellings, " ?(UTC|GMT)$", "")
    stamps = as_stamps(pd.to_datetime(spellings.to_pandas(), format="ISO8601", errors="coerce", utc=True))
    return np.append(stamps, _NO_DATE)[codes]


def _parse_local(text: Text, forms: tuple[str, ...], column_type: str | None) -> dict[str, np.ndarray]:
    """The cells that show their own order, under "", and the others under each order; NaT elsewhere."""
    cell_codes, spellings = distinct(text)
    day_text, time_text = pc.extract_regex(spellings, _DAY_AND_TIME).flatten()
    clock = parse_durations(pc.if_else(pc.equal(time_text, ""), "0:00", time_text))
    clock[clock >= np.timedelta64(1, "D")] = np.timedelta64("NaT", "us")

    day_codes, days = distinct(day_text)
    written = [_parse_day(spelt, forms) for spelt in days.to_pylist()]
    year, month, day, ordered, short_year = np.array([*written, _NO_DAY]).T
    if column_type == "year-first-date":
        swapped = (short_year == 1) & (ordered == 0)
        year, day, ordered = np.where(swapped, day, year), np.where(swapped, year, day), ordered | swapped
    year = np.where(short_year, _full_year(year, column_type), year)
    midnights = {
        "": np.where(ordered, _midnight(year, month, day), _NO_DATE),
        DATE_ORDERS[0]: np.where(ordered, _NO_DATE, _midnight(year, month, day)),
        DATE_ORDERS[1]: np.where(ordered, _NO_DATE, _midnight(year, day, month)),
    }
    return {order: np.append(stamps[day_codes] + clock, _NO_DATE)[cell_codes] for order, stamps in midnights.items()}


@lru_cache(maxsize=2**14)  # 45 years of days; the columns of a table share theirs
def _parse_day(spelt: str, forms: tuple[str, ...]) -> _Day:
    for form in forms:
        if (found := re.fullmatch(form, spelt)) is None:
            continue
        parts = found.groupdict()
        year, short_year = int(parts["year"]), len(parts["year"]) == 2
        if "first" in parts:
            return _Day(year, int(parts["second"]), int(parts["first"]), ordered=False, short_year=short_year)
        if "english" in parts:
            month = _BASIC_MONTHS.get(parts["english"].lower())
        elif "name" in parts:
            month = _MONTHS.get(parts["name"].lower())
        else:
            month = int(parts["month"] or 1)
        if month is not None:
            return _Day(year, month, int(parts.get("day") or 1), short_year=short_year)
    return _NO_DAY


def _full_year(two_digits: np.ndarray, column_type: str | None) -> np.ndarray:
    last_of_2000s = {"past-date": date.today().year % 100, "future-date": 99}
    in_2000s = two_digits <= last_of_2000s.get(column_type or "", _FIRST_YEAR_OF_1900S - 1)
    return two_digits + np.where(in_2000s, 2000, 1900)


def _midnight(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """The start of each day; NaT if the calendar has no such day."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    exists = (year > 0) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(exists, days.astype("datetime64[us]"), _NO_DATE)
