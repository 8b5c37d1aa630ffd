"""Marks over time, as stored."""

from typing import Self

import numpy as np

from weakcore.evaluation.time.timeline import Timeline
from weakcore.storage.run_file.record import Record


class TimelineRecord(Record):
    name: str
    is_date: bool
    edges: np.ndarray
    marks_a_row: np.ndarray
    arrived: np.ndarray | None
    judged_from: float | None

    @classmethod
    def of(cls, timeline: Timeline) -> Self:
        return cls(
            name=timeline.name,
            is_date=timeline.is_date,
            edges=timeline.edges,
            marks_a_row=timeline.marks_a_row,
            arrived=timeline.arrived,
            judged_from=timeline.judged_from,
        )

    def restore(self) -> Timeline:
        return Timeline(
            name=self.name,
            is_date=self.is_date,
            edges=self.edges,
            marks_a_row=self.marks_a_row,
            arrived=self.arrived,
            judged_from=self.judged_from,
        )
