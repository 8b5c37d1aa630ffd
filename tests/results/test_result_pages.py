"""Every tab of Results, Check, What would help and Compare, without a browser."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from streamlit.testing.v1 import AppTest

from pages.shared.jobs import QUEUE, training_key
from pages.shared.samples import FOLDER
from weakcore.analysis.answers import from_values
from weakcore.runs.review import Review
from weakcore.runs.spec import Spec
from weakcore.runs.train import train
from weakcore.settings import Settings
from weakcore.storage.archive import dumps
from weakcore.storage.project import Saved
from weakcore.storage.table_answers import TableAnswers
from weakcore.storage.workspace import Workspace

SECRET = "b" * 64
QUICK = Spec(method="pu", label=("reported",), settings=Settings(preset="quick"))


def visit(page):
    app = AppTest.from_file(Path(__file__).parents[2] / "app.py", default_timeout=90)
    app.session_state.visitor = SECRET
    return app.run().switch_page(f"pages/{page}.py").run()


def said(app):
    assert not app.exception
    assert not app.error
    parts = [part.value for part in (*app.header, *app.markdown, *app.caption, *app.warning, *app.info, *app.success)]
    return " ".join(parts).replace("\\", "").replace("\u2060", "")


def tour(method):
    """All that the tabs say, by tab."""
    found = {}
    for page, key in (("results", "results"), ("next_steps", "steps")):
        app = visit(page)
        for title in [tab.label for tab in app.tabs]:
            app.session_state[f"{key}-{method}"] = title
            found[title] = said(app.run())
    return found


def saved(frame, *specs):
    project = Workspace(SECRET).add(frame.to_csv(index=False).encode(), Saved(name="mine.csv"))
    for spec in specs:
        project.set_spec(spec)
        project.runs.add(dumps(train(project.table, spec)), "A run")
    return project


def reports(rows, marked):
    x = np.random.default_rng(0).normal(size=rows).round(3)
    return pd.DataFrame({"x": x, "reported": np.where((x > 0) & (np.cumsum(x > 0) <= marked), "yes", "")})


def test_every_tab_with_answers(case):
    table, run, truth = case
    run = replace(run, measured=None)  # a complete column of true labels would outrank the answers
    project = Workspace(SECRET).add((FOLDER / table.name).read_bytes(), Saved(name=table.name))
    rows = Review(run.fit).sample(100)
    given = from_values(run.model.classes, rows, ~truth[rows] if truth.shape[1] == 1 else np.roll(truth[rows], 1, 1))
    project.runs.annotate(project.runs.add(dumps(run), "A run").id, answers=given)
    tabs = tour(run.spec.method)
    assert "Feasible" not in tabs["Scores"]
    assert "contradict the assumptions" in tabs["Scores"]
    assert run.kind.wording.finds_text in said(visit("use"))
    assert "rests on them alone" in said(visit("check"))


def test_an_uploaded_run_shows_what_it_can(trained):
    run = trained("mil")[1]
    Workspace(SECRET).create()
    Workspace(SECRET).uploaded_runs.add(dumps(run), "A file")
    tabs = tour("mil")
    brief = run.verdict().brief
    assert all(part in tabs["Scores"] for part in (brief.headline, brief.everyday, brief.hinge, brief.step.value))
    assert run.kind.wording.finds_text in said(visit("use"))
    assert "which this part needs" in said(visit("check"))


@pytest.mark.parametrize("preset", ["quick", "published"])
def test_a_tiny_table_has_too_few_labels(preset):
    saved(reports(24, 5), replace(QUICK, settings=Settings(preset=preset, rounds=3)))
    assert all("Too few labels" in text for text in tour("pu").values())


def test_a_give_away_can_be_put_back():
    frame = reports(400, 100)
    name = "*by* :red[x]"
    project = saved(frame.assign(**{name: frame.reported.map({"yes": "desk", "": ""})}), QUICK)
    app = visit("results")
    assert "To learn from it anyway" in said(app)
    app.session_state["results-pu"] = "Columns"
    assert any(r"\*by\*" in part.value for part in app.run().markdown)
    app.session_state["results-pu"] = "Columns"
    app.button(key="back-0").click().run()
    assert project.spec.keep == (name,)


def test_compare_lists_what_differs():
    project = saved(reports(400, 100), QUICK)
    assert "one run so far" in said(visit("compare"))
    project.runs.add(dumps(train(project.table, replace(QUICK, settings=Settings(preset="quick", prior=0.5)))), "More")
    table = visit("compare").table[0].value.set_index("")
    assert table.loc["Prior"].tolist() == ["not set", r"0\.5"]
    assert "Preset" not in table.index


def test_trusted_labels_and_the_table_s_answers_reach_the_next_run():
    frame = reports(400, 100)
    truth = np.where(frame.x > 0, "yes", "no")
    project = saved(
        frame.assign(trusted=np.where(frame.index % 20 == 0, truth, "")), replace(QUICK, ignore=("trusted",))
    )
    [first] = project.runs.all()
    run = project.runs.open(first)
    rows = run.rows_to_check(12).order
    given = from_values(run.model.classes, rows, truth[rows, None] == "yes")
    TableAnswers.for_run(project, run).change(given, first.id)

    assert "true labels of 20 rows" in said(visit("labels").multiselect(key="known-columns").select("trusted").run())
    next(button for button in visit("train").button if button.label == "Train").click().run()
    assert QUEUE.find(Workspace(SECRET).id, training_key(project.id)).finished.wait(90)
    later = project.runs.open(project.runs.all()[0])
    assert (later.answers, len(later.known.rows)) == (given, 20)
    assert "trusted" not in later.model.features.columns
