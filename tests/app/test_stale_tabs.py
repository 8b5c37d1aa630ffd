"""A page that no longer shows the saved work, or whose disk fails, says so and changes nothing."""

import errno
import gc
import os
import weakref

import pytest
from msgspec.structs import replace

from tests.app.test_pages import FRAME, SECRET, X, open_page, said, visit
from weakcore.runs.spec import Spec
from weakcore.runs.train import train
from weakcore.settings import Settings
from weakcore.storage.archive import dumps
from weakcore.storage.project import Saved
from weakcore.storage.workspace import Workspace
from weakcore.tables.options import ReadOptions

SPEC = Spec(method="pu", label=("reported",), truth=("truth",), settings=Settings(preset="quick", rounds=5))


def button(app, label):
    return next(button for button in app.button if button.label == label)


def refusal(app):
    """AppTest runs a page without the shell, which would show this."""
    assert not app.exception
    return app.session_state.get("refusal", "")


def with_a_rule(app):
    app.selectbox(key="rule-0-0-column").select("x").run()
    return app.text_input(key="rule-0-0-value").set_value("0").run()


CHANGES = {
    "a column": lambda app: app.selectbox(key="group").select("id"),
    "a rule": lambda app: button(app, "Add the rule").click(),
    "undo": lambda app: app.button(key="undo-rows").click(),
    "what if": lambda app: app.toggle(key="what-if").set_value(True),
}
MEANWHILE = {
    "has been deleted": lambda project: Workspace(SECRET).delete(project.id),
    "another kind of label": lambda project: project.set_spec(Spec(method="lcforest", label=("reported",))),
    "read in another way": lambda project: Workspace(SECRET).reread(project, ReadOptions(separator="comma")),
}


@pytest.mark.parametrize(
    ("change", "why"),
    [*((change, "has been deleted") for change in CHANGES), *(("a rule", why) for why in list(MEANWHILE)[1:])],
)
def test_a_stale_tab_is_told_so_and_changes_nothing(change, why):
    _, other = visit("labels")
    other.set_spec(replace(other.spec, edits={0: ("1",)}))
    app, project = visit("labels")
    project.set_spec(replace(project.spec, edits={1: ("1",)}))
    with_a_rule(app)
    MEANWHILE[why](project)
    before = other.saved, project.saved
    assert why in refusal(CHANGES[change](app).run())
    assert (other.saved, project.saved) == before
    del app.session_state["refusal"]
    assert not refusal(app.run())


def test_two_tabs_on_one_table_add_to_each_others_marks():
    app, project = visit("labels")
    with_a_rule(app)
    project.set_spec(replace(project.spec, edits={299: ()}, group="id"))
    assert not refusal(button(app, "Add the rule").click().run())
    assert len(project.spec.rules) == len(project.spec.edits) == 1 and project.spec.group == "id"


@pytest.mark.parametrize(("code", "cause"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "disk is read-only")])
def test_a_failing_disk_is_named_and_nothing_is_said_to_be_saved(monkeypatch, code, cause):
    def fail(_):
        raise OSError(code, os.strerror(code))

    app, project = visit("labels")
    monkeypatch.setattr(os, "fsync", fail)
    assert f"not saved. The {cause}" in refusal(app.selectbox(key="group").select("id").run())
    assert project.spec.group is app.selectbox(key="group").value is None
    text = said(app.switch_page("pages/saved.py").run())
    assert cause in text and "are saved" not in text


@pytest.fixture
def with_two_runs(trained_sample):
    """A project with two runs, and their notes, the newer first."""
    project = Workspace(SECRET).add(FRAME.assign(truth=(X > 0) * 1).to_csv(index=False).encode(), Saved(name="a.csv"))
    project.set_spec(SPEC)
    older, newer = (project.runs.add(trained_sample, title) for title in ("Older", "Newer"))
    return project, newer, older


@pytest.fixture(scope="module")
def trained_sample():
    return dumps(train(FRAME.assign(truth=(X > 0) * 1), SPEC))


@pytest.mark.parametrize("page", ["data", "labels", "train", "results", "check", "use", "next_steps", "compare"])
def test_no_widget_of_a_closed_tab_holds_the_table(with_two_runs, page):
    """Streamlit keeps the session of the tab that closed last, and with it whatever its callbacks refer to."""
    project, _, _ = with_two_runs
    app = open_page(page)
    table = weakref.ref(project.table)
    project.forget()
    gc.collect()
    assert not app.exception and table() is None
