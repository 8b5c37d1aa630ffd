import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from benchmarks.tasks import make_task
from weakcore import InputError, Settings, Spec, load_run, save_run, score_table, train
from weakcore.events import Layer, Point
from weakcore.findings import Subsampled
from weakcore.labels import KINDS
from weakcore.learners.families import family_of
from weakcore.runs.inputs import read_known, read_labels
from weakcore.storage.archive import VERSION, dumps, loads
from weakcore.tables.table import Table

FIXTURES = Path(__file__).parent / "run_files"
RELEASED_METHODS = sorted(path.stem.removesuffix("-v1") for path in FIXTURES.glob("*-v1.weakcore"))


def table_and_spec(method, rows=240, seed=0, **options):
    task = make_task(method, rows, seed, apart=3)
    frame = pd.concat([task.frame.round(3), KINDS[method].as_columns(task.labels)], axis=1)
    frame["id"] = [f"row-{i:04d}" for i in range(rows)]
    frame["colour"] = np.random.default_rng(seed).choice(["red", "blue", None], rows)
    frame["truth"] = task.labels.target.spell(task.truth, task.labels.classes)
    chosen = Settings(**{"preset": "quick", "rounds": 3, "trees": 4} | options)
    marks = KINDS[method].as_marks(task.labels)
    return frame, Spec(method=method, label=marks.label, truth=("truth",), bag=marks.bag, settings=chosen)


@pytest.mark.parametrize("method", KINDS)
def test_true_labels_change_no_prediction(method):
    frame, spec = table_and_spec(method, preset="best")
    run = train(frame, spec)
    scrambled = train(frame.assign(truth=frame["truth"].sample(frac=1, random_state=0).to_numpy()), spec)
    without = train(frame.drop(columns="truth"), structs.replace(spec, truth=()))
    for other in (scrambled, without):
        np.testing.assert_array_equal(other.probability, run.probability)
        assert other.fit.evaluation == run.fit.evaluation
    assert scrambled.true_scores != run.true_scores and not without.true_scores
    assert set(run.model.features.columns) == {*(f"x{j}" for j in range(8)), "colour"}
    assert list(run.model.features.left_out) == ["id"]


@pytest.mark.parametrize("method", KINDS)
def test_curves_have_a_point_a_step_for_each_model_even_with_partly_blank_truth(method):
    frame, spec = table_and_spec(method)
    events = []
    run = train(frame.assign(truth=frame["truth"].astype(str).where(frame.index % 3 > 0)), spec, events.append)
    points = [event for event in events if isinstance(event, Point)]
    assert points == list(run.points)
    n_steps = len(run.fit.layers) or 3  # a cascade ends early at a layer that doesn't help
    assert n_steps > 1
    assert [(p.step, p.role) for p in points] == [
        (s, role) for s in range(1, n_steps + 1) for role in ("weak", "ordinary", "supervised")
    ]
    assert all(set(p.estimated) == set(run.kind.scores.metrics) and run.evaluation.headline in p.true for p in points)
    layers = [event for event in events if isinstance(event, Layer)]
    assert len(layers) == len(run.fit.layers) == (n_steps if method == "lcforest" else 0)


@pytest.mark.parametrize("method", KINDS)
def test_weak_labels_can_be_made_from_true_ones(method):
    frame, spec = table_and_spec(method)
    labels, truth = read_labels(Table.from_frame(frame), structs.replace(spec, label=(), bag=None, weaken={}))
    naive = labels.naive_labels
    adds, loses = bool((naive > truth.values).any()), bool((naive < truth.values).any())
    assert (adds, loses) == (method in ("pll", "mil", "noisy"), method in ("pu", "lcforest", "noisy"))


def test_a_long_cascade_starts_its_curve_with_a_first_look():
    run = train(*table_and_spec("lcforest", rows=4500, rounds=1))
    assert [point.step for point in run.points if point.role == "weak"] == [0, 1]
    assert run.points[0].true["micro_f1"] > 0.7


def test_how_label_columns_are_read():
    columns = {
        "pu": ["Yes", "no", "", " yes "],
        "sets": ["b|a", "", "c", "a"],
        "bag": list("xxyy"),
        "once": ["", "1", "0", ""],
    }
    table = Table.from_frame(pd.DataFrame(columns))
    positives = read_labels(table, Spec(method="pu", label=("pu",), edits={3: ()})).labels
    assert (positives.observed[:, 0].tolist(), positives.said_no.tolist()) == ([True, False, False, False], [1])
    sets = read_labels(table, Spec(method="pll", label=("sets",), edits={2: ("d",)})).labels
    assert sets.target.spell(sets.observed, sets.classes).tolist() == ["a|b", "a|b|c|d", "d", "a"]
    bags = read_labels(table, Spec(method="mil", label=("once",), bag="bag")).labels
    assert KINDS["mil"].summarise(bags).text == "2 bags of 2 rows: 1 positive, 1 negative"


@pytest.mark.parametrize("no", [[], ["no"]])
def test_a_known_label_that_is_missing_or_open_is_no_negative(no):
    cells = ["yes", "NA", "#N/A", "?", "pending", "unknown", None, *no]
    table = Table.from_frame(pd.DataFrame({"seen": np.arange(len(cells)) == 0, "known": cells}))
    spec = Spec(method="pu", label=("seen",), known=("known",), positive=("yes",))
    known = read_known(table, spec, read_labels(table, spec).labels)
    assert [cells[row] for row in known.rows] == ["yes", *no]


def test_one_yes_no_column_is_not_read_as_two_tags():
    table = Table.from_frame(pd.DataFrame({"sale": ["Yes", "no", ""], "ids": ["0|1", "0", "1"]}))
    with pytest.raises(InputError, match=r"'sale'.*one tag"):
        read_labels(table, Spec(method="lcforest", label=("sale",)))
    assert read_labels(table, Spec(method="lcforest", label=("ids",))).labels.classes == ("0", "1")


def test_a_long_table_is_sampled_says_so_and_is_scored_whole():
    frame, spec = table_and_spec("mil", rows=30_000)
    run = train(frame, spec)
    [finding] = [finding for finding in run.fit.evaluation.findings if isinstance(finding, Subsampled)]
    assert f"{run.fit.rows_used:,} of the 30,000 rows" in finding.text and run.fit.rows_used < 15_000
    others = np.setdiff1d(np.arange(30_000), run.fit.held_out.rows)
    np.testing.assert_allclose(run.probability[others], run.model.probability(frame.iloc[others]), atol=1e-5)


@pytest.mark.parametrize("preset", ["best", "quick"])
@pytest.mark.parametrize("method", KINDS)
def test_a_longer_table_gets_a_larger_sample(method, preset):
    labels = make_task(method, 1000, 0).labels
    budget = family_of(KINDS[method]).budgets[preset]
    shorter, longer = (budget.n_rows(labels.take(np.arange(rows) % 1000), 30) for rows in (100_000, 500_000))
    assert longer >= 2 * shorter


@pytest.mark.parametrize("preset", ["best", "quick", "published"])
@pytest.mark.parametrize("method", KINDS)
@settings(max_examples=1, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000))
def test_a_saved_run_loads_back_equal(method, preset, seed):
    frame, spec = table_and_spec(method, seed=seed, preset=preset)
    run = train(frame, spec)
    loaded = loads(dumps(run))
    np.testing.assert_array_equal(loaded.model.probability(frame), run.model.probability(frame))
    assert (loaded.spec, loaded.points, loaded.summary()) == (run.spec, run.points, run.summary())
    assert entries(dumps(loaded)) == entries(dumps(run))


@pytest.mark.parametrize(("given", "stored"), [(None, False), (True, "auto"), (3, "3")])
def test_every_way_to_choose_the_time_can_be_stored(given, stored):
    run = load_run(FIXTURES / "pu-v2.weakcore")
    spec = structs.replace(run.spec, time=given).tidied()
    assert loads(dumps(structs.replace(run, spec=spec))).spec.time == stored


def test_a_run_that_could_not_be_opened_again_replaces_no_file(tmp_path):
    run, path = load_run(FIXTURES / "pu-v2.weakcore"), tmp_path / "run"
    path.write_bytes(b"earlier")
    spec = structs.replace(run.spec, settings=Settings(grouping=0))
    with pytest.raises(InputError, match="grouping"):
        save_run(structs.replace(run, spec=spec), path)
    assert path.read_bytes() == b"earlier"


def entries(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize(("version", "subtotals"), [(1, "keep"), (2, None)])
@pytest.mark.parametrize("method", RELEASED_METHODS)
def test_released_files_still_predict_the_same(method, version, subtotals):
    path = FIXTURES / f"{method}-v{version}.weakcore"
    run, expected = load_run(path), pd.read_csv(path.with_suffix(".csv"))
    assert run.source.options.subtotals == subtotals
    np.testing.assert_allclose(run.model.probability(expected), expected.filter(like="expected"), atol=1e-4)
    assert run.points and run.verdict().text


def test_a_released_screened_run_keeps_its_threshold_and_scales():
    run, path = load_run(FIXTURES / "wide-v2.weakcore"), FIXTURES / "wide-v2.csv"
    expected = pd.read_csv(path).filter(like="expected_").rename(columns=lambda name: name.removeprefix("expected_"))
    pd.testing.assert_frame_equal(score_table(run, path), expected, atol=1e-4)


def test_foreign_and_newer_files_get_a_message():
    files = entries((FIXTURES / "pu-v1.weakcore").read_bytes())
    for data in (b"", b"id,label\n1,0\n", packed({"other.txt": b"x"}), packed(files)[:-40]):
        with pytest.raises(InputError, match="not a Weakcore run file"):
            loads(data)
    with pytest.raises(InputError, match="Upgrade Weakcore"):
        loads(packed(files | {"run.json": json.dumps({"format": "weakcore run", "version": 99})}))


def damage(files, rng):
    """Change one array's bytes or one value in the JSON, and keep the zip itself sound."""
    if rng.random() < 0.6:
        name = rng.choice([name for name, data in files.items() if data and name != "run.json"])
        data = np.frombuffer(files[name], np.uint8).copy()
        data[rng.integers(len(data), size=3)] = rng.integers(256, size=3)
        return files | {name: data.tobytes()}
    node = document = json.loads(files["run.json"])
    while True:
        key = rng.choice(list(node)) if isinstance(node, dict) else rng.integers(len(node))
        if not node[key] or not isinstance(node[key], dict | list) or rng.random() < 0.1:
            node[key] = [None, -1, 10**12, "x", [], {}][rng.integers(6)]
            return files | {"run.json": json.dumps(document)}
        node = node[key]


def fuzz(folder, version, n_tries):
    """Score each `<name>-v<version>.csv` with damaged copies of its run file, and print how many were refused."""
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30, 3 * 2**30))
    rng, refused = np.random.default_rng(0), 0
    for path in sorted(Path(folder).glob(f"*-v{version}.weakcore")):
        files, frame = entries(path.read_bytes()), pd.read_csv(path.with_suffix(".csv"))
        for _ in range(n_tries):
            try:
                assert len(score_table(loads(packed(damage(files, rng))), frame)) == len(frame)
            except InputError:
                refused += 1
    print(refused)


def n_refused(folder, version, n_tries):
    """In a process of its own, which has a cap on its memory and may crash."""
    script = f"import runpy; runpy.run_path({__file__!r})['fuzz']({str(folder)!r}, {version}, {n_tries})"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    return int(done.stdout)


needs_memory_cap = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")


@needs_memory_cap
def test_damaged_files_end_in_a_result_or_a_message():
    assert 100 < n_refused(FIXTURES, 1, 100) < 400


def run_with_every_part(method):
    """It has a text, a time and true labels to learn from, and so the records that no released version had."""
    frame, spec = table_and_spec(method)
    rng = np.random.default_rng(0)
    frame["note"] = [" ".join(rng.choice(list("abcdefghijkl"), 5)) for _ in frame.index]
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index, "D")
    frame["known"] = frame["truth"].where(frame.index % 3 == 0)
    run = train(frame, structs.replace(spec, time="day", known=("known",)))
    assert run.model.text and run.fit.timeline and run.model.correction and run.model.features.profile
    return run, frame


@needs_memory_cap
def test_damaged_files_of_todays_version_end_in_a_result_or_a_message(tmp_path):
    methods, n_tries = ("pu", "lcforest", "noisy"), 25  # the other kinds have no new record
    for method in methods:
        run, frame = run_with_every_part(method)
        save_run(run, path := tmp_path / f"{method}-v{VERSION}.weakcore")
        frame.head(20).to_csv(path.with_suffix(".csv"), index=False)
    assert 0.25 < n_refused(tmp_path, VERSION, n_tries) / (n_tries * len(methods)) < 1
