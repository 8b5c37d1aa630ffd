"""What the pages say and save, without a browser."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from pages.shared import jobs
from weakcore.storage.project import Project, Saved
from weakcore.storage.workspace import Workspace
from weakcore.tables.options import ReadOptions

SECRET = "a" * 64
RNG = np.random.default_rng(0)
X = RNG.normal(size=300).round(3)
SEEN = (X > 0) & (RNG.random(300) < 0.6)
FRAME = pd.DataFrame({"id": [f"R{i}" for i in range(300)], "x": X, "reported": np.where(SEEN, "yes", "")})


def visit(page, frame=FRAME):
    project = Workspace(SECRET).add(frame.to_csv(index=False).encode(), Saved(name="mine.csv"))
    return open_page(page), project


def open_page(page):
    app = AppTest.from_file(Path(__file__).parents[2] / "app.py", default_timeout=90)
    app.session_state.visitor = SECRET
    return app.run().switch_page(f"pages/{page}.py").run()


def said(app):
    assert not app.exception
    parts = [*app.markdown, *app.caption, *app.warning, *app.error]
    return " ".join(part.value for part in parts).replace("\\", "").replace("\u2060", "")


def train(app, project):
    app.segmented_control(key="preset").set_value("quick").run()
    next(button for button in app.button if button.label == "Train").click().run()
    assert jobs.QUEUE.find(Workspace(SECRET).id, jobs.training_key(project.id)).finished.wait(90)
    return said(app.run())


def test_a_prior_below_the_marked_share_is_explained_and_kept():
    app, project = visit("train")
    assert "already marked positive" in said(app.number_input(key="prior").set_value(0.01).run())
    assert next(button for button in app.button if button.label == "Train").disabled
    assert Project(project.folder).spec.settings.prior == 0.01


def test_a_failed_run_says_why_and_keeps_the_marks():
    app, project = visit("train", FRAME.drop(columns="x"))
    assert "No usable feature" in train(app, project)
    assert (project.spec.label, project.runs.all()) == (("reported",), [])


def test_a_give_away_is_left_out_and_can_be_put_back():
    app, project = visit("train", FRAME.assign(handled_by=np.where(SEEN, RNG.choice(["north", "south"], 300), "")))
    assert "'handled_by' was left out" in train(app, project)
    app.multiselect(key="keep").select("handled_by").run()
    assert "was left out" not in train(app, project)
    assert "handled_by" in project.runs.load(project.runs.all()[0].id).model.features.columns


def test_a_bag_with_two_labels_is_named():
    app, _ = visit("labels", FRAME.assign(lot=np.arange(300) // 3, result=np.where(SEEN, "yes", "no")))
    app.radio(key="method").set_value("mil").run()
    app.selectbox(key="bag").select("lot").run()
    assert "two different labels" in said(app.selectbox(key="label-column").select("result").run())


@pytest.mark.parametrize("leave", ["clear", "switch"])
def test_true_labels_never_slip_into_the_features(leave):
    app, project = visit("labels", FRAME.assign(checked=(X > 0).astype(int)))
    app.selectbox(key="truth-column").select("checked").run()
    (
        app.selectbox(key="truth-column").select(None) if leave == "clear" else app.radio(key="method").set_value("pll")
    ).run()
    assert "checked" in project.spec.ignore


def test_reading_again_with_other_columns_starts_the_marks_afresh():
    app, project = visit("labels")
    Workspace(SECRET).reread(project, ReadOptions(header_row=0))
    assert "has no column" not in said(app.run())
    assert "reported" not in project.spec.label


def test_a_repeating_id_is_the_group_until_grouping_is_switched_off():
    app, project = visit("labels", FRAME.assign(store_id=np.arange(300) % 5, customer_no=np.arange(300) // 3))
    assert "'customer_no' looks like an id" in said(app).replace("\\", "")
    app.selectbox(key="group").select("store_id").run()
    assert "far too kind" in said(app.toggle(key="grouping").set_value(False).run())
    app.radio(key="method").set_value("pll").run()
    assert (project.spec.group, project.spec.settings.grouping) == (None, False)


def test_an_unclear_positive_says_where_to_choose_it():
    app, _ = visit("labels", FRAME.assign(result=np.where(SEEN, "fail", "pass")))
    assert "Values that mean positive" in said(app.selectbox(key="label-column").select("result").run())


@pytest.mark.parametrize(("typed", "found"), [("1.500", 150), ("1500,6", 149), ("1.500,6", 149), ("1500.6", 149)])
def test_a_rule_reads_numbers_as_the_file_writes_them(typed, found):
    app, _ = visit("labels", FRAME.assign(x=[f"{10 * i},5" for i in range(300)]))
    app.selectbox(key="rule-0-0-column").select("x").run()
    assert f"**{found} rows found" in said(app.text_input(key="rule-0-0-value").set_value(typed).run())


def test_a_type_is_set_on_the_data_page_and_its_misfits_are_shown():
    app, project = visit("data", FRAME.assign(size=["3", "4", "large"] * 100))
    app.selectbox(key="typed-column").select("size").run()
    assert "100 cells of size did not fit" in said(app.selectbox(key="column-type").select("number").run())
    assert Project(project.folder).table.frame["size"].sum() == 700
    assert "did not fit" not in said(app.selectbox(key="column-type").set_value(None).run())


def test_rows_with_repeated_column_names_can_be_ticked():
    app, _ = visit("labels", FRAME.set_axis(["x", "x", "reported"], axis=1))
    app.session_state.way = "Tick rows"
    assert not app.run().exception
    assert any("x (2)" in shown.value.columns for shown in app.dataframe)


def test_marks_made_by_a_rule_are_never_random():
    app, project = visit("labels")
    assert app.radio(key="marking").value == "unknown"
    app.radio(key="marking").set_value("random").run()
    assert project.spec.tidied().settings.marking == "random"

    app.selectbox(key="rule-0-0-column").select("x").run()
    app.text_input(key="rule-0-0-value").set_value("1").run()
    next(button for button in app.button if button.label == "Add the rule").click().run()
    assert app.radio(key="marking").options == ["I can't be sure", "By a rule"]
    assert Project(project.folder).spec.tidied().settings.marking == "unknown"
    app.selectbox(key="label-column").select(None).run()
    assert project.spec.tidied().settings.marking == app.radio(key="marking").value == "rule"

    app.button(key="undo-rows").click().run().button(key="undo-rows").click().run()
    assert project.spec.tidied().settings.marking == app.radio(key="marking").value == "random"


def test_marking_is_asked_about_only_where_it_is_open():
    app, _ = visit("labels")
    assert "drawn at random" in said(app.toggle(key="what-if").set_value(True).run())
    assert [radio.key for radio in app.radio] == ["method"]
    assert [radio.key for radio in app.radio(key="method").set_value("pll").run().radio] == ["method"]
