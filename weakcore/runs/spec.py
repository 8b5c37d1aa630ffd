"""Everything that decides a run, apart from the table. The app, the command line and Python all build one."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from weakcore.errors import InputError
from weakcore.labels import KINDS
from weakcore.rules.rule import Rule, as_rules
from weakcore.settings import MARKINGS, Marks, Settings


class Spec(Marks, frozen=True, kw_only=True):
    method: str
    group: str | None = None
    """A column of ids, such as the customer's, whose rows no split may separate."""
    time: str | bool = "auto"
    """The column that says when each row arose. "auto" takes a date along which the marks vary, and False none."""
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    """Columns to learn from even though they look like ids or give the label away."""
    weaken: dict[str, float] | None = None
    """Slider values with which to make the weak labels from the `truth` columns."""
    edits_by_rule: bool = False
    """Some of the `edits` were made by a lasso, or by a rule that was not kept."""
    rules: tuple[Rule, ...] = ()
    """They label rows beside the `label` columns, or in their place. `edits` overrule them."""
    settings: Settings = Settings()

    def __post_init__(self) -> None:
        if self.method not in tuple(KINDS):
            raise InputError(f"The method is {self.method!r}. Choose one of: {', '.join(KINDS)}.")

    def tidied(self) -> Spec:
        """With the types that a run file needs, from whatever a script gave: one name, lists, numbers or JSON."""

        def names(given: Any) -> tuple[str, ...]:
            return tuple(map(str, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]))

        fields = {
            name: names(getattr(self, name)) for name in ("label", "positive", "truth", "known", "ignore", "keep")
        }
        one = {name: str(value) for name in ("bag", "group") if (value := getattr(self, name)) is not None}
        edits = {int(row): names(new) for row, new in self.edits.items()}
        tidy = replace(self, edits=edits, rules=as_rules(self.rules), time=_tidy_time(self.time), **fields, **one)
        return replace(tidy, settings=replace(self.settings, marking=tidy.marking))

    @property
    def active_rules(self) -> tuple[Rule, ...]:
        """Those that are on. Weak labels that are made from true ones use none."""
        return tuple(rule for rule in self.rules if rule.on and self.weaken is None)

    @property
    def possible_markings(self) -> tuple[str, ...]:
        """Marks made by a rule are never random, and if there are no others, then all follow a rule."""
        if not (self.active_rules or (self.edits and self.edits_by_rule)):
            return MARKINGS
        return ("unknown", "rule") if self.label else ("rule",)

    @property
    def marking(self) -> str:
        """What the settings say, unless the marks are known to have been made otherwise."""
        possible = self.possible_markings
        return self.settings.marking if self.settings.marking in possible else possible[0]

    @property
    def reserved(self) -> tuple[str, ...]:
        """The columns that never become features."""
        return (
            *self.label,
            *self.truth,
            *self.known,
            *self.ignore,
            *(name for name in (self.bag, self.group) if name is not None),
        )


def _tidy_time(given: Any) -> str | bool:
    """As an estimator's `time` does, None means no time, and True any that is found."""
    if given is None or given is False:
        return False
    if isinstance(given, Iterable) and not isinstance(given, str):
        raise InputError("A spec's time is the name of a column. Add the times to the table, and name that column.")
    return "auto" if given is True else str(given)
