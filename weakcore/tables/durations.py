"""Lengths of time, such as 26:24:00. A time of day is the length of time since midnight."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.tables.text import LEAST_ALIKE, MOST_MISFITS, Text, as_mask, distinct, drop_blanks

CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?"
"""A time of day, as it follows a date."""

_DURATION = (
    r"^(?P<sign>-?)(?:(?P<days>\d{1,5}) days?,? )?(?P<hours>\d{1,6}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))? ?(?P<half>[AaPp][Mm])?$"
)
_MICROSECONDS = 1e6


def parse_durations(text: Text) -> np.ndarray:
    """Each cell as a timedelta64, or NaT. Two parts are hours and minutes, as in a spreadsheet."""
    codes, spellings = distinct(text)
    sign, *parts, half = pc.extract_regex(spellings, _DURATION).flatten()
    days, hours, minutes, seconds = map(_as_numbers, parts)

    twelve_hour_clock = as_mask(pc.not_equal(half, ""))
    afternoon = as_mask(pc.starts_with(half, "p", ignore_case=True))
    on_the_dial = np.where(hours <= 12, hours % 12 + 12 * afternoon, np.nan)
    hours = np.where(twelve_hour_clock, on_the_dial, hours)

    total = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    total[as_mask(pc.equal(sign, "-"))] *= -1
    total = np.append(total, np.nan)  # for the code of a blank, -1
    return np.round(total * _MICROSECONDS).astype("timedelta64[us]")[codes]


def duration_readings(text: Text, few: Text) -> dict[str, np.ndarray]:
    """The column as lengths of time, in the manner of `number_readings`. `few` is a sample of its filled cells."""
    n_alike = sum(":" in cell for cell in few.to_pylist())
    if not n_alike or n_alike < LEAST_ALIKE * len(few):
        return {}
    text = drop_blanks(text)
    durations = parse_durations(text)
    n_misfits = np.isnat(durations).sum() - text.null_count
    return {} if n_misfits > MOST_MISFITS * (len(text) - text.null_count) else {"": durations}


def write_duration(seconds: float) -> str:
    """As a spreadsheet shows it, 26:24:00, with any fraction of a second down to the microsecond."""
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    hours, minutes = divmod(int(minutes), 60)
    written = f"{hours}:{minutes:02}:{rest:09.6f}".rstrip("0").removesuffix(".")
    return f"-{written}" if seconds < 0 else written


def _as_numbers(part: Text) -> np.ndarray:
    """A part that was left out is 0; NaN where the cell is no duration."""
    digits = pc.if_else(pc.equal(part, ""), "0", pc.replace_substring(part, ",", "."))
    return np.array(pc.cast(digits, pa.float64()))
