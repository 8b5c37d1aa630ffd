"""Bags of rows, positive if any of their rows is (MIL)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from weakcore.errors import InputError
from weakcore.labels.base import TINY, Finding, Slider, Summary, WeakLabels, size_counts, softplus
from weakcore.labels.draws import Draws, binary_scores, possible_hits
from weakcore.labels.reading import Truth, one_column, read_yes_no_truth
from weakcore.settings import Marks
from weakcore.tables.cells import read_flags, read_keys
from weakcore.tables.table import Table


def bag_scores(scores: np.ndarray, bag: np.ndarray) -> np.ndarray:
    """The log-odds that any row of each bag is positive."""
    surprise = _surprise(scores, bag)
    return surprise + np.log(-np.expm1(-surprise))


def _surprise(scores: np.ndarray, bag: np.ndarray) -> np.ndarray:
    """−log P(no row of the bag is positive)."""
    return np.bincount(bag, softplus(scores[:, 0])) + 1e-300


def read_bag_ids(table: Table, column: str | None) -> np.ndarray:
    if column is None:
        raise InputError(
            "Multiple-instance learning needs to know each row's bag. Choose the column of bag ids (--bag)."
        )
    bag = read_keys(table.cells(column))
    if (blank := np.flatnonzero(bag < 0)).size:
        raise InputError(
            f"The bag id in {column!r} is blank on {len(blank):,} rows, first on row {blank[0] + 1:,} of the data. "
            "Give every row its bag's id; if it is written once for each bag, fill it down."
        )
    return bag


@dataclass(frozen=True, eq=False)
class Bags(WeakLabels):
    bag: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """Each row's bag, counted from 0 with no gaps."""

    method = "mil"
    title = "Bags of rows (MIL)"
    applies = "Rows come in groups, such as the parts of a shipment, and you only know whether a group had a positive."
    assumptions = (
        "A bag is positive exactly when at least one of its rows is.",
        "Negative rows look alike in positive and in negative bags. The row scores rest on this; the bag scores don't.",
    )
    metrics: ClassVar = {
        "accuracy": "Row accuracy",
        "f1": "Row F1",
        "precision": "Row precision",
        "recall": "Row recall",
        "bag_accuracy": "Bag accuracy",
        "bag_auc": "Bag AUC",
    }
    headline = "f1"
    sliders: ClassVar = {"size": Slider("Rows in a bag", 1, 50, 4, 1)}
    weak_only = ("bag_accuracy", "bag_auc")
    per_row = ("face", "weight", "bag")
    yes_no = bagged = True
    premise = "a bag being positive exactly when one of its rows is"
    blind_guess = "a guess from bag size alone"
    leads_title = "Rows that explain bags"
    leads_text = "For each positive bag, the row that is most likely to be the reason."
    fewer_means = "bags were merged into larger ones"
    evidence_name = "bags with the rarer label"
    least_evidence = 10

    @property
    def unit(self) -> np.ndarray:
        return self.bag

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.bag)

    def per_bag(self, values: np.ndarray) -> np.ndarray:
        """The mean of a row value over each bag."""
        return np.bincount(self.bag, values) / self.sizes

    @cached_property
    def bag_weight(self) -> np.ndarray:
        return self.per_bag(self.weight)

    @cached_property
    def bag_label(self) -> np.ndarray:
        return self.per_bag(self.face[:, 0]) > 0

    @cached_property
    def _first_rows(self) -> np.ndarray:
        first = np.zeros(self.n, bool)
        first[np.unique(self.bag, return_index=True)[1]] = True
        return first

    def take(self, rows: np.ndarray, weight: np.ndarray | None = None) -> Self:
        weight = self.weight[rows] if weight is None else weight
        return type(self)(self.face[rows], self.classes, weight, np.unique(self.bag[rows], return_inverse=True)[1])

    def repeated(self, times: int) -> Self:
        return replace(super().repeated(times), bag=(self.bag + len(self.sizes) * np.arange(times)[:, None]).ravel())

    @classmethod
    def of(cls, flags: np.ndarray, bag: np.ndarray, ids: pd.Series) -> Self:
        """From each row's flag (1, 0, or -1 for blank), which may be written just once in a bag."""
        yes, no = (np.bincount(bag, flags == value) > 0 for value in (1, 0))
        for wrong, cause in (
            (
                yes & no,
                "has two different labels. A bag has one label, which is positive if any of its rows is: correct it",
            ),
            (~yes & ~no & no.any(), "has no label, while others say yes or no. Label it, or remove its rows"),
        ):
            if wrong.any():
                others = f" So do {wrong.sum() - 1:,} more." if wrong.sum() > 1 else ""
                raise InputError(f"Bag {str(ids.iloc[wrong[bag].argmax()])!r} {cause}.{others}")
        return cls(yes[bag, None], bag=bag)

    @classmethod
    def read(cls, table: Table, marks: Marks) -> Self:
        flags = read_flags(table.cells(one_column(marks.label, "The bag labels")), marks.positive)
        return cls.of(flags, read_bag_ids(table, marks.bag), table.cells(str(marks.bag)))

    @classmethod
    def read_truth(cls, table: Table, marks: Marks, classes: tuple[str, ...] | None) -> Truth:
        return read_yes_no_truth(table, marks)

    @classmethod
    def weaken(cls, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Self:
        if not truth.known.all():
            raise InputError(
                f"{(~truth.known).sum():,} true labels are blank, so their bags would have no label. Fill them in."
            )
        bag = rng.permutation(len(truth.known)) // max(1, round(sliders["size"]))
        return cls(np.bincount(bag, truth.values[:, 0])[bag, None] > 0, bag=bag)

    def check(self) -> None:
        if not self.face.any():
            raise InputError("No bag is positive, so there is only one class. Say which value means positive.")
        if self.face.all():
            raise InputError(
                "No bag is negative, so there is only one class. Add negative bags, or make the bags smaller."
            )

    def summary(self) -> Summary:
        bags, positive, (low, high) = len(self.sizes), self.bag_label.sum(), (self.sizes.min(), self.sizes.max())
        size = f"{low:,}" if low == high else f"{low:,} to {high:,}"
        text = f"{bags:,} bags of {size} row{'s' * bool(high > 1)}: {positive:,} positive, {bags - positive:,} negative"
        return Summary(text, "Rows in a bag", size_counts(self.sizes))

    def as_columns(self) -> pd.DataFrame:
        return pd.DataFrame({"bag": self.bag + 1, "label": self.face[:, 0].astype(int)})

    def exact(self, values: np.ndarray) -> Self:
        return replace(self, face=values, bag=np.arange(self.n))

    def start(self) -> np.ndarray:
        """The one row probability that best explains the labels of bags of these sizes."""
        sizes, code = np.unique(self.sizes, return_inverse=True)
        weight = self.bag_weight
        positive, negative = np.bincount(code, weight * self.bag_label), np.bincount(code, weight * ~self.bag_label)
        grid = np.linspace(-14, 4, 901)
        surprise = np.outer(softplus(grid), sizes)
        return grid[[np.argmin(surprise @ negative - np.log(-np.expm1(-surprise)) @ positive)]]

    def loss(self, scores: np.ndarray) -> float:
        surprise = _surprise(scores, self.bag)
        return float(self.bag_weight @ np.where(self.bag_label, -np.log(-np.expm1(-surprise)), surprise))

    def posterior(self, scores: np.ndarray) -> np.ndarray:
        if len(self.sizes) == self.n:  # full labels, which the curves' other models train on
            return self.face.astype(scores.dtype)
        any_positive = -np.expm1(-_surprise(scores, self.bag))
        return (self.face * (expit(scores) / any_positive[self.bag, None]).clip(max=1)).astype(scores.dtype)

    def curvature(self, scores: np.ndarray) -> np.ndarray:
        """A bag that is surely positive says little about any one row; boosting may take longer steps there."""
        if len(self.sizes) == self.n:
            return super().curvature(scores) * expit(-scores)
        with np.errstate(over="ignore"):
            informative = np.bincount(self.bag, expit(scores[:, 0])) / np.expm1(_surprise(scores, self.bag))
        return super().curvature(scores) * informative.clip(max=1)[self.bag, None]

    def bag_estimates(self, scores: np.ndarray, draws: Draws) -> dict[str, np.ndarray]:
        """Exact scores of the bags' log-odds, with each bag counted on its first row."""
        score, positive, first = scores[self.bag], self.face[:, 0], self._first_rows
        return {
            "bag_accuracy": draws.rate((score > 0) == positive, first),
            "bag_auc": draws.auc(score, first & positive, first & ~positive).clip(0, 1),
        }

    def estimate(self, probability: np.ndarray, predicted: np.ndarray, draws: Draws) -> dict[str, np.ndarray]:
        scores = self.link(probability.astype(float))
        belief = self.posterior(scores)[:, 0]
        # The mean belief treats the model as right about how many positives a bag hides; allow for its being wrong.
        doubt = np.average(belief * (1 - belief), weights=self.weight) / 4
        doubt += 3 * np.sqrt(self.weight**2 @ (belief * (1 - belief))) / self.weight.sum()
        positive = (draws.mean(belief) + draws.between(-doubt, 0.0, doubt)).clip(0, 1)
        flagged, negative_bags = draws.mean(predicted[:, 0]), ~self.face[:, 0]
        hits = flagged - draws.rate(predicted[:, 0], negative_bags) * (1 - positive)
        rows = binary_scores(possible_hits(hits, flagged, positive), flagged, positive)
        return rows | self.bag_estimates(bag_scores(scores, self.bag), draws)

    def guess(self, probability: np.ndarray) -> float:
        prior = np.average(self.posterior(self.link(probability))[:, 0], weights=self.weight)
        return float(2 * prior / (1 + prior))

    @property
    def evidence(self) -> int:
        return int(min(self.bag_label.sum(), (~self.bag_label).sum()))

    @property
    def ambiguous(self) -> bool:
        return bool(self.sizes[self.bag_label].mean() > 1.5) if self.bag_label.any() else False

    def leads(self, belief: np.ndarray) -> np.ndarray:
        best, first = np.zeros(len(self.sizes), belief.dtype), np.full(len(self.sizes), self.n)
        np.maximum.at(best, self.bag, belief[:, 0])
        tied = np.flatnonzero(belief[:, 0] == best[self.bag])
        np.minimum.at(first, self.bag[tied], tied)
        return self.face & (first[self.bag] == np.arange(self.n))[:, None]

    def fewer(self, share: float, rng: np.random.Generator) -> Self:
        bag = (rng.permutation(len(self.sizes)) * share).astype(int)[self.bag]
        return replace(self, face=np.bincount(bag, self.face[:, 0])[bag, None] > 0, bag=bag)

    def completed(self, belief: np.ndarray, threshold: float) -> np.ndarray:
        return self.leads(belief) | (belief > threshold)

    def _size_bands(self, most: int) -> np.ndarray:
        bands = int(np.clip(len(self.sizes) // 20, 1, most))
        return np.searchsorted(np.quantile(self.sizes, np.arange(1, bands) / bands), self.sizes)

    @property
    def null_strata(self) -> np.ndarray:
        """Larger bags are rightly positive more often, so signal is looked for among bags of like size."""
        return self._size_bands(20)[self.bag]

    def findings(self, probability: np.ndarray) -> list[Finding]:
        """Do the bag labels rise with bag size as the rows' own probabilities say that they should?"""
        chance = expit(bag_scores(self.link(probability.astype(float)), self.bag))
        weight, spread = self.bag_weight, chance * (1 - chance) + 0.01
        size = np.log(self.sizes) - np.average(np.log(self.sizes), weights=weight * spread)
        trend = (weight * size) @ (self.bag_label - chance)
        strong = abs(trend) > 0.05 * (weight @ abs(size)) + TINY
        if not (strong and abs(trend) > 3.5 * np.sqrt((weight * size) ** 2 @ spread)):
            return []
        text = (
            f"Large bags are positive {'more' if trend > 0 else 'less'} often than their rows imply. A bag's label may "
            "not simply mean that any one row is positive, so trust the bag scores more than the row scores."
        )
        return [Finding("bag size", text, serious=True)]
