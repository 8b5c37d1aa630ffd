"""A model of the true labels alone. Where it knows something that the weak-label model doesn't, the two are blended."""

from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import Struct

from weakcore.checking.answers import TrueLabels
from weakcore.checking.truth_model import fit_truth_model
from weakcore.features.vocabulary import fit_texts
from weakcore.labels.likelihood import FullLabels
from weakcore.learners import budgets, ensemble
from weakcore.learners.callback import Callback
from weakcore.learners.ensemble import Blend
from weakcore.learners.problem import Problem
from weakcore.learners.text.joining import join_texts
from weakcore.learners.text.model import TextModel
from weakcore.model import Correction
from weakcore.parallel import one_blas_thread
from weakcore.settings import Settings
from weakcore.splits.splitter import FoldPlan, Splitter
from weakcore.training import Fit

LEAST_ROWS, LEAST_OF_A_LABEL = 40, 8
"""With fewer in all, or of the second commonest label, there is nothing to learn from them alone."""
FOLDS = FoldPlan(6, 6)
"""Every true label is held out once, so that none measures a model that learned from it."""
LIKELY = 0.9
"""It joins if the true labels give it a positive share of the blend with this probability."""


class SecondModel(Struct, frozen=True, eq=False):
    scorer: Blend
    table_scores: np.ndarray
    """(n, K) for the table's rows. Those that it learned from have their held-out scores."""
    text: TextModel | None = None

    def blended(self, weights: np.ndarray, bias: np.ndarray) -> Correction:
        return Correction(weights, bias, self.scorer, self.text)


def learn_second_model(
    fit: Fit, frame: pd.DataFrame, probability: np.ndarray, true: TrueLabels, settings: Settings, callback: Callback
) -> SecondModel | None:
    """None if it wouldn't help. `frame` and its (n, K) `probability` are those of the table that was fitted."""
    target, features = fit.labels.target, fit.model.features
    counts = np.sort(np.r_[true.values.sum(axis=0), (~true.values.any(axis=1)).sum()])
    if len(true.rows) < LEAST_ROWS or counts[-2] < LEAST_OF_A_LABEL or settings.preset == "published":
        return None
    rng = np.random.default_rng([settings.seed, 16])
    labels = FullLabels(true.values, target, classes=fit.labels.classes)
    kept, weight = Splitter.subsample(labels, budgets.BLEND["quick"].n_rows(labels, len(features.roles)), rng)
    true, labels = true.take(kept), labels.take(kept, weight)
    splitter = Splitter(fit.table_groups[true.rows])
    if len(np.unique(splitter.groups)) < FOLDS.n_parts:
        return None
    folds = splitter.split(labels, FOLDS, rng)
    problem = Problem(
        features.transform(frame.iloc[true.rows]), labels, splitter, folds, settings.seed, callback.check_cancelled
    )
    best = Settings(seed=settings.seed)
    with one_blas_thread():
        problem = replace(problem, texts=fit_texts(features, frame, true.rows, labels.n_outputs))
        learned = join_texts(problem, ensemble.learn(problem, best, callback), best, callback)

    # Only the true labels' own rows decide whether it helps, so the table is scored only if it does.
    scores = target.link(probability).astype(np.float32)
    scores[true.rows[problem.held_out]] = learned.held_out_scores
    if (fit_truth_model(fit, probability, true, scores).second_share > 0).mean() < LIKELY:
        return None

    def of_chunk(X: np.ndarray) -> np.ndarray:
        callback.check_cancelled()
        return learned.scorer.scores(X)

    features.through(frame, of_chunk, scores)
    if learned.text:
        scores[:] = learned.text.blend(scores, learned.text.scores(frame, callback.check_cancelled))
    scores[true.rows[problem.held_out]] = learned.held_out_scores
    return SecondModel(learned.scorer, scores, learned.text)
