"""Making a problem one of the past and what follows it."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import structs

from weakcore.errors import InputError
from weakcore.evaluation.preparation import Prepared
from weakcore.evaluation.time.column import Time, TimeChoice, date_columns, find_time, read_time, without_calendar
from weakcore.evaluation.time.timeline import Timeline
from weakcore.findings import OverTime
from weakcore.labels import kind_of
from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.families import family_of
from weakcore.settings import Settings
from weakcore.splits.splitter import Splitter
from weakcore.tables.names import select_columns

FEW_ARRIVED = 0.5
"""The finding speaks of missing marks if some span has under this share of them."""


class Ordered(NamedTuple):
    prepared: Prepared
    labels: WeakLabels
    """Of all the frame's rows."""
    timeline: Timeline | None


def order_in_time(
    prepared: Prepared,
    frame: pd.DataFrame,
    labels: WeakLabels,
    settings: Settings,
    choice: TimeChoice,
    keep: Collection[str],
) -> Ordered:
    """If the rows have a time: hide the calendar, allow for marks that have not come, and hold out later periods."""
    rows, features, problem, findings = prepared
    table_time = _choose_time(choice, frame, prepared, keep)
    if table_time is None:
        return Ordered(prepared, labels, None)
    time, kind, rng = table_time._replace(values=table_time.values[rows]), kind_of(labels), problem.rng(12)

    features = without_calendar(features, problem.X, time, keep)
    if not len(features.roles):
        raise InputError(f"Nothing but the time, {time.name!r}, is left to learn from. Add other columns.")
    X = features.transform(frame.iloc[rows])

    timeline, sampled = Timeline.of(time, problem.labels), problem.labels
    if labels.can_arrive_late:
        timeline = timeline.with_arrival(time, X, sampled, problem.splitter, rng)
        labels = labels.with_arrival(timeline.arrived_at(table_time.values)).with_settings(settings)
        sampled = labels.take(rows, sampled.weight)

    splitter = Splitter(problem.splitter.groups, time.values)
    plan = family_of(kind).budgets[settings.preset].fold_plan(sampled)
    problem = replace(problem, X=X, labels=sampled)
    try:
        problem = replace(problem, splitter=splitter, folds=splitter.split(sampled, plan, rng))
        timeline = structs.replace(timeline, judged_from=float(np.nanmin(time.values[problem.held_out])))
    except InputError:
        if isinstance(choice, pd.Series):  # otherwise the time was our idea, and the random folds stay
            raise
    return Ordered(Prepared(rows, features, problem, [*findings, _describe(timeline)]), labels, timeline)


def _choose_time(choice: TimeChoice, frame: pd.DataFrame, prepared: Prepared, keep: Collection[str]) -> Time | None:
    if isinstance(choice, pd.Series):
        return read_time(choice)
    if choice is False or not (dates := date_columns(prepared.features, keep)):
        return None
    cells = select_columns(frame, dates)
    name = find_time(cells.iloc[prepared.rows], prepared.problem.labels, dates)
    return None if name is None else read_time(cells[name])


def _describe(timeline: Timeline) -> OverTime:
    text = f"{timeline.name!r} was taken to say when each row arose, so the model can't see the calendar. "
    if timeline.judged_from is None:
        text += "No labelled rows come after the others, so it could not be scored on later ones."
    else:
        text += "It was scored on periods after those it learned from, and the intervals allow for change between them."
    if timeline.arrived is not None and timeline.arrived.min() < FEW_ARRIVED:
        which = "The latest rows" if timeline.arrived[-1] < FEW_ARRIVED else "The rows of some periods"
        text += f" {which} have few of their marks, which was allowed for."
    return OverTime(text, serious=timeline.judged_from is None)
