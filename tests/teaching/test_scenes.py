import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from weakcore.errors import Cancelled, InputError
from weakcore.runs.train import train
from weakcore.teaching.animation import Animation
from weakcore.teaching.scene import GRID, Scene, choices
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
            assert np.abs(Animation(moved).setup()["xy"]).max() < 1


def marks_from_left_to_right(**controls):
    """(seeds, positives)"""
    marks = []
    for seed in range(1, 21):
        animation = Animation(Scene.read(controls | {"seed": seed})[0].experiment())
        positive, x = animation.truth[:, 0], animation.experiment.table["x"].to_numpy()
        marks.append(animation.labels.naive_labels[positive, 0][np.argsort(x[positive])])
    return np.array(marks)


@pytest.mark.parametrize(
    "labelled, bias, favour, marked_share",
    [(0.95, 0.9, 1, 0.1), (0.25, 0.6, 1, 0.25), (0.95, 0, 15, 0.35), (0.3, 0, 15, 0.3), (0.5, 0.5, 4, 0.27)],
)
def test_a_bias_is_applied_as_it_is_shown_and_a_share_that_gives_way_is_named(labelled, bias, favour, marked_share):
    sliders = {"labelled": labelled, "bias": bias, "favour": favour}
    marks = marks_from_left_to_right(**sliders)
    within_reach, beyond = np.split(marks, [round((1 - bias) * marks.shape[1])], axis=1)
    left, right = np.array_split(within_reach, 2, axis=1)
    assert not beyond.any()
    assert left.mean() / right.mean() == pytest.approx(favour**0.5, rel=0.15)
    assert marks.mean() == pytest.approx(marked_share, abs=0.01)
    conflict = TOYS["pu"].conflict(sliders)
    assert f"only {marked_share:.0%} of" in conflict if marked_share < labelled else not conflict


def test_an_animation_ends_with_the_model_that_the_engine_returns():
    animation = Animation(Scene.of(FAST).experiment())
    animation.record()
    run = train(animation.experiment.table, animation.experiment.spec)
    assert [snapshot.finished for snapshot in animation.snapshots] == [False] * len(run.fit.layers) + [True]
    view = animation.snapshots[-1].models["weak"]
    surface = np.frombuffer(view.surface, np.uint8).reshape(GRID**2, -1) / 255
    assert surface == pytest.approx(run.model.probability(animation.experiment.probe), abs=0.002)
    assert view.scores == run.true_scores


def test_viewers_of_one_scene_share_one_training(monkeypatch):
    trainings = []
    monkeypatch.setattr("weakcore.teaching.animation.train", lambda *args: trainings.append(1) or train(*args))
    animation = Animation(Scene.of(FAST).experiment())
    with ThreadPoolExecutor(3) as viewers:
        list(viewers.map(animation.record, [None] * 3))
    assert animation.complete and len(trainings) == 1


def test_when_the_first_viewer_moves_on_the_next_sees_the_whole_animation():
    class AfterOneSnapshot(threading.Event):
        def is_set(self):
            return bool(interrupted.snapshots)

    whole, interrupted = (Animation(Scene.of(FAST).experiment()) for _ in range(2))
    whole.record()
    with pytest.raises(Cancelled):
        interrupted.record(AfterOneSnapshot())
    assert 0 < len(interrupted.snapshots) < len(whole.snapshots) and not interrupted.complete
    interrupted.record()
    assert interrupted.snapshots == whole.snapshots


def test_a_scene_that_cannot_be_learned_gives_the_engines_reason():
    with pytest.raises(InputError, match="No bag is negative"):
        Animation(Scene.of("method=mil&size=30&share=0.4").experiment()).record()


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
