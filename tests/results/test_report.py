import base64
import html
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from weakcore.analysis import answers
from weakcore.charts.report import report_html
from weakcore.charts.tables import differing_settings
from weakcore.cli.main import main
from weakcore.runs.spec import Spec
from weakcore.runs.train import train
from weakcore.settings import Settings
from weakcore.storage.archive import load_run, save_run
from weakcore.tables.reading import read_table

ODD = "-it's <b>$x</b> </script>"
QUICK = Settings(preset="quick", seed=3, rounds=2)


def prose(report):
    return html.unescape(report[: report.index("<script>")])


def test_the_report_has_the_verdict_and_what_the_user_added(case, tmp_path):
    table, run, _ = case
    save_run(run, tmp_path / "run")
    assert main(["report", str(tmp_path / "run"), "--out", str(tmp_path / "report.html")]) == 0
    text = prose((tmp_path / "report.html").read_text(encoding="utf-8"))
    brief = run.verdict().brief
    verdict = (brief.headline, brief.everyday, brief.hinge, brief.step.value, brief.in_scores)
    for part in (*verdict, *run.kind.wording.assumptions, *table.notes, *run.model.features.left_out):
        assert part in text

    given = answers.from_truth(run, table, run.rows_to_check(100).by_row)
    text = prose(report_html(run.with_choices(0.75, 0.999, given)))
    for part in ("<h1>Marginal", "What 100 true labels show", "At a threshold of 0.75", "--target 0.999"):
        assert part in text


@pytest.mark.parametrize(
    "spec",
    [
        Spec(method="pu", edits=dict.fromkeys(range(0, 90, 2), ("1",)), settings=replace(QUICK, prior=0.4)),
        Spec(method="pu", label=("class",), positive=("=a",), edits={0: (), 200: ("1",)}, keep=("id",), settings=QUICK),
        Spec(method="pll", label=("class",), edits={1: ("b", "a new one")}, ignore=(ODD,), settings=QUICK),
        Spec(method="mil", truth=("class",), positive=("=a",), weaken={"size": 2.0}, settings=QUICK),
        Spec(method="lcforest", label=("class",), group="id", settings=replace(QUICK, theta=0.3, missing=0.2, trees=4)),
    ],
    ids=lambda spec: spec.method,
)
def test_the_reports_command_repeats_the_run(spec, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, file = np.random.default_rng(0), tmp_path / "-my table.csv"
    kind = np.repeat([0, 1, 2], 100)
    columns = {"id": [f"R{i:04}" for i in range(300)], ODD: kind + rng.normal(size=300), "y": rng.normal(size=300)}
    pd.DataFrame(columns | {"class": np.array(["=a", "b", "c"])[kind]}).to_csv(file, sep=";", decimal=",", index=False)
    run = train(read_table(file), spec)
    report = report_html(run)
    assert ODD not in report
    assert report.count("</script>") == 2

    if spec.edits:
        name, data = re.search(r'download="(.+?)" href="data:application/json;base64,(.+?)"', report).groups()
        (tmp_path / name).write_bytes(base64.b64decode(data))
    words = shlex.split(html.unescape(re.search("<pre>(.*?)</pre>", report)[1]))
    assert main([*words[1:], "--out", "again"]) == 0
    again = load_run("again")
    assert again.spec == spec
    assert again.estimates == run.estimates
    assert np.array_equal(again.probability, run.probability)


def test_a_wrong_edits_file_gets_a_message(tmp_path, capsys):
    (tmp_path / "edits.json").write_text("row,label\n")
    assert main(["train", "table.csv", "--method", "pu", "--edits", str(tmp_path / "edits.json")]) == 2
    assert "not a file of marked rows" in capsys.readouterr().err


def test_only_the_settings_that_differ_are_compared(trained):
    first = trained("pu")[1]
    spec = replace(first.spec, ignore=("links",), settings=replace(first.spec.settings, prior=0.3))
    runs = {"A": first, "B": replace(first, spec=spec)}
    assert differing_settings(runs) == [
        {"": "Prior", "A": "not set", "B": "0.3"},
        {"": "Columns left out", "A": "none", "B": "links"},
    ]
