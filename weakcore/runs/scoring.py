"""Probabilities as the columns that users get."""

from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import replace

from weakcore.errors import InputError
from weakcore.features.changes import Comparison, compare_with_training
from weakcore.features.dates import DateEncoder
from weakcore.labels.reading import read_bag_ids
from weakcore.model import Model
from weakcore.runs.run import Run
from weakcore.tables.frames import as_pandas
from weakcore.tables.options import ReadOptions
from weakcore.tables.percents import on_scales
from weakcore.tables.reading import DETECT, read_table
from weakcore.tables.table import Table
from weakcore.tables.text import name_key

DIGITS = 6
"""About as many as the float32 features and scores carry."""


def decide(run: Run, probability: np.ndarray, threshold: float | None) -> np.ndarray:
    """(n, K) bool. Nothing under a given threshold is predicted."""
    if threshold is None:
        return run.kind.target.decide(probability, run.model.threshold)
    return run.kind.target.decide(probability, threshold) & (probability > threshold)


def predictions(run: Run, probability: np.ndarray, threshold: float | None = None) -> pd.DataFrame:
    """`prediction`, and `probability` or one `probability_<class>` each."""
    target, classes = run.kind.target, run.model.classes
    predicted = decide(run, probability, threshold)
    columns = pd.DataFrame(probability.astype(float).round(DIGITS), columns=target.probability_names(classes))
    columns.insert(0, "prediction", target.spell(predicted, classes))
    return columns


def read_for(run: Run, source: Path | str | bytes, name: str = "", options: ReadOptions = DETECT) -> Table:
    """A file to score. Its types, and unclear dates and shares, are read as in the file that the run learned from."""
    learned = set(map(name_key, run.model.features.columns))
    table = read_table(source, name, options, lambda column: name_key(column) in learned, earlier=run.source.options)
    if table.options.all_formats:
        encoders = run.model.features.encoders
        table = table.with_categories_as_text([e.column for e in encoders if not isinstance(e, DateEncoder)])
    return on_scales(table, run.source.scales)


def compare_file(run: Run, table: Table | pd.DataFrame) -> Comparison:
    """Which of the table's columns have changed their meaning since training, and which have only drifted."""
    model = _scoring_model(run)
    frame, written = (table.frame, table.written_by_name) if isinstance(table, Table) else (table, table)
    return compare_with_training(model.features, model.probability, frame, written)


def score_table(
    run: Run, table: Table | pd.DataFrame | Path | str, threshold: float | None = None, accept_changes: bool = False
) -> pd.DataFrame:
    """`predictions` for any table or file that has the run's columns, at the run's threshold unless one is given.

    Without `accept_changes`, it warns of columns that have changed their meaning.
    """
    table = read_for(run, table) if isinstance(table, Path | str) else as_pandas(table)
    if not accept_changes:
        compare_file(run, table).warn(stacklevel=2)
    frame = table.frame if isinstance(table, Table) else table
    cut = run.user_threshold if threshold is None else threshold
    return predictions(run, _scoring_model(run).probability(frame), cut).set_axis(frame.index)


def _scoring_model(run: Run) -> Model:
    """The run's model, reading unclear dates as the training file was read."""
    return replace(run.model, features=run.model.features.with_date_order(run.source.options.date_order or ""))


def score_bags(run: Run, table: Table) -> pd.DataFrame:
    """One row for each bag of any table that has the run's bag column."""
    if run.bag_probability is None:
        raise InputError("Only a run on bags of rows (MIL) gives bag scores.")
    bag = read_bag_ids(table, run.spec.bag)
    chance = run.model.bag_probability(table.frame, run.model.probability(table.frame), bag)
    ids = table.cells(str(run.spec.bag))
    return bag_predictions(ids.iloc[np.unique(bag, return_index=True)[1]], np.bincount(bag), chance)


def bag_predictions(ids: pd.Series, sizes: np.ndarray, chance: np.ndarray) -> pd.DataFrame:
    scores = pd.DataFrame(
        {"rows": sizes, "prediction": (chance > 0.5).astype(int), "probability": chance.round(DIGITS)}
    )
    return pd.concat([ids.reset_index(drop=True), scores], axis=1)
