"""How far each source can be trusted, from how seldom it contradicts the others.

There are J sources and K classes, and `votes` is (n, J): the class that each source names, or `NO_VOTE`. A vote of
source j is informed with the chance θ_j, its skill, and otherwise says nothing. With π the classes' shares,

    P(y = k | j votes for v) = θ_j · [k = v] + (1 − θ_j) · π_k.

Whatever π is, two sources that err independently then conflict 1 − θ_j·θ_l times as often as they would by chance:
their Cohen's κ is θ_j·θ_l. The skills are fitted to that. Rules for one class can't conflict, so they can't vouch for
each other, as they do under Dawid and Skene's EM until one broad rule has become the class.

A source that only ever names one class is a rule. It has looked at every row, so its silence says something too. Any
other source is taken to have seen only the rows that it voted on.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

NO_VOTE = -1

SKILL_PRIOR = (3.0, 1.0)
"""Exponents of θ and 1 − θ: a source that nothing contradicts or confirms counts as informed three times in four."""
MODEL_SKILL_PRIOR = (2.6, 0.02)
"""The same for the model's surest predictions, which are nearly always right if the features say much. If they don't,
the model takes the blame: its word alone gives no source a skill below about 0.3."""
SKILL_RANGE = (0.02, 0.99)
"""Every vote says something, and none is beyond doubt."""
RULE_PAIR_CONFLICTS = 20
"""Two rules count for at most so many expected conflicts. Whether they ever fire together is largely a matter of how
they were written, which more rows don't average out."""
COPY_OVERLAP = 0.9
"""Sources that share this much of their votes (by Jaccard's index) count as one."""
LEAST_MISS_RATE = 0.1
"""However broad a rule is, it is taken to miss this share of its class."""


class Pairs(NamedTuple):
    """(J, J) counts of rows, for each pair of sources."""

    agreements: np.ndarray
    conflicts: np.ndarray
    conflicts_by_chance: np.ndarray
    """If each one's votes fell anywhere among the rows that both saw."""


class Reliability(NamedTuple):
    coverage: np.ndarray
    """(J, K) the share of the rows on which each source names each class."""
    skill: np.ndarray
    """(J,) θ."""
    copies: np.ndarray
    """(J,) how many sources, itself among them, cast nearly the same votes as each."""
    prior: np.ndarray
    """(K,) π."""


def vote_matrix(votes: np.ndarray, n_classes: int) -> sparse.csc_array:
    """(n, K·J) one-hot votes. Column k·J + j is 1 where source j names class k."""
    n_rows, n_sources = votes.shape
    row, source = np.nonzero(votes != NO_VOTE)
    column = votes[row, source].astype(int) * n_sources + source
    return sparse.csc_array((np.ones(len(row), np.float32), (row, column)), shape=(n_rows, n_classes * n_sources))


def count_votes(votes: np.ndarray, n_classes: int, source_weight: np.ndarray | None = None) -> np.ndarray:
    """(n, K) each class's votes on each row."""
    weight = np.ones(votes.shape[1]) if source_weight is None else source_weight
    return vote_matrix(votes, n_classes) @ np.kron(np.eye(n_classes, dtype=np.float32), weight[:, None].astype("f"))


def measure_coverage(votes: np.ndarray, n_classes: int) -> np.ndarray:
    totals = vote_matrix(votes, n_classes).sum(axis=0, dtype=float)
    return totals.reshape(n_classes, votes.shape[1]).T / max(len(votes), 1)


def find_rules(coverage: np.ndarray) -> np.ndarray:
    """(J,) bool."""
    return (coverage > 0).sum(axis=1) <= 1


def count_pairs(votes: np.ndarray, n_classes: int, is_rule: np.ndarray) -> Pairs:
    n_rows, n_sources = votes.shape
    one_hot, voted = vote_matrix(votes, n_classes), sparse.csc_array(votes != NO_VOTE, dtype=np.float32)

    def on_rows_seen(marks: sparse.csc_array) -> np.ndarray:
        """(J, J) how many of j's marks are on rows that l saw."""
        return np.where(is_rule, marks.sum(axis=0)[:, None], (marks.T @ voted).toarray()).astype(float)

    agreements, alike_pairs = np.zeros((2, n_sources, n_sources))
    for k in range(n_classes):
        names_class = one_hot[:, k * n_sources : (k + 1) * n_sources]
        agreements += (names_class.T @ names_class).toarray()
        n_named = on_rows_seen(names_class)
        alike_pairs += n_named * n_named.T
    n_votes = on_rows_seen(voted)
    seen_by_both = np.where(is_rule[:, None], np.where(is_rule, n_rows, voted.sum(axis=0)), n_votes)
    by_chance = (n_votes * n_votes.T - alike_pairs) / np.maximum(seen_by_both, 1)
    np.fill_diagonal(by_chance, 0)
    return Pairs(agreements, (voted.T @ voted).toarray() - agreements, by_chance)


def find_copies(agreements: np.ndarray) -> np.ndarray:
    """(J, J) bool: the two cast nearly the same votes. Every source is a copy of itself."""
    n_votes = agreements.diagonal()
    overlap = agreements / np.maximum(n_votes[:, None] + n_votes - agreements, 1)
    return (overlap > COPY_OVERLAP) | np.eye(len(overlap), dtype=bool)


def fit_skill(pairs: Pairs, is_rule: np.ndarray, prior: np.ndarray, most: np.ndarray) -> np.ndarray:
    """(J,) the likeliest θ if conflicts ~ Poisson(conflicts by chance · (1 − θ_j·θ_l)), pair by pair.

    `prior` is (J, 2), like `SKILL_PRIOR`, and `most` bounds each skill from above.
    """
    rule_discount = RULE_PAIR_CONFLICTS / (RULE_PAIR_CONFLICTS + pairs.conflicts_by_chance)
    are_copies = find_copies(pairs.agreements)
    copies = are_copies.sum(axis=1)
    pair_weight = np.where(np.outer(is_rule, is_rule), rule_discount, 1) * ~are_copies / np.outer(copies, copies)
    observed, by_chance = pairs.conflicts * pair_weight, pairs.conflicts_by_chance * pair_weight
    informed, uninformed = prior.T / copies
    scale = 1 / np.sqrt(by_chance.sum(axis=1) + informed)  # so that every source is about as steep

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        skill = scaled * scale
        conflict_ratio = 1 - np.outer(skill, skill)
        loss = (by_chance * conflict_ratio - observed * np.log(conflict_ratio)).sum() / 2
        loss -= informed @ np.log(skill) + uninformed @ np.log1p(-skill)
        slope = (observed / conflict_ratio - by_chance) @ skill - informed / skill + uninformed / (1 - skill)
        return loss, slope * scale

    bounds = np.column_stack([np.full(len(most), SKILL_RANGE[0]), most]) / scale[:, None]
    start = np.minimum(informed / (informed + uninformed), most) / scale
    return minimize(objective, start, jac=True, bounds=bounds, options={"ftol": 1e-12}).x * scale


def limit_broad_rules(votes: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """(J,) the most skill that each source can have.

    A rule that fires on the share c of the rows, for a class that has the share s, is right at most s / c of the time.
    s is what the other sources give the class, so that a catch-all can't make its own class common. It is at least
    1 / (K − 1), which leaves the rules of a yes/no question alone.
    """
    n_sources, n_classes = coverage.shape
    most = np.full(n_sources, SKILL_RANGE[1])
    least_share = 1 / max(n_classes - 1, 1)
    for source in np.flatnonzero(find_rules(coverage) & (coverage.sum(axis=1) > least_share)):
        named = coverage[source].argmax()
        others = class_shares(count_votes(np.delete(votes, source, axis=1), n_classes))
        share = max(others[named], least_share)
        most_accuracy = share / coverage[source, named]
        most[source] = np.clip((most_accuracy - share) / (1 - share), *SKILL_RANGE)
    return most


def class_shares(counts: np.ndarray) -> np.ndarray:
    """(K,) from (n, K) votes, with Laplace smoothing. A row counts for one vote at most."""
    totals = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)).sum(axis=0, dtype=float) + 1
    return totals / totals.sum()


def estimate_reliability(votes: np.ndarray, n_classes: int) -> Reliability:
    """From the votes alone."""
    coverage = measure_coverage(votes, n_classes)
    is_rule = find_rules(coverage)
    pairs = count_pairs(votes, n_classes, is_rule)
    copies = find_copies(pairs.agreements).sum(axis=1)
    skill_prior = np.tile(SKILL_PRIOR, (len(coverage), 1))
    skill = fit_skill(pairs, is_rule, skill_prior, limit_broad_rules(votes, coverage))

    counts = count_votes(votes, n_classes, skill / copies)
    is_silent, is_unnamed = ~counts.any(axis=1), ~coverage.any(axis=0)
    counts[np.ix_(is_silent, is_unnamed)] = np.average(skill, weights=coverage.sum(axis=1) + 1e-12)
    return Reliability(coverage, skill, copies, class_shares(counts))


def skill_beside_model(votes: np.ndarray, known: Reliability, held_out_votes: np.ndarray) -> np.ndarray:
    """(J,) θ, with a model as one more source. A single source has no other to be measured by.

    `held_out_votes` is (m, J + 1): the votes on rows that the model never saw, and last its own.
    """
    n_sources, n_classes = known.coverage.shape
    is_rule = find_rules(known.coverage)
    pairs = count_pairs(held_out_votes, n_classes, np.r_[is_rule, False])
    for with_model, among_sources in zip(pairs, count_pairs(votes, n_classes, is_rule), strict=True):
        with_model[:n_sources, :n_sources] = among_sources
    skill = fit_skill(
        pairs,
        is_rule=np.r_[is_rule, True],  # it has learned the rules, and is as tied to them as they are to each other
        prior=np.array([SKILL_PRIOR] * n_sources + [MODEL_SKILL_PRIOR]),
        most=np.r_[limit_broad_rules(votes, known.coverage), SKILL_RANGE[1]],
    )
    return skill[:n_sources]


def weigh_votes(votes: np.ndarray, reliability: Reliability) -> np.ndarray:
    """(n, K) float32 log P(votes | y = k), less its largest value in the row.

    By Bayes' rule, a vote for k multiplies the odds of k by 1 + θ / ((1 − θ)·π_k). A rule for v that covers the share c
    of the rows is silent on class k with the chance 1 − c · (1 − θ + θ·[k = v] / π_k).

    Silence counts only where every source is silent. Rules for one class tend to miss the same rows, so their silences
    together would outweigh a vote that they don't deserve to.
    """
    coverage, skill, copies, prior = reliability
    n_sources, n_classes = coverage.shape
    skill = skill[:, None]
    is_rule = find_rules(coverage)[:, None]
    vote_gain = np.log1p(skill / (1 - skill) / prior)
    fire_rate = coverage.sum(axis=1, keepdims=True) * (1 - skill) + coverage * skill / prior
    silence = np.log(np.maximum(1 - fire_rate, LEAST_MISS_RATE)) * is_rule
    vote_gain, silence = vote_gain / copies[:, None], silence / copies[:, None]

    named = np.repeat(np.arange(n_classes), n_sources)
    gain_by_vote = sparse.csr_array((vote_gain.T.ravel(), (np.arange(len(named)), named)), (len(named), n_classes))
    evidence = (vote_matrix(votes, n_classes) @ gain_by_vote.astype(np.float32)).toarray()
    evidence[(votes == NO_VOTE).all(axis=1)] = silence.sum(axis=0)
    return evidence - evidence.max(axis=1, keepdims=True, initial=-np.inf)
