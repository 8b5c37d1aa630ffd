import errno
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from weakcore.cli.main import main
from weakcore.storage.files import write_atomically

SAMPLES = Path(__file__).parents[2] / "sample_data"
CASES = {
    "pu_spam": "--method pu --label reported --truth true_spam",
    "pll_tickets": "--method pll --label possible_teams --truth true_team",
    "mil_lots": "--method mil --label lot_failed --bag lot --truth true_faulty",
    "lcforest_products": "--method lcforest --label tags --truth true_tags",
}


@pytest.mark.parametrize("sample", CASES)
def test_train_then_predict(sample, tmp_path, capfd):
    data, run, scored = SAMPLES / f"{sample}.csv", tmp_path / "run", tmp_path / "scored.csv"
    assert main(["train", str(data), *CASES[sample].split(), "--preset", "quick", "--out", str(run), "--json"]) == 0
    result, original = json.loads(capfd.readouterr().out), pd.read_csv(data, dtype=str)
    assert (result["rows"], result["verdict"]) == (len(original), "feasible")
    assert not set(result["features"]) & set(CASES[sample].split())
    assert all(0 <= e["low"] <= e["value"] <= e["high"] <= 1 for e in result["estimates"].values())

    new = original.iloc[:, ::-1].assign(prediction="mine")
    new.to_csv(tmp_path / "new.csv", index=False)
    assert main(["predict", str(run), str(tmp_path / "new.csv"), "--out", str(scored)]) == 0
    output = pd.read_csv(scored, dtype=str)
    pd.testing.assert_frame_equal(output[new.columns], new)
    assert (output["weakcore_prediction"] == output[CASES[sample].split()[-1]]).mean() > 0.6
    assert output.columns[-1].startswith("probability")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method pu --label nothing", "no column 'nothing'"),
        ("--method pu --label reported --prior 0.01", "already marked"),
        ("--method pu --label reported --theta 0.5", "--theta is for --method lcforest"),
        ("--method pu --label reported --bag subject", "use --group"),
        ("--method pll --label reported --positive 0", "--positive is not for"),
        ("--method pll --label reported --label Reported", "chosen twice"),
        ("--method mil --label reported", "--bag"),
        ("--method pu", "--label"),
        ("--method pu --label reported --out no/such/folder/run", "folder that exists"),
        (f"--method pu --label reported --out {SAMPLES / 'pu_spam.csv'}", "would be lost"),
    ],
)
def test_a_mistake_exits_with_one_message(options, message, capsys):
    assert main(["train", str(SAMPLES / "pu_spam.csv"), *options.split(maxsplit=5)]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_output_survives_a_terminal_that_is_not_utf_8(options, tmp_path, monkeypatch):
    data = tmp_path / "data.csv"
    pd.DataFrame({"a": [*range(8)] * 5, "猫é": 1, "s": [0, 0, 0, 1] * 10}).to_csv(data, index=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "cp1252", write_through=True))
    assert main(["train", str(data), "--method", "pu", "--label", "s", "--preset", "quick", *options]) == 0
    assert "猫é" in json.loads(written.getvalue())["left_out"] if options else rb"\u732b" in written.getvalue()


@pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")
def test_an_output_keeps_its_permissions_links_and_pipes(tmp_path):
    private, link, pipe = (tmp_path / name for name in ("private", "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    write_atomically(link, b"new")
    assert (link.is_symlink(), private.read_bytes(), private.stat().st_mode & 0o777) == (True, b"new", 0o600)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"new")
        assert reader.read() == b"new"


def test_help_imports_nothing_heavy_and_the_engine_never_imports_streamlit():
    script = (
        "import sys, weakcore.cli.main; assert 'numpy' not in sys.modules\n"
        "import weakcore.cli.commands, weakcore.estimators; assert 'streamlit' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(("code", "cause"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "disk is read-only")])
def test_a_failing_disk_is_named_and_the_old_file_stays(code, cause, tmp_path, monkeypatch, capsys):
    def fail(_):
        raise OSError(code, os.strerror(code))

    (out := tmp_path / "scored.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    run = Path(__file__).parent / "run_files" / "pu-v2.weakcore"
    assert main(["predict", str(run), str(run.with_suffix(".csv")), "--out", str(out)]) == 2
    assert f"scored.csv. The {cause}" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
