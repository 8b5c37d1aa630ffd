"""How votes are read and spoken of."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.labels.kind import MOST_BARS, Breakdown, Input, Kind, Slider, Summary, Wording
from weakcore.labels.noisy.likelihood import Votes
from weakcore.labels.noisy.reading import read_votes
from weakcore.labels.noisy.reliability import NO_VOTE, count_votes
from weakcore.labels.noisy.scores import VotesScores
from weakcore.labels.profile import LABEL_NAME, MOST_NAMES, Guess, Profile
from weakcore.labels.reading import Truth
from weakcore.labels.targets import MULTICLASS
from weakcore.settings import Marks
from weakcore.tables.table import Table
from weakcore.wording import agreeing, count

SOURCE_NAME = re.compile(
    r"(?i)(^|[\W_])(rule|lf|vote|voter|worker|annotator|rater|coder|judge|labell?er|llm|gpt|noisy)s?([\W_\d]|$)"
)
WHAT_IF_SOURCES, WHAT_IF_COVERAGE = 3, 0.7
"""Weak labels are made as by so many people, each of whom answers this share of the rows."""


class VotesKind(Kind[Votes]):
    method = "noisy"
    likelihood = Votes
    scores = VotesScores()
    target = MULTICLASS
    wording = Wording(
        title="Labels that may be wrong",
        applies="Rules, people or a language model each gave some rows a class, and may have been wrong.",
        assumptions=(
            "The sources are right more often than chance, taken together.",
            "Their mistakes are mostly their own. Votes can't show the mistakes that they share, so the interval "
            "reaches lower to allow for those: the further, the more the votes leave open.",
        ),
        premise="the sources not being wrong together too often",
        labels_name="rows with a vote",
        finds_title="Likely wrong labels",
        finds_text="Rows whose most-voted label is probably wrong, and the class that is likelier.",
        degraded="the votes on some rows were dropped",
    )
    inputs = (
        Input(
            "label",
            "Columns of votes",
            "One column for each rule, person or model. A cell names a class, and a blank is no vote.",
        ),
    )
    takes_rules = True
    sliders: ClassVar = {"wrong": Slider("Chance that a vote is wrong", 0.0, 0.6, 0.2, 0.05)}

    def read(self, table: Table, marks: Marks) -> Votes:
        if not marks.label:
            raise InputError("No column of votes was chosen. Choose one for each person or model, or add rules.")
        return self.read_with_rules(table, marks, pd.DataFrame())

    def read_with_rules(self, table: Table, marks: Marks, votes: pd.DataFrame) -> Votes:
        columns = {cells.name: cells for cells in map(table.cells, marks.label)}  # one chosen twice has one vote
        return read_votes(pd.concat([pd.DataFrame(columns).reset_index(drop=True), votes], axis=1))

    def complete_truth(self, truth: Truth, labels: Votes) -> Truth:
        """Where the sources only name "spam", a true "ham" is their "not spam"."""
        has_other_name = truth.known & ~truth.values.any(axis=1)
        return truth._replace(values=truth.values | np.outer(has_other_name, labels.is_unnamed))

    def suggest(self, profile: Profile) -> Iterator[Guess]:
        frame = profile.head.frame
        names = [name for name in profile.names if SOURCE_NAME.search(name) and frame[name].nunique() <= MOST_NAMES]
        if len(names) > 1:
            reason = f"{len(names)} columns, such as '{names[0]}', are named like rules or people who vote."
            yield Guess(Marks(label=tuple(names)), reason, strength=3.2)
        elif names and LABEL_NAME.search(names[0]):
            yield Guess(Marks(label=tuple(names)), f"'{names[0]}' is named like a label that may be wrong.", 2.5)

    def validate(self, labels: Votes) -> None:
        if not labels.n_labels:
            raise InputError("No row has a vote. Choose columns whose cells name classes, or add rules that match.")
        if labels.is_unnamed.any() and labels.is_marked.all():
            raise InputError("Every row has a vote for one class, and for no other. Add votes for a second class.")

    def summarise(self, labels: Votes) -> Summary:
        counts = count_votes(labels.votes, labels.n_outputs)
        text = (
            f"{labels.n_outputs:,} {agreeing(labels.n_outputs, 'class', 'classes')}; "
            f"{count(len(labels.sources), 'source')} voted on {labels.n_labels:,} of {labels.n_rows:,} rows"
        )
        if len(labels.sources) > 1:
            text += f"; they conflict on {((counts > 0).sum(axis=1) > 1).sum():,}"
        if labels.is_unnamed.any():
            text += f"; no vote speaks for {labels.classes[labels.is_unnamed.argmax()]!r}"
        totals = counts.sum(axis=0).astype(int)
        commonest = np.argsort(-totals, kind="stable")[:MOST_BARS]
        return Summary(text, "Votes for each class", {labels.classes[k]: int(totals[k]) for k in commonest})

    def breakdown(self, labels: Votes) -> Breakdown:
        voted = labels.votes != NO_VOTE
        is_contested = (count_votes(labels.votes, labels.n_outputs) > 0).sum(axis=1) > 1
        n_votes = voted.sum(axis=0)
        shares = {
            "coverage": n_votes / labels.n_rows,
            "conflicts": voted[is_contested].sum(axis=0) / np.maximum(n_votes, 1),
            "accuracy": labels.source_accuracy,
        }
        return Breakdown(
            "Sources",
            "Coverage is the share of the rows that a source voted on, and conflicts the share of its votes that "
            "another contradicts. Its accuracy is an estimate, and too kind where sources make the same mistakes.",
            pd.DataFrame({"votes": n_votes, **shares}, pd.Index(labels.sources, name="source")),
        )

    def as_columns(self, labels: Votes) -> pd.DataFrame:
        names = np.array([*labels.classes, None], object)  # `NO_VOTE` is the last position
        return pd.DataFrame(names[labels.votes], columns=list(labels.sources))

    def as_marks(self, labels: Votes) -> Marks:
        return Marks(label=labels.sources)

    def weaken(self, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Votes:
        n_rows, n_classes = truth.values.shape
        if n_classes < 2:
            raise InputError("The true labels name only one class. Choose a column with at least two.")
        shape = (n_rows, WHAT_IF_SOURCES)
        slip = rng.integers(1, n_classes, shape) * (rng.random(shape) < sliders["wrong"])
        votes = (truth.values.argmax(axis=1)[:, None] + slip) % n_classes
        answered = (rng.random(shape) < WHAT_IF_COVERAGE) & truth.known[:, None]
        sources = tuple(f"voter_{j + 1}" for j in range(WHAT_IF_SOURCES))
        return Votes.from_codes(np.where(answered, votes, NO_VOTE), sources, truth.classes)

    def degrade(self, labels: Votes, share: float, rng: np.random.Generator) -> Votes:
        is_kept = rng.random(labels.n_rows) < share
        fewer = Votes.from_codes(np.where(is_kept[:, None], labels.votes, NO_VOTE), labels.sources, labels.classes)
        return replace(fewer, weight=labels.weight)

    def finds(self, labels: Votes, posterior: np.ndarray) -> np.ndarray:
        return self.target.decide(posterior) & ~labels.naive_labels


KIND = VotesKind()
