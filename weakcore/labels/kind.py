"""The description of a kind of weak label: how it is read, its options, its words, and which learners serve it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.labels.likelihood import WeakLabels
from weakcore.labels.profile import Guess, Profile
from weakcore.labels.reading import Truth
from weakcore.labels.scores import Scores
from weakcore.labels.targets import Target
from weakcore.settings import Marks, Settings
from weakcore.tables.table import Table

MOST_BARS = 20
"""As many as the summary's small chart can label."""


class Wording(NamedTuple):
    title: str
    applies: str
    """When to choose this kind."""
    assumptions: tuple[str, ...]
    premise: str
    """The main assumption, to follow "That rests on"."""
    labels_name: str
    """What `n_labels` counts."""
    finds_title: str
    finds_text: str
    """What `Kind.finds` lists."""
    degraded: str
    """What `Kind.degrade` does, to follow "For fewer labels,"."""
    baseline: str = "guessing"
    """What a model with no signal is no better than."""


class Input(NamedTuple):
    """A field of `Marks` that says where the labels are, as the app asks for it."""

    field: Literal["label", "bag", "positive"]
    title: str
    help: str = ""


class Slider(NamedTuple):
    title: str
    low: float
    high: float
    default: float
    step: float


class Sweepable(NamedTuple):
    """A setting that the user may have got wrong, and that a sweep can vary."""

    name: str
    title: str
    short_title: str
    current: Callable[..., float]
    """Its value in a run, from the fitted labels and the settings."""
    values: Callable[..., np.ndarray]
    """The values worth trying, from the fitted labels."""
    only_rescales: bool
    """It changes how probabilities are scaled but hardly how rows are ranked, so nothing need be trained again."""


class Summary(NamedTuple):
    """How the labels were read: a sentence, and the title and bars of a small chart."""

    text: str
    title: str
    counts: dict[str, int]


class Breakdown(NamedTuple):
    """A table about the labels, such as one of their sources. Its integers are counts, and its floats shares."""

    title: str
    text: str
    table: pd.DataFrame

    def records(self) -> list[dict]:
        return self.table.reset_index().to_dict("records")

    def rows(self) -> list[dict[str, str]]:
        """As they are shown."""

        def shown(value: object) -> str:
            if isinstance(value, float):
                return "" if np.isnan(value) else f"{value:.1%}" if 0 < value < 0.01 else f"{value:.0%}"
            return f"{value:,}" if isinstance(value, int) else str(value)

        return [{name.capitalize(): shown(value) for name, value in record.items()} for record in self.records()]


POSITIVE_VALUES = Input("positive", "Values that mean positive")


class Kind[Labels: WeakLabels](ABC):
    """Code outside `labels/` asks a kind what to do, and never which kind it is."""

    method: ClassVar[str]
    likelihood: type[Labels]
    scores: Scores[Labels]
    target: ClassVar[Target]
    wording: ClassVar[Wording]
    learner: ClassVar[str] = "blend"
    """Which of `learners.families.FAMILIES` serves it."""
    inputs: ClassVar[tuple[Input, ...]]
    row_editor: ClassVar[Literal["marks", "sets"] | None] = None
    """How single rows are labelled in the app, if they can be."""
    takes_rules: ClassVar[bool] = False
    options: ClassVar[tuple[str, ...]] = ()
    """The fields of `Settings` that only some kinds use, and this one does."""
    sweepable: ClassVar[Mapping[str, Sweepable]] = {}
    sliders: ClassVar[Mapping[str, Slider]]
    """The controls of `weaken`."""

    def takes(self, field: str) -> bool:
        """Whether this field of `Marks` is one of the inputs."""
        return any(one.field == field for one in self.inputs)

    def assumptions(self, settings: Settings) -> tuple[str, ...]:
        """What the estimates of a run with these settings rest on."""
        return self.wording.assumptions

    def headline(self, settings: Settings) -> str:
        """The score that the threshold is chosen for and the verdict answers to."""
        return settings.metric if "metric" in self.options else self.scores.headline

    def settings_if_complete(self, labels: Labels) -> dict[str, float]:
        """The settings with which a user says that no label is missing, if this kind's can be complete."""
        return {}

    # From a table

    @abstractmethod
    def read(self, table: Table, marks: Marks) -> Labels: ...

    def read_with_rules(self, table: Table, marks: Marks, votes: pd.DataFrame) -> Labels:
        """`votes` has a column for each rule: what it says on the rows that it matches, and blanks."""
        raise InputError(f"Rules can't give labels to the method {self.method}. Use pu or noisy, or leave them out.")

    def can_use_rule(self, says: str) -> bool:
        """Whether a rule that says this gives a label of this kind."""
        return self.takes_rules

    def read_truth(self, table: Table, marks: Marks, labels: Labels) -> Truth:
        """The true labels that go with these weak ones."""
        return self.complete_truth(self.target.read(table, marks, labels.classes), labels)

    def complete_truth(self, truth: Truth, labels: Labels) -> Truth:
        """The true labels, with any blanks that the weak labels show to be answers counted as known."""
        return truth

    def suggest(self, profile: Profile) -> Iterator[Guess]:
        """Columns of a table that look like this kind of label."""
        return iter(())

    @abstractmethod
    def validate(self, labels: Labels) -> None:
        """Raise InputError if nothing can be learned from these labels."""

    @abstractmethod
    def summarise(self, labels: Labels) -> Summary: ...

    def breakdown(self, labels: Labels) -> Breakdown | None:
        """More than the summary holds, if there is more to say."""
        return None

    def as_columns(self, labels: Labels) -> pd.DataFrame:
        """The labels as columns that `read` reads back."""
        return pd.DataFrame({"label": self.target.spell(labels.naive_labels, labels.classes)})

    def as_marks(self, labels: Labels) -> Marks:
        """Where the labels are among `as_columns`."""
        return Marks(label=("label",), bag="bag" if self.takes("bag") else None)

    # Weaker labels

    @abstractmethod
    def weaken(self, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Labels:
        """Weak labels made from true ones."""

    def weaken_grouped(
        self,
        truth: Truth,
        sliders: Mapping[str, float],
        rng: np.random.Generator,
        find_groups: Callable[[], np.ndarray | None],
    ) -> Labels:
        """`weaken`, for a table whose rows may come in groups. They matter only to labels that tie rows together."""
        return self.weaken(truth, sliders, rng)

    @abstractmethod
    def degrade(self, labels: Labels, share: float, rng: np.random.Generator) -> Labels:
        """The same rows with about this share of the labelling effort."""

    # What a model adds to the labels

    @abstractmethod
    def finds(self, labels: Labels, posterior: np.ndarray) -> np.ndarray:
        """(n, K) bool: the cells where the posterior may tell the user something that the weak labels don't."""

    def known(self, labels: Labels) -> Truth | None:
        """True labels that the weak labels' own column holds, though the likelihood doesn't use them."""
        return None

    def complete(self, labels: Labels, posterior: np.ndarray, threshold: float) -> np.ndarray:
        """(n, K) bool: the best guess at each true label that agrees with the weak one."""
        return self.target.decide(posterior, threshold)


def size_histogram(sizes: np.ndarray) -> dict[str, int]:
    """How often each size occurs, in bars of equal width."""
    width = int(np.ptp(sizes)) // MOST_BARS + 1
    bar_starts = sizes.min() + (sizes - sizes.min()) // width * width
    starts, counts = np.unique(bar_starts, return_counts=True)
    names = [f"{start}" if width == 1 else f"{start}–{start + width - 1}" for start in starts]
    return dict(zip(names, counts.tolist(), strict=True))
