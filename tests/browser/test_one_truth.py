"""What a user has chosen stays chosen, across pages, tabs and reloads, and whatever goes wrong is said in words."""

import re
import secrets

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from pages.shared.visitor import COOKIE
from tests.app.test_pages import FRAME, X
from tests.app.test_stale_tabs import SPEC
from tests.browser.harness import ROOT, Server, SlowLine
from weakcore.runs.spec import Spec
from weakcore.runs.train import train
from weakcore.settings import Settings
from weakcore.storage.archive import dumps
from weakcore.storage.project import Project, Saved
from weakcore.storage.workspace import Workspace

TABLE = FRAME.assign(truth=(X > 0) * 1)


@pytest.fixture
def workspace(visitor, server):
    """The visitor's saved work, which a test fills and reads behind the app's back."""
    secret = secrets.token_hex(32)
    visitor.context.add_cookies([{"name": COOKIE, "value": secret, "url": server.url}])
    return Workspace(secret, server.home)


def add_table(workspace, frame, *specs):
    """With a run for each spec."""
    project = workspace.add(frame.to_csv(index=False).encode(), Saved(name="mine.csv"))
    project.set_spec(specs[0])
    for spec in specs:
        project.runs.add(dumps(train(frame, spec)), spec.settings.preset)
    return project


def upload(text):
    return {"name": "new.csv", "mimeType": "text/csv", "buffer": text.encode()}


def run_box(visitor):
    return visitor.main.get_by_role("combobox", name="Run")


def choose_run(visitor, name):
    run_box(visitor).click()
    visitor.page.get_by_role("option", name=name).click()
    shows_run(visitor, name)


def shows_run(visitor, name):
    expect(run_box(visitor)).to_have_value(re.compile(name))
    visitor.settle()


def delete(visitor, key):
    visitor.main.locator(f".st-key-delete-{key} button").first.click()
    visitor.page.locator(f".st-key-confirm-{key} button").click()
    expect(visitor.main.locator(f".st-key-delete-{key}")).to_have_count(0)


def test_two_tabs_keep_their_runs_and_hear_of_deletions(visitor, workspace):
    with_target = replace(SPEC, settings=replace(SPEC.settings, target=0.8))
    project = add_table(workspace, TABLE, with_target)
    [first] = project.runs.all()
    project.runs.add(project.runs.export(first.id), "Its twin")

    choose_run(visitor.open("results"), "Run 1")
    needed = visitor.main.locator(".st-key-needed input")
    expect(needed).to_have_value("0.8")
    needed.fill("")
    needed.press("Enter")
    visitor.sees("Our default bar").page.reload()
    shows_run(visitor, "Run 1")
    expect(needed).to_have_value("")
    shows_run(visitor.go("Score a file"), "Run 1")

    # Answers go to the run on the page, though another tab has trained a newer one.
    visitor.go("Check")
    other = visitor.new_tab().open("train").click("Train").sees("Run 3")
    visitor.click("Answer 50 from the true labels").sees("as of 50 answers")
    assert [notes.id for notes in project.runs.all() if notes.answers] == [first.id]

    other.click("As in the paper", "radio").click("More settings").fill("Limit on rounds", 5000)
    other.page.keyboard.press("Escape")
    other.main.get_by_role("button", name="Train").click()
    other.click("Cancel").sees("Cancelled").sees("Run 3")
    other.page.wait_for_function("plot => plot.data.at(-1).uid === 'final'", arg=other.chart("curve").element_handle())

    delete(other.go("Saved work"), first.id)
    visitor.click("Answer 50 from the true labels").sees("run has been deleted")
    shows_run(visitor, "Run 3")
    assert not any(notes.answers for notes in project.runs.all())
    delete(other, project.id)
    visitor.click("Table", "radio").sees("Open a table first").sees("has been deleted")


def test_a_table_keeps_its_labels_through_what_if_and_its_name_apart_from_copies(visitor, workspace):
    customer = np.random.default_rng(0).permutation(np.r_[np.zeros(30, int), np.arange(270) // 2 + 1])
    lines = FRAME.assign(customer_id=customer, kind=np.where(X > 1.2, "spam", "ham")).to_csv(index=False).splitlines()
    line = SlowLine(visitor.page)
    visitor.open("data").upload(upload("\n".join([*lines[:9], *[",,,,"] * 4, *lines[9:]])))
    expect(visitor.main.get_by_text("300 rows and")).to_have_text(re.compile(r"set aside as not data: 4\.\D*$"))
    [project_id] = workspace.ids()

    def saved_spec():
        return Project(workspace.folder / project_id).spec

    def switch_what_if():
        visitor.main.get_by_text("My labels are complete").click()
        return visitor.settle()

    visitor.settle().go("Labels")
    before = saved_spec()
    switch_what_if().choose("Fully labelled column", "kind").choose("Values that mean positive", "spam")
    visitor.page.keyboard.press("Escape")
    switch_what_if().sees("Column that marks positives")
    assert saved_spec() == replace(before, ignore=("kind",))

    # The widgets of the kind before are still sent with this click, and must count for nothing.
    with line.holding_the_end_of_the_run():
        visitor.main.get_by_text("Bags of rows (").click()
        line.wait_for_the_end()
        visitor.main.get_by_text("My labels are complete").click()
    visitor.sees("Fully labelled column").settle()
    expect(visitor.main.locator(".st-key-refusal-message .stAlert")).to_have_count(0)
    visitor.choose("Fully labelled column", "kind").choose("Values that mean positive", "spam")
    visitor.page.keyboard.press("Escape")
    visitor.go("Train").train()
    runs = workspace.open(project_id).runs
    bags = runs.load(runs.all()[0].id).fit.labels
    assert bags.sizes.max() == saved_spec().weaken["size"]

    visitor.go("Data").click("How it was read", "tab").fill("Header row", 0).sees("new.csv (2)")
    visitor.sample("pu_spam").sample("pu_spam")
    assert sorted(project.saved.title for project in workspace.projects()) == ["new.csv", "new.csv (2)", "pu_spam.csv"]


def test_scored_bags_outlast_the_connection_and_flagged_tags_mean_one_thing(visitor, workspace):
    lots = FRAME[["x"]].assign(lot=np.arange(300) // 3, bad=np.repeat((X > 0.8).reshape(-1, 3).any(axis=1), 3) * 1)
    add_table(workspace, lots, Spec(method="mil", label=("bad",), bag="lot", settings=SPEC.settings))
    line = SlowLine(visitor.page)
    visitor.open("score").upload(upload(lots.rename(columns=str.upper).to_csv(index=False)), "new-rows")
    visitor.sees("Scored 300 rows").settle()
    line.drop()
    visitor.settle().go("Saved work").go("Score a file").sees("Scored 300 rows")
    assert len(pd.read_csv(visitor.download("Download the bag scores"))) == 100
    visitor.click("Remove new.csv").open("score")
    expect(visitor.main.get_by_text("Scored 300 rows")).to_have_count(0)

    tags = FRAME[["x"]].assign(low=(X < -0.5) * 1, high=(X > 0.5) * 1, top=(X > 1) * 1)
    spec = Spec(method="lcforest", label=("low", "high", "top"), settings=Settings(preset="quick", rounds=1))
    project = add_table(
        workspace, tags, spec, replace(spec, settings=Settings(preset="published", rounds=1, theta=1.0))
    )
    visitor.open("results").click("Threshold", "tab")
    expect(visitor.main.get_by_role("slider")).to_have_value("1")
    choose_run(visitor, "Run 1")
    on_results = float(re.match(r"[\d.]+", visitor.main.get_by_text("% of 300").inner_text())[0])
    visitor.click("What would help", "link").click("Vary the missing share", "tab").click("Run the sweep").sees(
        "Rows flagged"
    )
    in_sweep = re.search(r"([\d.]+)%", visitor.main.get_by_role("row", name="this run").inner_text())[1]
    assert float(in_sweep) == pytest.approx(on_results, abs=5)  # the sweep counts held-out rows only

    notes = project.runs.all()[-1]
    del notes.sweeps["missing"]["counts_rows"]  # as earlier versions saved it
    project.runs.annotate(notes.id, sweeps=notes.sweeps)
    visitor.open("next_steps").click("Vary the missing share", "tab").sees("Row-and-tag pairs flagged")


def test_a_fault_of_our_own_is_logged_and_put_in_words(new_visitor, tmp_path):
    script = (
        "import runpy; from pages.shared import pictures; pictures.picture = {}.__getitem__;"
        "runpy.run_module('streamlit', run_name='__main__')"
    )
    with Server(tmp_path, ("-c", script, "run", str(ROOT / "app.py"), "--server.port"), PYTHONPATH=str(ROOT)) as server:
        visitor = new_visitor(server)
        visitor.page.goto(server.url)
        visitor.sees("met a fault of its own")
        expect(visitor.page.get_by_test_id("stException")).to_have_count(0)
        assert "KeyError" in server.log.read_text() and "KeyError" not in visitor.main.inner_text()
