"""The one path from a frame and its weak labels to a model and an evaluation of it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from msgspec import Struct

from weakcore.errors import InputError
from weakcore.evaluation.checks.leaks.predictable import check_predictability
from weakcore.evaluation.evaluate import HeldOut, decide, evaluate, score_learners
from weakcore.evaluation.preparation import prepare
from weakcore.evaluation.time.column import TimeChoice
from weakcore.evaluation.time.ordering import order_in_time
from weakcore.evaluation.time.timeline import Timeline
from weakcore.evaluation.verdict import Evaluation
from weakcore.events import Layer, LearnerScore
from weakcore.features.vocabulary import fit_texts
from weakcore.labels import kind_of
from weakcore.labels.likelihood import WeakLabels
from weakcore.learners.callback import Callback
from weakcore.learners.families import family_of
from weakcore.model import Model
from weakcore.parallel import one_blas_thread
from weakcore.rules.hiding import RulesUsed
from weakcore.settings import Settings
from weakcore.splits.groups import join_groups

LEAST_ROWS = 10
"""With fewer, some fold would have next to nothing to train on."""


class Fit(Struct, frozen=True, dict=True, eq=False, kw_only=True):
    """All that training gives. Rows are counted as in the frame that it was given."""

    model: Model
    labels: WeakLabels
    """Every row's weak label, with the likelihood's parameters as given or estimated."""
    held_out: HeldOut
    evaluation: Evaluation
    learners: tuple[LearnerScore, ...]
    layers: tuple[Layer, ...]
    rows_used: int
    timeline: Timeline | None = None
    true_rows: np.ndarray | None = None
    true_values: np.ndarray | None = None
    """The rows whose true label the user has given to learn from since, and those (rows, K) labels."""

    @cached_property
    def held_out_labels(self) -> WeakLabels:
        return self.labels.take(self.held_out.rows, self.held_out.weight)

    @cached_property
    def table_groups(self) -> np.ndarray:
        """(n,) the rows that belong together: by their bags, and by the groups found among the held-out rows."""
        found = np.full(self.labels.n_rows, -1)
        found[self.held_out.rows] = self.held_out.groups
        return join_groups(self.labels.units, found)

    def table_probability(self, frame: pd.DataFrame, check_cancelled: Callable[[], None] = lambda: None) -> np.ndarray:
        """(n, K) for the frame that was fitted. A row that was held out gets its held-out value."""
        if len(self.held_out.rows) < len(frame):
            probability = self.model.probability(frame, check_cancelled, np.float32)
        else:
            probability = np.empty(self.held_out.probability.shape, np.float32)
        probability[self.held_out.rows] = self.held_out.probability
        return probability

    def table_bag_probability(self, frame: pd.DataFrame, probability: np.ndarray) -> np.ndarray | None:
        """The same for each of its bags, if it has any, given `table_probability`."""
        if not self.model.kind.takes("bag"):
            return None
        bag, held_out = self.labels.units, self.held_out
        bag_probability = self.model.bag_probability(frame, probability.astype(float), bag)
        if held_out.bag_probability is not None:
            bag_probability[bag[held_out.rows]] = held_out.bag_probability
        return bag_probability

    def posterior(self, probability: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The belief in these rows' true labels, given their weak ones and `table_probability`. Bags must be whole."""
        scores = self.labels.target.link(probability[rows])
        if (shift := self.held_out.other_tags_shift) is not None:
            place = pd.Index(self.held_out.rows).get_indexer(pd.Index(rows))
            is_held_out = place >= 0
            scores[is_held_out] += shift[place[is_held_out]]
        belief = self.labels.take(rows).posterior(scores)
        if self.true_rows is not None and self.true_values is not None:
            place = pd.Index(self.true_rows).get_indexer(pd.Index(rows))
            is_known = place >= 0
            belief[is_known] = self.true_values[place[is_known]]
        return belief


def fit(
    frame: pd.DataFrame,
    labels: WeakLabels,
    settings: Settings,
    groups: np.ndarray | None = None,
    keep: tuple[str, ...] = (),
    callback: Callback | None = None,
    time: TimeChoice = "auto",
    rules: RulesUsed | None = None,
) -> Fit:
    """`frame` holds only columns that may be learned from. Those in `keep` stay, whatever they look like.

    Rows with the same code in `groups` are never on both sides of a split. `time` gives each row's time, so that
    later rows are held out: "auto" looks for a column of dates, and False uses none. `rules` tells what the labelling
    rules test, which is hidden from the model.
    """
    kind, callback = kind_of(labels), callback or Callback()
    if labels.n_rows < LEAST_ROWS:
        raise InputError(
            f"There are too few rows (n_samples={labels.n_rows}). Training needs at least {LEAST_ROWS}, "
            "and a verdict many more."
        )
    kind.validate(labels)
    labels = labels.with_settings(settings)
    with one_blas_thread():
        callback.on_progress(0, "Reading the columns")
        prepared = prepare(frame, labels, settings, groups, keep, callback, rules)
        prepared, labels, timeline = order_in_time(prepared, frame, labels, settings, time, keep)
        rows, features, problem, findings = prepared
        if settings.preset != "published":  # which has no text model
            problem = replace(problem, texts=fit_texts(features, frame, rows, labels.n_outputs))
        callback.on_start(problem, rows, features)
        learned = family_of(kind).learn(problem, settings, callback)  # for PU, `learners.ensemble.learn`, then any text
        callback.on_progress(0.93, "Judging the model")
        findings += check_predictability(problem, features, learned.held_out_scores, settings, findings)
        problem = replace(problem, labels=learned.labels)
        decision, held_out = decide(problem, learned, settings)
        evaluation = evaluate(problem, learned, decision, held_out, settings, findings)
        learners = score_learners(problem, learned, decision, evaluation)
    bag_model = learned.bags.model if learned.bags else None
    return Fit(
        model=Model(
            kind.method,
            labels.classes,
            features,
            learned.scorer,
            decision.threshold,
            bag_model,
            decision.calibration,
            text=learned.text,
        ),
        labels=decision.labels.for_rows_of(labels),  # all rows, with the parameters that the held-out ones gave
        held_out=held_out.in_table(rows),
        evaluation=evaluation,
        learners=learners,
        layers=tuple(layer.in_table(rows) for layer in learned.layers),
        rows_used=len(rows),
        timeline=timeline,
    )
