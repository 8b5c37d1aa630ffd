"""The three digit experiments of ABEJA's article, on a file of 8 x 8 digits with weak labels.

The methods are as published. PU takes the non-negative risk, as the unbiased one sinks below zero here.
"""

from pathlib import Path

import pandas as pd
from msgspec import Struct, structs

from weakcore.runs.spec import Spec
from weakcore.teaching.scene import Experiment
from weakcore.teaching.toys import TOYS

SHOWN = 36
DARKEST = 16


class Digits(Struct, frozen=True):
    path: Path
    spec: Spec

    def __hash__(self) -> int:
        return hash(self.path)

    def experiment(self) -> Experiment:
        table, spec = pd.read_csv(self.path), self.spec
        settings = structs.replace(
            spec.settings, preset="published", risk="non-negative", rounds=TOYS[spec.method].steps
        )
        images = table.filter(like="pixel_").to_numpy()[:SHOWN] / DARKEST
        return Experiment(table, structs.replace(spec, settings=settings), table[:1], images)
