"""Scores from candidate sets."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from weakcore.findings import ClassesTogether, Finding
from weakcore.labels.candidates.likelihood import Candidates
from weakcore.labels.metrics import Draws, Resampler, ratio
from weakcore.labels.scores import Scores

MOST_JOIN_RATE = 0.95
"""Accuracy divides by 1 − ρ, which must stay away from 0."""
ALWAYS, LEAST_SETS = 0.98, 20
"""One class shadows another if it is in this share of the other's sets, of which there are at least so many."""
MOST_SHADOWED = 0.2
"""Shadowed classes lower the verdict once they are in this share of the sets."""
PAIRS_NAMED = 3


class CandidatesScores(Scores[Candidates]):
    metrics: ClassVar = {"accuracy": "Accuracy", "covering_rate": "Covering rate"}
    headline = "accuracy"
    min_labels = 30  # a set says less than a marked positive does

    def estimate(
        self, labels: Candidates, probability: np.ndarray, predicted: np.ndarray, resampler: Resampler
    ) -> Draws:
        """A prediction is in the set if it is right, or else with the chance ρ that a wrong class joins. So

        accuracy = (covering rate − ρ) / (1 − ρ).
        """
        informative = labels.set_sizes < labels.n_outputs if labels.n_labels else np.ones(labels.n_rows, bool)
        first_inside = np.asarray((labels.observed & predicted).any(axis=1))
        second_choice = np.where(predicted, -1, probability).argmax(axis=1)
        second_inside = labels.observed[np.arange(labels.n_rows), second_choice]
        covering = resampler.rate(first_inside, informative)
        join_rate = _join_rate(labels, first_inside, second_inside, informative, resampler)
        return {
            "accuracy": ((covering - join_rate) / (1 - join_rate)).clip(0, 1),
            "covering_rate": resampler.rate(first_inside, np.ones(labels.n_rows, bool)),
        }

    def precision_recall(
        self, labels: Candidates, probability: np.ndarray, threshold: float, resampler: Resampler
    ) -> Draws:
        """A row gets no class unless one is above the threshold. Precision is the accuracy on the other rows."""
        sure = probability.max(axis=1) > threshold
        only_sure = replace(labels, observed=labels.observed | ~sure[:, None])
        accuracy = self.estimate(only_sure, probability, labels.target.decide(probability), resampler)["accuracy"]
        precision = accuracy if sure.any() else np.zeros_like(accuracy)
        return {"precision": precision, "recall": precision * resampler.mean(sure)}

    def check_assumptions(self, labels: Candidates, probability: np.ndarray) -> list[Finding]:
        """Whether some classes hardly appear without another, so that the sets can't tell them apart."""
        sets = labels.observed[~labels.observed.all(axis=1)].astype(np.float32)
        together = sets.T @ sets
        counts = together.diagonal()
        shadowed_by = (together >= ALWAYS * counts[:, None]) & (counts[:, None] >= LEAST_SETS)
        np.fill_diagonal(shadowed_by, False)

        def named(pairs: np.ndarray, joint: str) -> str:
            return "; ".join(f"{labels.classes[j]!r} {joint} {labels.classes[k]!r}" for j, k in pairs[:PAIRS_NAMED])

        findings: list[Finding] = []
        if len(twins := np.argwhere(np.triu(shadowed_by & shadowed_by.T))):
            text = (
                f"Some classes always appear together ({named(twins, 'and')}), so no model can tell them apart. "
                "Merge them, or label some rows with just one."
            )
            findings.append(ClassesTogether(text, serious=True))
        if len(shadowed := np.argwhere(shadowed_by & ~shadowed_by.T)):
            pairs = named(shadowed, "without")
            text = f"Some classes hardly appear without another ({pairs}), so they may be mistaken for it."
            affected = counts[np.unique(shadowed[:, 0])].sum()
            findings.append(ClassesTogether(text, serious=bool(affected > MOST_SHADOWED * len(sets))))
        return findings


def _join_rate(
    labels: Candidates,
    first_inside: np.ndarray,
    second_inside: np.ndarray,
    informative: np.ndarray,
    resampler: Resampler,
) -> np.ndarray:
    """Draws of ρ, the chance that a wrong prediction is in the set anyway.

    If wrong classes join at random, ρ is the mean of (|S| − 1) / (K − 1). But look-alikes join more often, and they
    are what a model confuses. With a and b the rates at which its first and second choices are in the set, of which at
    most one is right, both are with the chance ρ · (a + b) − ρ². The smaller root of that gives ρ.
    Its range runs from the random value to half as far again beyond the root.
    """
    wrong_candidates = (labels.set_sizes - 1).clip(0)
    at_random = np.average(wrong_candidates, weights=labels.weight * informative) / (labels.n_outputs - 1)
    either = resampler.rate(first_inside, informative)[0] + resampler.rate(second_inside, informative)[0]
    both = ratio(resampler.total(first_inside & second_inside & informative), resampler.total(informative))[0]
    root = (either - np.sqrt(max(either**2 - 4 * both, 0))) / 2
    look_alike = max(at_random, root)
    high = look_alike + (look_alike - at_random) / 2
    return resampler.between(at_random, look_alike, high).clip(0, MOST_JOIN_RATE)
