"""A trained model: from a table's columns to probabilities of the true label."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from msgspec import Struct, structs
from scipy.special import expit

from weakcore.features.encoding import Features
from weakcore.labels import KINDS
from weakcore.labels.bags.likelihood import bag_scores
from weakcore.labels.calibration import UNCHANGED, Calibration
from weakcore.labels.kind import Kind
from weakcore.learners.bag_level import BagModel
from weakcore.learners.blend import weighted_sum
from weakcore.learners.ensemble import Blend
from weakcore.learners.lcforest.cascade import BlendedCascade, VotingCascade
from weakcore.learners.text.model import TextModel
from weakcore.parallel import one_blas_thread


def joined_scores(
    scorer: Blend | BlendedCascade | VotingCascade,
    text: TextModel | None,
    X: np.ndarray,
    from_texts: np.ndarray | float,
) -> np.ndarray:
    """(n, K) from the dense features `X` and, if there is a text model, what it makes of the same rows."""
    return text.blend(scorer.scores(X), from_texts) if text else scorer.scores(X)


class Correction(Struct, frozen=True, eq=False):
    """What true labels taught: new scores w₀ · f + w₁ · g + bias, where g is that of a model of them alone, if any."""

    weights: np.ndarray
    bias: np.ndarray
    second_scorer: Blend | None = None
    second_text: TextModel | None = None

    def apply(self, scores: np.ndarray, second_scores: np.ndarray | None) -> np.ndarray:
        members = [scores] if second_scores is None else [scores, second_scores]
        return weighted_sum(self.weights, members, self.bias)


class Model(Struct, frozen=True, eq=False):
    method: str
    classes: tuple[str, ...]
    features: Features
    scorer: Blend | BlendedCascade | VotingCascade
    threshold: float
    """The cut on the probability that training chose, and at which the estimates hold."""
    bags: BagModel | None = None
    calibration: Calibration = UNCHANGED
    correction: Correction | None = None
    text: TextModel | None = None

    @property
    def kind(self) -> Kind:
        return KINDS[self.method]

    def try_out(self) -> None:
        """Raise if the parts of a loaded model don't fit together."""
        X = np.zeros((2, len(self.features.roles)), np.float32)
        scores = self.kind.target.link(self.probability_of_features(X))
        if scores.shape != (2, len(self.classes)) or not np.isfinite(scores).all():
            raise ValueError("the model gives no scores")
        if self.bags:
            self.bags.scores(X, scores, np.arange(2))

    def probability(
        self, frame: pd.DataFrame, check_cancelled: Callable[[], None] = lambda: None, dtype: type = float
    ) -> np.ndarray:
        """(n, K), with K = 1 for a yes/no question."""
        no_text = np.zeros((len(frame), 1), np.float32)
        from_texts = [text.scores(frame, check_cancelled) if text else no_text for text in self._texts]

        def of_chunk(rows: slice) -> np.ndarray:
            check_cancelled()
            X = self.features.transform(frame.iloc[rows])
            return self.probability_of_features(X, [scores[rows] for scores in from_texts])

        return self.features.in_chunks(frame, of_chunk, np.empty((len(frame), len(self.classes)), dtype))

    @property
    def _texts(self) -> tuple[TextModel | None, TextModel | None]:
        """The model of the texts that the weak labels taught, and the one that the true labels did."""
        return self.text, self.correction.second_text if self.correction else None

    def scores_by_text(self, frame: pd.DataFrame) -> list[dict[str, np.ndarray]]:
        """For each of the two text models, (n, K) what the full vocabulary of each text column adds to its scores."""
        return [text.scores_by_column(frame) if text else {} for text in self._texts]

    def probability_of_features(self, X: np.ndarray, from_texts: Sequence[np.ndarray | float] = (0, 0)) -> np.ndarray:
        """`from_texts` are the sums of `scores_by_text` for the same rows."""
        scores = joined_scores(self.scorer, self.text, X, from_texts[0])
        target, correction = self.kind.target, self.correction
        probability = target.probability(self.calibration.apply(scores))
        if correction is None:
            return probability
        second_scores = None
        if correction.second_scorer:
            second_scores = joined_scores(correction.second_scorer, correction.second_text, X, from_texts[1])
        return target.probability(correction.apply(target.link(probability), second_scores))

    def bag_probability(self, frame: pd.DataFrame, probability: np.ndarray, bag: np.ndarray) -> np.ndarray:
        """The chance that each bag is positive, given its rows and their probabilities. Bags are counted from 0."""
        if self.correction:  # true labels of rows say nothing of bags that the bags' own labels didn't
            probability = structs.replace(self, correction=None).probability(frame)
        scores = self.kind.target.link(probability)
        if self.bags is None:
            return expit(bag_scores(scores, bag))
        with one_blas_thread():
            return expit(self.bags.scores(self.features.transform(frame), scores, bag))
