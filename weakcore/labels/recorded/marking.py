"""What held-out scores say of how positives came to be marked: a posterior over the bias and the label frequency.

Where the classes are well apart only some hypotheses fit. Where they overlap many do, and priors decide how to hedge.
docs/bias.md has the derivation, and how the constants were chosen. There are K outputs and H curves.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from weakcore.labels.calibration import Calibration
from weakcore.labels.recorded import evidence
from weakcore.labels.recorded.frequency import frequency_quantiles, weigh_given_tops, weigh_tops
from weakcore.labels.recorded.hedge import hedged_probability, nearest_sigmoid, with_mean
from weakcore.labels.recorded.hypotheses import fit_hypotheses
from weakcore.labels.recorded.mark_rate import TINY, Bins
from weakcore.labels.recorded.propensity import Curve, prior_over_curves
from weakcore.labels.recorded.shoulder import Shoulder

STEP_DOUBT_GIVEN = 0.15
"""A given prior mostly tells a step from its look-alike, and leaves only this share of the doubt about steps."""


class Marking(NamedTuple):
    curves: tuple[Curve, ...]
    chance: np.ndarray
    """(H,) the posterior of each curve."""
    gain: np.ndarray
    """(H,) its log-likelihood, less that of marking at random."""
    frequencies: np.ndarray
    """(H, 3, K) the 5%, 50% and 95% points of the label frequency c = e_max · mean g, given each curve."""
    calibration: Calibration
    """It hedges over all the hypotheses."""

    def for_outputs(self, pool: np.ndarray) -> Marking:
        """From what was found for each pool, and the (K,) pool of each output."""
        calibration = Calibration(self.calibration.slope[pool], self.calibration.offset[pool])
        return self._replace(frequencies=self.frequencies[..., pool], calibration=calibration)


def infer_marking(
    bins: Bins, marking: str, given_frequency: np.ndarray | None = None, shoulder: Shoulder | None = None
) -> Marking:
    """`marking` is what the user says of it. A (K,) `given_frequency` leaves one e_max for each curve.

    A positive is marked with the propensity e_max · g, where the curve g rises to 1. A hypothesis is a curve and its
    top, e_max. Its posterior is P(curve | marks) · P(e_max | curve, marks). A step is a curve that jumps at some
    rank, and a `shoulder` is an excess of rows just above the negatives' hump of scores.
    """
    curve_prior = prior_over_curves(marking, len(bins.marks))
    hypotheses = fit_hypotheses(bins, tuple(curve_prior), given_frequency)
    if given_frequency is None:
        top_posterior, step_doubt = weigh_tops(hypotheses), 1.0
    else:
        given_prior = (bins.recorded_share / given_frequency).clip(TINY, 1 - TINY)
        top_posterior, step_doubt = weigh_given_tops(hypotheses, given_prior), STEP_DOUBT_GIVEN

    gain = top_posterior.log_likelihood - top_posterior.log_likelihood[0]  # the first curve is marking at random
    separation = evidence.separation(hypotheses, top_posterior.chance)
    log_posterior = (
        np.log([*curve_prior.values()])
        + evidence.evidence_of_fit(hypotheses, gain)
        + top_posterior.log_plausibility
        + step_doubt * evidence.evidence_for_steps(hypotheses, separation)
    )

    # A shoulder is evidence enough to bet on, but not to promise on. So the model follows it, and the intervals span
    # the posteriors with and without it.
    hint = (
        0 if shoulder is None else evidence.evidence_of_shoulder(shoulder, hypotheses, top_posterior.chance, separation)
    )
    hinted_posterior = softmax(log_posterior + hint)
    curve_posterior = (softmax(log_posterior) + hinted_posterior) / 2
    probability = hedged_probability(hypotheses, hinted_posterior[:, None] * top_posterior.chance)

    if given_frequency is None:
        marked_probability = (probability * bins.marks).sum() / bins.marks.sum().clip(TINY)  # E[p | marked]
        overlap = 1 - marked_probability  # 0 if the classes are well apart
        frequencies = frequency_quantiles(hypotheses, top_posterior.chance, overlap)
    else:
        frequencies = np.tile(given_frequency, (len(curve_prior), 3, 1))
        if len(curve_prior) > 1:  # a mean over curves, of which none is exactly right, need not keep the prior
            probability = with_mean(probability, given_prior, bins)
    return Marking(hypotheses.curves, curve_posterior, gain, frequencies, nearest_sigmoid(bins, probability))
