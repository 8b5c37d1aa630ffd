import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from weakcore.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "sample_data/README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if re.match(r"weakcore \w", line)]


def look_alikes_are_new_customers(match, run, look_alikes, **_):
    assert (~match.keys["matched"]).sum() == 3
    assert "Joined" not in run.model.features.columns
    assert run.verdict() == "feasible"
    assert len(look_alikes) == 100 and look_alikes.frame["in_members"].isna().all()
    assert len(pd.read_excel("look-alikes.xlsx", engine="openpyxl")) == 100


def texts_without_keywords_are_sorted(run, topics, **_):
    assert run.verdict() == "marginal"
    assert run.true_scores["accuracy"] > 0.9
    assert topics.tolist() == ["billing", "delivery"]


def suspects_are_faulty(model, X, suspects, **_):
    assert suspects["true_faulty"].mean() > 0.9
    assert set(model.explain(X.loc[suspects.index]).mean().nlargest(2).index) == {"oven_c", "pressure_bar"}
    assert len(pd.read_csv("lots.csv")) == 500


def missing_tags_are_true(products, recorded, missing, **_):
    assert not recorded.stack()[missing.index].any()
    assert products["true_tags"].str.get_dummies("|").stack()[missing.index].mean() > 0.9


PROMISES = {
    "look-alikes.md": look_alikes_are_new_customers,
    "text-from-rules.md": texts_without_keywords_are_sorted,
    "failed-lots.md": suspects_are_faulty,
    "missing-tags.md": missing_tags_are_true,
}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python") or commands(page)], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    for command in commands(page):
        assert main(shlex.split(command, comments=True)[1:]) == 0, command
    if page.parent.name == "guides":
        PROMISES[page.name](**names)


def anchors(page):
    """Of its headings, as GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not leads_somewhere(link)] == []
