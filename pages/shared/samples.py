"""The files in sample_data/, and opening one ready to train."""

import tomllib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pages.shared import state
from weakcore.runs.spec import Spec
from weakcore.storage.project import Saved

FOLDER = Path(__file__).parents[2] / "sample_data"


class Sample(msgspec.Struct, frozen=True):
    title: str
    story: str
    source: str
    licence: str
    spec: Spec


SAMPLES = msgspec.convert(tomllib.loads((FOLDER / "catalogue.toml").read_text(encoding="utf-8")), dict[str, Sample])
"""By file name without .csv, such as "pu_spam". Each method's synthetic table comes before its digits."""


def open_sample(name: str) -> None:
    """Make the sample the current table, with its labels marked. Follow it with `st.switch_page`."""
    spec, path = SAMPLES[name].spec, FOLDER / f"{name}.csv"
    saved = Saved(name=path.name, method=spec.method, specs={spec.method: spec})
    data, current = path.read_bytes(), state.project()
    if not (current and replace(current.saved, copy=1) == saved and current.source.read_bytes() == data):
        state.open_project(state.workspace().add(data, saved))
