"""Which column says when each row arose, and keeping the calendar out of the features."""

import re
from collections.abc import Collection
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace
from pandas.api.types import is_list_like
from scipy import stats

from weakcore.errors import InputError
from weakcore.features.columns import describe_columns
from weakcore.features.dates import PARTS, DateEncoder, as_days, read_dates
from weakcore.features.encoding import Features
from weakcore.labels.likelihood import WeakLabels
from weakcore.tables.names import find_column, find_columns
from weakcore.tables.text import unique_names
from weakcore.wording import count

type TimeChoice = pd.Series | Literal["auto", False]
"""Each row's time, under the name of its column if it has one; or "auto" to look for one; or False for none."""

BIRTH_NAME = re.compile(r"(?i)birth|born|\bdob\b|_dob|dob_|geburt|naissance|nacimiento")
MOST_DAYS = 15 * 365
"""Dates that spread over more years than this describe the rows, as birth dates do. No marking goes on so long."""
LEAST_DATED = 0.9
"""When a row arose is known of nearly every row. A date that many lack is of some later event."""
BIN_COUNTS = (4, 16)
"""Marks are compared between so many spans of time: few to find a trend, and many to find a campaign."""
SIGNIFICANCE = 0.01
"""Lenient, as a date along which the marks don't vary is of little use as a feature either."""
FOLLOWS_TIME = 0.9
"""A feature with this rank correlation with the time, such as a serial number, is a calendar too."""
CORRELATION_ROWS = 2000
"""So many give such a correlation to about 0.01."""
REPEATING_PARTS = (PARTS.index("weekday"), PARTS.index("hour"))
"""These come round again in later rows, so they can still be learned from."""

IS_THE_TIME = "It says when each row arose. Learned from, it would teach when marks were made, and fail on later rows."
FOLLOWS_THE_TIME = "It rises or falls with time, so it would teach when marks were made, and fail on later rows."


class Time(NamedTuple):
    name: str
    values: np.ndarray
    """(n,) days since 1970 for dates, or else the numbers as given. NaN for a blank."""
    is_date: bool


def read_time_choice(frame: pd.DataFrame, given: Any) -> TimeChoice:
    """From what a user may give: "auto", False or None, the name of one of the frame's columns, or values."""
    if given is None or given is False:
        return False
    if given is True or (isinstance(given, str) and given == "auto"):
        return "auto"
    if not is_list_like(given):
        position = find_column(frame, str(given))
        return frame.iloc[:, position].rename(unique_names(frame.columns)[position])
    if np.ndim(given) != 1 or len(given) != len(frame):
        raise InputError(f"X has {count(len(frame), 'row')} but the times have {len(given):,}. Give one for each row.")
    return pd.Series(given).infer_objects()


def read_time(cells: pd.Series) -> Time:
    name = "time" if cells.name is None else str(cells.name)
    kind = describe_columns(cells.to_frame(name), keep=[name])[0].kind
    if cells.dtype.kind in "iuf" and kind != "date":
        values = cells.to_numpy(float, na_value=np.nan)
        time = Time(name, np.where(np.isfinite(values), values, np.nan), is_date=False)
    else:
        _, stamps = read_dates(name, cells)
        time = Time(name, as_days(stamps), is_date=True)
    if np.isnan(time.values).all() or np.nanmin(time.values) == np.nanmax(time.values):
        raise InputError(f"{name!r} has no two different times, so the rows have no order. Choose another, or none.")
    return time


def date_columns(features: Features, keep: Collection[str]) -> list[str]:
    """The dates that could be the time. One that the user insists on learning from is not."""
    return [name for name in features.encoders_of(DateEncoder) if name not in keep]


def find_time(frame: pd.DataFrame, labels: WeakLabels, dates: list[str]) -> str | None:
    """The one of these date columns along which the marking varies most clearly, if it does along any."""
    p_values = {}
    for name, position in find_columns(frame, dates).items():
        _, stamps = read_dates(name, frame.iloc[:, position])
        dated = ~np.isnat(stamps)
        if dated.mean() < LEAST_DATED or BIRTH_NAME.search(name):
            continue
        days = as_days(stamps[dated])
        early, late = np.quantile(days, [0.05, 0.95])
        if late - early <= MOST_DAYS:
            p_values[name] = _chance_of_even_marking(days, labels.take(np.flatnonzero(dated)))
    best = min(p_values, key=p_values.__getitem__, default=None)
    return best if best is not None and p_values[best] < SIGNIFICANCE / len(p_values) else None


def _chance_of_even_marking(days: np.ndarray, labels: WeakLabels) -> float:
    """The p-value of a one-way analysis of variance: marks a row, between spans of time. A bag counts once."""
    first_rows = np.unique(labels.units, return_index=True)[1]
    days, marks = days[first_rows], labels.naive_labels[first_rows].sum(axis=1)
    p_values = [1.0]
    for n_bins in BIN_COUNTS:
        span = np.searchsorted(bin_edges(days, n_bins)[1:-1], days, side="right")
        samples = [marks[span == k] for k in np.unique(span)]
        if 1 < len(samples) < len(marks) and np.ptp(marks):
            p_values.append(stats.f_oneway(*samples).pvalue * len(BIN_COUNTS))
    return float(np.nanmin(p_values))


def bin_edges(values: np.ndarray, n_bins: int) -> np.ndarray:
    """The starts of up to `n_bins` spans with about equally many rows, and then the end of the last."""
    starts = np.unique(np.nanquantile(values, np.arange(n_bins) / n_bins, method="lower"))
    return np.r_[starts, np.nanmax(values)]


def without_calendar(features: Features, X: np.ndarray, time: Time, keep: Collection[str]) -> Features:
    """The features less all that tell when a row arose. Of a date, the weekday and the hour stay."""
    rows = np.flatnonzero(np.isfinite(time.values))
    rows = rows[:: len(rows) // CORRELATION_ROWS + 1]
    numeric = np.flatnonzero(features.roles == "number")
    ranks = stats.rankdata(np.column_stack([time.values[rows], X[np.ix_(rows, numeric)]]), axis=0)
    ranks -= ranks.mean(axis=0)
    ranks /= np.linalg.norm(ranks, axis=0).clip(1e-12)
    follows = abs(ranks[:, 0] @ ranks[:, 1:]) >= FOLLOWS_TIME
    reasons = {features.columns[column]: FOLLOWS_THE_TIME for column in features.source[numeric[follows]]}
    if time.name in features.columns:
        reasons[time.name] = IS_THE_TIME
    reasons = {name: why for name, why in reasons.items() if name not in keep}

    encoders = []
    for encoder in features.encoders:
        if isinstance(encoder, DateEncoder) and encoder.column in reasons:
            encoder = replace(encoder, parts=tuple(part for part in encoder.parts if part in REPEATING_PARTS))
            if encoder.parts:
                del reasons[encoder.column]
        encoders.append(encoder)
    return replace(features, encoders=tuple(encoders)).without(reasons)
