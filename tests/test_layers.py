"""Data flows one way: a part of the engine imports only from the parts before it, and none from the app."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ORDER = (
    "errors findings wording settings events parallel tables features rules labels splits learners evaluation model "
    "training checking reasons runs estimators objectives analysis marking storage charts teaching jobs cli"
)
RANK = {part: place for place, part in enumerate(ORDER.split())}
APP = {"streamlit", "pages", "app"}
ALLOWED = {("weakcore.cli.launch", "streamlit")}  # starting the app is what it is for


def imported(source, package):
    """The full name of everything that the source imports, however and wherever it does so."""
    nodes = list(ast.walk(ast.parse(source)))
    strings = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and re.search(
            r"(import_module|run_module|__import__)$", ast.unparse(node.func)
        ):
            name = [*node.args, *(keyword.value for keyword in node.keywords)][0]
            if isinstance(name, ast.Constant):
                yield resolve_name(name.value, package)
            else:  # it is looked up, so any module that the source names may be meant
                yield from [text for text in strings if re.fullmatch(r"weakcore(\.\w+)+", text)] or ["weakcore"]


def faults(module, source):
    """A name from `weakcore` itself could come from any part, and so counts as the last."""
    rank = RANK[module.split(".")[1]]
    for name in imported(source, module.rpartition(".")[0]):
        top, part, *_ = f"{name}.".split(".")
        if top in APP and (module, name) not in ALLOWED:
            yield name
        if top == "weakcore" and RANK.get(part, len(RANK) - 1) > rank:
            yield name


def test_each_part_imports_only_from_those_before_it():
    found = []
    for path in sorted(ROOT.glob("weakcore/**/*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        if module not in ("weakcore.__init__", "weakcore.__main__"):
            found += [f"{module} imports {name}" for name in faults(module, path.read_text(encoding="utf-8"))]
    assert found == []


@pytest.mark.parametrize(
    "line",
    [
        "from weakcore.runs.run import Run",
        "import weakcore.runs.run as run",
        "import os, weakcore.runs",
        "import weakcore",
        "from weakcore import runs",
        "from weakcore import train",
        "from .. import runs",
        "from ..runs.run import Run",
        "def late():\n    from weakcore.runs import run",
        "importlib.import_module('weakcore.runs.run')",
        "import_module(name='..runs', package=__package__)",
        "import_module(f'weakcore.{part}')",
        "MODULES = ['weakcore.labels.tags', 'weakcore.runs.run']\nimport_module(MODULES[0])",
        "__import__('streamlit')",
        "if True: import streamlit as st",
        "from pages.shared import state",
    ],
)
def test_every_form_of_import_is_seen(line):
    assert list(faults("weakcore.labels.bags", line))
