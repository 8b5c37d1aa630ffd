"""A playground scene: the value of every control, as a link holds it, and the experiment that it stands for."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
from msgspec import Struct

from weakcore.labels import KINDS
from weakcore.runs.spec import Spec
from weakcore.settings import RISKS, Settings
from weakcore.teaching.shapes import SHAPES, scatter
from weakcore.teaching.toys import TOYS

GRID = 36
"""The decision surfaces are probed on this many points a side."""
TREES = 10
"""In each forest: few, so that a layer takes a moment."""
DEFAULT_METHOD = next(iter(TOYS))
SEEDS = range(1, 100)
PRESETS = ("published", "quick", "best")
OPTIONS = {"risk": RISKS[::-1], "marking": ("random", "unknown")}
"""Controls for the kinds that have these settings. Unless a slider says otherwise, a scene's marks are random."""


class Experiment(NamedTuple):
    """What `runs.train.train` takes. A toy's columns start with x and y, and its probe is the grid, top row first."""

    table: pd.DataFrame
    spec: Spec
    probe: pd.DataFrame
    images: np.ndarray | None = None
    """Pictures of the first rows, from 0 to 1, to show in place of the decision surfaces."""


def choices(method: str) -> dict[str, list[Any]]:
    """The values that each of a method's controls can take, its default first."""
    toy = TOYS[method]
    sliders = {
        name: [slider.default, *np.arange(slider.low, slider.high + slider.step / 2, slider.step).round(2).tolist()]
        for name, slider in toy.sliders.items()
    }
    options = {name: list(values) for name, values in OPTIONS.items() if name in KINDS[method].options}
    return {"shape": [toy.shape, *SHAPES], **sliders, "preset": list(PRESETS), **options, "seed": list(SEEDS)}


def _spelt(value: object) -> str:
    """One spelling for each number, so that 0.50 in a link is 0.5."""
    try:
        return f"{float(str(value)):g}"
    except ValueError:
        return str(value)


class Scene(Struct, frozen=True):
    method: str
    controls: tuple[tuple[str, Any], ...]

    @classmethod
    def read(cls, query: Mapping[str, object]) -> tuple[Self, list[str]]:
        """The scene in a link's query, and the names in it that were not understood and left at their defaults."""
        given = {name: _spelt(value) for name, value in query.items()}
        method, wrong = given.pop("method", DEFAULT_METHOD), []
        if method not in TOYS:
            method, wrong = DEFAULT_METHOD, ["method"]
        controls = {}
        for name, values in choices(method).items():
            allowed = {_spelt(value): value for value in values}
            default = values[0]
            text = given.pop(name, _spelt(default))
            controls[name] = allowed.get(text, default)
            if text not in allowed:
                wrong.append(name)
        return cls(method, tuple(controls.items())), wrong + list(given)

    @classmethod
    def of(cls, link: str) -> Self:
        """From a query that must be right, such as "method=pu&prior=0.7"."""
        scene, wrong = cls.read(dict(parse_qsl(link)))
        if wrong:
            raise ValueError(f"{link!r} has a wrong {wrong[0]}")
        return scene

    @property
    def query(self) -> dict[str, str]:
        return {"method": self.method} | {name: _spelt(value) for name, value in self.controls}

    def experiment(self) -> Experiment:
        toy, kind, controls = TOYS[self.method], KINDS[self.method], dict(self.controls)
        rng = np.random.default_rng(controls["seed"])
        group, truth = toy.truth(controls)
        xy = scatter(controls["shape"], group, group.max() + 1, controls["noise"], rng)
        labels = toy.weaken(truth, xy, controls, rng)
        table = pd.DataFrame(xy, columns=["x", "y"]).join(kind.as_columns(labels))
        table["truth"] = kind.target.spell(truth.values, truth.classes)
        chosen = {name: value for name, value in controls.items() if name in Settings.__struct_fields__}
        marks = kind.as_marks(labels)
        spec = Spec(
            method=self.method,
            label=marks.label,
            truth=("truth",),
            bag=marks.bag,
            keep=("x", "y"),
            settings=Settings(**chosen, rounds=toy.steps, trees=TREES),
        )
        ticks = (np.arange(GRID) + 0.5) / GRID * 2 - 1  # the centres of GRID equal cells from -1 to 1
        grid = pd.DataFrame({"x": np.tile(ticks, GRID), "y": np.repeat(ticks[::-1], GRID)})
        return Experiment(table, spec, grid)
