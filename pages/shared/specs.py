"""The spec of the table that this tab shows: its first suggestion, changes to it, and the labels that it gives."""

from typing import Any

from msgspec.structs import replace
lazy import numpy as np

from pages.shared.state import allow_any_method, bound, changing, need_project, need_table
from weakcore.errors import InputError
from weakcore.labels import KINDS
from weakcore.rules.rule import Rule
from weakcore.runs.spec import Spec
from weakcore.settings import Settings
from weakcore.storage.project import Project
lazy from weakcore.evaluation.checks.repeats.named_ids import find_named_id
lazy from weakcore.marking.suggest import Suggestion, suggest
lazy from weakcore.rules.matching import matches
lazy from weakcore.runs.inputs import TableLabels, feature_frame, read_labels
lazy from weakcore.tables.table import Table

MOST_REMEMBERED_RULES = 200
"""Each takes a byte a row."""


def suggestions() -> dict[str, Suggestion]:
    current, table = need_table()
    return current.remember("suggestions", None, lambda: suggest(table))


def repeated_id(spec: Spec) -> str | None:
    """The column by which training groups rows if the spec names none."""
    (current, table), spec = need_table(), replace(spec, group=None)
    return current.remember(
        "repeated id",
        (spec.reserved, spec.keep, spec.bag),
        lambda: None if spec.bag else find_named_id(feature_frame(table, spec), spec.keep),
    )


def need_spec() -> Spec:
    """The open project's spec. A new table, or one read again with other columns, starts with the suggested one."""
    current, table = need_table()
    if (spec := current.spec) is None or not _fits(spec, table):
        spec = next(iter(suggestions().values())).spec
        with changing():
            current.set_spec(spec)
    return spec


def _fits(spec: Spec, table: Table) -> bool:
    return bool(spec.edits or spec.rules) or all(name in table.frame for name in (*spec.reserved, *spec.keep))


def choose_method(method: str) -> None:
    """Go back to the method's earlier marks, or start from its suggestion, with the same columns left out.

    Rules go along between the methods that take them.
    """
    allow_any_method()
    current, now = need_project(), need_spec()
    if (spec := current.saved.specs.get(method)) is None or not _fits(spec, current.table):
        spec = found.spec if (found := suggestions().get(method)) else Spec(method=method)
        hidden = [name for name in (*now.ignore, *now.truth, *spec.ignore) if name not in (*spec.truth, *spec.label)]
        spec = replace(spec, ignore=tuple(dict.fromkeys(hidden)), keep=now.keep)
    if KINDS[method].takes_rules and KINDS[now.method].takes_rules:
        spec = replace(spec, rules=now.rules)
    spec = replace(spec, group=now.group, settings=replace(spec.settings, grouping=now.settings.grouping))
    with changing():
        current.set_spec(spec)


def update(**changes: Any) -> None:
    """Save new values for fields of the current Spec or of its Settings."""
    settings = {name: changes.pop(name) for name in Settings.__struct_fields__ if name in changes}
    with changing() as current:
        spec = need_spec()
        current.set_spec(replace(spec, settings=replace(spec.settings, **settings), **changes))


def switch_what_if(on: bool) -> None:
    """Make the weak labels from true ones, at first from the label column; or go back to the labels as they were."""
    with changing() as current:
        spec, saved = need_spec(), current.saved
        if on == (spec.weaken is not None):  # another tab has switched it
            return
        if on:
            current.save(replace(saved, before_what_if=saved.before_what_if | {spec.method: replace(spec, edits={})}))
            defaults = {name: float(slider.default) for name, slider in KINDS[spec.method].sliders.items()}
            update(weaken=defaults, truth=spec.truth or spec.label)
            return
        before = saved.before_what_if.get(
            spec.method, replace(spec, truth=() if spec.truth == spec.label else spec.truth)
        )
        # A column that has served as the truth stays out: learning from it would flatter every score.
        hidden = dict.fromkeys((*spec.ignore, *spec.truth))
        ignore = tuple(name for name in hidden if name not in (*before.truth, *spec.label))
        update(weaken=None, truth=before.truth, positive=before.positive, ignore=ignore)


def change_rule(old: Rule | None, new: Rule | None) -> None:
    """Add, replace or delete. A rule goes by its content, as another tab may have changed its place in the list."""
    with changing():
        rules = need_spec().rules
        changed = [new if rule == old else rule for rule in rules] if old in rules else [*rules, new]
        update(rules=tuple(dict.fromkeys(filter(None, changed))))


def rule_rows(table: Table, rule: Rule) -> np.ndarray:
    """`matches` in the open table, remembered. So is a failure, as a slow pattern would hold up every click."""
    found: dict[object, np.ndarray | str] = need_project().remember("rule rows", None, dict)
    key = rule.when, rule.join
    if (rows := found.get(key)) is None:
        if len(found) >= MOST_REMEMBERED_RULES:
            found.clear()
        try:
            rows = found[key] = matches(table, rule)
        except InputError as error:
            rows = found[key] = str(error)
    if isinstance(rows, str):
        raise InputError(rows)
    return rows


def undo() -> None:
    with changing() as current:
        current.undo()


def marked() -> TableLabels:
    """The weak labels as the current spec reads them. Raises InputError."""
    current, spec = need_project(), need_spec()
    relevant = replace(spec, ignore=(), keep=(), settings=Settings(seed=spec.settings.seed))
    if spec.weaken is not None:  # made labels follow the groups, which follow the choice of columns
        relevant = replace(spec, settings=replace(relevant.settings, grouping=spec.settings.grouping))
    return current.remember("marked", relevant, lambda: read_labels(current.table, spec, rule_rows))


def can_train(project: Project) -> bool:
    """Whether the open project's file can be read, and has labels enough."""
    try:
        _ = project.table  # `marked` would end the page if there is none
        KINDS[need_spec().method].validate(marked().labels)
    except InputError:
        return False
    return True


def field(name: str) -> dict[str, Any]:
    """`bound` to one field of the current Spec or of its Settings."""
    spec = need_spec()
    value = getattr(spec.settings if name in Settings.__struct_fields__ else spec, name)
    return bound(name, value, lambda new: update(**{name: new}))


def columns_field(name: str, options: list[str]) -> dict[str, Any]:
    """`bound`, for a multiselect of column names. Saved names that it doesn't offer are kept."""
    saved, offered = getattr(need_spec(), name), set(options)
    hidden = [column for column in saved if column not in offered]
    return bound(name, [c for c in saved if c in offered], lambda new: update(**{name: (*hidden, *new)}))
