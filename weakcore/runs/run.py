"""A finished run: the fit, all that is needed to show it again without the table, and what its user has added."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, structs

from weakcore.checking.answers import Answer, TrueLabels
from weakcore.checking.design import Design, design
from weakcore.checking.second_model import SecondModel
from weakcore.checking.update import Taught, Update, corrected
from weakcore.evaluation.intervals import Estimate
from weakcore.evaluation.truth import Measured, in_light_of, measure
from weakcore.evaluation.verdict import Evaluation, Verdict, judge
from weakcore.events import Point
from weakcore.findings import GiveAway
from weakcore.labels.kind import Kind
from weakcore.model import Model
from weakcore.runs.notebook import notebook_html
from weakcore.runs.spec import Spec
from weakcore.tables.join.choices import Join
from weakcore.tables.options import ReadOptions
from weakcore.training import Fit

Answers = dict[int, Answer]
"""By row position."""


class Source(Struct, frozen=True):
    """The file that was trained on, and how it was read."""

    name: str
    options: ReadOptions
    notes: tuple[str, ...]
    scales: dict[str, str] = {}
    """Which of the learned columns held percentages, and which fractions."""
    joins: tuple[Join, ...] = ()
    left_out: dict[str, str] = {}
    """The table's own columns that those joins made unfit to learn from, with the reasons."""


class Run(Struct, frozen=True, dict=True, eq=False, kw_only=True):
    """Pages, reports and commands all read a result's threshold, estimates and verdict from here."""

    spec: Spec
    source: Source
    fit: Fit
    points: tuple[Point, ...]
    probability: np.ndarray
    """(n, K) for the table's own rows. A held-out row has its held-out value, as models half remember their labels."""
    bag_probability: np.ndarray | None
    """The same for each of its bags, if it has any."""
    measured: Measured | None
    """The scores against the true labels of the held-out rows, if any were given."""
    influence: dict[str, float]
    """The columns that matter most: how far shuffling each moves a probability, on average."""
    word_influence: dict[str, dict[str, float]] = {}
    """For each text column, its most telling words: how far a probability falls without each."""
    user_threshold: float | None = None
    """The user's own cut on the probability, for exports."""
    known: TrueLabels | None = None
    """True labels that the user had before training, and gave to learn from."""
    answers: Answers = {}
    """The true labels of rows that the user has checked."""
    second: SecondModel | None = None
    """A model of those two together, if it helps."""
    learns_from_answers: bool = True
    """False for the published methods, and for runs from before answers taught. They are only measured by them."""
    untaught: Run | None = None
    """This run as training left it, if true labels have since changed its fit and probabilities."""

    def __post_init__(self) -> None:
        labels = self.fit.labels
        if self.probability.shape != (labels.n_rows, labels.n_outputs) or self.spec.method != self.model.method:
            raise ValueError("the run's parts disagree")

    def with_choices(self, threshold: float | None, target: float | None, answers: Answers) -> Run:
        """The run with what the user has set since training. Without a new target, the spec's stays; 0 clears it."""
        settings = structs.replace(self.spec.settings, target=self.target if target is None else target or None)
        spec = structs.replace(self.spec, settings=settings)
        run = self if answers == self.answers else self.with_answers(answers)
        return structs.replace(run, spec=spec, user_threshold=threshold)

    def with_answers(self, answers: Answers) -> Run:
        """The run with its calibration, threshold and estimates updated for these answers, in place of any others."""
        run = structs.replace(self.as_trained, answers=answers)
        return run.as_taught(run.update.taught) if len(run.true_labels.rows) else run

    def with_second_model(self, second: SecondModel | None) -> Run:
        return structs.replace(self.as_trained, second=second).with_answers(self.answers)

    def as_taught(self, taught: Taught) -> Run:
        """This untaught run, with what its true labels teach."""
        fit, measured = taught.applied_to(self.fit, self.true_labels, self.second), self.measured
        if taught.correction and measured and measured.truth:
            measured = measure(self.kind, measured.truth, fit.held_out, taught.threshold, fit.evaluation.headline)
        probability = corrected(taught.correction, self.kind.target, self.probability, self.second)
        return structs.replace(self, fit=fit, probability=probability, measured=measured, untaught=self)

    @property
    def as_trained(self) -> Run:
        """Before any true labels, but with the user's other choices."""
        if self.untaught is None:
            return self
        return structs.replace(self.untaught, spec=self.spec, user_threshold=self.user_threshold)

    @cached_property
    def true_labels(self) -> TrueLabels:
        answered = TrueLabels.from_answers(self.answers, self.model.classes)
        return answered if self.known is None else self.known.updated(answered)

    @cached_property
    def update(self) -> Update:
        """What the true labels say."""
        if self.untaught is not None:
            return self.untaught.update
        return Update(self.fit, self.probability, self.true_labels, self.second, self.learns_from_answers)

    def rows_to_check(self, n: int) -> Design:
        """The next `n` rows whose true label is wanted."""
        order = design(self.as_trained.fit, self.spec.settings.seed)
        return order.next_rows(n, np.r_[list(self.answers), self.true_labels.rows])

    @property
    def model(self) -> Model:
        return self.fit.model

    @property
    def kind(self) -> Kind:
        return self.model.kind

    @property
    def target(self) -> float | None:
        """The headline score that the user needs."""
        return self.spec.settings.target

    @property
    def threshold(self) -> float:
        """The cut in force. Until the user sets one, a row that needs a class gets its likeliest, however unsure."""
        if self.user_threshold is not None:
            return self.user_threshold
        return self.kind.target.cut_in_force(self.model.threshold)

    @cached_property
    def evaluation(self) -> Evaluation:
        """The fit's, in the light of any column of true labels that was given for display."""
        return in_light_of(self.fit.evaluation, self.measured, self.kind)

    @property
    def true_scores(self) -> dict[str, float]:
        return {} if self.measured is None else {name: one.value for name, one in self.measured.scores.items()}

    @property
    def estimates(self) -> dict[str, Estimate]:
        return self.evaluation.estimates

    @property
    def left_out(self) -> dict[str, str]:
        """What `keep` would put back, with the reasons: the columns left out, and the texts that lost some words."""
        giveaways = [one for one in self.fit.evaluation.findings if isinstance(one, GiveAway) and not one.serious]
        with_giveaways = {name: one.text for one in giveaways for name in one.columns}
        return self.source.left_out | with_giveaways | self.model.features.left_out

    @property
    def headline_title(self) -> str:
        return self.kind.scores.metrics[self.evaluation.headline]

    def verdict(self, target: float | None = None) -> Verdict:
        return judge(self.evaluation, self.kind, self.target if target is None else target)

    def __repr__(self) -> str:
        value, low, high = (getattr(self.evaluation.score, part) for part in ("value", "low", "high"))
        score = f"{self.headline_title} {value:.2f} ({low:.2f} to {high:.2f})"
        return f"<Run: {self.spec.method}, {len(self.probability):,} rows, {self.verdict()}, {score}>"

    def _repr_html_(self) -> str:
        return notebook_html(self.kind, self.verdict(), self.estimates, self.evaluation.headline, self.points)

    def summary(self) -> dict[str, Any]:
        """What `weakcore train --json` prints."""
        verdict, breakdown = self.verdict(), self.kind.breakdown(self.fit.labels)
        return {
            "method": self.spec.method,
            "rows": len(self.probability),
            "rows_learned_from": self.fit.rows_used,
            "labels": self.kind.summarise(self.fit.labels).text,
            **({breakdown.title.lower(): breakdown.records()} if breakdown else {}),
            "features": self.model.features.columns,
            "left_out": self.model.features.left_out,
            "verdict": str(verdict),
            "explanation": verdict.text,
            "estimates": self.estimates,
            "findings": self.evaluation.findings,
            "true_scores": self.true_scores,
            "learners": self.fit.learners,
        }
