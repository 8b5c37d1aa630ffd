import errno
import json
import os

import pytest
from msgspec.structs import replace

from weakcore.checking.answers import Answer
from weakcore.errors import InputError, OutOfDate
from weakcore.runs.spec import Spec
from weakcore.settings import Settings
from weakcore.storage.project import Project, Saved
from weakcore.storage.workspace import Workspace, clear_unfinished_files
from weakcore.tables.options import ReadOptions

CSV = b"x,seen\n1,yes\n2,\n3,\n"
SPEC = Spec(method="pu", label=("seen",))


@pytest.fixture
def workspace():
    return Workspace("secret")


@pytest.fixture
def project(workspace):
    project = workspace.add(CSV, Saved(name="mail.csv"))
    project.set_spec(SPEC)
    return project


def test_everything_is_on_disk_at_once(project):
    spec = replace(SPEC, edits={2: ("1",)}, settings=Settings(prior=0.7))
    project.set_spec(spec)
    notes = project.runs.add(b"run", "First")
    project.runs.annotate(notes.id, threshold=0.3, answers={1: Answer(())})
    again = Project(project.folder)
    assert again.spec == spec
    assert again.table.frame["x"].tolist() == [1, 2, 3]
    assert again.runs.all() == [replace(notes, threshold=0.3, answers={1: Answer(())})]
    assert again.runs.path(notes.id).read_bytes() == b"run"


def test_marks_and_answers_are_stored_by_row_id(workspace):
    project = workspace.add(b"Mail of May\n\nx,seen\n1,yes\n\n2,\n3,\n", Saved(name="mail.csv"))
    project.set_spec(replace(SPEC, edits={1: ("1",)}))
    notes = project.runs.annotate(project.runs.add(b"run", "First").id, answers={2: Answer((), 1.5)})
    assert json.loads(project.record.read_bytes())["methods"]["pu"]["marks_by_row_id"] == {"6": ["1"]}
    assert json.loads((project.runs.folder / f"{notes.id}.json").read_bytes())["answers_by_row_id"] == {
        "7": {"names": [], "density": 1.5}
    }


def test_a_table_is_split_into_rows_only_once(workspace):
    project = workspace.add(b"Mail of May\n\nx;x;\n1,5;yes;\n2,5;;\n3;;a\n", Saved(name="mail.csv"))
    first = project.table
    project.source.write_bytes(b"as if the rules of reading had changed")
    again = Project(project.folder).table
    assert again.frame.equals(first.frame) and again.written.equals(first.written)
    assert (again.notes, again.set_aside, again.options) == (first.notes, first.set_aside, first.options)


def test_a_full_disk_leaves_the_last_save_and_no_litter(workspace, project, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    project.set_spec(marked := replace(SPEC, edits={1: ("1",)}))
    before = set(workspace.folder.rglob("*"))
    monkeypatch.setattr(os, "fsync", full)
    for save in (lambda: project.set_spec(SPEC), project.undo, lambda: workspace.add(CSV, Saved(name="more.csv"))):
        with pytest.raises(OSError, match="No space"):
            save()
    assert project.spec == Project(project.folder).spec == marked and project.can_undo
    assert set(workspace.folder.rglob("*")) == before


def test_only_unfinished_files_are_cleared(workspace, project, data_home):
    project.runs.add(b"run", "First")
    (data_home / ".0123456789abcdef.part").write_text("not in a visitor's folder, so not ours")
    whole = set(data_home.rglob("*"))
    (workspace.folder / ".0123456789abcdef.part").mkdir()
    (workspace.folder / ".0123456789abcdef.part" / "project.json").write_bytes(project.record.read_bytes())
    (project.folder / ".0123456789abcdef.part").write_text("{")
    project.runs.path("0123456789abcdef").write_text("its notes were never written")
    assert workspace.ids() == [project.id]
    clear_unfinished_files(data_home)
    assert set(data_home.rglob("*")) == whole


@pytest.mark.parametrize(
    ("meanwhile", "why"),
    [
        (lambda workspace, project: workspace.delete(project.id), "deleted"),
        (lambda workspace, project: project.set_spec(Spec(method="pll")), "another kind of label"),
        (lambda workspace, project: workspace.reread(project, ReadOptions(header_row=0)), "read in another way"),
    ],
)
def test_a_change_is_refused_once_its_target_has_changed(workspace, project, meanwhile, why):
    target = project.target
    with project.changing(target):
        project.set_spec(replace(SPEC, edits={1: ("1",)}))
    meanwhile(workspace, project)
    with pytest.raises(OutOfDate, match=why), project.changing(target):
        pytest.fail("the change was let through")


def test_a_deleted_run_takes_no_more_notes(project):
    notes = project.runs.add(b"run", "First")
    project.runs.delete(notes.id)
    with pytest.raises(OutOfDate, match="run has been deleted"):
        project.runs.annotate(notes.id, threshold=0.2)
    assert [path.name for path in project.runs.folder.iterdir()] == ["order.txt"]


def test_visitors_are_apart_and_tabs_are_not(workspace, project, data_home):
    assert Workspace("another").ids() == []
    assert Workspace("secret").open(project.id) is project
    assert not any("secret" in path.name for path in data_home.rglob("*"))


def test_undo_takes_back_marks_but_not_settings(project):
    project.set_spec(replace(SPEC, edits={1: ("1",)}))
    project.set_spec(replace(project.spec, settings=Settings(preset="quick")))
    project.undo()
    assert project.spec == replace(SPEC, settings=Settings(preset="quick"))
    assert not project.can_undo


def test_trying_another_method_loses_no_marks(project):
    project.set_spec(marked := replace(SPEC, edits={1: ("1",)}))
    project.set_spec(Spec(method="pll"))
    assert Project(project.folder).saved.specs["pu"] == marked


def test_marks_follow_their_rows_into_another_reading(workspace, project):
    project.set_spec(replace(SPEC, edits={1: ("1",)}))
    assert workspace.reread(project, ReadOptions(header_row=0)) is project
    again = Project(project.folder)
    [row] = again.spec.edits
    assert (row, again.table.written.iloc[row, 0]) == (2, "2")
    assert not project.can_undo and len(list(project.folder.glob("cells-*"))) == 1


@pytest.mark.parametrize(
    "options", [ReadOptions(header_row=3), ReadOptions(separator="tab"), ReadOptions(header_row=9)]
)
def test_a_mark_that_cannot_follow_keeps_its_table(workspace, project, options):
    project.set_spec(marked := replace(SPEC, edits={1: ("1",)}))
    second = workspace.reread(project, options)
    assert (second.saved.options, second.spec.edits) == (options, {})
    assert (len(project.table.frame), project.spec) == (3, marked)


def test_a_run_keeps_its_rows_and_values_however_the_table_is_read_later(workspace):
    project = workspace.add(b"x;seen\n1.250;yes\n2.500;\n", Saved(name="a.csv", options=ReadOptions(decimal="point")))
    trained_on = project.table.options
    project.runs.add(b"run", "First")
    assert workspace.reread(project, ReadOptions(decimal="comma")) is project
    assert project.table.frame["x"].tolist() == [1250, 2500]
    assert project.table_as_trained(trained_on).frame["x"].tolist() == [1.25, 2.5]
    second = workspace.reread(project, ReadOptions(decimal="comma", header_row=0))
    assert (len(second.table.frame), second.runs.all(), len(project.table.frame)) == (3, [], 2)


def test_deleting_removes_only_that_project(workspace, project):
    other = workspace.add(CSV, Saved(name="other.csv"))
    workspace.delete(project.id)
    with pytest.raises(FileNotFoundError):
        project.runs.add(b"late", "A job that ends after the deletion")
    assert [path.name for path in workspace.folder.iterdir()] == workspace.ids() == [other.id]


@pytest.mark.parametrize("record", [b"{", b'{"version": 99, "name": "later.csv"}'])
def test_an_unreadable_record_is_reported_and_kept(project, record):
    project.record.write_bytes(record)
    with pytest.raises(InputError, match="damaged, or comes from a newer"):
        Project(project.folder)
    assert project.record.read_bytes() == record
