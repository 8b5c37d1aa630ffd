"""What a user has chosen stays chosen, from page to page and after a reload."""

import threading

import numpy as np
import pytest
from msgspec.structs import replace

from pages.shared import faults, jobs
from tests.app.test_pages import FRAME, SECRET, X, open_page, said, visit
from tests.app.test_stale_tabs import SPEC, button, refusal
from weakcore.errors import Cancelled
from weakcore.runs.inputs import read_labels
from weakcore.runs.spec import Spec
from weakcore.runs.train import train
from weakcore.storage.archive import dumps
from weakcore.storage.file_to_score import FileToScore, keep_file
from weakcore.storage.project import Project, Saved
from weakcore.storage.workspace import Workspace
from weakcore.tables.options import ReadOptions
from weakcore.tables.table import Table

TABLE = FRAME.assign(truth=(X > 0) * 1)


@pytest.fixture(scope="module")
def run_file():
    return dumps(train(TABLE, replace(SPEC, settings=replace(SPEC.settings, target=0.8))))


def add_table(run_file, n_runs=2, frame=TABLE, spec=SPEC):
    project = Workspace(SECRET).add(frame.to_csv(index=False).encode(), Saved(name="a.csv"))
    project.set_spec(spec)
    return project, [project.runs.add(run_file, "Quick").id for _ in range(n_runs)]


def test_the_chosen_run_stays_on_other_pages_and_after_a_reload(run_file):
    project, (first, second) = add_table(run_file)
    app = open_page("results")
    project.runs.add(run_file, "Finished meanwhile")
    assert open_page("results").selectbox(key="viewed-run").value == second
    app.selectbox(key="viewed-run").set_value(first).run()
    assert app.switch_page("pages/score.py").run().selectbox(key="score-run").value == first
    assert open_page("use").selectbox(key="viewed-run").value == first


def test_a_deleted_run_is_reported_and_renumbers_no_other(run_file):
    project, (_, second, third) = add_table(run_file, 3)
    app = open_page("score")
    project.runs.delete(second)
    project.runs.delete(third)
    project.runs.add(run_file, "Later")
    assert "run has been deleted" in refusal(app.run())
    assert [name.split(" · ")[1] for name in app.selectbox(key="score-run").options] == ["Run 4", "Run 1"]


def test_a_threshold_of_one_has_a_slider(run_file):
    project, (run_id,) = add_table(run_file, 1)
    project.runs.annotate(run_id, threshold=1.0)
    app = open_page("results")
    app.session_state["results-pu"] = "Threshold"
    assert app.run().slider(key="threshold").value == 1


def test_cancelling_shows_the_last_finished_run(run_file):
    def work(on_event, cancel: threading.Event):
        cancel.wait(90)
        raise Cancelled

    project, _ = add_table(run_file)
    jobs.QUEUE.submit(Workspace(SECRET).id, jobs.training_key(project.id), work)
    assert "Run 2" in said(button(open_page("train"), "Cancel").click().run())


def test_a_file_to_score_outlasts_its_tab_and_its_headers_may_be_upper_case():
    lots = FRAME[["x"]].assign(lot=np.arange(300) // 3, bad=np.repeat((X > 0.8).reshape(-1, 3).any(axis=1), 3) * 1)
    spec = Spec(method="mil", label=("bad",), bag="lot", settings=SPEC.settings)
    add_table(dumps(train(lots, spec)), 1, lots, spec)
    shouting = lots.rename(columns=str.upper).to_csv(index=False).encode()
    keep_file(Workspace(SECRET), FileToScore("new", shouting, ReadOptions()))
    app = open_page("score")
    assert "Download the bag scores" in [one.label for one in app.download_button]
    button(app, "Remove new").click().run()
    assert "Scored" not in said(open_page("score"))


def test_tables_of_one_name_can_be_told_apart(run_file):
    first, _ = add_table(run_file)
    second = Workspace(SECRET).reread(first, ReadOptions(header_row=0))
    third, _ = add_table(run_file)
    assert [Project(one.folder).saved.title for one in (first, second, third)] == ["a.csv", "a.csv (2)", "a.csv (3)"]


def test_runs_of_empty_rows_are_counted_once():
    lines = FRAME.to_csv(index=False).splitlines()
    Workspace(SECRET).add("\n".join([*lines[:9], *[",,"] * 4, *lines[9:]]).encode(), Saved(name="gaps.csv"))
    text = said(open_page("data"))
    assert "set aside as not data: 4." in text and "1 row" not in text


def test_a_fault_of_our_own_is_logged_and_not_shown(monkeypatch, caplog):
    shown = []
    monkeypatch.setattr(faults.st, "error", lambda text, icon: shown.append(text))
    assert faults.show(KeyError("a user's cell"))
    assert "fault of its own" in shown[0] and "cell" not in shown[0] and "a user's cell" in caplog.text


def test_a_target_from_training_can_be_cleared(run_file):
    add_table(run_file)
    needed = open_page("results").number_input(key="needed")
    assert needed.value == 0.8
    needed.set_value(None).run()
    assert open_page("results").number_input(key="needed").value is None


def test_what_if_bags_leave_customers_to_hold_out():
    customer = np.r_[np.zeros(30, int), np.arange(270) // 2 + 1]
    frame = TABLE.assign(customer_id=np.random.default_rng(0).permutation(customer), truth=(X > 1.2) * 1)
    spec = Spec(method="mil", truth=("truth",), ignore=("reported",), weaken={"size": 6}, settings=SPEC.settings)
    bags = read_labels(Table.from_frame(frame), spec).labels
    assert bags.sizes.max() == 6 and len(bags.sizes) == 50
    assert len(train(frame, spec).probability) == 300


def test_what_if_gives_back_the_earlier_labels():
    app, project = visit("labels", FRAME.assign(kind=np.where(X > 0, "spam", "ham")))
    before = project.spec
    app.toggle(key="what-if").set_value(True).run()
    app.selectbox(key="truth-column").select("kind").run()
    app.multiselect(key="positive").select("spam").run()
    open_page("labels").toggle(key="what-if").set_value(False).run()
    assert project.spec == replace(before, ignore=("kind",))
