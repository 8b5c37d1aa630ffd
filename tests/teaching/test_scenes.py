import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from weakcore.teaching.film import Film
from weakcore.teaching.scene import GRID, Scene, choices
from weakcore.teaching.studio import Studio
from weakcore.teaching.toys import TOYS

FAST = "method=lcforest&preset=quick"


@pytest.mark.parametrize("method", TOYS)
def test_every_value_of_every_control_survives_a_link(method):
    for name, values in choices(method).items():
        for value in values:
            scene, wrong = Scene.read({"method": method, name: value})
            assert not wrong and dict(scene.controls)[name] == value
            assert Scene.read(scene.query) == (scene, [])


@pytest.mark.parametrize("text", ["", "nan", "inf", "-1", "7", "0.123", "1e999", "<b>", "0.2,0.3"])
def test_a_wrong_value_is_named_and_the_rest_is_kept(text):
    scene, wrong = Scene.read({"method": "pll", "noise": text, "extra": "0.50", "prior": "0.3"})
    assert (scene, wrong) == (Scene.of("method=pll&extra=0.5"), ["noise", "prior"])


def test_an_unknown_method_is_named():
    assert Scene.read({"method": "svm"}) == (Scene.of(""), ["method"])


@pytest.mark.parametrize("method", TOYS)
def test_every_control_changes_the_experiment_and_its_ends_can_be_drawn(method):
    usual = Scene.of(f"method={method}").experiment()
    assert usual.table.equals(Scene.of(f"method={method}").experiment().table)
    for name, values in choices(method).items():
        for value in {values[1], values[-1]} - {values[0]}:
            moved = Scene.read({"method": method, name: value})[0].experiment()
            assert moved.spec != usual.spec or not moved.table.equals(usual.table), name
            assert np.abs(Film(moved).opening()["xy"]).max() < 1


def test_a_film_ends_with_the_model_that_the_engine_returns():
    film = Film(Scene.of(FAST).experiment())
    run = film.shoot()
    assert [still.finished for still in film.stills] == [False] * len(run.fit.layers) + [True]
    view = film.stills[-1].views["weak"]
    surface = np.frombuffer(view.surface, np.uint8).reshape(GRID**2, -1) / 255
    assert surface == pytest.approx(run.model.probability(film.experiment.probe), abs=0.002)
    assert view.scores == run.true_scores


def test_a_scene_is_shot_once_and_kept_until_newer_ones_crowd_it_out():
    studio, scene = Studio(keep=2), Scene.of(FAST)
    first = studio.watch("ann", scene)
    assert studio.watch("ben", scene).film is first.film
    assert first.job.finished.wait(60) and first.job.status == "done"
    assert studio.watch("ann", Scene.of(f"{FAST}&seed=2")).job.finished.wait(60)
    assert studio.watch("ann", scene).film is first.film
    for seed in (3, 4):
        assert studio.watch("ann", Scene.of(f"{FAST}&seed={seed}")).job.finished.wait(60)
    again = studio.watch("ann", scene)
    assert again.film is not first.film and again.job.finished.wait(60)
    assert again.film.stills == first.film.stills


def test_moving_on_cancels_a_film_unless_somebody_else_watches_it():
    studio, slow = Studio(), Scene.of("method=pll")
    shared = studio.watch("ann", slow)
    studio.watch("ben", slow)
    next_one = studio.watch("ann", Scene.of(FAST))
    assert shared.job.active
    studio.watch("ben", Scene.of(FAST))
    assert shared.job.finished.wait(60) and shared.job.status == "cancelled"
    assert next_one.job.finished.wait(60) and next_one.job.status == "done"


def test_a_new_film_does_not_wait_for_older_ones_to_end():
    studio, quick = Studio(), Scene.of(FAST)
    older = [studio.watch(f"pupil {seed}", Scene.of(f"method=pll&seed={seed}")) for seed in range(1, 6)]
    assert studio.watch("late", quick).job.finished.wait(60)
    assert all(showing.job.active for showing in older)
    for seed, showing in enumerate(older, 1):
        studio.watch(f"pupil {seed}", quick)
        assert showing.job.finished.wait(60)


def test_a_scene_that_cannot_be_learned_gives_the_engines_reason():
    job = Studio().watch("ann", Scene.of("method=mil&size=30&share=0.4")).job
    assert job.finished.wait(60) and "No bag is negative" in job.error


def test_the_start_page_loads_nothing_heavy():
    code = """
import sys, threading
from streamlit.testing.v1 import AppTest
from pages.shared import shell
shell._warm_up = threading.Thread()
app = AppTest.from_file(sys.argv[1], default_timeout=60)
app.session_state["visitor"] = "0" * 64
app.run()
assert not app.exception and app.subheader[0].value == "What labels do you have?"
print(*{"pandas", "sklearn", "lightgbm", "weakcore.charts.theme"} & set(sys.modules))
"""
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", code, root / "app.py"], cwd=root, capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr
