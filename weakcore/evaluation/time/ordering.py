"""Making a problem one of the past and what follows it."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pandas as pd

from weakcore.evaluation.time.column import Time, TimeChoice, date_columns, find_time, read_time
from weakcore.evaluation.time.timeline import Timeline
from weakcore.features.encoding import Features
from weakcore.findings import Finding
from weakcore.labels.likelihood import WeakLabels
from weakcore.tables.names import find_columns

FEW_ARRIVED = 0.5
"""The finding speaks of missing marks if some span has under this share of them."""


class OverTime(Finding, frozen=True, tag="time"):
    """The rows were taken in order of time."""


def choose_time(
    choice: TimeChoice,
    frame: pd.DataFrame,
    rows: np.ndarray,
    labels: WeakLabels,
    features: Features,
    keep: Collection[str],
) -> Time | None:
    """The time of each of the frame's rows, if they have one. "auto" goes by the `labels` of the sampled `rows`."""
    if isinstance(choice, pd.Series):
        return read_time(choice)
    if choice is False or not (dates := date_columns(features, keep)):
        return None
    positions = find_columns(frame, dates)
    sample = frame.iloc[rows, list(positions.values())].set_axis(dates, axis=1)
    name = find_time(sample, labels, dates)
    return None if name is None else read_time(frame.iloc[:, positions[name]].rename(name))


def describe(timeline: Timeline, was_found: bool) -> OverTime:
    how = "The marks vary along it, so it was taken to say" if was_found else "It says"
    text = (
        f"The rows were ordered by {timeline.name!r}. {how} when each row arose. Models were trained on the past and "
        "scored on what followed, and the intervals allow for change from one period to the next."
    )
    if timeline.arrived is not None and timeline.arrived.min() < FEW_ARRIVED:
        which = "The latest rows" if timeline.arrived[-1] < FEW_ARRIVED else "The rows of some periods"
        text += f" {which} have few of their marks, which was allowed for."
    return OverTime(text)
