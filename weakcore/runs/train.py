"""Spec to run: the one function behind the app's Train button and `weakcore train`."""

from __future__ import annotations

from collections.abc import Callable
from threading import Event as Flag

import numpy as np
import pandas as pd
from msgspec import structs

from weakcore.evaluation.influence import influence
from weakcore.evaluation.intervals import true_scores
from weakcore.events import Event
from weakcore.parallel import one_blas_thread
from weakcore.runs.inputs import feature_frame, read_labels
from weakcore.runs.monitor import Monitor
from weakcore.runs.run import Run, Source
from weakcore.runs.spec import Spec
from weakcore.tables.cells import read_keys
from weakcore.tables.names import find_columns
from weakcore.tables.percents import scales
from weakcore.tables.table import Table
from weakcore.training import Fit, fit


def fit_inputs(table: Table, spec: Spec) -> tuple[pd.DataFrame, np.ndarray | None, tuple[str, ...]]:
    """The frame, groups and kept columns that `training.fit` takes."""
    groups = None if spec.group is None else read_keys(table.cells(spec.group))
    return (
        feature_frame(table, spec),
        groups,
        tuple(table.frame.columns[j] for j in find_columns(table.frame, spec.keep).values()),
    )


def train(
    table: Table | pd.DataFrame,
    spec: Spec,
    on_event: Callable[[Event], None] | None = None,
    cancel: Flag | None = None,
    probe: pd.DataFrame | None = None,
) -> Run:
    """Raises InputError for a mistake in the input, and Cancelled soon after `cancel` is set.

    With `probe`, rows that have the feature columns, every step also sends a `Frame` for each model.
    """
    table, spec = table if isinstance(table, Table) else Table.from_frame(table), spec.tidied()
    labels, truth = read_labels(table, spec)
    frame, groups, keep = fit_inputs(table, spec)
    monitor = Monitor(spec.settings, truth, on_event, cancel, probe)
    found = fit(frame, labels, spec.settings, groups, keep, monitor)
    found = structs.replace(found, layers=tuple(map(monitor.checked, found.layers)))
    for tried in found.tried:
        monitor.send(tried)
    monitor.progress(0.95, "Scoring every row")
    held, model = found.held, found.model
    probability = _own_probability(found, frame, monitor.pulse)
    with one_blas_thread():
        size = min(len(held.rows), 300 if labels.yes_no else 120)  # every class has trees of its own to walk
        sample = np.random.default_rng(0).choice(held.rows, size, replace=False, p=held.weight / held.weight.sum())
        ranking = influence(
            model.features.transform(frame.iloc[sample]),
            model.features,
            lambda X: labels.probability(model.scorer.scores(X)),
            monitor.pulse,
        )
    run = Run(
        spec=spec,
        source=Source(table.name, table.options, table.notes, scales(table, model.features.numbers.columns)),
        fit=found,
        points=tuple(monitor.points),
        probability=probability,
        bag_probability=_own_bag_probability(found, frame, probability) if labels.bagged else None,
        true_scores={}
        if truth is None
        else true_scores(
            found.held_labels, truth.values[held.rows], truth.known[held.rows], held.probability, model.threshold
        ),
        influence=ranking,
    )
    monitor.progress(1, "Done")
    return run


def _own_probability(found: Fit, frame: pd.DataFrame, pulse: Callable[[], None]) -> np.ndarray:
    held = found.held
    if len(held.rows) < len(frame):
        probability = found.model.probability(frame, pulse, np.float32)
    else:
        probability = np.empty(found.labels.face.shape, np.float32)
    probability[held.rows] = held.probability
    return probability


def _own_bag_probability(found: Fit, frame: pd.DataFrame, probability: np.ndarray) -> np.ndarray:
    bag = found.labels.unit
    chance = found.model.bag_probability(frame, probability.astype(float), bag)
    if found.held.bag_probability is not None:
        chance[bag[found.held.rows]] = found.held.bag_probability
    return chance
