import os
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from weakcore.errors import InputError
from weakcore.runs.spec import Spec
from weakcore.settings import Settings
from weakcore.storage.workspace import Project, Saved, Workspace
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
    project.runs.annotate(notes.id, threshold=0.3, answers={1: ()})
    again = Project(project.folder)
    assert again.spec == spec
    assert again.table.frame["x"].tolist() == [1, 2, 3]
    assert again.runs.all() == [replace(notes, threshold=0.3, answers={1: ()})]
    assert again.runs.path(notes.id).read_bytes() == b"run"


def test_a_save_that_dies_leaves_the_last_one(project, monkeypatch):
    def die(_):
        raise OSError("disk full")

    monkeypatch.setattr(os, "fsync", die)
    with pytest.raises(OSError, match="disk full"):
        project.set_spec(replace(SPEC, label=("x",)))
    assert project.spec == Project(project.folder).spec == SPEC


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


def test_reading_again_never_moves_marks_to_other_rows(workspace, project):
    assert workspace.reread(project, ReadOptions(separator="comma")) is project
    project.set_spec(marked := replace(SPEC, edits={1: ("1",)}))
    shifted = workspace.reread(project, ReadOptions(header_row=0))
    assert (len(shifted.table.frame), shifted.spec.edits) == (4, {})
    assert (len(project.table.frame), project.spec) == (3, marked)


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


@pytest.mark.parametrize("version", [1, 2])
def test_released_work_still_opens(workspace, version):
    shutil.copytree(Path(__file__).parent / f"saved_v{version}", workspace.folder / "old")
    project = workspace.open("old")
    assert project.table.frame["amount"].tolist() == [1.5, 2.5, 4.0]
    assert project.spec == Spec(method="pu", label=("seen",), edits={2: ("1",)}, settings=Settings(prior=0.7))
    [notes] = project.runs.all()
    assert (notes.threshold, notes.answers) == (0.4, {1: ()})


def test_version_1_marks_stay_on_their_rows_in_a_file_with_subtotals(workspace):
    shutil.copytree(Path(__file__).parent / "saved_v1", workspace.folder / "old")
    rows = "amount;seen;shop\n12;yes;A\n30;;B\n42;;North Total\n7;;C\n9;;D\n16;;South Total\n"
    (workspace.folder / "old/source").write_text(rows)
    (project := workspace.open("old")).save(project.saved)
    assert project.table.frame["shop"][3] == Project(project.folder).table.frame["shop"][3] == "C"
    assert workspace.add(rows.encode(), Saved(name="new.csv")).table.frame["shop"].tolist() == list("ABCD")
