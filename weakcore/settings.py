"""What a user can choose about training, whichever way they came in."""

from numbers import Integral, Real

from msgspec import Struct

from weakcore.errors import InputError

PRESETS = {
    "best": "The most accurate model that fits an interactive wait.",
    "quick": "For live demos and first looks.",
    "published": "The method as its authors gave it, for teaching and comparison.",
}
RISKS = ("unbiased", "non-negative")
MARKINGS = ("unknown", "random", "rule")
METRICS = ("f1", "accuracy")
MOST_STEPS = 5000
"""Of rounds or trees. More would take hours, and is likelier to be a slip."""


class Settings(Struct, frozen=True, kw_only=True):
    preset: str = "best"
    seed: int = 0
    prior: float | None = None
    """PU: the share of true positives among all rows. None estimates it."""
    marking: str = "unknown"
    """PU, LCForest: how positives came to be marked. "random" vouches that none was likelier to be than another."""
    metric: str = "f1"
    """PU, MIL: the headline score."""
    risk: str = "unbiased"
    """PU, published preset: which risk is boosted."""
    theta: float = 0.4
    """LCForest: how sure a layer must be before a tag is added."""
    missing: float | None = None
    """LCForest: the share of true tags that were not recorded. None estimates it."""
    rounds: int | None = None
    """The most boosting rounds, or layers of the cascade. None leaves it to the preset."""
    trees: int | None = None
    """LCForest: the trees in each forest. None leaves it to the preset."""
    target: float | None = None
    """The headline score that the user needs; the verdict answers to it."""
    grouping: bool = True
    """Find repeated entities and copies, and keep each on one side of every split. A named group holds either way."""

    def __post_init__(self) -> None:
        choices = {"preset": tuple(PRESETS), "marking": MARKINGS, "metric": METRICS, "risk": RISKS}
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise InputError(f"The {name} is {getattr(self, name)!r}. Choose one of: {', '.join(allowed)}.")
        _check_share("theta", self.theta, may_be=1)
        for name, may_be in (("prior", None), ("missing", 0), ("target", 1)):
            if getattr(self, name) is not None:
                _check_share(name, getattr(self, name), may_be)
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**32:
            raise InputError(f"The seed is {self.seed!r}. Give a whole number from 0 to {2**32 - 1}.")
        for name, count, least in (("rounds", self.rounds, 1), ("trees", self.trees, 4)):
            if count is not None and not (isinstance(count, Integral) and least <= count <= MOST_STEPS):
                raise InputError(f"{name} is {count!r}. Give a whole number from {least} to {MOST_STEPS}.")


def _check_share(name: str, value: object, may_be: int | None) -> None:
    """A share lies strictly between 0 and 1, except for the end that it `may_be`."""
    if not isinstance(value, Real) or not (0 < float(value) < 1 or value == may_be):
        raise InputError(f"{name} is {value!r}, but must be a share between 0 and 1, such as 0.3 for 30%.")


class Marks(Struct, frozen=True, kw_only=True):
    """Where a table's labels are."""

    label: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    """The values of a yes/no column that mean yes. Empty: the usual spellings."""
    bag: str | None = None
    truth: tuple[str, ...] = ()
    """True labels, for display only."""
    known: tuple[str, ...] = ()
    """True labels to learn from, blank where there is none."""
    edits: dict[int, tuple[str, ...]] = {}
    """Row position to the names that replace that row's label. PU: ("1",) is positive, () unlabelled."""
