"""Training a learner's folds together, and stopping early by the held-out likelihood."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from weakcore.learners.blend import Mix, mix
from weakcore.learners.callback import Callback
from weakcore.learners.learner import Learner, Stage
from weakcore.learners.step import Step
from weakcore.parallel import each


class BestStage(NamedTuple):
    """A learner at the stage that did best on held-out rows."""

    learner: Learner
    number: int
    stages: list[Stage]
    """Of the folds that make the final model."""
    held_out_scores: np.ndarray
    calibration: Mix
    chosen_without: dict[int, np.ndarray]
    """By fold: every held-out row's scores at the stage that did best on the other folds."""

    def model(self) -> Any:
        return self.learner.merge(each(lambda stage: stage.model(), self.stages))


def lockstep(learner: Learner, stride: int, calibrated: bool = False) -> Iterator[tuple[Step, list[Stage]]]:
    """Advance all folds together, `stride` stages at a time. With each step come the stages of the final model."""
    problem, jobs = learner.problem, learner.train_folds()
    for n_done in range(0, learner.n_stages, stride):
        n_more = min(stride, learner.n_stages - n_done)
        stages = list(chain(*each(partial(_advance, n_stages=n_more), jobs)))
        predicting = [stage for stage, fold in zip(stages, problem.folds, strict=True) if fold.predicts]
        step = Step(
            number=n_done + n_more,
            problem=problem,
            held_out_scores=cache(partial(_held_out_scores, stages)),
            scores=partial(_mean_scores, predicting),
            calibrated=calibrated,
            risk_terms=stages[-1].risk_terms,
        )
        yield step, predicting


def _advance(job: Iterator[Sequence[Stage]], n_stages: int) -> Sequence[Stage]:
    return next(islice(job, n_stages - 1, None))


def _held_out_scores(stages: list[Stage]) -> np.ndarray:
    return np.concatenate([stage.held_out_scores() for stage in stages]).astype(np.float32)


def _mean_scores(stages: list[Stage], X: np.ndarray) -> np.ndarray:
    return np.mean([stage.scores(X) for stage in stages if stage.scores], axis=0)


def best_stage(learner: Learner, callback: Callback, span: Sequence[float] = (0, 0), live: bool = False) -> BestStage:
    """Train until the held-out loss stops falling. A stage is calibrated first, so overconfidence costs nothing.

    Progress moves across `span`. If `live`, the callback also gets the steps.
    """
    labels, fold_of_row = learner.problem.held_out_labels, learner.problem.held_out_fold
    fold_rows = {fold: np.flatnonzero(fold_of_row == fold) for fold in np.unique(fold_of_row).tolist()}
    fold_labels = {fold: labels.take(rows) for fold, rows in fold_rows.items()}
    least_loss_without = dict.fromkeys(fold_rows, np.inf)
    chosen_without: dict[int, np.ndarray] = {}
    best, n_without_gain = None, 0

    stride = 1 if live and callback.wants_every_step else learner.judged_every
    for step, stages in lockstep(learner, stride):
        report_progress(callback, learner, step, span)
        if live:
            callback.on_step(step)
        if step.number % learner.judged_every and step.number < learner.n_stages:
            continue
        scores = step.held_out_scores()
        calibration = mix(labels, [scores])
        for fold, rows in fold_rows.items():
            loss_without = calibration.loss - fold_labels[fold].loss(calibration.scores([scores[rows]]))
            if loss_without < least_loss_without[fold]:
                least_loss_without[fold], chosen_without[fold] = loss_without, scores
        n_without_gain += 1
        if best is None or calibration.loss < best.calibration.loss:
            best, n_without_gain = BestStage(learner, step.number, stages, scores, calibration, chosen_without), 0
        if n_without_gain >= learner.patience:
            break
    assert best is not None
    return best


def report_progress(callback: Callback, learner: Learner, step: Step, span: Sequence[float]) -> None:
    share = np.interp(step.number, [0, learner.n_stages], span)
    callback.on_progress(float(share), f"Training the {learner.name}")
