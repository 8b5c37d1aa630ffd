"""The one path from a table and its weak labels to a model and a judgement of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from threading import Event
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct, structs

from weakcore.errors import Cancelled, InputError
from weakcore.evaluation.held_out import HeldOut, assess
from weakcore.evaluation.preparation import prepare
from weakcore.evaluation.verdict import Assessment
from weakcore.events import Layer, Progress, Tried
from weakcore.features.encoding import Features
from weakcore.labels.base import WeakLabels
from weakcore.learners import ensemble
from weakcore.learners.bag_level import learn_bags
from weakcore.learners.folds import Problem
from weakcore.learners.lcforest import growing as lcforest
from weakcore.learners.step import Learned, Watcher
from weakcore.model import Model
from weakcore.parallel import one_blas_thread
from weakcore.settings import Settings

LEAST_ROWS = 10


class Fit(Struct, frozen=True, dict=True, eq=False):
    model: Model
    label_state: dict[str, np.ndarray]
    held: HeldOut
    assessment: Assessment
    tried: tuple[Tried, ...]
    layers: tuple[Layer, ...]
    rows_used: int

    @cached_property
    def labels(self) -> WeakLabels:
        """Every row's weak label, with the prior or label frequencies as given or estimated."""
        return self.model.kind(classes=self.model.classes, **self.label_state)

    @cached_property
    def held_labels(self) -> WeakLabels:
        return self.labels.take(self.held.rows, self.held.weight)


class Follower(Watcher):
    """Passes on progress, and cancels when asked."""

    def __init__(self, on_event: Callable[[Any], None] | None = None, cancel: Event | None = None) -> None:
        self.send, self.cancel = on_event or (lambda event: None), cancel

    def pulse(self) -> None:
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled

    def progress(self, share: float, stage: str) -> None:
        self.pulse()
        self.send(Progress(float(share), stage))

    def begin(self, problem: Problem, rows: np.ndarray, features: Features) -> None:
        """Which of the table's rows, in which encoding, the steps will be about."""


def engine(kind: type[WeakLabels] | WeakLabels) -> ModuleType:
    """Has `learn` and `steps`."""
    return lcforest if kind.cascade else ensemble


def fit(
    frame: pd.DataFrame,
    labels: WeakLabels,
    settings: Settings,
    groups: np.ndarray | None = None,
    keep: tuple[str, ...] = (),
    watcher: Follower | None = None,
) -> Fit:
    """`frame` holds only columns that may be learned from. Those in `keep` stay, whatever they look like."""
    watcher = watcher or Follower()
    if labels.n < LEAST_ROWS:
        raise InputError(
            f"There are too few rows (n_samples={labels.n}). Training needs at least {LEAST_ROWS}, "
            "and a verdict many more."
        )
    labels.check()
    labels = labels.configure(settings)
    with one_blas_thread():
        watcher.progress(0, "Reading the columns")
        rows, features, problem, findings = prepare(frame, labels, settings, groups, keep, watcher)
        watcher.begin(problem, rows, features)
        learned: Learned = engine(labels).learn(problem, settings, watcher)
        watcher.progress(0.93, "Judging the model")
        problem = replace(problem, labels=learned.labels)
        bags = learn_bags(problem, learned.held_scores, settings)
        held, assessment, tried = assess(problem, learned, bags, findings)
    model = Model(
        labels.method, labels.classes, features, learned.scorer, learned.threshold, bags.model if bags else None
    )
    state = learned.labels.state() | {name: value for name, value in labels.state().items() if name in labels.per_row}
    layers = tuple(in_table(layer, rows) for layer in learned.layers)
    return Fit(model, state, structs.replace(held, rows=rows[held.rows]), assessment, tried, layers, len(rows))


def in_table(layer: Layer, rows: np.ndarray) -> Layer:
    return structs.replace(layer, cells=np.column_stack([rows[layer.cells[:, 0]], layer.cells[:, 1]]))
