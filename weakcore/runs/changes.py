"""How a file to score differs from the one that a run learned from, as the app and the command show it."""

import numpy as np
import pandas as pd

from weakcore.features.profiles.difference import Difference
from weakcore.runs.run import Run
from weakcore.runs.scoring import decide

SHOWN_COLUMNS = 8
SHOWN_CLASSES = 3


def difference_table(run: Run, differences: list[Difference]) -> pd.DataFrame:
    """Old beside new, for the most influential of the columns."""
    ranked = sorted(differences, key=lambda difference: -run.influence.get(difference.column, 0))
    rows = [(one.column, one.before, one.after, one.problem) for one in ranked[:SHOWN_COLUMNS]]
    table = pd.DataFrame(rows, columns=["Column", "In training", "In this file", "Change"])
    return table if table["Change"].any() else table.drop(columns="Change")


def describe_flagged(run: Run, scores: pd.DataFrame, threshold: float | None) -> str:
    """The share of rows flagged beside that in training. Of many classes, those whose share moved most.

    `scores` come from `score_table`, with the same `threshold`.
    """
    cut = run.user_threshold if threshold is None else threshold
    before = decide(run, run.probability, cut).mean(axis=0)
    after = decide(run, scores.drop(columns="prediction").to_numpy(), cut).mean(axis=0)
    if not run.kind.target.has_names:
        return f"Flagged: {after[0]:.1%} of the rows, against {before[0]:.1%} in training."
    moved_most = np.argsort(-abs(after - before), kind="stable")[:SHOWN_CLASSES]
    shares = [f"'{run.model.classes[k]}' for {after[k]:.1%} against {before[k]:.1%}" for k in moved_most]
    return f"Share of the rows predicted, here and in training: {', '.join(shares)}."
