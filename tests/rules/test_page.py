"""The list of rules on the Labels page, without a browser."""

import json

import pytest
from msgspec.structs import replace

from tests.app.test_pages import said, visit
from tests.rules.messages import messages
from tests.storage.test_old_work import old_work
from weakcore import Condition, InputError, Rule, train
from weakcore.rules.rule import ANY_WORD, PATTERN
from weakcore.runs.inputs import read_labels
from weakcore.storage.project import Project

FRAME, _ = messages(200)


def value(app, place=0):
    return app.text_input(key=f"{app.session_state.rule_form.key}-{place}-value")


def click(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def marked(words):
    return f"**{FRAME.text.str.contains(words, case=False).sum()} positive, "


def test_a_rule_is_added_edited_switched_off_deleted_and_brought_back():
    app, project = visit("labels", FRAME)
    assert marked("prize|free") in said(click(value(app).set_value("prize, free").run(), "Add the rule"))

    click(click(app, "Edit"), "Another condition")
    assert value(app).value == "prize, free"
    value(app, 1).set_value("claim")
    app.selectbox(key=f"{app.session_state.rule_form.key}-join").set_value("or")
    assert marked("prize|free|claim") in said(click(app, "Save the rule"))
    rule = Rule((Condition("text", ANY_WORD, "prize, free"), Condition("text", ANY_WORD, "claim")), join="or")
    assert Project(project.folder).spec.rules == (rule,)

    assert "No row is marked" in said(app.toggle(key="rule-on-0").set_value(False).run())
    assert not click(app, "Delete").exception and project.spec.rules == ()
    assert not click(app, "Undo").exception and project.spec.rules == (replace(rule, on=False),)


def test_a_broken_pattern_is_explained_and_stays_in_the_form():
    app, project = visit("labels", FRAME)
    next(box for box in app.selectbox if box.label == "Test").set_value(PATTERN)
    assert "can't be read" in said(click(value(app).set_value("(free").run(), "Add the rule"))
    assert project.spec.rules == () and value(app).value == "(free"


@pytest.mark.parametrize("version", [1, 2])
def test_marks_of_a_released_rule_stay_beside_new_rules(version):
    """Those versions saved a rule as its marks, and its column as left out."""
    folder = old_work(version)
    saved = json.loads((folder / "project.json").read_text())
    columns = (folder / "source").read_text().splitlines()[0].split(";")
    saved["specs"]["pu"] |= {"label": [], "ignore": columns}
    (folder / "project.json").write_text(json.dumps(saved))

    project = Project(folder)
    assert (project.spec.rules, project.spec.edits, list(project.spec.ignore)) == ((), {2: ("1",)}, columns)
    with pytest.raises(InputError, match="you have left out 'amount'"):
        train(project.table, project.spec)
    project.set_spec(replace(project.spec, rules=(Rule((Condition("amount", "is at most", "1,5"),)),)))
    reopened = Project(folder)
    assert read_labels(reopened.table, reopened.spec).labels.is_marked.tolist() == [True, False, True]
