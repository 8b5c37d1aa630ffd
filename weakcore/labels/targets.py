"""The forms that a true label takes: yes or no, one class of several, or any number of tags.

A target links scores to probabilities, decides, scores predictions against true labels, and spells them for users.
True labels are (n, K) bool in every form.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from weakcore.errors import InputError
from weakcore.labels import metrics
from weakcore.labels.metrics import Confusion, Draws, Resampler
from weakcore.labels.reading import Truth, join_sets, read_matrix_truth, read_yes_no_truth
from weakcore.settings import Marks
from weakcore.tables.cells import read_flags
from weakcore.tables.options import Ambiguous
from weakcore.tables.sets import read_sets
from weakcore.tables.table import Table
from weakcore.tables.text import quoted

TINY = 1e-7
"""About the least that float32 can take from 1, and so the nearest that a probability comes to 0 or 1."""
LEAST_LOG_ODDS = -40
"""A class this far behind is as good as impossible, and exp of less gives denormal numbers, which are slow."""
FEW_CLASSES = 64
"""NumPy reduces rows shorter than this faster in column order."""
YES, NO, NONE = "yes", "no", "(none of these)"


def sigmoid(x: np.ndarray) -> np.ndarray:
    """1 / (1 + e⁻ˣ). On float32, which learners work in, it is several times as fast as SciPy's `expit`."""
    return 1 / (1 + np.exp(-x.clip(min=LEAST_LOG_ODDS)))


def softplus(x: np.ndarray) -> np.ndarray:
    """log(1 + eˣ), ten times as fast as SciPy's `log_expit`."""
    return np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))


class Target(ABC):
    """By default each output is a yes/no question of its own, under the logistic link."""

    allows_several: bool = False
    """A row may have more than one of the names."""
    has_names: bool = True
    """Labels are written as class names, or as a 0/1 column each. Otherwise they are one column of yes and no."""

    def probability(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores)

    def link(self, probability: np.ndarray) -> np.ndarray:
        return logit(np.clip(probability, TINY, 1 - TINY))

    def decide(self, probability: np.ndarray, threshold: float = 0.5) -> np.ndarray:
        """(n, K) bool predictions."""
        return probability > threshold

    def cut_in_force(self, threshold: float) -> float:
        """The probability above which `decide` makes a prediction."""
        return threshold

    def normalise(self, values: np.ndarray) -> np.ndarray:
        """Labels as a distribution over the true label."""
        return values

    def log_loss(self, scores: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(n,) −log P(y | f) = Σ_k log(1 + e^f_k) − y_k · f_k."""
        return (softplus(scores) - values * scores).sum(axis=1)

    def count_labels(self, values: np.ndarray) -> int:
        return int(values.any(axis=1).sum())

    # Scores against true labels

    @abstractmethod
    def measure(self, truth: np.ndarray, probability: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Draws:
        """Every metric that true labels can give."""

    @abstractmethod
    def scores_from(self, confusion: Confusion) -> Draws:
        """The metrics that follow from shares of shape (resamples, K)."""

    @abstractmethod
    def baseline(self, priors: np.ndarray, metric: str) -> float:
        """The best score to be had without features, given each output's share of the rows."""

    def precision_recall(
        self, truth: np.ndarray, probability: np.ndarray, threshold: float, resampler: Resampler
    ) -> Draws:
        """Over all outputs together, if only predictions above the threshold are acted on."""
        predicted = self.decide(probability, threshold) & (probability > threshold)
        true_positives = resampler.total((predicted & truth).sum(axis=1))
        return {
            "precision": metrics.ratio(true_positives, resampler.total(predicted.sum(axis=1))),
            "recall": metrics.ratio(true_positives, resampler.total(truth.sum(axis=1))),
        }

    # Reading and writing

    def read(self, table: Table, marks: Marks, classes: tuple[str, ...] | None) -> Truth:
        """The true labels, over the given classes or else over their own."""
        return read_matrix_truth(table, marks, classes)

    def spell(self, values: np.ndarray, classes: Sequence[str]) -> np.ndarray:
        """(n,) labels as users read them."""
        return join_sets(values, classes)

    def probability_names(self, classes: Sequence[str]) -> list[str]:
        """What the K columns of probabilities are called in an export."""
        return [f"probability_{name}" for name in classes]

    def as_columns(self, values: np.ndarray, classes: Sequence[str], name: str) -> pd.DataFrame:
        return pd.DataFrame({name: self.spell(values, classes)})

    def answer_choices(self, classes: Sequence[str]) -> list[str]:
        """The words with which a user gives a row's true label."""
        return [*classes, NONE]

    def answer_words(self, names: Sequence[str]) -> list[str]:
        """The `answer_choices` that spell a label with these classes."""
        return list(names) or [NONE]

    def answer_names(self, words: Sequence[str], classes: Sequence[str]) -> tuple[str, ...]:
        """The inverse of `answer_words`."""
        return tuple(name for name in classes if name in words)

    def read_answers(self, cells: pd.Series, classes: tuple[str, ...]) -> Truth:
        """A column of `answer_choices`, in which a blank is no answer."""
        choices = self.answer_choices(classes)
        chosen, names = read_sets(cells, choices)
        if unknown := [name for name in names if name not in choices]:
            raise InputError(f"{cells.name!r} holds {quoted(unknown)}. Write {quoted(choices, 12)}.")
        is_class = np.array(names, object)[:, None] == np.array(classes, object)
        return Truth(chosen @ is_class, np.asarray(chosen.any(axis=1)), classes)


def _confusion(truth: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Confusion:
    positives = resampler.mean(truth)
    true_positives = positives * resampler.rate(predicted, truth)
    return Confusion(true_positives, resampler.mean(predicted), positives).clipped()


class Binary(Target):
    """Yes or no: K = 1."""

    has_names = False

    def measure(self, truth: np.ndarray, probability: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Draws:
        positive = truth[:, 0]
        auc = metrics.auc(probability[:, 0], positive, ~positive, resampler)
        return self.scores_from(_confusion(truth, predicted, resampler)) | {"auc": auc}

    def scores_from(self, confusion: Confusion) -> Draws:
        return metrics.binary_metrics(confusion.pooled()) | {"prior": confusion.pooled().positives}

    def baseline(self, priors: np.ndarray, metric: str) -> float:
        return metrics.binary_baseline(priors[0], metric)

    def read(self, table: Table, marks: Marks, classes: tuple[str, ...] | None) -> Truth:
        return read_yes_no_truth(table, marks)

    def spell(self, values: np.ndarray, classes: Sequence[str]) -> np.ndarray:
        return values[:, 0].astype(int)

    def probability_names(self, classes: Sequence[str]) -> list[str]:
        return ["probability"]

    def answer_choices(self, classes: Sequence[str]) -> list[str]:
        return [YES, NO]

    def answer_words(self, names: Sequence[str]) -> list[str]:
        return [YES if names else NO]

    def answer_names(self, words: Sequence[str], classes: Sequence[str]) -> tuple[str, ...]:
        return tuple(classes) if YES in words else ()

    def read_answers(self, cells: pd.Series, classes: tuple[str, ...]) -> Truth:
        # Read beside a yes and a no, a word such as "maybe" is refused, and never taken for either.
        try:
            flags = read_flags(pd.concat([cells, pd.Series([YES, NO])]))[:-2]
        except Ambiguous:
            raise InputError(f"{cells.name!r} holds {quoted(cells.dropna().unique())}. Write yes or no.") from None
        return Truth(flags[:, None] == 1, flags >= 0)


class Multiclass(Target):
    """Exactly one of K classes, under the softmax link. The likeliest is predicted, whatever the threshold."""

    def probability(self, scores: np.ndarray) -> np.ndarray:
        n_classes = scores.shape[1]
        highest = (np.asfortranarray(scores) if n_classes < FEW_CLASSES else scores).max(axis=1, keepdims=True)
        log_odds = np.maximum(scores - highest, LEAST_LOG_ODDS)
        odds = np.exp(log_odds)
        total = odds @ np.ones((n_classes, 1), odds.dtype)  # several times as fast as `sum` on short rows
        return odds / total

    def link(self, probability: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(probability, TINY**2))

    def decide(self, probability: np.ndarray, threshold: float = 0.5) -> np.ndarray:
        return probability.argmax(axis=1)[:, None] == np.arange(probability.shape[1])

    def cut_in_force(self, threshold: float) -> float:
        return 0.0

    def normalise(self, values: np.ndarray) -> np.ndarray:
        """A row that names several classes is split evenly among them."""
        return values / values.sum(axis=1, keepdims=True).clip(TINY).astype(np.float32)

    def log_loss(self, scores: np.ndarray, values: np.ndarray) -> np.ndarray:
        """(n,) −Σ_k y_k · log p_k."""
        return -(values * np.log(self.probability(scores))).sum(axis=1)

    def measure(self, truth: np.ndarray, probability: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Draws:
        right = (truth & predicted).any(axis=1)
        return {"accuracy": resampler.rate(right, np.ones(len(right), bool))}

    def scores_from(self, confusion: Confusion) -> Draws:
        return {"accuracy": confusion.true_positives.sum(axis=1)}

    def baseline(self, priors: np.ndarray, metric: str) -> float:
        return float(priors.max())

    def read(self, table: Table, marks: Marks, classes: tuple[str, ...] | None) -> Truth:
        truth = super().read(table, marks, classes)
        several = np.flatnonzero(truth.values.sum(axis=1) > 1)
        if len(several):
            raise InputError(
                f"Row {several[0] + 1:,} has several true classes in {marks.truth[0]!r}, but with this kind of label a "
                "row has just one. Choose another column, or use incomplete tags."
            )
        return truth


class Multilabel(Target):
    """Any number of K tags."""

    allows_several = True

    def measure(self, truth: np.ndarray, probability: np.ndarray, predicted: np.ndarray, resampler: Resampler) -> Draws:
        return self.scores_from(_confusion(truth, predicted, resampler))

    def scores_from(self, confusion: Confusion) -> Draws:
        return metrics.multilabel_metrics(confusion, present=confusion.positives[0] > 0)

    def baseline(self, priors: np.ndarray, metric: str) -> float:
        return metrics.multilabel_baseline(priors)

    def as_columns(self, values: np.ndarray, classes: Sequence[str], name: str) -> pd.DataFrame:
        """The names together, and then a 0/1 column for each tag."""
        matrix = pd.DataFrame(values.astype(np.int8), columns=list(classes))
        return super().as_columns(values, classes, name).join(matrix.add_prefix(f"{name}_"))


BINARY, MULTICLASS, MULTILABEL = Binary(), Multiclass(), Multilabel()
