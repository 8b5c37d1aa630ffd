"""Saved work of versions 1 and 2. The rows expected here are those that the released readers gave."""

import gzip
import io
import json
import os
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from weakcore.checking.answers import Answer
from weakcore.errors import InputError
from weakcore.runs.spec import Spec
from weakcore.settings import Settings
from weakcore.storage.project import Project
from weakcore.storage.workspace import Workspace

RELEASED = Path(__file__).parents[1] / "app"
SUBTOTALS = "amount;seen;shop\n12;yes;A\n30;;B\n42;;North Total\n7;;C\n9;;D\n16;;South Total\n"
INCH_MARKS = 'amount;seen;shop\n1;yes;A\n2;;"B\n3;;C\n4;;D"\n5;;E\n6;;F\n'
A_SHOP_CALLED_TOTAL = "amount;seen;shop\n1;yes;A\n2;no;B\n4;no;C\n9;no;D\n5;;Total\n"


def old_work(version, source=None):
    """It has a mark on the third row, and an answer for the second."""
    folder = Workspace("secret").folder / "old"
    shutil.copytree(RELEASED / f"saved_v{version}", folder)
    if source is not None:
        (folder / "source").write_bytes(source)
    return folder


@pytest.mark.parametrize("version", [1, 2])
def test_released_work_opens_whole_and_is_migrated_once(version):
    folder = old_work(version)
    last_used = (folder / "project.json").stat().st_mtime_ns
    Project(folder)
    record = json.loads((folder / "project.json").read_bytes())
    assert (record["version"], record["methods"]["pu"]["marks_by_row_id"]) == (3, {"4": ["1"]})
    assert (folder / "project.json").stat().st_mtime_ns == last_used

    (folder / "source").write_text("never read again")
    project = Project(folder)
    assert project.table.frame["amount"].tolist() == [1.5, 2.5, 4.0]
    assert project.spec == Spec(method="pu", label=("seen",), edits={2: ("1",)}, settings=Settings(prior=0.7))
    [notes] = project.runs.all()
    assert (notes.threshold, notes.answers) == (0.4, {1: Answer(())})
    project.runs.annotate(notes.id, target=0.9)
    assert Project(folder).runs.notes(notes.id).answers == {1: Answer(())}


@pytest.mark.parametrize(
    ("version", "text", "shops"),
    [
        (1, SUBTOTALS, ["A", "B", "North Total", "C", "D", "South Total"]),
        (2, SUBTOTALS, ["A", "B", "C", "D"]),
        (2, INCH_MARKS, ["A", "B\n3;;C\n4;;D", "E", "F"]),
        (2, A_SHOP_CALLED_TOTAL, ["A", "B", "C", "D"]),
    ],
)
def test_old_marks_and_runs_keep_the_rows_that_they_counted(version, text, shops):
    project = Project(old_work(version, text.encode()))
    assert project.table.frame["shop"].tolist() == shops
    assert list(project.spec.edits) == [2]


def as_workbook(frame):
    book = openpyxl.Workbook()
    for row in (["Orders of May"], [], list(frame), *frame.to_numpy().tolist()):
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "write",
    [
        as_workbook,
        lambda frame: frame.to_parquet(),
        lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
        lambda frame: frame.to_csv(index=False, sep="\t").encode("utf-16"),
    ],
    ids=["workbook", "parquet", "gzip", "utf-16"],
)
def test_every_old_format_is_migrated(write):
    frame = pd.DataFrame({"amount": [10, 20, 35], "seen": ["yes", "no", "no"], "shop": ["Köln", "B", "C"]})
    assert Project(old_work(2, write(frame))).table.frame.to_dict("list") == frame.to_dict("list")


@pytest.mark.parametrize("writes_that_succeed", [0, 1])
def test_a_migration_that_stops_half_way_runs_again(monkeypatch, writes_that_succeed):
    folder = old_work(1, SUBTOTALS.encode())
    before, left = (folder / "project.json").read_bytes(), iter(range(writes_that_succeed))

    def fail_in_the_end(_):
        if next(left, None) is None:
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail_in_the_end)
        with pytest.raises(InputError, match="disk is full"):
            Project(folder)
    assert (folder / "project.json").read_bytes() == before
    project = Project(folder)
    assert project.table.frame["shop"][list(project.spec.edits)].tolist() == ["North Total"]
