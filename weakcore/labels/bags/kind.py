"""How bags are read and spoken of."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.bags.scores import BagsScores
from weakcore.labels.kind import POSITIVE_VALUES, Input, Kind, Slider, Summary, Wording, size_histogram
from weakcore.labels.profile import LABEL_NAME, Guess, Profile
from weakcore.labels.reading import Truth, read_bag_flags, read_bag_ids
from weakcore.labels.targets import BINARY
from weakcore.settings import Marks
from weakcore.tables.cells import read_keys
from weakcore.tables.table import Table
from weakcore.wording import count

BAG_NAME = re.compile(r"(?i)bag|batch|lot|group|shipment")
MOST_LABEL_COLUMNS, MOST_ID_COLUMNS = 20, 50
"""Every pair of these is tried, so a wide table is cut short."""
LEAST_UNNAMED_BAGS = 20
"""Fewer groups than this agree with some yes/no column by chance."""
LEAST_SHARED = 5
"""Where ids hardly repeat, this many positive bags must have several rows that agree."""


class BagsKind(Kind[Bags]):
    method = "mil"
    likelihood = Bags
    scores = BagsScores()
    target = BINARY
    learner = "blend with a bag model"
    wording = Wording(
        title="Bags of rows (MIL)",
        applies="Rows come in groups, such as the parts of a shipment, and you only know whether a group had a "
        "positive.",
        assumptions=(
            "A bag is positive exactly when at least one of its rows is.",
            "Negative rows look alike in positive and in negative bags. The row scores rest on this; the bag scores "
            "don't.",
        ),
        premise="a bag being positive exactly when one of its rows is",
        labels_name="bags with the rarer label",
        finds_title="Rows that explain bags",
        finds_text="For each positive bag, the row that is most likely to be the reason.",
        degraded="bags were merged into larger ones",
        baseline="a guess from bag size alone",
    )
    inputs = (
        Input("bag", "Column of bag ids", "Rows with the same id are one bag, in any order."),
        Input("label", "Column of bag labels", "Repeated on every row of a bag, or written just once."),
        POSITIVE_VALUES,
    )
    options = ("metric",)
    sliders: ClassVar = {"size": Slider("Rows in a bag", 1, 50, 4, 1)}

    def read(self, table: Table, marks: Marks) -> Bags:
        flags = read_bag_flags(table, marks)
        return Bags.from_flags(flags, read_bag_ids(table, marks.bag), table.cells(str(marks.bag)))

    def suggest(self, profile: Profile) -> Iterator[Guess]:
        """A column of ids within which a yes/no column never varies."""
        label_names = sorted(profile.flags, key=lambda name: not LABEL_NAME.search(name))[:MOST_LABEL_COLUMNS]
        id_names = sorted(profile.discrete, key=lambda name: not BAG_NAME.search(name))[:MOST_ID_COLUMNS]
        for id_name in id_names if label_names else ():
            bag, named = read_keys(profile.head.cells(id_name)), bool(BAG_NAME.search(id_name))
            # The first rows of a long, shuffled table hold few rows of any one bag, so only its name speaks for it.
            scattered = bag.max() > len(bag) * 2 / 3
            plausible = bag.max() >= 2 if named else bag.max() >= LEAST_UNNAMED_BAGS and not scattered
            if bag.min() < 0 or not plausible:
                continue
            for label in label_names:
                if _is_constant_in_bags(profile.flags[label], bag, scattered):
                    clues = named + bool(LABEL_NAME.search(label))
                    reason = f"'{label}' has one value for all rows with the same '{id_name}'."
                    yield Guess(Marks(label=(label,), bag=id_name), reason, 1 + 1.1 * clues)

    def validate(self, labels: Bags) -> None:
        if not labels.observed.any():
            raise InputError("No bag is positive, so there is only one class. Say which value means positive.")
        if labels.observed.all():
            raise InputError(
                "No bag is negative, so there is only one class. Add negative bags, or make the bags smaller."
            )

    def summarise(self, labels: Bags) -> Summary:
        n_bags, positive = len(labels.sizes), labels.bag_label.sum()
        least, most = labels.sizes.min(), labels.sizes.max()
        size = f"{least:,}" if least == most else f"{least:,} to {most:,}"
        rows = "rows" if most > 1 else "row"
        text = f"{count(n_bags, 'bag')} of {size} {rows}: {positive:,} positive, {n_bags - positive:,} negative"
        return Summary(text, "Rows in a bag", size_histogram(labels.sizes))

    def as_columns(self, labels: Bags) -> pd.DataFrame:
        return pd.DataFrame({"bag": labels.bag + 1, "label": labels.observed[:, 0].astype(int)})

    def weaken(self, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Bags:
        if not truth.known.all():
            raise InputError(
                f"The true label is blank on {count((~truth.known).sum(), 'row')}, which no bag can hold. Fill it in."
            )
        bag = rng.permutation(len(truth.known)) // max(1, round(sliders["size"]))
        return Bags.from_rows(truth.values, bag)

    def weaken_grouped(
        self,
        truth: Truth,
        sliders: Mapping[str, float],
        rng: np.random.Generator,
        find_groups: Callable[[], np.ndarray | None],
    ) -> Bags:
        """Random bags would chain all the groups into one, and leave nothing to hold out."""
        at_random = self.weaken(truth, sliders, rng)
        if (groups := find_groups()) is None:
            return at_random
        return Bags.from_rows(truth.values, _pack_groups(groups, int(at_random.sizes.max()), rng))

    def degrade(self, labels: Bags, share: float, rng: np.random.Generator) -> Bags:
        merged = (rng.permutation(len(labels.sizes)) * share).astype(int)
        return replace(Bags.from_rows(labels.observed, merged[labels.bag]), weight=labels.weight)

    def finds(self, labels: Bags, posterior: np.ndarray) -> np.ndarray:
        """In each positive bag, the first row with the highest posterior."""
        highest = np.zeros(len(labels.sizes), posterior.dtype)
        np.maximum.at(highest, labels.bag, posterior[:, 0])
        tied = np.flatnonzero(posterior[:, 0] == highest[labels.bag])
        first = np.full(len(labels.sizes), labels.n_rows)
        np.minimum.at(first, labels.bag[tied], tied)
        return labels.observed & (first[labels.bag] == np.arange(labels.n_rows))[:, None]

    def complete(self, labels: Bags, posterior: np.ndarray, threshold: float) -> np.ndarray:
        return self.finds(labels, posterior) | (posterior > threshold)


def _pack_groups(groups: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's bag, of at most `size` rows. A bag holds whole groups, or part of one that is too large for a bag.

    `groups` are (n,) codes, with -1 for a row that is in none. They are packed in random order, by next fit.
    """
    alone = groups.max() + 1 + np.arange(len(groups))
    _, group, counts = np.unique(np.where(groups < 0, alone, groups), return_inverse=True, return_counts=True)
    first_slot, slot = np.zeros(len(counts), int), 0  # bag b has the slots from b * size
    for one in rng.permutation(len(counts)):
        if slot % size + counts[one] > size:
            slot += -slot % size
        first_slot[one] = slot
        slot += int(counts[one])
        if counts[one] > size:
            slot += -slot % size
    shuffled = rng.permutation(len(group))
    by_group = shuffled[np.argsort(group[shuffled], kind="stable")]
    place_in_group = np.argsort(by_group) - (np.cumsum(counts) - counts)[group]
    return (first_slot[group] + place_in_group) // size


def _is_constant_in_bags(flags: np.ndarray, bag: np.ndarray, scattered: bool) -> bool:
    says_yes, says_no = np.bincount(bag, flags == 1), np.bincount(bag, flags == 0)
    if scattered and (says_yes > 1).sum() < LEAST_SHARED:
        return False
    if says_no.any():
        return bool(((says_yes > 0) != (says_no > 0)).all())
    # An x/blank column agrees with any grouping unless it fills whole bags.
    return np.array_equal(says_yes > 0, says_yes == np.bincount(bag))


KIND = BagsKind()
