"""Answers belong to the table: they outlive runs, count for later ones, and change no other run."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from weakcore.checking.answers import Answer
from weakcore.errors import InputError
from weakcore.runs.spec import Spec
from weakcore.runs.train import train
from weakcore.settings import Settings
from weakcore.storage.archive import dumps, loads
from weakcore.storage.project import Project, Saved
from weakcore.storage.table_answers import Question, TableAnswers
from weakcore.storage.workspace import Workspace

X = np.random.default_rng(0).normal(size=300).round(3)
SPEC = Spec(method="pu", label=("seen",), settings=Settings(preset="quick", rounds=10))
OLD_RUNS = Path(__file__).parents[1] / "engine" / "run_files"


def saved_table(n_rows=300):
    x = np.resize(X, n_rows)
    frame = pd.DataFrame({"x": x, "seen": np.where((x > 0) & (np.arange(n_rows) % 2 == 0), "yes", "")})
    return Workspace("c" * 64).add(frame.to_csv(index=False).encode(), Saved(name="mine.csv"))


def test_answers_outlive_their_run_and_leave_other_runs_as_they_were():
    project = saved_table()
    run = train(project.table, SPEC)
    other, checked = (project.runs.add(dumps(run), title) for title in ("Other", "Checked"))
    given = {row: Answer(("1",) * int(X[row] > 0), density) for row, density in run.rows_to_check(30).by_row.items()}
    TableAnswers.for_run(project, run).change(given, checked.id)

    shown = project.runs.open(project.runs.notes(checked.id))
    assert "30 true labels" in shown.verdict().text == loads(project.runs.export(checked.id)).verdict().text
    assert project.runs.open(project.runs.notes(other.id)).verdict().text == run.verdict().text

    project.runs.rewrite(checked.id, shown)
    assert project.runs.load(checked.id).answers == given
    taken_back, *kept = given
    TableAnswers.for_run(project, run).change({taken_back: None}, checked.id)
    project.runs.delete(checked.id)
    assert list(TableAnswers.for_run(Project(project.folder), run).read().items()) == [
        (row, given[row]) for row in kept
    ]


@pytest.mark.parametrize(
    ("change", "classes", "is_same"),
    [
        ({"label": ("seen", "another source")}, ("1",), True),
        ({"edits": {3: ("1",)}, "ignore": ("x",)}, ("1",), True),
        ({"label": ("left us",)}, ("1",), False),
        ({"positive": ("no",)}, ("1",), False),
        ({}, ("1", "a new tag"), False),
    ],
)
def test_answers_count_only_for_the_question_that_was_asked(change, classes, is_same):
    assert Question.of(replace(SPEC, **change), classes).is_same_as(Question.of(SPEC, ("1",))) == is_same


@pytest.mark.parametrize("version", [1, 2])
def test_the_answers_of_an_old_run_carry_over_and_do_not_change_its_model(version):
    old = loads((OLD_RUNS / f"pu-v{version}.weakcore").read_bytes())
    project, run_id = saved_table(len(old.probability)), "0123456789abcdef"
    answers = {int(row): ["1"] * int(old.probability[row, 0] > 0.5) for row in old.fit.held_out.rows[:40]}
    project.runs.folder.mkdir()
    shutil.copy(OLD_RUNS / f"pu-v{version}.weakcore", project.runs.path(run_id))
    notes = {"id": run_id, "title": "PU", "created": 1.0, "threshold": None, "target": None, "answers": answers}
    (project.runs.folder / f"{run_id}.json").write_text(json.dumps(notes))

    run = project.runs.open(project.runs.notes(run_id))
    assert run.answers == {row: Answer(tuple(names)) for row, names in answers.items()}
    assert TableAnswers.for_run(project, run).read() == run.answers
    assert np.array_equal(run.probability, old.probability) and run.threshold == old.threshold


def test_damaged_answers_are_left_alone():
    project = saved_table()
    project.answers_path.write_text("{")
    with pytest.raises(InputError, match="left as they are"):
        TableAnswers(project, Question.of(SPEC, ("1",))).change({0: Answer(())}, project.runs.add(b"run", "First").id)
    assert project.answers_path.read_text() == "{"
