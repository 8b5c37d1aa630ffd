"""A second file: its keys, its columns, its rows, and the same again from saved work and the command line."""

import shlex

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from msgspec.structs import replace

from weakcore import InputError, Settings, Spec, load_run, match_file, read_table, save_run, train
from weakcore.cli.main import main
from weakcore.errors import OutOfDate
from weakcore.marking.second_file import suggest_use
from weakcore.runs.command import repeat_command
from weakcore.runs.inputs import fit_inputs, read_labels
from weakcore.storage.project import Project, Saved
from weakcore.storage.second_files import add_second_file, remove_last_file
from weakcore.storage.workspace import Workspace
from weakcore.tables.join.second_file import type_second_file
from weakcore.tables.options import ReadOptions
from weakcore.tables.reading import read_cells

KNOWN = Spec(method="pu", label=("in_fraud",), settings=Settings(preset="quick"))


def read(content, name="fraud.csv"):
    text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    return read_table(text.encode(), name)


def customers(rows=400, first=0, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "customer": [f"{number:06}" for number in range(first, first + rows)],
            "visits": rng.integers(0, 40, rows),
            "weight": rng.uniform(1, 3, rows).round(2),
            "country": rng.choice(["DE", "FR", "US"], rows),
            "joined": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")).strftime("%F"),
            "plan": rng.choice(["basic", "plus"], rows),
        }
    )


def test_keys_are_accounted_for_before_anything_changes():
    table = read("id,x\n007,1\nAB-01,2\nc 3,3\nd,4\nD,5\ne,6\ne,7\n,8\n9,9\n", "all.csv")
    match = match_file(table, read("ref,why\n7,a\nab-1,b\nC3,c\nｄ,d\ne,e\ne,f\nzz,g\n,h\n9.0,i\n"), "id", "ref")
    keys = match.keys.set_index("key")
    assert keys.matched.to_dict() == {"7": 1, "ab-1": 1, "C3": 1, "ｄ": 0, "e": 1, "zz": 0, "9.0": 1}
    assert keys.index[keys.written_differently].tolist() == ["7", "ab-1", "C3", "ｄ"]
    assert keys.loc["e", ["rows_in_file", "rows_in_table"]].tolist() == [2, 2]
    said = "\n".join(match.describe())
    for words in ("5 of the 7 keys", "'7' and '007'", "several ways (1 key)", "table (1 key): 'zz'", "not used: 1 row"):
        assert words in said
    assert match.joined.cells("why").fillna("").tolist() == ["a", "b", "c", "", "", "e|f", "e|f", "", "i"]
    assert list(table.frame) == ["id", "x"]
    assert "zz" not in " ".join(match.joined.notes)
    exact = match_file(table, match.file, "id", "ref", exact=True)
    assert exact.matched_rows.tolist() == [5, 6, 8]
    assert exact.file.cells("ref")[exact.missing_rows].tolist() == ["zz"]


def test_the_key_is_suggested_by_its_values_and_not_fooled_by_counters_or_flags():
    table = customers().assign(row=np.arange(400) + 1000, active=np.arange(400) % 2)
    fraud = pd.DataFrame({"case": np.arange(30) + 5000, "active": np.arange(30) % 2, "who": np.arange(30) * 11})
    join = match_file(read(table), read(fraud)).join
    assert (join.key, join.file_key) == ("customer", "who")
    assert match_file(read(table), read(fraud.assign(customer=np.arange(30) + 1))).join.file_key == "who"
    with pytest.raises(InputError, match="Say which column"):
        match_file(read(table), read(fraud[["case", "active"]]))
    with pytest.raises(InputError, match="No key of fraud"):
        _ = match_file(read(table), read(fraud), "customer", "case").joined


def test_a_bare_list_of_ids_loses_none_to_the_header(tmp_path):
    table = pd.DataFrame({"customer": [f"C{number}" for number in range(50)], "x": np.linspace(0, 1, 50)})
    for text in ("C3\nC9\nC30\n", "known\nC3\nC9\nC30\n"):
        (tmp_path / "known.txt").write_text(text)
        assert match_file(table, tmp_path / "known.txt").matched_rows.tolist() == [3, 9, 30]


def test_nothing_of_the_second_file_is_learned_from_nor_its_key():
    table = pd.concat([customers(40)] * 3, ignore_index=True)
    fraud = table[:10].assign(loss=np.arange(10), plan="closed")
    joined = match_file(table, read(fraud), "customer").joined
    assert {"in_fraud", "loss", "plan (fraud)"} <= set(joined.joins[0].columns)
    assert "country (fraud)" not in joined.frame
    frame, _, groups, _ = fit_inputs(joined, KNOWN)[:4]
    assert list(frame) == list(table)[1:]
    assert groups.tolist() == list(range(40)) * 3
    assert "loss" in fit_inputs(joined, replace(KNOWN, keep=("loss",))).frame
    as_truth = fit_inputs(joined, Spec(method="pu", label=("plan",), truth=("in_fraud",)))
    assert "customer" in as_truth.frame and as_truth.groups is None


@pytest.mark.parametrize(
    ("name", "columns", "method", "used", "n_labels"),
    [
        ("fraud.csv", {"lot": range(30), "kind": ["card", "loan"] * 15}, "pu", "in_fraud", 120),
        ("cases.csv", {"id": range(500, 530), "bad": ["yes", "no", "no"] * 10, "by": "Kim"}, "pu", "bad", 10),
        ("results.csv", {"lot": range(60), "failed": ["yes", "no"] * 30}, "mil", "failed", 30),
        ("long.csv", {"lot": [*range(30)] * 2, "tag": ["red", "big", "old", "new"] * 15}, "lcforest", "tag", 120),
        ("sets.csv", {"lot": range(60), "candidates": ["a|b", "b|c", "c"] * 20}, "pll", "candidates", 240),
        ("checked.csv", {"lot": range(30), "true_fraud": ["yes", "no"] * 15}, "truth", "true_fraud", None),
    ],
)
def test_what_a_file_holds_is_suggested_and_read(name, columns, method, used, n_labels):
    table = pd.DataFrame({"lot": np.arange(240) % 60, "id": np.arange(240) + 500, "x": np.linspace(0, 1, 240)})
    joined = match_file(table, read(pd.DataFrame(columns), name)).joined
    assert suggest_use(joined) == (method, (used,))
    if n_labels:
        spec = Spec(method=method, label=(used,), bag="lot" if method == "mil" else None)
        assert read_labels(joined, spec).labels.n_labels == n_labels


def test_appended_rows_keep_their_values_whichever_way_their_file_writes_them():
    table, others = customers(), customers(60, first=9000, seed=1)
    german = others.assign(joined=pd.to_datetime(others.joined).dt.strftime("%d.%m.%Y")).rename(columns=str.upper)
    text = pd.concat([german, german[:5]]).to_csv(index=False, sep=";", decimal=",")
    joined = match_file(read(table), read(text), append=True).joined
    expected = read(pd.concat([table, others])).frame
    pd.testing.assert_frame_equal(joined.frame[list(table)], expected, check_dtype=False)
    assert joined.joins[0].giveaways == {} and joined.joins[0].columns == ("in_fraud",)
    assert read_labels(joined, KNOWN).labels.is_marked.tolist() == [False] * 400 + [True] * 60
    assert joined.row_ids[399:402].tolist() == [401, 10**9 + 2, 10**9 + 3]


def test_columns_that_tell_appended_rows_apart_are_not_learned_from():
    others = customers(60, first=9000, seed=1)
    others = others.assign(weight=others.weight * 1000, country=others.country + "A", visits=others.visits // 4 + 30)
    others = others.assign(joined=others.joined.str.replace("202", "201")).drop(columns="plan")
    joined = match_file(read(customers()), read(others), append=True).joined
    assert set(joined.joins[0].giveaways) == {"weight", "country", "joined", "plan"}
    assert list(fit_inputs(joined, KNOWN).frame) == ["visits"]
    with pytest.raises(InputError, match="lacks most"):
        match_file(read(customers()), read(others[["customer", "visits"]]), append=True)


@pytest.fixture
def files(tmp_path, monkeypatch):
    table = customers()
    others = customers(80, first=9000, seed=1)
    fraud = pd.concat([table[table.visits > 30][::2], others[others.visits > 30]])
    table.to_csv(tmp_path / "all.csv", index=False)
    fraud.assign(customer=fraud.customer.astype(int)).to_csv(tmp_path / "fraud.csv", index=False, sep=";")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_repeat_command_joins_again(files, capsys):
    run = train(match_file("all.csv", "fraud.csv", append=True).joined, KNOWN)
    save_run(run, files / "first")
    assert load_run(files / "first").left_out == {"customer": "The labels were joined by it."}
    command = repeat_command(load_run(files / "first"))
    assert "--join fraud.csv --key customer --append" in command
    assert main([*shlex.split(command)[1:], "--out", "second"]) == 0
    assert np.array_equal(load_run(files / "second").probability, run.probability)
    assert "leading zeros" in capsys.readouterr().err

    assert main(["match", "all.csv", "--join", "fraud.csv", "--exact-keys", "--out", "keys.csv"]) == 2
    assert "Not matched, though they differ" in capsys.readouterr().out
    assert not pd.read_csv("keys.csv").matched.any()
    assert main(["match", "all.csv", "--join", "fraud.csv", "--out", "fraud.csv"]) == 2
    assert main(["match", "all.csv", "--join", "fraud.csv", "--file-option", "colour=red"]) == 2


def join_to(workspace, project, append):
    cells = read_cells("fraud.csv")
    match = match_file(project.table, type_second_file(project.table, "fraud.csv", cells), append=append)
    return add_second_file(workspace, project, match.join, cells, training=False)


def test_a_join_is_saved_with_marks_on_its_rows_and_can_be_taken_away(files):
    workspace = Workspace("secret")
    project = workspace.add((files / "all.csv").read_bytes(), Saved(name="all.csv"))
    before = project.target
    assert join_to(workspace, project, append=True) is project
    with pytest.raises(OutOfDate, match="second file"):
        project.check(before)
    project.set_spec(spec := replace(KNOWN, edits={3: ("1",), 402: ()}))
    again = Project(project.folder)
    assert again.spec == spec and again.table.frame.equals(project.table.frame) and len(again.table.frame) > 402

    for other in (remove_last_file(workspace, project, False), workspace.reread(project, ReadOptions(header_row=1))):
        assert other is not project and project.spec == spec
        assert other.spec.edits == {3: ("1",)} and other.table.frame.shape == (400, 6)


def test_runs_keep_their_rows(files):
    workspace = Workspace("secret")
    project = workspace.add((files / "all.csv").read_bytes(), Saved(name="all.csv"))
    project.runs.add(b"run", "First")
    assert join_to(workspace, project, append=False) is project
    longer = join_to(workspace, project, append=True)
    assert len(project.table.frame) == 400 < len(Project(longer.folder).table.frame)


def test_saved_work_opens_after_the_file_with_its_time_column_is_taken_away(files):
    workspace = Workspace("secret")
    project = workspace.add((files / "all.csv").read_bytes(), Saved(name="all.csv"))
    join_to(workspace, project, append=False)
    spec = replace(KNOWN, time="in_fraud", group="in_fraud", ignore=("plan", "in_fraud"))
    project.save(replace(project.saved, method="pu", specs={"pu": spec}, before_what_if={"pu": spec}))
    again = Project(remove_last_file(workspace, project, False).folder)
    assert again.spec == again.saved.before_what_if["pu"] == replace(KNOWN, label=(), ignore=("plan",))


def test_arrow_tables_are_joined_as_pandas_frames_are():
    table, file = customers(20), customers(20)[["customer"]].head(3)
    joined = match_file(pa.table(table), pa.table(file)).joined
    pd.testing.assert_frame_equal(joined.frame, match_file(table, file).joined.frame)
