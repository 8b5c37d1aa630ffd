"""Two tabs click at random, with reloads and deletions. Nothing may fail, or change a table that was not acted on."""

import os
import random

import pytest
from msgspec.structs import replace

from tests.app.test_pages import FRAME, SECRET, X, open_page
from tests.app.test_stale_tabs import SPEC
from weakcore.labels import KINDS
from weakcore.runs.train import train
from weakcore.storage.archive import dumps
from weakcore.storage.project import Saved
from weakcore.storage.workspace import Workspace

PAGES = ["data", "labels", "train", "results", "check", "use", "compare", "score", "saved"]
STEPS = 40
SEEDS = range(int(os.environ.get("WEAKCORE_CLICK_SEEDS", "1")))
SLOW_BUTTONS = ("Train", "Try it")
"""They start a job or open a large sample."""
TABLE = FRAME.assign(truth=(X > 0) * 1)


@pytest.fixture(scope="module")
def run_file():
    return dumps(train(TABLE, replace(SPEC, settings=replace(SPEC.settings, target=0.8))))


def add_table(run_file):
    project = Workspace(SECRET).add(TABLE.to_csv(index=False).encode(), Saved(name="a.csv"))
    project.set_spec(SPEC)
    return project, [project.runs.add(run_file, "Quick").id for _ in range(2)]


def saved_work(workspace):
    """What the user has set. A run's own copy of the answers is left out: it catches up as the run is opened."""
    return {
        project.id: (
            project.saved,
            project.answers_path.exists() and project.answers_path.read_bytes(),
            {notes.id: (notes.threshold, notes.target) for notes in project.runs.all()},
        )
        for project in workspace.projects()
    }


def operate(app, rng, run_ids):
    """Work one of the page's controls. Returns its key."""
    buttons = [one for one in app.button if not one.label.startswith(SLOW_BUTTONS)]
    choices = [one for one in (*app.selectbox, *app.radio) if one.options]
    controls = [one for one in (*buttons, *choices, *app.toggle) if not one.disabled]
    if not controls:
        return ""
    control = rng.choice(controls)
    if control.type == "button":
        control.click()
    elif control.type == "toggle":
        control.set_value(not control.value)
    else:
        known = [*control.options, *KINDS, *run_ids]
        if values := [value for value in known if is_offered(control, value)]:
            control.set_value(rng.choice(values))
    return control.key or ""


def is_offered(control, value):
    """AppTest knows the options only as they are shown."""
    try:
        return control.format_func(value) in control.options
    except KeyError, TypeError, ValueError, AttributeError:
        return False


@pytest.mark.parametrize("seed", SEEDS)
def test_two_tabs_clicking_at_random(run_file, seed):
    rng, workspace = random.Random(seed), Workspace(SECRET)
    run_ids = [run_id for _ in range(4) for run_id in add_table(run_file)[1]]
    tabs = [open_page("labels"), open_page("results")]
    for step in range(STEPS):
        tab, action = rng.randrange(2), rng.choices(["click", "go", "reload", "delete"], [10, 5, 1, 1])[0]
        app, key = tabs[tab], ""
        shown = app.session_state.get("shown")
        if action == "delete" and len(workspace.ids()) > 1 and shown and shown.project_id in workspace.ids():
            runs = workspace.open(shown.project_id).runs
            if runs.all() and rng.random() < 0.5:
                runs.delete(runs.all()[0].id)
            else:
                workspace.delete(shown.project_id)
        before = saved_work(workspace)
        if action == "reload":
            app = tabs[tab] = open_page(rng.choice(PAGES))
        elif action == "go":
            app.switch_page(f"pages/{rng.choice(PAGES)}.py").run()
        else:
            key = operate(app, rng, run_ids)
            app.run()
        assert not app.exception, (step, action, key)

        after = saved_work(workspace)
        for project_id, (saved, answers, runs) in before.items():
            is_named = key.removeprefix("confirm-") in (project_id, *runs)
            is_shown = action in ("click", "delete") and shown and shown.project_id == project_id
            assert is_named or is_shown or after.get(project_id) == (saved, answers, runs), (step, action, key)
