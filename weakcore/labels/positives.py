"""Positive and unlabelled rows (PU)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from weakcore.errors import InputError
from weakcore.labels.base import Finding, Slider, Summary, softplus
from weakcore.labels.draws import Draws, binary_scores
from weakcore.labels.frequency import uneven_marking
from weakcore.labels.reading import Truth, apply_edits, one_column, read_yes_no_truth
from weakcore.labels.recorded import Recorded
from weakcore.settings import Marks, Settings
from weakcore.tables.cells import read_flags
from weakcore.tables.table import Table


@dataclass(frozen=True, eq=False)
class Positives(Recorded):
    denied: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """The table's rows that say "no". They train as unlabelled, but are not offered as hidden positives."""

    method = "pu"
    title = "Positive and unlabelled (PU)"
    applies = "Some positive rows are marked, such as mail reported as spam, and the rest could be either."
    assumptions = (
        "Every marked row is truly positive.",
        "Positives were marked at random: the marked ones look like those that were missed.",
        "Where the prior is estimated, some kind of row is almost always positive. If none is, "
        "the true prior is lower.",
    )
    metrics: ClassVar = {
        "accuracy": "Accuracy",
        "f1": "F1",
        "precision": "Precision",
        "recall": "Recall",
        "auc": "AUC",
        "prior": "Share of positives",
    }
    headline = "f1"
    sliders: ClassVar = {"labelled": Slider("Share of positives that are marked", 0.01, 1.0, 0.3, 0.01)}
    options = ("prior", "risk")
    yes_no = True
    premise = "their having been marked at random"
    leads_title = "Hidden positives"
    leads_text = "The unmarked rows that are most likely to be positive."
    fewer_means = "some marks were removed"
    evidence_name = "marked positives"

    @classmethod
    def read(cls, table: Table, marks: Marks) -> Self:
        flags = np.full(len(table.frame), -1)
        if marks.label:
            flags = read_flags(table.cells(one_column(marks.label, "The positive marks")), marks.positive)
        face = apply_edits(flags[:, None] == 1, ("1",), marks.edits)[0][:, :1]
        three_way = (flags < 0).any()  # without blanks, 0 or "no" is just how unlabelled is written
        return cls(face, denied=np.flatnonzero((flags == 0) & ~face[:, 0] & three_way))

    @classmethod
    def read_truth(cls, table: Table, marks: Marks, classes: tuple[str, ...] | None) -> Truth:
        return read_yes_no_truth(table, marks)

    @classmethod
    def weaken(cls, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Self:
        positives = rng.permutation(np.flatnonzero(truth.values))
        face = np.zeros_like(truth.values)
        face[positives[: max(1, round(sliders["labelled"] * len(positives)))]] = True
        return cls(face)

    def check(self) -> None:
        if not self.face.any():
            raise InputError(
                "No row is marked positive, so there is only one class. Say which value means positive, "
                "or mark some rows."
            )
        if self.face.all():
            raise InputError("Every row is marked positive, so there is only one class. Add the unlabelled rows too.")

    def summary(self) -> Summary:
        counts = {"positive": self.evidence, "unlabelled": self.n - self.evidence}
        text = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        if len(self.denied):
            text += f" ({len(self.denied):,} of them say no; they train as unlabelled)"
        return Summary(text, "Rows", counts)

    def as_columns(self) -> pd.DataFrame:
        marks = np.where(self.face[:, 0], "yes", "").astype(object)
        marks[self.denied] = "no"
        return pd.DataFrame({"label": marks})

    def configure(self, settings: Settings) -> Self:
        if settings.prior is None:
            return self
        share = self.share[0]
        if settings.prior < share - 1e-9:
            raise InputError(
                f"The prior is {settings.prior:.4g}, but {share:.4g} of the rows are already marked positive. "
                "The prior is "
                "the share of positives among all rows, marked ones too: raise it, "
                "or leave it out to have it estimated."
            )
        return self.with_frequency(min(share / settings.prior, 1))

    def terms(self, scores: np.ndarray) -> dict[str, float]:
        """π·R_P(+), π·R_P(−) and R_U(−), where the last runs over all rows, and the unbiased risk that they make."""
        f, share = scores[:, 0], self.weight / self.weight.sum()
        marked = share * self.face[:, 0] / self.frequency
        as_negative = softplus(f)
        parts = {
            "positive": marked @ (as_negative - f),
            "correction": marked @ as_negative,
            "unlabelled": share @ as_negative,
        }
        parts["risk"] = parts["positive"] - parts["correction"] + parts["unlabelled"]
        return {name: float(value) for name, value in parts.items()}

    def published(self, scores: np.ndarray, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
        p, marked, weight = expit(scores), self.face / self.frequency, self.weight[:, None]
        gradient = p - marked
        if settings.risk == "non-negative":
            terms = self.terms(scores)
            if terms["unlabelled"] < terms["correction"]:
                gradient = (marked - 1) * p  # raises the bracket
        return weight * gradient, weight * (1 + marked) / 4  # the marked term has no curvature, so bound it

    def estimate(self, probability: np.ndarray, predicted: np.ndarray, draws: Draws) -> dict[str, np.ndarray]:
        hits, flagged, positive = (share[:, 0] for share in self.margins(predicted, draws))
        marked, share = self.face[:, 0], self.share[0]
        hidden = np.clip((positive - share) / max(1 - share, 1e-9), 0, 0.99) * (self.frequencies < 1).any()
        auc = (draws.auc(probability[:, 0], marked, ~marked) - hidden / 2) / (1 - hidden)
        return binary_scores(hits, flagged, positive) | {"auc": auc.clip(0, 1), "prior": positive}

    def leads(self, belief: np.ndarray) -> np.ndarray:
        offered = ~self.face
        offered[self.denied] = False
        return offered

    def completed(self, belief: np.ndarray, threshold: float) -> np.ndarray:
        return self.face | (self.leads(belief) & (belief > threshold))

    @property
    def incomplete(self) -> bool:
        return self.ambiguous

    def guess(self, probability: np.ndarray) -> float:
        return float(2 * self.prior[0] / (1 + self.prior[0]))

    def findings(self, probability: np.ndarray) -> list[Finding]:
        found = self.contradiction(probability, f"The prior of {self.prior[0]:.3g}")
        if uneven_marking(self.face[:, 0], probability[:, 0], self.weight):
            text = (
                "Among the rows that stand clearly apart from the negatives, "
                "some kinds are marked far more often than others. "
                "Positives may not have been marked at random, which makes the estimates too kind. "
                "A spot check can tell."
            )
            found.append(Finding("not at random", text, serious=True))
        return found
