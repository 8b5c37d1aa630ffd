"""The verdict for a reader who knows no scores: a headline, a number, what it hinges on, and one next step."""

from collections.abc import Mapping
from enum import Enum
from typing import NamedTuple

from weakcore.evaluation.intervals import Estimate


class NextStep(Enum):
    MORE_LABELS = "Add more labels, and train again."
    BETTER_COLUMNS = "Add columns that say more about the label, and train again."
    SETTLE_FINDING = "Settle what the check on the data found, and train again."
    CHECK = "Check some rows against their true labels."
    CHECK_MORE = "Check more rows against their true labels."
    USE = "Put the model to use."


class Brief(NamedTuple):
    headline: str
    everyday: str
    hinge: str
    step: NextStep
    in_scores: str = ""
    """The same result, for those who know the scores."""


def in_everyday_terms(estimates: Mapping[str, Estimate], has_names: bool) -> str:
    """Precision and recall where there are any, and otherwise accuracy, as so many in 100. Empty with neither."""
    if not {"precision", "recall"} <= estimates.keys():
        if "accuracy" not in estimates:
            return ""
        return f"Of 100 new rows, it gets {_in_100(estimates['accuracy'])} right."
    claims = "tags that it gives" if has_names else "rows that it flags"
    right, found = _in_100(estimates["precision"]), _in_100(estimates["recall"])
    return f"Of 100 {claims}, it gets {right} right. Of 100 that are there to find, it finds {found}."


def _in_100(estimate: Estimate) -> str:
    value, low, high = (f"{100 * share:.0f}" for share in (estimate.value, estimate.low, estimate.high))
    return f"about {value}" if low == high else f"about {value} ({low} to {high})"
