"""How candidate sets are read and spoken of."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from weakcore.errors import InputError
from weakcore.labels.candidates.likelihood import Candidates
from weakcore.labels.candidates.scores import CandidatesScores
from weakcore.labels.kind import Input, Kind, Slider, Summary, Wording, size_histogram
from weakcore.labels.profile import CANDIDATES_NAME, Guess, Profile
from weakcore.labels.reading import Truth, apply_edits, read_matrix
from weakcore.labels.targets import MULTICLASS
from weakcore.settings import Marks
from weakcore.tables.table import Table
from weakcore.wording import count

NAME_STRENGTH = 1.7
"""More than for tags, so that "candidate_labels" is read as candidates."""


class CandidatesKind(Kind[Candidates]):
    method = "pll"
    likelihood = Candidates
    scores = CandidatesScores()
    target = MULTICLASS
    wording = Wording(
        title="Candidate sets (PLL)",
        applies="Each row has one true class, but all you have is a short list that holds it, such as cat|dog.",
        assumptions=(
            "Each row's true class is among its candidates.",
            "Wrong classes join about at random. Where look-alikes join more often, "
            "the interval reaches lower to allow for it.",
        ),
        premise="each set holding the true class",
        labels_name="rows whose set rules out a class",
        finds_title="Likely classes",
        finds_text="Rows with several candidates, and the one that is most likely to be true.",
        degraded="more wrong classes joined the sets",
    )
    inputs = (
        Input(
            "label",
            "Columns of candidates",
            "One column of sets such as cat|dog, or a 0/1 column for each class. A blank set means any class.",
        ),
    )
    row_editor = "sets"
    sliders: ClassVar = {"extra": Slider("Chance that a wrong class joins a set", 0.0, 0.9, 0.3, 0.05)}

    def read(self, table: Table, marks: Marks) -> Candidates:
        values, _, classes = read_matrix(table, marks.label)
        return Candidates.from_sets(*apply_edits(values, classes, marks.edits))

    def suggest(self, profile: Profile) -> Iterator[Guess]:
        return profile.guess_sets(CANDIDATES_NAME, NAME_STRENGTH, empty_rows=False)

    def validate(self, labels: Candidates) -> None:
        if labels.observed.any(axis=0).sum() < 2:
            raise InputError(
                "The candidate sets name only one class, or none. Choose labels with at least two classes."
            )
        if not labels.n_labels:
            raise InputError("Every candidate set is blank or holds every class. Narrow down some of the sets.")

    def summarise(self, labels: Candidates) -> Summary:
        sizes = labels.set_sizes
        text = (
            f"{labels.n_outputs:,} classes; {sizes.mean():.1f} candidates a row on average; "
            f"{count((sizes == 1).sum(), 'row')} with just one"
        )
        if unlabelled := labels.n_rows - labels.n_labels:
            text += f"; {unlabelled:,} could be any class"
        return Summary(text, "Candidates in a set", size_histogram(sizes))

    def weaken(self, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Candidates:
        joins = rng.random(truth.values.shape) < sliders["extra"]
        return Candidates.from_sets((truth.values | joins) & truth.known[:, None], truth.classes)

    def degrade(self, labels: Candidates, share: float, rng: np.random.Generator) -> Candidates:
        joins = rng.random(labels.observed.shape, np.float32) >= share
        return replace(labels, observed=labels.observed | joins)

    def finds(self, labels: Candidates, posterior: np.ndarray) -> np.ndarray:
        return self.target.decide(posterior) & (labels.set_sizes > 1)[:, None]


KIND = CandidatesKind()
