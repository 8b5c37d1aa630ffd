"""A fit in the light of true labels: its calibration, threshold and estimates, all from one model of the truth."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import structs

from weakcore.checking.answers import TrueLabels
from weakcore.checking.second_model import SecondModel
from weakcore.checking.truth_model import MOST_CLASHES, TruthModel, fit_truth_model
from weakcore.evaluation.bootstrap import Z90, Bootstrap
from weakcore.evaluation.decision import best_threshold
from weakcore.evaluation.intervals import Estimate, draw_scores, intervals
from weakcore.evaluation.signal import CLEAR_SIGNAL
from weakcore.evaluation.time.drift import with_drift
from weakcore.evaluation.verdict import Evaluation
from weakcore.findings import AnswersDisagree
from weakcore.labels.likelihood import FullLabels
from weakcore.labels.metrics import Confusion, Draws, binary_metrics, expected_auc
from weakcore.labels.targets import Target
from weakcore.learners.blend import mix
from weakcore.model import Correction
from weakcore.training import Fit
from weakcore.wording import count

LEAST_ANSWERS = 10
"""Fewer change nothing, as they would only add noise."""
ENOUGH_TO_OVERRULE, LEAST_FOUND = 30, 10
"""So many answers can clear a finding, "no signal" or "too few labels"; the last two if so many of them are a yes."""
TRUST, ERROR_IF_WRONG = 0.5, 0.15
"""Before the answers: the chance that the weak estimate's assumptions hold, and its usual error if they don't."""
WIDENING = 1.4
"""The posterior takes the model of the truth to be right, and ignores that the same answers chose the threshold. Its
intervals held too seldom in simulation, so the variance of what the user is shown is doubled."""
OFFSET_STEPS = 3
"""Of Newton's method, from a start that is right on average."""


class Taught(NamedTuple):
    """All that true labels change in a fit."""

    correction: Correction | None
    threshold: float
    evaluation: Evaluation

    def applied_to(self, fit: Fit, true: TrueLabels, second: SecondModel | None) -> Fit:
        held_out = fit.held_out
        probability = corrected(self.correction, fit.labels.target, held_out.probability, second, held_out.rows)
        return structs.replace(
            fit,
            model=structs.replace(fit.model, correction=self.correction, threshold=self.threshold),
            held_out=structs.replace(held_out, probability=probability),
            evaluation=self.evaluation,
            true_rows=true.rows,
            true_values=true.values,
        )


def corrected(
    correction: Correction | None,
    target: Target,
    probability: np.ndarray,
    second: SecondModel | None,
    rows: np.ndarray | slice = slice(None),
) -> np.ndarray:
    """The updated probabilities of these table rows, from those that they had."""
    if correction is None:
        return probability
    scores = correction.apply(target.link(probability), second.table_scores[rows] if second else None)
    return target.probability(scores).astype(probability.dtype)


class Update:
    """`probability` is (n, K), for the table that was fitted. Unless it `teaches`, the model stays as it is."""

    def __init__(
        self,
        fit: Fit,
        probability: np.ndarray,
        true: TrueLabels,
        second: SecondModel | None = None,
        teaches: bool = True,
    ) -> None:
        self.before, self.true, self.second, self.teaches = fit, true, second, teaches
        self._probability, self._target = probability, fit.labels.target

    @property
    def counts(self) -> bool:
        """There are enough true labels to change anything."""
        return bool(self.true.is_informative.sum() >= LEAST_ANSWERS)

    @cached_property
    def truth(self) -> TruthModel:
        return fit_truth_model(
            self.before, self._probability, self.true, self.second.table_scores if self.second else None
        )

    @cached_property
    def _rows(self) -> np.ndarray:
        return self.before.held_out.rows[self.truth.places]

    @cached_property
    def _row_weights(self) -> np.ndarray:
        """(draws, r) a Bayesian bootstrap over groups, as the held-out rows are themselves a sample."""
        group = np.unique(self.before.held_out.groups[self.truth.places], return_inverse=True)[1]
        resampled = np.random.default_rng(1).standard_exponential((len(self.truth.belief), group.max() + 1), np.float32)
        weight = resampled[:, group] * self.truth.weight.astype(np.float32)
        return weight / weight.sum(axis=1, keepdims=True)

    @cached_property
    def _positives(self) -> np.ndarray:
        """(draws, r, K) each cell's expected share of the rows that are positive."""
        return self._row_weights[:, :, None] * self.truth.belief

    def _confusion(self, predicted: np.ndarray) -> Confusion:
        """Shares of shape (draws, K), for (r, K) predictions on the sampled rows."""
        predicted = predicted.astype(np.float32)
        true_positives = np.einsum("drk,rk->dk", self._positives, predicted)
        return Confusion(true_positives, self._row_weights @ predicted, np.einsum("drk->dk", self._positives))

    # What the answers say of the model as it was

    @cached_property
    def _score_before(self) -> np.ndarray:
        """(draws,) its headline score, by the answers alone."""
        predicted = self._target.decide(self._probability[self._rows], self.before.model.threshold)
        return self._target.scores_from(self._confusion(predicted))[self.before.evaluation.headline]

    @property
    def score_by_answers(self) -> Estimate:
        return _interval(self._score_before)

    @cached_property
    def objections(self) -> list[str]:
        """Where the answers speak against the weak labels' assumptions."""
        if not self.counts:
            return []
        weak, by_answers, objections = self.before.evaluation, self.score_by_answers, []
        if len(self.truth.clashes) >= MOST_CLASHES:
            objections.append(f"{len(self.truth.clashes)} answers are labels that the weak labels had ruled out.")
        if by_answers.high < weak.score.low or by_answers.low > weak.score.high:
            objections.append(
                f"{self.before.model.kind.scores.metrics[weak.headline]} was {by_answers.value:.2f} by the answers, "
                f"but {weak.score.value:.2f} by the weak labels."
            )
        return objections

    @property
    def rests_on_answers_alone(self) -> bool:
        """The weak estimate is set aside: the answers contradict it, or it was in doubt already."""
        weak, least_labels = self.before.evaluation, self.before.model.kind.scores.min_labels
        doubted = weak.signal < CLEAR_SIGNAL or weak.n_labels < least_labels or any(f.serious for f in weak.findings)
        return self.counts and (doubted or bool(self.objections))

    @cached_property
    def _kept_draws(self) -> np.ndarray:
        """The draws, resampled by how well each agrees with the weak estimate, which may itself be wrong."""
        score, weak = self._score_before, self.before.evaluation.score
        if self.rests_on_answers_alone:
            return np.arange(len(score))
        agreement = np.zeros(len(score))
        for chance, error in ((TRUST, 0.0), (1 - TRUST, ERROR_IF_WRONG)):
            below, above = (
                np.hypot(max(reach, 0.005) / Z90, error) for reach in (weak.value - weak.low, weak.high - weak.value)
            )
            z = (score - weak.value) / np.where(score < weak.value, below, above)
            agreement += chance * np.exp(-(z**2) / 2) / (below + above) + np.finfo(float).tiny
        even_steps = (np.arange(len(score)) + 0.5) / len(score)
        return np.searchsorted(agreement.cumsum() / agreement.sum(), even_steps)

    # What they teach

    @cached_property
    def _belief(self) -> np.ndarray:
        """(r, K) the posterior mean."""
        share = np.bincount(self._kept_draws, minlength=len(self._kept_draws)) / len(self._kept_draws)
        return np.tensordot(share.astype(np.float32), self.truth.belief, 1)

    @cached_property
    def correction(self) -> Correction | None:
        """New rows have no weak label. So the beliefs are regressed on the scores alone."""
        if not (self.teaches and self.counts):
            return None
        labels = FullLabels(self._belief, self._target, classes=self.before.labels.classes, weight=self.truth.weight)
        members = [self._target.link(self._probability[self._rows])]
        members += [self.second.table_scores[self._rows]] if self.second else []
        found = mix(labels, members)
        scores, offset = found.scores(members), np.zeros(labels.n_outputs)
        for _ in range(OFFSET_STEPS):
            curvature = labels.curvature(scores + offset).sum(axis=0) + labels.min_weight
            offset -= (labels.gradient(scores + offset).sum(axis=0) / curvature).clip(-1, 1) / min(labels.n_outputs, 2)
        return (self.second.blended if self.second else Correction)(found.weights, found.bias + offset)

    @cached_property
    def _sampled_probability(self) -> np.ndarray:
        return corrected(self.correction, self._target, self._probability[self._rows], self.second, self._rows)

    @cached_property
    def threshold(self) -> float:
        """The cut with the best expected headline score. A target that ignores the threshold keeps its own."""
        if self.correction is None or not self._target.cut_in_force(0.5):
            return self.before.model.threshold
        return best_threshold(self._sampled_probability, self.truth.weight, self.before.evaluation.headline)

    # What they measure

    def precision_recall(self, threshold: float) -> dict[str, Estimate]:
        """If only predictions above this threshold are acted on."""
        probability = self._sampled_probability
        predicted = self._target.decide(probability, threshold) & (probability > threshold)
        draws = binary_metrics(self._confusion(predicted).pooled())
        return {name: _interval(_widened(draws[name][self._kept_draws])) for name in ("precision", "recall")}

    def share_right(self, cells: np.ndarray) -> np.ndarray:
        """(draws,) the share of some of the held-out rows' (m, K) cells that are truly positive."""
        precision = binary_metrics(self._confusion(cells[self.truth.places]).pooled())["precision"]
        return _widened(precision[self._kept_draws]).clip(0, 1)

    @cached_property
    def evaluation(self) -> Evaluation:
        weak, kind = self.before.evaluation, self.before.model.kind
        if not self.counts:
            return weak
        confusion = self._confusion(self._target.decide(self._sampled_probability, self.threshold))
        draws = self._target.scores_from(confusion)
        if "auc" in kind.scores.metrics:
            draws["auc"] = expected_auc(self._sampled_probability[:, 0], self._positives[:, :, 0], self._row_weights)
        draws = {
            name: _with_median(_widened(values[self._kept_draws]))
            for name, values in draws.items()
            if name in weak.estimates
        }
        informative = self.true.values[self.true.is_informative]
        n_answers, overrules = len(informative), len(informative) >= ENOUGH_TO_OVERRULE
        findings = [
            one if one.lasting or not overrules else structs.replace(one, serious=False) for one in weak.findings
        ]
        if self.objections:
            findings.insert(0, AnswersDisagree(" ".join(["The answers contradict the assumptions.", *self.objections])))
        updated = structs.replace(
            weak,
            estimates=weak.estimates | self._with_drift(intervals(draws, self.before.held_out.unseen)),
            baseline=self._target.baseline(confusion.positives[self._kept_draws].mean(axis=0), weak.headline),
            findings=tuple(findings),
            by_bias=(),
            comparison=None,
            basis=self._basis(count(n_answers, "true label")),
        )
        lead = (updated.score.value - updated.baseline) / max((updated.score.value - updated.score.low) / Z90, 1e-3)
        if not overrules or lead < CLEAR_SIGNAL or informative.any(axis=1).sum() < LEAST_FOUND:
            return updated
        return structs.replace(
            updated, signal=max(lead, weak.signal), n_labels=max(weak.n_labels, kind.scores.min_labels)
        )

    def _basis(self, answers: str) -> str:
        if not self.rests_on_answers_alone:
            labels = f"{self.before.evaluation.n_labels:,} {self.before.model.kind.wording.labels_name}"
            return f"That rests on {labels} and on {answers}, which agree."
        why = "contradict the weak estimate" if self.objections else "need none of the assumptions"
        return f"That rests on {answers}, which {why}."

    def _with_drift(self, estimates: dict[str, Estimate]) -> dict[str, Estimate]:
        """The answers are too few to show the change between periods, so the weak labels still do."""
        held_out, labels = self.before.held_out, self.before.held_out_labels
        if held_out.period is None:
            return estimates

        def draw(places: np.ndarray, bootstrap: Bootstrap) -> Draws:
            return draw_scores(
                labels.take(places), held_out.probability[places], self.before.model.threshold, bootstrap
            )

        return with_drift(estimates, draw, held_out.period, held_out.weight, held_out.groups)

    @property
    def taught(self) -> Taught:
        return Taught(self.correction, self.threshold, self.evaluation)


def _widened(draws: np.ndarray) -> np.ndarray:
    middle = np.median(draws)
    return middle + WIDENING * (draws - middle)


def _with_median(draws: np.ndarray) -> np.ndarray:
    """As `intervals` takes them: the value first."""
    return np.r_[np.median(draws), draws].clip(0, 1)


def _interval(draws: np.ndarray) -> Estimate:
    return intervals({"": _with_median(draws)})[""]
