"""A table and a spec to weak labels, and true ones where there are any."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from weakcore.errors import InputError
from weakcore.labels import KINDS
from weakcore.labels.base import WeakLabels
from weakcore.labels.reading import Truth
from weakcore.runs.spec import Spec
from weakcore.tables.names import find_columns
from weakcore.tables.table import Table


class Marked(NamedTuple):
    labels: WeakLabels
    truth: Truth | None


def read_labels(table: Table, spec: Spec) -> Marked:
    """Labels that are read but can't be learned from, such as none marked yet, are left to `labels.check()`."""
    kind = KINDS[spec.method]
    if spec.weaken is None:
        labels = kind.read(table, spec)
        return Marked(labels, labels.vouch(kind.read_truth(table, spec, labels.classes)) if spec.truth else None)
    if not spec.truth:
        raise InputError("Weak labels are made from true ones. Choose the fully labelled column.")
    sliders = {name: spec.weaken.get(name, slider.default) for name, slider in kind.sliders.items()}
    for name, slider in kind.sliders.items():
        if not slider.low <= sliders[name] <= slider.high:
            raise InputError(
                f"{slider.title} is {sliders[name]:g}, but must be from {slider.low:g} to {slider.high:g}."
            )
    truth = kind.read_truth(table, spec, None)
    labels = kind.weaken(truth, sliders, np.random.default_rng([spec.settings.seed, 1]))
    return Marked(labels, labels.vouch(truth))


def feature_frame(table: Table, spec: Spec) -> pd.DataFrame:
    """The table less its label, bag, group, truth and ignored columns."""
    reserved = find_columns(table.frame, spec.reserved).values()
    return table.frame.drop(columns=table.frame.columns[sorted(set(reserved))])
