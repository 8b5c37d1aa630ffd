"""A page that no longer shows the saved work, or whose disk fails, says so and changes nothing."""

import errno
import os

import pytest
from msgspec.structs import replace

from tests.app.test_pages import SECRET, said, visit
from weakcore.runs.spec import Spec
from weakcore.storage.workspace import Workspace
from weakcore.tables.options import ReadOptions


def button(app, label):
    return next(button for button in app.button if button.label == label)


def refusal(app):
    """AppTest runs a page without the shell, which would show this."""
    assert not app.exception
    return app.session_state.get("refusal", "")


def with_a_rule(app):
    app.selectbox(key="rule-column").select("x").run()
    return app.text_input(key="rule-value").set_value("0").run()


CHANGES = {
    "a column": lambda app: app.selectbox(key="group").select("id"),
    "a rule": lambda app: button(app, "Mark as positive").click(),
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
    assert not refusal(button(app, "Mark as positive").click().run())
    assert len(project.spec.edits) > 100 and project.spec.group == "id"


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
