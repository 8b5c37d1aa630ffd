"""Spec to run: the one function behind the app's Train button and `weakcore train`."""

import threading
from collections.abc import Callable

import pandas as pd
from msgspec import structs

from weakcore.checking.second_model import learn_second_model
from weakcore.evaluation.truth import measure
from weakcore.events import Event
from weakcore.learners.callback import Callback
from weakcore.reasons.influence import influence, influence_sample, word_influence
from weakcore.runs.curves import CurveRecorder
from weakcore.runs.inputs import feature_frame, fit_inputs, left_out_by_joins, read_known, read_labels
from weakcore.runs.run import Answers, Run, Source
from weakcore.runs.spec import Spec
from weakcore.tables.percents import scales
from weakcore.tables.table import Table
from weakcore.training import fit


def train(
    table: Table | pd.DataFrame,
    spec: Spec,
    on_event: Callable[[Event], None] | None = None,
    cancel: threading.Event | None = None,
    probe: pd.DataFrame | None = None,
    answers: Answers | None = None,
) -> Run:
    """Raises InputError for a mistake in the input, and Cancelled soon after `cancel` is set.

    With `probe`, rows that have the feature columns, every step also sends a `Frame` for each model. `answers` are
    those that the user gave for this table before. They and the `spec.known` columns are true labels to learn from,
    while the `spec.truth` columns are only measured against.
    """
    if not isinstance(table, Table):
        table = Table.from_frame(table)
    spec = spec.tidied()
    labels, truth = read_labels(table, spec)
    known = read_known(table, spec, labels)
    frame, settings, groups, keep, time, rules = fit_inputs(table, spec)

    # The callback of `fit`. It records the learning curves, and trains the models that ours is compared with.
    recorder = CurveRecorder(labels, settings, truth, on_event, cancel, probe)
    fitted = fit(frame, labels, settings, groups, keep, recorder, time, rules)

    # `fit` sees neither the file, nor the truth, nor the ordinary model that ours is compared with.
    features = fitted.model.features.with_units(table.written_by_name)
    model = structs.replace(fitted.model, features=features)
    layers = tuple(map(recorder.with_true_counts, fitted.layers))
    evaluation = structs.replace(fitted.evaluation, comparison=recorder.comparison(fitted))
    fitted = structs.replace(fitted, model=model, layers=layers, evaluation=evaluation)
    for learner in fitted.learners:
        recorder.send(learner)

    recorder.on_progress(0.95, "Scoring every row")
    held_out = fitted.held_out
    probability = fitted.table_probability(frame, recorder.check_cancelled)
    sample = influence_sample(frame, held_out)
    measured = None
    if truth is not None:
        measured = measure(model.kind, truth.take(held_out.rows), held_out, model.threshold, evaluation.headline)
    run = Run(
        spec=spec,
        source=Source(
            name=table.name,
            options=table.options,
            notes=table.notes,
            scales=scales(table, model.features.numbers.columns),
            joins=tuple(joined.join for joined in table.joins),
            left_out=left_out_by_joins(table, spec),
        ),
        fit=fitted,
        points=tuple(recorder.points),
        probability=probability,
        bag_probability=fitted.table_bag_probability(frame, probability),
        measured=measured,
        influence=influence(model, sample, recorder.check_cancelled),
        word_influence=word_influence(model, sample),
        known=known if len(known.rows) else None,
        answers=answers or {},
        learns_from_answers=settings.preset != "published",
    )
    if len(run.true_labels.rows):
        recorder.on_progress(0.97, "Learning from your true labels")
        run = train_on_true_labels(run, table, recorder.silent())
    recorder.on_progress(1, "Done")
    return run


def train_on_true_labels(run: Run, table: Table, callback: Callback) -> Run:
    """The run with a model of its true labels blended in, if that helps. It takes a second or more."""
    first = run.as_trained  # from the weak labels alone
    frame = feature_frame(table, run.spec)
    second = None
    if run.learns_from_answers:
        second = learn_second_model(first.fit, frame, first.probability, run.true_labels, run.spec.settings, callback)
    return run.with_second_model(second)
