"""What the user chose, as stored in run files and in saved work. Imports no pandas, so that the app opens quickly.

A field's default is what a file means that lacks the field. It stays when the engine's own default changes.
"""

from typing import Self

from msgspec import field

from weakcore.rules.rule import Condition, Rule
from weakcore.runs.spec import Spec
from weakcore.settings import Settings
from weakcore.storage.run_file.record import Document, Record
from weakcore.tables.options import ReadOptions


class ReadOptionsRecord(Record):
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    subtotals: str | None = None
    cell_formats: str | None = None
    quotes: str | None = None
    types: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, options: ReadOptions) -> Self:
        return cls(
            sheet=options.sheet,
            encoding=options.encoding,
            separator=options.separator,
            header_row=options.header_row,
            decimal=options.decimal,
            date_order=options.date_order,
            subtotals=options.subtotals,
            cell_formats=options.cell_formats,
            quotes=options.quotes,
            types=options.types,
        )

    def restore(self) -> ReadOptions:
        return ReadOptions(
            sheet=self.sheet,
            encoding=self.encoding,
            separator=self.separator,
            header_row=self.header_row,
            decimal=self.decimal,
            date_order=self.date_order,
            subtotals=self.subtotals,
            cell_formats=self.cell_formats,
            quotes=self.quotes,
            types=self.types,
        )


class SettingsRecord(Record):
    preset: str = "best"
    seed: int = 0
    prior: float | None = None
    marking: str = "unknown"
    metric: str = "f1"
    risk: str = "unbiased"
    theta: float = 0.4
    missing: float | None = None
    rounds: int | None = None
    trees: int | None = None
    target: float | None = None
    grouping: bool = True

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(
            preset=settings.preset,
            seed=settings.seed,
            prior=settings.prior,
            marking=settings.marking,
            metric=settings.metric,
            risk=settings.risk,
            theta=settings.theta,
            missing=settings.missing,
            rounds=settings.rounds,
            trees=settings.trees,
            target=settings.target,
            grouping=settings.grouping,
        )

    def restore(self) -> Settings:
        return Settings(
            preset=self.preset,
            seed=self.seed,
            prior=self.prior,
            marking=self.marking,
            metric=self.metric,
            risk=self.risk,
            theta=self.theta,
            missing=self.missing,
            rounds=self.rounds,
            trees=self.trees,
            target=self.target,
            grouping=self.grouping,
        )


class ConditionRecord(Record):
    column: str
    test: str
    value: str


class RuleRecord(Record):
    when: tuple[ConditionRecord, ...]
    says: str
    join: str
    on: bool
    hide: bool

    @classmethod
    def of(cls, rule: Rule) -> Self:
        when = tuple(ConditionRecord(one.column, one.test, one.value) for one in rule.when)
        return cls(when=when, says=rule.says, join=rule.join, on=rule.on, hide=rule.hide)

    def restore(self) -> Rule:
        when = tuple(Condition(one.column, one.test, one.value) for one in self.when)
        return Rule(when=when, says=self.says, join=self.join, on=self.on, hide=self.hide)


class SpecRecord(Record):
    method: str
    settings: SettingsRecord
    label: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()
    bag: str | None = None
    truth: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    edits: dict[int, tuple[str, ...]] = field(default_factory=dict)
    group: str | None = None
    time: str | bool = "auto"
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    weaken: dict[str, float] | None = None
    edits_by_rule: bool = False
    rules: tuple[RuleRecord, ...] = ()

    @classmethod
    def of(cls, spec: Spec) -> Self:
        return cls(
            method=spec.method,
            settings=SettingsRecord.of(spec.settings),
            label=spec.label,
            positive=spec.positive,
            bag=spec.bag,
            truth=spec.truth,
            known=spec.known,
            edits=spec.edits,
            group=spec.group,
            time=spec.time,
            ignore=spec.ignore,
            keep=spec.keep,
            weaken=spec.weaken,
            edits_by_rule=spec.edits_by_rule,
            rules=tuple(map(RuleRecord.of, spec.rules)),
        )

    def restore(self) -> Spec:
        return Spec(
            method=self.method,
            settings=self.settings.restore(),
            label=self.label,
            positive=self.positive,
            bag=self.bag,
            truth=self.truth,
            known=self.known,
            edits=self.edits,
            group=self.group,
            time=self.time,
            ignore=self.ignore,
            keep=self.keep,
            weaken=self.weaken,
            edits_by_rule=self.edits_by_rule,
            rules=tuple(rule.restore() for rule in self.rules),
        )


def options_from_version_1(options: Document) -> Document:
    """Version 1 dropped no subtotals and applied no cell formats. Its rows and values must stay what they were."""
    return options | {"subtotals": "keep", "cell_formats": "ignore"}


def options_from_version_2(options: Document) -> Document:
    """Version 2 read 2.5M as 2.5, and durations and some dates as text. Its models expect those values."""
    return options if options.get("cell_formats") == "ignore" else options | {"cell_formats": "basic"}
