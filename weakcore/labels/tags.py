"""Tags of which only some were recorded (LCForest)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from weakcore.errors import InputError
from weakcore.labels.base import Finding, Slider, Summary, size_counts
from weakcore.labels.draws import Draws, binary_scores
from weakcore.labels.frequency import estimate_frequency
from weakcore.labels.reading import Truth, apply_edits, read_matrix, read_matrix_truth
from weakcore.labels.recorded import Recorded
from weakcore.parallel import each
from weakcore.settings import Marks, Settings
from weakcore.tables.cells import yes_and_no
from weakcore.tables.table import Table


@dataclass(frozen=True, eq=False)
class Tags(Recorded):
    method = "lcforest"
    title = "Incomplete tags (LCForest)"
    applies = "A row can have several tags, and only some of them were recorded."
    assumptions = (
        "Every recorded tag is right.",
        "Each tag goes missing at random, though some tags may do so more often than others.",
        "Where the missing share is estimated, some kind of row almost always has the tag. If none does, "
        "fewer are missing.",
    )
    metrics: ClassVar = {
        "micro_f1": "Micro F1",
        "macro_f1": "Macro F1",
        "precision": "Precision",
        "recall": "Recall",
        "hamming_loss": "Hamming loss",
    }
    headline = "micro_f1"
    sliders: ClassVar = {"missing": Slider("Share of tags that go missing", 0.0, 0.9, 0.5, 0.05)}
    options = ("theta", "missing", "trees")
    premise = "tags having gone missing at random"
    leads_title = "Missing tags"
    leads_text = "The unrecorded tags that are most likely to be true."
    fewer_means = "some tags were removed"
    evidence_name = "tagged rows"
    cascade = True

    @classmethod
    def read(cls, table: Table, marks: Marks) -> Self:
        found = read_matrix(table, marks.label)
        if len(marks.label) == 1 and yes_and_no([*map(str.casefold, found.classes)]) and found.values.sum(1).max() < 2:
            raise InputError(
                f"Column {marks.label[0]!r} holds only yes or no, which is one tag. Add the other tags' columns, "
                "or learn this one as positive and unlabelled rows (PU)."
            )
        return cls(*apply_edits(found.values, found.classes, marks.edits))

    @classmethod
    def read_truth(cls, table: Table, marks: Marks, classes: tuple[str, ...] | None) -> Truth:
        return read_matrix_truth(table, marks, classes)

    @classmethod
    def weaken(cls, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Self:
        return cls(truth.values & (rng.random(truth.values.shape) >= sliders["missing"]), truth.classes)

    def check(self) -> None:
        if not self.face.any():
            raise InputError("No row has a tag. Choose the column of tags, or the 0/1 column of each tag.")
        if (self.face == self.face[0]).all():
            raise InputError("Every row has the same tags, so there is only one class. Add rows with other tags.")

    def summary(self) -> Summary:
        sizes = self.face.sum(1)
        text = (
            f"{self.width:,} tags, recorded {sizes.sum():,} times; {sizes.mean():.1f} a row; "
            f"{(sizes == 0).sum():,} rows have none"
        )
        return Summary(text, "Tags on a row", size_counts(sizes))

    def configure(self, settings: Settings) -> Self:
        if settings.missing is None:
            return self
        return self.with_frequency(np.maximum(1 - settings.missing, self.share))

    def estimate(self, probability: np.ndarray, predicted: np.ndarray, draws: Draws) -> dict[str, np.ndarray]:
        margins = self.margins(predicted, draws)
        micro = binary_scores(*(share.mean(1) for share in margins))
        present = self.face.any(0) if self.face.any() else slice(None)
        return {
            "micro_f1": micro["f1"],
            "macro_f1": binary_scores(*margins)["f1"][:, present].mean(1),
            "precision": micro["precision"],
            "recall": micro["recall"],
            "hamming_loss": 1 - micro["accuracy"],
        }

    def guess(self, probability: np.ndarray) -> float:
        """Giving every row the commonest few tags."""
        hits = np.sort(self.prior)[::-1].cumsum()
        return float((2 * hits / (np.arange(1, self.width + 1) + hits[-1])).max())

    def read_frequencies(self, scores: np.ndarray) -> np.ndarray:
        """Forests give rates, not log-odds, and the sigmoid fits about their square root. Try a range of powers."""
        rate = self.probability(scores)
        found = each(lambda power: estimate_frequency(self.face, rate**power, self.weight), (0.8, 0.6, 0.5))
        return np.sort([ends[k] for k, ends in enumerate(found)], axis=0)

    def vouch(self, truth: Truth) -> Truth:
        """Where every tagged row has its true tags, the column is complete, and a blank means that a row has none."""
        return truth._replace(known=truth.known | truth.known[self.face.any(1)].all())

    def findings(self, probability: np.ndarray) -> list[Finding]:
        return self.contradiction(probability, f"The missing share of {1 - self.frequency.min():.0%}")
