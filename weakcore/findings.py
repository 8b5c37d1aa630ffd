"""What the checks on the data can find. Code tells findings apart by type; the tag names one in files and JSON."""

from typing import ClassVar

from msgspec import Struct, inspect


class Finding(Struct, frozen=True, tag_field="check"):
    text: str
    """For the user: what was found, and what was done or should be."""
    serious: bool = False
    """A serious finding holds the verdict below "feasible"."""
    columns: tuple[str, ...] = ()
    """Those that it is about."""

    lasting: ClassVar[bool] = False
    """True labels of the table's own rows can't clear it, because those rows share the fault and new ones won't."""

    @property
    def check(self) -> str:
        """The name of the check that made it."""
        return name_of(type(self))


class GiveAway(Finding, frozen=True, tag="give-away"):
    """A column gives the weak label away."""

    lasting: ClassVar[bool] = True


class Predictable(Finding, frozen=True, tag="too predictable"):
    """The marks can be told nearly perfectly, and only the user knows whether that is honest."""

    lasting: ClassVar[bool] = True


class Grouped(Finding, frozen=True, tag="groups"):
    """A column of repeated ids was used to keep rows together."""


class Duplicates(Finding, frozen=True, tag="duplicates"):
    """Some rows are copies of others."""


class Subsampled(Finding, frozen=True, tag="sample"):
    """The model learned from a sample of a long table."""


class LabelsShareGroups(Finding, frozen=True, tag="evidence"):
    """Labels count for less than their number, as several come from one group."""


class ContradictedPrior(Finding, frozen=True, tag="contradicted prior"):
    """The data speak against the prior or the missing share that the user gave."""


class UnevenMarking(Finding, frozen=True, tag="not at random"):
    """Some kinds of positive were marked far more often than others."""


class StepInMarks(Finding, frozen=True, tag="step in the marks"):
    """The rate of marks rises in a step, which may or may not hide many more positives."""


class ClassesTogether(Finding, frozen=True, tag="classes together"):
    """Two classes are hardly ever candidates without each other."""


class BagSizeTrend(Finding, frozen=True, tag="bag size"):
    """Bag labels vary with bag size in a way that their rows don't explain."""


class LargeBags(Finding, frozen=True, tag="large bags"):
    """Bags are so large that their labels say little about any row."""


class RareTags(Finding, frozen=True, tag="rare tags"):
    """Tags are so rare and so hard to predict that the share of them that is missing can't be read."""


class WholeBagsDiffer(Finding, frozen=True, tag="bags, not rows"):
    """Bags can be told apart in a way that doesn't show which of their rows are positive."""


class AnswersDisagree(Finding, frozen=True, tag="spot check"):
    """True labels contradict the estimates."""


class OverTime(Finding, frozen=True, tag="time"):
    """The rows were taken in order of time."""


class TruthDisagrees(Finding, frozen=True, tag="true labels"):
    """The user's column of true labels contradicts the estimates."""


class HiddenByRules(Finding, frozen=True, tag="hidden by rules"):
    """The learner was not shown the words or the column that a rule tests."""


class RestsOnRules(Finding, frozen=True, tag="rules"):
    """Rules made the labels, and only true labels can show how right they are."""


def name_of(finding_type: type[Finding]) -> str:
    info = inspect.type_info(finding_type)
    assert isinstance(info, inspect.StructType)
    return str(info.tag)


def finding_types() -> dict[str, type[Finding]]:
    """Every type of finding, by name."""
    return {name_of(finding_type): finding_type for finding_type in Finding.__subclasses__()}
