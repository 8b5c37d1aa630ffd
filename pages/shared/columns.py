"""What each column of the open table is, and what it is used for."""

from collections.abc import Mapping

import streamlit as st
from msgspec.structs import replace
lazy import pandas as pd

from pages.shared import specs
from weakcore.runs.spec import Spec
from weakcore.storage.workspace import Project
from weakcore.tables.options import COLUMN_TYPES, ReadOptions
lazy from weakcore.features.columns import Column, describe_columns
lazy from weakcore.tables.table import Table

PREVIEW_CELLS = 20_000
TESTED = "Left out, as a rule tests it"


def described(project: Project) -> list[Column]:
    found = project.remember("columns", None, lambda: describe_columns(project.table.frame))
    unfit = project.table.left_out_by_joins(project.spec.label if project.spec else ())
    return [replace(column, reason=unfit[column.name]) if column.name in unfit else column for column in found]


def roles(spec: Spec) -> dict[str, str]:
    """The columns that are never learned from, whatever they hold."""
    used = {"Group": [spec.group], "Bag id": [spec.bag], "True label": spec.truth, "Weak label": spec.label}
    return {name: role for role, names in used.items() for name in names if name}


def role(column: Column, spec: Spec) -> str:
    if column.name in (taken := roles(spec)):
        return taken[column.name]
    if column.name in spec.ignore:
        return "Left out by choice"
    if any(rule.hide and column.name in rule.columns for rule in spec.active_rules):
        if column.kind == "text":
            return "Learned from, without the rules' words"
        if column.name not in spec.keep:
            return TESTED
    back = column.name in spec.keep and column.kind != "constant"
    return f"Left out. {column.reason}" if column.reason and not back else "Learned from"


def listing(table: Table, kinds: list[Column], spec: Spec, options: ReadOptions) -> list[dict[str, object]]:
    """One row for each column. `options` are those that the user has set."""
    set_by_user = {name: f"{COLUMN_TYPES[column_type]} (set by you)" for name, column_type in options.types.items()}
    return [
        {
            "Column": column.name,
            "Type": set_by_user.get(column.name, column.kind).capitalize(),
            **({"Cells that don't fit": len(table.misfits.get(column.name, ())) or None} if table.misfits else {}),
            "Role": role(column, spec),
        }
        for column in kinds
    ]


def preview(frame: pd.DataFrame, most_rows: int = 200) -> pd.DataFrame:
    """A corner of the frame that is quick to send, with rows numbered from 1."""
    corner = frame.iloc[: min(most_rows, max(20, PREVIEW_CELLS // frame.shape[1])), :200]
    times = corner.select_dtypes("datetime").items()
    days = {str(name): cells.dt.date for name, cells in times if cells.equals(cells.dt.normalize())}
    return corner.assign(**days).set_axis(corner.index + 1)


def choose_features(project: Project, left_out: Mapping[str, str] | None = None) -> None:
    """Leave columns out, or put back ids and those that a run has `left_out`."""
    spec = specs.need_spec()
    taken = roles(spec)
    free = [column for column in described(project) if column.name not in taken]
    dropped = [
        column.name
        for column in free
        if column.kind != "constant"
        and (column.reason or column.name in [*(left_out or ()), *spec.keep] or role(column, spec) == TESTED)
    ]
    left, right = st.columns(2)
    names = [column.name for column in free]
    left.multiselect(
        "Leave out",
        names,
        placeholder="No column",
        help="Leave out whatever you would not know at the time of predicting.",
        **specs.columns_field("ignore", names),
    )
    right.multiselect(
        "Learn from anyway",
        dropped,
        placeholder="No column" if dropped else "Nothing else was left out" if spec.ignore else "Nothing was left out",
        help="Ids, and columns that a rule tests or that give the label away, are left out unless you name them here.",
        **specs.columns_field("keep", dropped),
    )
