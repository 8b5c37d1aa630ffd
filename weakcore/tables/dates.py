"""Dates written as text. One order of day and month must fit the whole column, so that they never swap row by row."""

import re
from string import digits

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.tables.numbers import STRAY_SHARE, cast_all
from weakcore.tables.text import Text, distinct, drop_blanks, sample_values

_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_DAY = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/]\d\d?[-/]\d\d(?:\d\d)?|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"
    r"|\d\d?[- /][A-Za-z]{3,9}[- /,]+\d\d(?:\d\d)?|[A-Za-z]{3,9}\.? \d\d?,? \d{4}"
)
_STAMP = rf"^(?P<day>{_DAY})(?:,?[ T]+(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?)(?: ?UTC| ?GMT|Z)?)?$"
_DAY_FORMATS = {
    "": ("%Y %m %d", "%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
    "day-first": ("%d %m %Y", "%d %m %y"),
    "month-first": ("%m %d %Y", "%m %d %y"),
}
_TIME_FORMATS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p")


def as_stamps(dates: pd.Series) -> np.ndarray:
    """A column of pandas dates as plain microsecond stamps. Those with a time zone go to UTC."""
    return (dates if dates.dt.tz is None else dates.dt.tz_convert(None)).to_numpy("datetime64[us]")


def are_day_numbers(cells: pd.Series) -> bool:
    """Whether a column could be dates as a spreadsheet counts them, in days from 1900."""
    return cells.dtype.kind in "iuf" and bool(cells.dropna().between(10_000, 80_000).all())


def date_readings(text: Text, mixed: bool = True) -> dict[str, np.ndarray]:
    """The ways to read a column as dates, by order of day and month, in the manner of `number_readings`.

    With `mixed`, forms that show their own order, such as 2024-01-31, may stand among the others.
    """
    few = sample_values(text).to_pylist()
    if not few or sum(bool(_ISO.fullmatch(cell) or re.match(_STAMP, cell)) for cell in few) < 0.8 * len(few):
        return {}
    text = drop_blanks(text)
    iso = sum(bool(_ISO.fullmatch(cell)) for cell in few) > (1 - STRAY_SHARE) * len(few)
    readings = {"": _parse_iso(text)} if iso else _parse_local(text)
    if mixed and iso and np.count_nonzero(missed := np.isnat(readings[""])) > text.null_count:
        local = np.array(list(_parse_local(text.filter(missed)).values()))
        readings[""], earliest = readings[""].copy(), np.fmin.reduce(local)
        readings[""][missed] = np.where(earliest == np.fmax.reduce(local), earliest, np.datetime64("NaT"))
    elif mixed:
        readings = {order: np.fmin(stamps, readings[""]) for order, stamps in readings.items()}
    strays = {order: np.isnat(stamps).sum() - text.null_count for order, stamps in readings.items()}
    fewest = min(strays.values())
    if fewest > STRAY_SHARE * (len(text) - text.null_count):
        return {}
    readings = {order: stamps for order, stamps in readings.items() if strays[order] == fewest}
    if len(readings) > 1:
        stamps, dotted = readings["day-first"], {cell[:3].lstrip(digits)[:1] for cell in few} & {*"./-"} == {"."}
        if dotted or np.array_equal(stamps, readings["month-first"], True):  # 01.02.2024 is day-first.
            return {"": stamps}
    return readings


def _parse_iso(text: Text) -> np.ndarray:
    if (stamps := cast_all(text, pa.timestamp("us"))) is not None:
        return stamps
    codes, spellings = distinct(text)
    return _parse(pc.replace_substring_regex(spellings, " ?(UTC|GMT)$", ""), ("ISO8601",))[codes]


def _parse_local(text: Text) -> dict[str, np.ndarray]:
    rows, spellings = distinct(text)
    day, time = pc.extract_regex(spellings, _STAMP).flatten()
    day_codes, days = distinct(day)
    days = pc.utf8_trim_whitespace(pc.replace_substring_regex(days, "[-/., 年月日]+", " "))
    time_codes, times = distinct(pc.if_else(pc.equal(time, ""), "0:00", pc.replace_substring(time, " ", "")))
    clock = (_parse(times, _TIME_FORMATS) - np.datetime64("1900-01-01"))[time_codes]
    readings = {order: _parse(days, formats)[day_codes] + clock for order, formats in _DAY_FORMATS.items()}
    return {order: np.append(stamps, np.datetime64("NaT"))[rows] for order, stamps in readings.items()}


def _parse(spellings: Text, formats: tuple[str, ...]) -> np.ndarray:
    """Stamps for the spellings, with one more NaT at the end for the code of a blank, -1."""
    cells = spellings.to_pandas()
    stamps = np.full(len(cells) + 1, np.datetime64("NaT", "us"))
    for form in formats:
        if len(todo := np.flatnonzero(np.isnat(stamps[:-1]))):
            stamps[todo] = as_stamps(pd.to_datetime(cells.iloc[todo], format=form, errors="coerce", utc=True))
    return stamps
