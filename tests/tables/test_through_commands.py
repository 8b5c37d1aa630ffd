"""What is said about a file holds from training to scoring, and files go back as they came."""

import shlex

import numpy as np
import pandas as pd
import pytest

from weakcore.cli.main import main
from weakcore.errors import InputError
from weakcore.features.columns import describe_columns
from weakcore.labels import KINDS
from weakcore.runs.command import repeat_command
from weakcore.runs.scoring import read_for
from weakcore.settings import Marks
from weakcore.storage.archive import load_run
from weakcore.tables.reading import ReadOptions, read_table

QUICK = ["--preset", "quick", "--rounds", "5"]


def lots():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"lot": np.arange(240) // 3, "line": rng.choice([10, 20, 30], 240), "x": rng.normal(size=240)})
    frame["dents"] = np.where(np.arange(240) % 4 == 3, "some", rng.integers(0, 5, 240).astype(str))
    frame["failed"] = (frame["x"] > 1).groupby(frame["lot"]).transform("max").astype(int)
    return frame.assign(lot=frame["lot"].map("{:04}".format))


def test_types_hold_through_training_scoring_and_the_repeat_command(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lots().to_csv("lots.csv", sep=";", decimal=",", index=False)
    labels = ["--method", "mil", "--label", "failed", "--bag", "lot"]
    types = ["--type", "line=category", "--type", "Dents=number"]
    assert main(["train", "lots.csv", *labels, *types, *QUICK, "--out", "run"]) == 0
    assert "'dents' that do not fit its type and count as blank: 60, from row 5 ('some'" in capfd.readouterr().err

    run = load_run(tmp_path / "run")
    assert set(run.model.features.numbers.columns) == {"dents", "x"}
    assert len(read_for(run, "lots.csv").misfits["dents"]) == 60
    assert main([*shlex.split(repeat_command(run))[1:], "--out", "again"]) == 0
    np.testing.assert_array_equal(load_run(tmp_path / "again").probability, run.probability)

    assert main(["predict", "run", "lots.csv", "--out", "rows.parquet", "--bags-out", "bags.csv"]) == 0
    assert pd.read_parquet("rows.parquet")[["lot", "dents"]].equals(lots()[["lot", "dents"]])
    assert pd.read_csv("bags.csv", sep=";", decimal=",")["probability"].between(0, 1).sum() == 80

    assert main(["predict", "run", "lots.csv", "--out", "rows.csv", "--type", "line"]) == 2
    assert "postcode=category" in capfd.readouterr().err


@pytest.mark.parametrize(("column", "kind"), [("shop_id", "number"), ("serial", "category"), ("serial", "text")])
def test_a_type_overrules_the_guess_of_the_features(column, kind):
    data = pd.DataFrame({"shop_id": np.arange(60) % 7, "serial": np.arange(60)}).to_csv(index=False).encode()

    def kind_under(options):
        return {found.name: found.kind for found in describe_columns(read_table(data, "", options).frame)}[column]

    assert kind_under(ReadOptions()) != kind == kind_under(ReadOptions(types={column: kind}))


def test_only_rows_that_say_no_are_downloaded_as_no():
    table, kind = read_table(b"x,status\n1,fraud\n2,pending\n3,escalated\n4,no\n5,\n"), KINDS["pu"]
    labels = kind.read(table, Marks(label=("status",), positive=("fraud",)))
    assert kind.as_columns(labels)["label"].tolist() == ["yes", "", "", "no", ""]
    assert "1 of them say no" in kind.summarise(labels).text


@pytest.mark.parametrize(
    ("cells", "positive", "message"),
    [
        ("0 1 3", (), "counts, from 0 to 3"),
        ("0 1 3", ("1",), "counts"),
        ("0 0.25 1", (), "shares"),
        ("0% 5% 50%", (), "shares"),
    ],
)
def test_bag_labels_that_are_counts_or_shares_are_named_as_such(cells, positive, message):
    table = read_table(("lot,bad\n" + "".join(f"L{i},{cell}\n" for i, cell in enumerate(cells.split()))).encode())
    with pytest.raises(InputError, match=message):
        KINDS["mil"].read(table, Marks(label=("bad",), bag="lot", positive=positive))
    every_level = Marks(label=("bad",), bag="lot", positive=tuple(cells.split()[1:]))
    assert KINDS["mil"].read(table, every_level).naive_labels[:, 0].tolist() == [False, True, True]


def test_a_category_stays_one_in_a_later_file_that_has_only_its_odd_values(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"slot": rng.choice(["08:00", "night"], 200), "screen": rng.choice(["4K", "HD"], 200)})
    frame["x"] = rng.normal(size=200)
    odd = (frame["slot"] == "08:00") & (frame["screen"] == "4K")
    frame.assign(seen=odd & (rng.random(200) < 0.6)).to_csv("all.csv", index=False)
    frame[odd].to_csv("odd.csv", index=False)
    assert main(["train", "all.csv", "--method", "pu", "--label", "seen", *QUICK, "--out", "run"]) == 0
    later = read_for(load_run(tmp_path / "run"), "odd.csv").frame
    assert later[["slot", "screen"]].drop_duplicates().to_numpy().tolist() == [["08:00", "4K"]]
