"""Bootstrap sums over rows. A score that is a formula of such sums comes with its own resamples."""

import numpy as np
from scipy import sparse

from weakcore.labels.metrics import ratio

N_RESAMPLES = 300
"""The ends of a 90% interval then wobble by about a tenth of a standard error."""
N_BLOCKS = 400
"""Enough for the variance between blocks to be known within about 7%."""
Z90 = 1.645
"""A 90% normal interval reaches this many standard errors each way."""
JEFFREYS = 0.5
"""Jeffreys' prior on a rate is half a hit and half a miss."""


class Bootstrap:
    """Weighted sums over n rows. Entry 0 of each result is the sum itself, and the others are resamples of it.

    Rows of one group are resampled together. Groups are first put into a few hundred blocks at random, which leaves
    the variance as it is and makes a resample cost nothing next to one pass over the rows.
    """

    def __init__(
        self, weight: np.ndarray, groups: np.ndarray | None = None, n_resamples: int = 0, seed: int = 0
    ) -> None:
        self.weight, self.n_resamples, self._seed = weight, n_resamples, seed
        self._block_weights = weight[None]  # (blocks, n)
        self._block_counts = np.ones((1, 1))  # (1 + resamples, blocks)
        if not n_resamples:
            return
        n_rows, rng = len(weight), np.random.default_rng(seed)
        group = np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]
        block = rng.permutation(group.max() + 1)[group] % N_BLOCKS
        n_blocks = block.max() + 1
        # Column i has one entry: row i's weight, in the row of its block.
        self._block_weights = sparse.csc_array((weight, block, np.arange(n_rows + 1)), shape=(n_blocks, n_rows))
        drawn = rng.multinomial(n_blocks, np.full(n_blocks, 1 / n_blocks), n_resamples)
        self._block_counts = np.vstack([np.ones(n_blocks), drawn])

    def total(self, values: np.ndarray) -> np.ndarray:
        """Σ_i w_i · values_i: from (n, ...) to (1 + resamples, ...)."""
        return self._block_counts @ (self._block_weights @ values)

    def mean(self, values: np.ndarray) -> np.ndarray:
        total_weight = self.total(np.ones(len(values)))
        return ratio(self.total(values).T, total_weight).T

    def rate(self, hit: np.ndarray, among: np.ndarray) -> np.ndarray:
        """The share of hits among some rows. Resamples add Jeffreys' prior, so that 9 out of 9 is not a certainty."""
        hits, trials = self.total(hit * among), self.total(among)
        if not self.n_resamples:
            return ratio(hits, trials)
        n_rates = hits[0].size  # the tags of one table share the prior among them
        extra_hits, extra_misses = np.random.default_rng(self._seed).gamma(JEFFREYS / n_rates, size=(2, *hits.shape))
        extra_hits[0] = extra_misses[0] = 0
        return ratio(hits + extra_hits, trials + extra_hits + extra_misses)

    def between(self, low: np.ndarray | float, value: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
        """Draws of a quantity that resampling can't reach, from a split normal whose 90% range is given."""
        z = np.zeros(self.n_resamples + 1)
        # A seed of its own keeps these draws apart from those of the resamples.
        z[1:] = np.random.default_rng(self._seed + 1).standard_normal(self.n_resamples) / Z90
        below = np.multiply.outer(z.clip(max=0), value - low)
        above = np.multiply.outer(z.clip(min=0), high - value)
        return value + below + above

    def mixture(self, draws: np.ndarray, chance: np.ndarray) -> np.ndarray:
        """From draws under each of H hypotheses, (1 + resamples, H, ...), to draws that span them all.

        The sample gets their mean. The resamples are shared among them in proportion to their (H,) chances.
        """
        resample = np.arange(self.n_resamples)
        quantile = (resample + 0.5) / max(self.n_resamples, 1)  # evenly spaced, as in systematic resampling
        hypothesis = np.searchsorted(chance.cumsum()[:-1], quantile)
        mean = np.tensordot(chance, draws[0], axes=1)
        return np.concatenate([mean[None], draws[1 + resample, hypothesis]])
