"""A run together with what its user has added: a target, a threshold, spot-check answers and sweeps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import msgspec

from weakcore.analysis.answers import to_values
from weakcore.analysis.growth import Growth
from weakcore.analysis.sweeps import Sweep
from weakcore.evaluation.verdict import Verdict, needed
from weakcore.runs.review import Review
from weakcore.runs.run import Run
from weakcore.storage.shelf import RunNotes

NO_NOTES = RunNotes(id="", title="", created=0)


def review_of(run: Run, notes: RunNotes, blank: Review | None = None) -> Review:
    """`blank` is an unanswered review of the run, whose sampling plan is then not worked out again."""
    review = blank or Review(run.fit)
    if not notes.answers:
        return review
    sample = set(review.sample().tolist())
    answers = {row: names for row, names in notes.answers.items() if row in sample}
    return review.answered(*to_values(run.fit.labels, answers))


@dataclass(frozen=True, eq=False)
class Dossier:
    """All that the pages and the report say about a run."""

    run: Run
    notes: RunNotes
    review: Review

    @property
    def target(self) -> float | None:
        return self.run.spec.settings.target if self.notes.target is None else self.notes.target

    @property
    def needed(self) -> float:
        return needed(self.review.assessment, self.target)

    @property
    def threshold(self) -> float:
        """In force for exports. Until one is set, a row that must have one class gets its likeliest, however unsure."""
        for chosen in (self.notes.threshold, self.run.threshold):
            if chosen is not None:
                return chosen
        return self.run.model.threshold if "precision" in self.run.estimates else 0.0

    @property
    def naive(self) -> float | None:
        return None if self.review.alone else self.run.naive

    @cached_property
    def verdict(self) -> Verdict:
        return self.review.verdict(self.target, self.run.naive)

    @cached_property
    def sweeps(self) -> dict[str, Sweep | Growth]:
        return msgspec.convert(self.notes.sweeps, dict[str, Sweep | Growth])
