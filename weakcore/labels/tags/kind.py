"""How incomplete tags are read and spoken of."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np

from weakcore.errors import InputError
from weakcore.labels.kind import Input, Slider, Summary, Sweepable, Wording, size_histogram
from weakcore.labels.profile import TAGS_NAME, Guess, Profile
from weakcore.labels.reading import Truth, apply_edits, read_matrix
from weakcore.labels.recorded.kind import RecordedKind
from weakcore.labels.tags.likelihood import Tags
from weakcore.labels.tags.scores import TagsScores
from weakcore.labels.targets import MULTILABEL
from weakcore.settings import Marks
from weakcore.tables.cells import yes_and_no
from weakcore.tables.table import Table
from weakcore.wording import count

NAME_STRENGTH = 1.4
"""Less than for candidate sets, as "label" is in the names of both."""


class TagsKind(RecordedKind[Tags]):
    method = "lcforest"
    likelihood = Tags
    scores = TagsScores()
    target = MULTILABEL
    learner = "cascade"
    wording = Wording(
        title="Incomplete tags (LCForest)",
        applies="A row can have several tags, and only some of them were recorded.",
        assumptions=(
            "Every recorded tag is right.",
            "Where the missing share is estimated, some kind of row almost always has the tag. If none does, "
            "fewer are missing.",
        ),
        premise="tags having gone missing at random",
        labels_name="tagged rows",
        finds_title="Missing tags",
        finds_text="The unrecorded tags that are most likely to be true.",
        degraded="some tags were removed",
    )
    at_random = "Each tag goes missing at random, though some tags may do so more often than others."
    inputs = (
        Input(
            "label",
            "Columns of tags",
            "One column of sets such as red|cotton, or a 0/1 column for each tag, where 0 means not recorded.",
        ),
    )
    row_editor = "sets"
    options = ("theta", "missing", "trees", "marking")
    sweepable: ClassVar = {
        "theta": Sweepable(
            "θ",
            "Confidence to add a tag (θ)",
            "θ",
            current=lambda labels, settings: settings.theta,
            values=lambda labels: np.array([0.2, 0.4, 0.6, 0.8]),
            only_rescales=False,
        ),
        "missing": Sweepable(
            "the missing share",
            "Share of tags missing",
            "Missing",
            current=lambda labels, settings: 1 - labels.recorded_share.sum() / labels.prior.sum(),
            values=lambda labels: np.arange(9) / 10,
            only_rescales=True,
        ),
    }
    sliders: ClassVar = {"missing": Slider("Share of tags that go missing", 0.0, 0.9, 0.5, 0.05)}

    def settings_if_complete(self, labels: Tags) -> dict[str, float]:
        return {"missing": 0.0}

    def read(self, table: Table, marks: Marks) -> Tags:
        values, _, classes = read_matrix(table, marks.label)
        one_a_row = len(marks.label) == 1 and values.sum(axis=1).max() < 2
        if one_a_row and yes_and_no([name.casefold() for name in classes]):
            raise InputError(
                f"Column {marks.label[0]!r} holds only yes or no, which is one tag. Add the other tags' columns, "
                "or learn this one as positive and unlabelled rows (PU)."
            )
        recorded, classes = apply_edits(values, classes, marks.edits)
        return Tags(recorded, classes=classes)

    def complete_truth(self, truth: Truth, labels: Tags) -> Truth:
        """Where every tagged row has its true tags, the column is complete, and a blank means that a row has none."""
        is_complete = truth.known[labels.is_marked].all()
        return truth._replace(known=truth.known | is_complete)

    def suggest(self, profile: Profile) -> Iterator[Guess]:
        return profile.guess_sets(TAGS_NAME, NAME_STRENGTH, empty_rows=True)

    def validate(self, labels: Tags) -> None:
        if not labels.observed.any():
            raise InputError("No row has a tag. Choose the column of tags, or the 0/1 column of each tag.")
        if (labels.observed == labels.observed[0]).all():
            raise InputError("Every row has the same tags, so there is only one class. Add rows with other tags.")

    def summarise(self, labels: Tags) -> Summary:
        sizes = labels.observed.sum(axis=1)
        text = (
            f"{count(labels.n_outputs, 'tag')}, recorded {count(sizes.sum(), 'time')}; {sizes.mean():.1f} a row; "
            f"{count((sizes == 0).sum(), 'row')} with none"
        )
        return Summary(text, "Tags on a row", size_histogram(sizes))

    def weaken(self, truth: Truth, sliders: Mapping[str, float], rng: np.random.Generator) -> Tags:
        kept = rng.random(truth.values.shape) >= sliders["missing"]
        return Tags(truth.values & kept, classes=truth.classes)


KIND = TagsKind()
