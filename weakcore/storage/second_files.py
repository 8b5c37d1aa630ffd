"""Joining a second file to a saved table, and taking it away again.

A file's cells are stored beside the table's, and the join is made whenever the table is typed. A change that would take
rows or columns from under a run, or lose a mark, leaves that work as it is and makes a second table.
"""

from collections.abc import Collection

from msgspec.structs import replace

from weakcore.runs.spec import Spec
from weakcore.storage.files import new_id
from weakcore.storage.project import Project, Saved
from weakcore.storage.saved_work.cells import joined_path, save_cells
from weakcore.storage.workspace import Workspace
from weakcore.tables.join.choices import Join
lazy from weakcore.tables.reading import Cells


def add_second_file(workspace: Workspace, project: Project, join: Join, cells: Cells, training: bool) -> Project:
    """Added columns are not learned from, so earlier runs stay valid unless rows are appended."""
    file_id = new_id()
    saved = replace(project.saved, joins=project.saved.joins | {file_id: join})
    if join.appended and (training or project.has_results):
        return _copy(workspace, project, saved, {file_id: cells})
    save_cells(joined_path(project.folder, file_id), cells)
    project.save(saved)
    return project


def remove_last_file(workspace: Workspace, project: Project, training: bool) -> Project:
    """Later files may be keyed by an earlier one's columns or rows, so they go in reverse order."""
    old, table = project.saved, project.table
    *earlier, (file_id, join) = old.joins.items()
    n_rows = len(table.frame) - len(join.appended)
    columns = table.joins[-1].columns
    specs = {method: _without(spec, columns, n_rows) for method, spec in old.specs.items()}
    before_what_if = {method: _without(spec, columns, n_rows) for method, spec in old.before_what_if.items()}
    saved = replace(old, joins=dict(earlier), specs=specs, before_what_if=before_what_if)
    marks_lost = any(
        (specs[method].edits, specs[method].rules) != (spec.edits, spec.rules) for method, spec in old.specs.items()
    )
    if training or marks_lost or project.has_results:
        return _copy(workspace, project, saved, {})
    project.save(saved)
    joined_path(project.folder, file_id).unlink(missing_ok=True)
    return project


def _copy(workspace: Workspace, project: Project, saved: Saved, new_files: dict[str, Cells]) -> Project:
    files = {file_id: new_files.get(file_id) or project.joined_cells(file_id) for file_id in saved.joins}
    return workspace.add(project.source.read_bytes(), saved, project.cells(saved.options), files)


def _without(spec: Spec, columns: Collection[str], n_rows: int) -> Spec:
    """The spec with no mention of these columns, or of rows from `n_rows` on."""

    def remaining(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in columns)

    return replace(
        spec,
        label=remaining(spec.label),
        truth=remaining(spec.truth),
        known=remaining(spec.known),
        ignore=remaining(spec.ignore),
        keep=remaining(spec.keep),
        bag=None if spec.bag in columns else spec.bag,
        group=None if spec.group in columns else spec.group,
        time="auto" if spec.time in columns else spec.time,
        rules=tuple(rule for rule in spec.rules if remaining(rule.columns) == rule.columns),
        edits={row: names for row, names in spec.edits.items() if row < n_rows},
    )
