"""The list of finds: what is on it, how many are right, and the files that it becomes."""

import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from benchmarks.lists import list_coverage, simulated_run
from weakcore import InputError, Settings, Spec, make_list, match_file, save_run, suggest_rules, train
from weakcore.analysis.beliefs import Beliefs
from weakcore.analysis.ranked_list import Ranking, list_rows
from weakcore.cli.main import main
from weakcore.labels import KINDS


def test_a_list_has_only_new_finds_beside_their_own_cells(case):
    table, run, truth = case
    found = make_list(run, table, top=60)
    rows, classes, chance = found.listing
    assert run.kind.finds(run.fit.labels, Beliefs(run).belief)[rows, classes].all()
    assert (np.diff(chance) < 0.002).all()
    assert np.array_equal(list_rows(run, top=60).rows, rows)
    frame = found.frame
    assert frame.iloc[:, -table.frame.shape[1] :].equals(table.as_written(rows).reset_index(drop=True))
    assert (frame.reason_1 != "").mean() > 0.9
    assert f"say that {truth[rows, classes].sum()} are right" in found.describe()[-1]
    assert "reason_1" not in make_list(run, top=5).frame


@pytest.mark.parametrize("method", KINDS)
def test_expected_hits_are_near_the_truth_and_answer_to_a_precision(method):
    run, truth = simulated_run(method, "apart", 1000, 0, "quick")
    results = pd.DataFrame(list_coverage(run, truth))
    assert results.error.abs().max() < 0.15 and results.holds.mean() >= 0.75
    ranking = Ranking(Beliefs(run))
    hits = [ranking.curve.hits(size) for size in range(0, len(ranking), 37)]
    assert all(0 <= one.low <= one.value <= one.high <= 37 * k for k, one in enumerate(hits))
    assert [one.value for one in hits] == sorted(one.value for one in hits)
    size = ranking.size_for(precision=0.9)
    assert ranking.curve.hits(size).value >= 0.9 * size - 0.5
    assert size == len(ranking) or ranking.curve.hits(size + 20).value < 0.9 * (size + 20)


@pytest.mark.parametrize("answers", [["yes"], ["yes", "no"]])
def test_rows_whose_true_label_is_known_are_no_new_finds(answers):
    rng = np.random.default_rng(0)
    truth = rng.random(1500) < 0.3
    words = pd.Series(np.where(truth, "yes", "no"))
    known = words.where(words.isin(answers) & (rng.random(1500) < 0.4))
    frame = pd.DataFrame({"x": rng.normal(5 * truth), "seen": truth & (rng.random(1500) < 0.4), "known": known})
    spec = Spec(method="pu", label=("seen",), known=("known",), settings=Settings(preset="quick", marking="random"))
    found = make_list(train(frame, spec), top=400)
    assert known[found.listing.rows].isna().all()
    assert abs(found.hits.value - truth[found.listing.rows].sum()) < 45


def test_complete_labels_promise_no_finds():
    x = np.random.default_rng(0).normal(size=400)
    frame = pd.DataFrame({"x": x, "seen": (x > 0.5).astype(int)})
    settings = Settings(preset="quick", prior=frame.seen.mean(), marking="random")
    run = train(frame, Spec(method="pu", label=("seen",), keep=("x",), settings=settings))
    assert make_list(run, frame, top=100).hits.value <= 2
    assert make_list(run, pa.table(frame), top=5).frame.equals(make_list(run, frame, top=5).frame)
    assert suggest_rules(run, pa.table(frame)) == []
    empty = make_list(run, frame, precision=0.8)
    assert len(empty) == 0 and pd.read_excel(io.BytesIO(empty.to_file("a.xlsx")), engine="openpyxl").shape == (0, 8)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("list"), np.random.default_rng(0)
    fraud = rng.random(600) < 0.25
    table = pd.DataFrame(
        {"id": [f"{n:05}" for n in range(600)], "=SUM(A1)": rng.normal(4 * fraud).round(2), "rank": "=1+1"}
    )
    table.to_csv(folder / "all.csv", index=False)
    table.id[fraud & (rng.random(600) < 0.5)].to_csv(folder / "fraud.csv", index=False)
    joined = match_file(folder / "all.csv", folder / "fraud.csv").joined
    run = train(joined, Spec(method="pu", label=("in_fraud",), settings=Settings(preset="quick")))
    save_run(run, folder / "run")
    return folder, run, table


def test_the_command_writes_files_in_which_text_stays_text(saved, capsys, monkeypatch):
    folder, run, table = saved
    monkeypatch.chdir(folder)
    assert main(["list", "run", "all.csv", "--top", "40", "--out", "list.xlsx", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    book = openpyxl.load_workbook("list.xlsx")
    header, *rows = book["List"].rows
    assert [cell.value for cell in header[:4]] == ["weakcore_rank", "row", "chance", "reason_1"]
    assert [row[6].value for row in rows] == table.id[list_rows(run, 40).rows].tolist()
    assert all(cell.data_type != "f" for row in book["List"] for cell in row)
    assert rows[0][3].value.startswith("=SUM(A1) is ") and rows[0][2].number_format == "0%"
    assert header[0].font.bold and book["List"].freeze_panes == "A2"
    assert book["About"]["A1"].value == f"Of these 40, about {printed['hits']['value']} should be right."

    assert main(["list", "run", "all.csv", "--precision", "0.8", "--out", "list.csv"]) == 0
    listed = pd.read_csv("list.csv", dtype=str)
    assert listed.reason_1[0].startswith("'=SUM") and listed.in_fraud.isna().all()
    assert main(["list", "run", "all.csv", "--out", "fraud.csv"]) == 2


def test_another_table_or_a_bad_choice_is_refused(saved, tmp_path):
    folder, run, table = saved
    table[::-1].to_csv(tmp_path / "all.csv", index=False)
    for given, choice, why in [
        (tmp_path / "all.csv", {}, "Put that file beside"),
        (table, {}, "Join it again"),
        (match_file(table[::-1], folder / "fraud.csv").joined, {}, "another order"),
        (match_file(table[1:], folder / "fraud.csv").joined, {}, "has 599 rows"),
        (None, {"top": 0}, "whole number"),
        (None, {"precision": 80}, "between 0 and 1"),
        (None, {"top": 5, "precision": 0.5}, "not both"),
    ]:
        with pytest.raises(InputError, match=why):
            make_list(run, given, **choice)
