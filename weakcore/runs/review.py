"""Checking rows in a script: true labels that measure a fit, and don't change its model."""

import numpy as np

from weakcore.checking.answers import TrueLabels
from weakcore.checking.design import design
from weakcore.checking.update import Update
from weakcore.errors import InputError
from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.verdict import Verdict, judge
from weakcore.training import Fit

USUAL_ROWS = 400
"""As many as anybody checks by hand."""


class Review:
    """`Review(fit).sample(100)` draws rows, and `.answered(rows, values)` has the new `estimates` and `verdict()`."""

    def __init__(self, fit: Fit, true: TrueLabels | None = None) -> None:
        probability = np.zeros((fit.labels.n_rows, fit.labels.n_outputs))
        probability[fit.held_out.rows] = fit.held_out.probability  # no other rows are asked about
        self.fit = fit
        self.update = Update(fit, probability, true or TrueLabels.none(fit.labels.n_outputs), teaches=False)

    def sample(self, size: int = USUAL_ROWS) -> np.ndarray:
        """The table rows to ask about. A larger sample starts with the smaller one."""
        return design(self.fit).order[:size]

    def answered(self, rows: np.ndarray, values: np.ndarray) -> Review:
        """The review given the true labels, (n, K) of 0/1, of these rows of the sample."""
        if len(strays := np.setdiff1d(rows, self.sample(max(len(rows), USUAL_ROWS)))):
            raise InputError(f"Row {strays[0] + 1:,} is not in the sample. Rows chosen another way would bias it.")
        values = np.reshape(values, (len(rows), self.fit.labels.n_outputs))
        return Review(self.fit, TrueLabels.of(rows, values, "drawn"))

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.update.evaluation.estimates

    def verdict(self, target: float | None = None) -> Verdict:
        return judge(self.update.evaluation, self.fit.model.kind, target)
