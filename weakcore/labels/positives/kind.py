"""How positive and unlabelled rows are read and spoken of."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.labels.kind import POSITIVE_VALUES, Input, Slider, Summary, Sweepable, Wording
from weakcore.labels.positives.likelihood import Positives
from weakcore.labels.positives.scores import PositivesScores
from weakcore.labels.profile import LABEL_NAME, Guess, Profile
from weakcore.labels.reading import Truth, apply_edits, one_column
from weakcore.labels.recorded.kind import RecordedKind
from weakcore.labels.targets import BINARY
from weakcore.settings import Marks
from weakcore.tables.cells import YES, read_flags
from weakcore.tables.table import Table
from weakcore.tables.text import fold

LOG_ODDS_STEPS = np.array([-1.1, -0.7, -0.4, -0.2, -0.1, 0.1, 0.2, 0.4, 0.7, 1.1])
"""A sweep of the prior goes from a third of its odds to three times them."""
MANY_BLANKS = 0.3
"""A yes/no column with this share of blanks looks like marks rather than a feature."""


def _priors_to_sweep(labels: Positives) -> np.ndarray:
    priors = BINARY.probability(BINARY.link(labels.prior) + LOG_ODDS_STEPS)
    rounded = np.unique([float(f"{prior:.2g}") for prior in priors])
    return rounded[(rounded >= labels.recorded_share[0]) & (rounded < 1)]


class PositivesKind(RecordedKind[Positives]):
    method = "pu"
    likelihood = Positives
    scores = PositivesScores()
    target = BINARY
    wording = Wording(
        title="Positive and unlabelled (PU)",
        applies="Some positive rows are marked, such as mail reported as spam, and the rest could be either.",
        assumptions=(
            "Every marked row is truly positive.",
            "Where the prior is estimated, some kind of row is almost always positive. If none is, "
            "the true prior is lower.",
        ),
        premise="their having been marked at random",
        labels_name="marked positives",
        finds_title="Hidden positives",
        finds_text="The unmarked rows that are most likely to be positive.",
        degraded="some marks were removed",
    )
    at_random = "Positives were marked at random: the marked ones look like those that were missed."
    inputs = (
        Input(
            "label",
            "Column that marks positives",
            "Rows that say no, or nothing, are unlabelled. Without a column, mark the rows below.",
        ),
        POSITIVE_VALUES,
    )
    row_editor = "marks"
    takes_rules = True
    options = ("prior", "risk", "marking", "metric")
    sweepable: ClassVar = {
        "prior": Sweepable(
            "the prior",
            "Share of positives (prior)",
            "Prior",
            current=lambda labels, settings: labels.prior[0],
            values=_priors_to_sweep,
            only_rescales=True,
        )
    }
    sliders: ClassVar = {"labelled": Slider("Share of positives that are marked", 0.01, 1.0, 0.3, 0.01)}

    def settings_if_complete(self, labels: Positives) -> dict[str, float]:
        """The marked share as the prior, rounded up to three digits, since a lower one is refused."""
        marked = float(labels.recorded_share[0])
        digits = 2 - int(np.floor(np.log10(marked)))
        scaled = round(marked * 10**digits, 6)  # or a float's error would take an exact share up a step
        return {"prior": float(np.ceil(scaled) / 10**digits)}

    def read(self, table: Table, marks: Marks) -> Positives:
        return self.read_with_rules(table, marks, pd.DataFrame(index=pd.RangeIndex(len(table.frame))))

    def can_use_rule(self, says: str) -> bool:
        return fold(says) in YES

    def read_with_rules(self, table: Table, marks: Marks, votes: pd.DataFrame) -> Positives:
        """No rule marks a row that its own label shows to be negative."""
        for rule, cells in votes.items():
            if not all(map(self.can_use_rule, said := cells.dropna().unique())):
                raise InputError(
                    f"A rule says {said[0]!r} where {rule}, but rules that mark positives can only say yes. "
                    "Choose “Labels that may be wrong” (--method noisy), where each rule casts votes."
                )
        flags = np.full(len(table.frame), -1)  # 1 for yes, 0 for no, -1 for blank
        if marks.label:
            cells = table.cells(one_column(marks.label, "The positive marks"))
            flags = read_flags(cells, marks.positive, others_are_no=False)
        is_marked = (flags == 1) | votes.notna().any(axis=1).to_numpy(bool)
        # From the column alone, before rules and edits. `from_flags` decides whether its "no" means negative.
        known_negatives = Positives.from_flags(flags, flags[:, None] == 1).said_no
        is_marked[known_negatives] = False
        edited, _ = apply_edits(is_marked[:, None], ("1",), marks.edits)
        return Positives.from_flags(flags, edited[:, :1])

    def suggest(self, profile: Profile) -> Iterator[Guess]:
        for name, flags in reversed(profile.flags.items()):  # labels tend to be a table's last columns
            many_blanks, named = (flags < 0).mean() > MANY_BLANKS, bool(LABEL_NAME.search(name))
            if many_blanks or named:
                reason = f"'{name}' marks some rows{' and leaves many blank' if many_blanks else ' as positive'}."
                strength = 0.5 + many_blanks + named  # any yes/no column is half a clue
                yield Guess(Marks(label=(name,)), reason, strength)
        yield Guess(Marks(), "No column looks like a label, but you can mark positive rows yourself.", 0)

    def validate(self, labels: Positives) -> None:
        if not labels.observed.any():
            raise InputError(
                "No row is marked positive, so there is only one class. Say which value means positive, "
                "add a rule, or mark some rows."
            )
        if labels.observed.all():
            raise InputError("Every row is marked positive, so there is only one class. Add the unlabelled rows too.")

    def summarise(self, labels: Positives) -> Summary:
        counts = {"positive": labels.n_labels, "unlabelled": labels.n_rows - labels.n_labels}
        text = ", ".join(f"{count:,} {name}" for name, count in counts.items())
        if len(labels.said_no):
            text += f" ({len(labels.said_no):,} of them say no, and count as known negatives)"
        return Summary(text, "Rows", counts)

    def as_columns(self, labels: Positives) -> pd.DataFrame:
        marks = np.where(labels.observed[:, 0], "yes", "").astype(object)
        marks[labels.said_no] = "no"
        return pd.DataFrame({"label": marks})

    def weaken(self, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Positives:
        positives = rng.permutation(np.flatnonzero(truth.values))
        n_marked = max(1, round(sliders["labelled"] * len(positives)))
        marked = np.zeros_like(truth.values)
        marked[positives[:n_marked]] = True
        return Positives(marked)

    def known(self, labels: Positives) -> Truth | None:
        """In a yes/no/blank column, every row that is filled in has been looked at."""
        filled = labels.observed[:, 0].copy()
        filled[labels.said_no] = True
        return Truth(labels.observed, filled) if len(labels.said_no) else None

    def finds(self, labels: Positives, posterior: np.ndarray) -> np.ndarray:
        unmarked = ~labels.observed
        unmarked[labels.said_no] = False
        return unmarked

    def complete(self, labels: Positives, posterior: np.ndarray, threshold: float) -> np.ndarray:
        return labels.observed | (self.finds(labels, posterior) & (posterior > threshold))


KIND = PositivesKind()
