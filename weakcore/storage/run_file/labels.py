"""Every row's weak label, as stored: the same record for every kind."""

from typing import Self

import numpy as np
from msgspec import field

from weakcore.labels import KINDS, kind_of
from weakcore.labels.likelihood import WeakLabels
from weakcore.storage.run_file.record import Document, Record

RENAMED_SINCE_VERSION_2: dict[str, str] = {"face": "observed", "denied": "said_no"}
"""The name that an array had, to the name that it has."""


class LabelsRecord(Record):
    kind: str
    classes: tuple[str, ...]
    arrays: dict[str, np.ndarray]
    names: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, labels: WeakLabels) -> Self:
        return cls(kind=kind_of(labels).method, classes=labels.classes, arrays=labels.arrays(), names=labels.names())

    def restore(self) -> WeakLabels:
        return KINDS[self.kind].likelihood(classes=self.classes, **self.arrays, **self.names)


def labels_from_version_2(fit: Document) -> Document:
    arrays = {RENAMED_SINCE_VERSION_2.get(name, name): array for name, array in fit["label_state"].items()}
    if "frequencies" in arrays:
        arrays["frequencies"] = arrays["frequencies"][None]  # it knew one curve, that of marking at random
    return {"kind": fit["model"]["method"], "classes": fit["model"]["classes"], "arrays": arrays}
