"""Candidate sets, each holding its row's one true class (PLL)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from weakcore.errors import InputError
from weakcore.labels.base import TINY, Finding, Slider, Summary, WeakLabels, size_counts
from weakcore.labels.draws import Draws
from weakcore.labels.reading import Truth, apply_edits, read_matrix, read_matrix_truth
from weakcore.settings import Marks
from weakcore.tables.table import Table

OUTSIDE = np.float32(-1e4)  # a score that no class outside the set recovers from


@dataclass(frozen=True, eq=False)
class Candidates(WeakLabels):
    tilt: np.ndarray = field(default_factory=lambda: np.zeros(1, np.float32))
    """Added to each class's score inside the set. Zero if wrong classes join at random."""
    even: bool = False
    """Take the set at face value: every candidate is equally true, whatever the model thinks."""

    method = "pll"
    title = "Candidate sets (PLL)"
    applies = "Each row has one true class, but all you have is a short list that holds it, such as cat|dog."
    assumptions = (
        "Each row's true class is among its candidates.",
        "Wrong classes join about at random. Where look-alikes join more often, "
        "the interval reaches lower to allow for it.",
    )
    metrics: ClassVar = {"accuracy": "Accuracy", "covering_rate": "Covering rate"}
    headline = "accuracy"
    sliders: ClassVar = {"extra": Slider("Chance that a wrong class joins a set", 0.0, 0.9, 0.3, 0.05)}
    weak_only = ("covering_rate",)
    premise = "each set holding the true class"
    leads_title = "Likely classes"
    leads_text = "Rows with several candidates, and the one that is most likely to be true."
    fewer_means = "more wrong classes joined the sets"
    evidence_name = "rows whose set rules out a class"
    least_evidence = 30

    @classmethod
    def of(cls, face: np.ndarray, classes: tuple[str, ...]) -> Self:
        """A blank set means any class."""
        return cls(face | ~face.any(1, keepdims=True), classes)

    @classmethod
    def read(cls, table: Table, marks: Marks) -> Self:
        found = read_matrix(table, marks.label)
        return cls.of(*apply_edits(found.values, found.classes, marks.edits))

    @classmethod
    def read_truth(cls, table: Table, marks: Marks, classes: tuple[str, ...] | None) -> Truth:
        truth = read_matrix_truth(table, marks, classes)
        several = np.flatnonzero(truth.values.sum(1) > 1)
        if len(several):
            raise InputError(
                f"Row {several[0] + 1:,} has several true classes in {marks.truth[0]!r}, but with candidate sets a row "
                "has just one. Choose another column, or use incomplete tags."
            )
        return truth

    @classmethod
    def weaken(cls, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Self:
        joins = rng.random(truth.values.shape) < sliders["extra"]
        return cls.of((truth.values | joins) & truth.known[:, None], truth.classes)

    def check(self) -> None:
        if self.face.any(0).sum() < 2:
            raise InputError(
                "The candidate sets name only one class, or none. Choose labels with at least two classes."
            )
        if not self.evidence:
            raise InputError("Every candidate set is blank or holds every class. Narrow down some of the sets.")

    def summary(self) -> Summary:
        sizes = self.face.sum(1)
        text = (
            f"{self.width:,} classes; {sizes.mean():.1f} candidates a row on average; "
            f"{(sizes == 1).sum():,} rows have just one"
        )
        if self.evidence < self.n:
            text += f"; {self.n - self.evidence:,} could be any class"
        return Summary(text, "Candidates in a set", size_counts(sizes))

    def exact(self, values: np.ndarray) -> Self:
        return type(self)(values, self.classes, self.weight, even=True)

    @staticmethod
    def probability(scores: np.ndarray) -> np.ndarray:
        highest = (np.asfortranarray(scores) if scores.shape[1] < 64 else scores).max(1, keepdims=True)
        odds = np.exp(np.maximum(scores - highest, -40))  # short rows and denormal numbers are both slow
        return odds / (odds @ np.ones((odds.shape[1], 1), odds.dtype))

    @staticmethod
    def link(probability: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(probability, TINY**2))

    @staticmethod
    def decide(probability: np.ndarray, threshold: float = 0.5) -> np.ndarray:
        return probability.argmax(1)[:, None] == np.arange(probability.shape[1])

    def start(self) -> np.ndarray:
        return self.link(self._even_shares())

    def _even_shares(self) -> np.ndarray:
        """Each class's share of the rows, if a row were split evenly among its candidates."""
        return ((self.weight / self.face.sum(1).clip(1)) @ self.face + 1) / (self.weight.sum() + self.width)

    def loss(self, scores: np.ndarray) -> float:
        inside = (self.probability(scores) * self.face) @ np.broadcast_to(np.exp(self.tilt), self.width)
        return float(-self.weight @ np.log(inside + 1e-30))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        if self.even:
            return self.face / self.face.sum(1, keepdims=True).clip(1).astype(scores.dtype)
        return self.probability(np.where(self.face, scores + self.tilt, OUTSIDE)) * self.face

    def for_training(self) -> Self:
        """Left alone, a common class swallows the rare ones that it keeps company with. Tilt the set against it."""
        start = self.start()
        return replace(self, tilt=((start.mean() - start) / 2).astype(np.float32))

    def estimate(self, probability: np.ndarray, predicted: np.ndarray, draws: Draws) -> dict[str, np.ndarray]:
        """Accuracy is (covering − ρ) / (1 − ρ), where ρ is the chance that a wrong prediction is in the set anyway.

        At random, ρ follows from the set sizes. But look-alikes tend to join, so ρ is also solved from how often the
        model's first and second choices are in the set together: both = ρ·(first + second) − ρ².
        """
        informative = self.face.sum(1) < self.width + (not self.evidence)
        first = (self.face & predicted).any(1)
        second = self.face[np.arange(self.n), np.where(predicted, -1, probability).argmax(1)]
        covering = draws.rate(first, informative)
        either, both = covering + draws.rate(second, informative), draws.total(first & second & informative)
        both = both / draws.total(informative).clip(1e-9)
        at_random = np.average((self.face.sum(1) - 1).clip(0), weights=self.weight * informative) / (self.width - 1)
        alike = max(at_random, (either[0] - np.sqrt(max(either[0] ** 2 - 4 * both[0], 0))) / 2)
        excess = alike - at_random
        joins = draws.between(at_random, alike, alike + excess / 2).clip(0, 0.95)
        accuracy = ((covering - joins) / (1 - joins)).clip(0, 1)
        return {"accuracy": accuracy, "covering_rate": draws.rate(first, np.ones(self.n, bool))}

    def trade_off(self, probability: np.ndarray, threshold: float, draws: Draws) -> dict[str, np.ndarray]:
        """A row gets no class unless one is above the threshold. Precision is the accuracy on the other rows."""
        sure = probability.max(1) > threshold
        only_sure = replace(self, face=self.face | ~sure[:, None])
        precision = only_sure.estimate(probability, self.decide(probability), draws)["accuracy"] * sure.any()
        return {"precision": precision, "recall": precision * draws.mean(sure)}

    def leads(self, belief: np.ndarray) -> np.ndarray:
        return self.decide(belief) & (self.face.sum(1, keepdims=True) > 1)

    def fewer(self, share: float, rng: np.random.Generator) -> Self:
        return replace(self, face=self.face | (rng.random(self.face.shape, np.float32) >= share))

    def guess(self, probability: np.ndarray) -> float:
        return float(np.average(self.posterior(self.link(probability)), 0, self.weight).max())

    @property
    def evidence(self) -> int:
        return int((~self.face.all(1)).sum())

    @property
    def ambiguous(self) -> bool:
        return bool(self.face.sum(1).mean() > 1.2)

    def findings(self, probability: np.ndarray) -> list[Finding]:
        face = self.face[~self.face.all(1)].astype(np.float32)
        together = face.T @ face
        counts = together.diagonal()
        follows = (together >= 0.98 * counts[:, None]) & (counts[:, None] >= 20) & ~np.eye(self.width, dtype=bool)
        found = []
        if (twins := np.argwhere(np.triu(follows & follows.T))).size:
            pairs = "; ".join(f"{self.classes[j]!r} and {self.classes[k]!r}" for j, k in twins[:3])
            text = (
                f"Some classes always appear together ({pairs}), so no model can tell them apart. Merge them, "
                "or label some rows with just one."
            )
            found.append(Finding("classes together", text, serious=True))
        if (shadowed := np.argwhere(follows & ~follows.T)).size:
            pairs = "; ".join(f"{self.classes[j]!r} without {self.classes[k]!r}" for j, k in shadowed[:3])
            text = f"Some classes hardly appear without another ({pairs}), so they may be mistaken for it."
            serious = counts[np.unique(shadowed[:, 0])].sum() > 0.2 * len(face)
            found.append(Finding("classes together", text, serious=bool(serious)))
        return found
