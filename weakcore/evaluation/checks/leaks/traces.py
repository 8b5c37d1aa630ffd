"""Traces of the marking: simple conditions on one column that pick out hardly any but marked rows.

An honest column tells of the true label. It can't know which positives happened to be marked, so among the rows that
it picks, no more are marked than among all positives. A condition that beats this knows of the marking itself, unless
the labels are complete.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtrc

from weakcore.evaluation.checks.ranks import rank
from weakcore.evaluation.checks.sample import Sample, purity

Form = Literal["blank", "value", "word", "range"]
"""A cell is filled or blank; has certain values; holds a word; or lies in certain ranges."""

PURE = 0.9
"""A trace may be imperfect: a tenth of the rows that it picks may be unmarked."""
NEARLY_ALL = 0.85
"""The share of the marks that a trace picks if it tells marked rows from the others by itself."""
PURE_BLANK = 0.75
"""Enough for a cell that is filled on nearly all marked rows, as a reviewer's name is. Few causes look like that."""
PURE_RANGE = 0.97
"""Needed of a range that picks only some marks. The far tail of a measurement is pure too, but it fades gradually."""
MOSTLY_MARKED = 0.5
"""The purity from which a level or an interval joins a condition. What fades gradually thus spoils its own purity."""
MIN_RECALL = 0.1
"""A condition that picks fewer of the marks can't make a useless model look good. A blank counts at any recall."""
MIN_MARKS = 5
MARKS_PER_INTERVAL = 8
MAX_INTERVALS = 20
"""Ranges are made of intervals that each hold an equal share of the marks, and enough of them to be told from luck."""
SIGNIFICANCE = 1e-7
"""A wide table has about 100,000 conditions, and chance should pass one in at most one table of 100."""
WELL_MARKED, LUCK = 0.75, 0.01
"""Nor may so pure a handful turn up more often than this among positives of which that share is marked."""


class Trace(NamedTuple):
    column: str
    form: Form
    feature: int
    output: int
    """The class or tag whose marks it picks."""
    rows: np.ndarray
    """(n,) bool: where the condition holds."""
    recall: float
    """The share of that output's marks that it picks."""
    purity: float


class _Condition(NamedTuple):
    form: Form
    feature: int
    output: int
    rows: np.ndarray


def find_traces(sample: Sample) -> list[Trace]:
    n_marked = sample.marked.sum(axis=0)
    outputs = np.flatnonzero((n_marked >= MIN_MARKS) & (len(sample.X) - n_marked >= MIN_MARKS))
    if not len(outputs):
        return []
    conditions = [*_indicators(sample, outputs), *_ranges(sample, outputs)]
    return [trace for condition in conditions if (trace := _as_trace(condition, sample))]


def _indicators(sample: Sample, outputs: np.ndarray) -> Iterator[_Condition]:
    """A feature has its default value, or hasn't; and a category has one of its mostly marked levels."""
    X, roles = sample.X, sample.features.roles
    default = np.zeros(X.shape[1], np.float32)
    numbers = np.flatnonzero(roles == "number")
    default[numbers] = np.sort(X[:, numbers].T)[:, len(X) // 2]
    is_set = default != X

    marks = sample.marked[:, outputs] * sample.weight[:, None]
    sums = is_set.T.astype(np.float32) @ np.column_stack([marks, sample.weight]).astype(np.float32)
    marked_if_set, total_if_set = sums[:, :-1], sums[:, -1:]  # (d, outputs) and (d, 1)
    all_marked, base_rate = sample.marked_weight[outputs], sample.base_rate[outputs]
    sides = {
        True: (marked_if_set, total_if_set),
        False: (all_marked - marked_if_set, sample.weight.sum() - total_if_set),
    }
    forms: dict[str, Form] = {"blank": "blank", "term": "word", "number": "value", "level": "value"}
    for side, (marked, total) in sides.items():
        is_large = (marked >= MIN_RECALL * all_marked) | (roles == "blank")[:, None]
        for feature, k in np.argwhere(is_large & (purity(marked, total, base_rate) >= PURE_BLANK)).tolist():
            yield _Condition(forms[roles[feature]], feature, outputs[k], is_set[:, feature] == side)

    is_common_level = (roles == "level") & (is_set.sum(axis=0) >= MIN_MARKS)
    joins = is_common_level[:, None] & (purity(marked_if_set, total_if_set, base_rate) >= MOSTLY_MARKED)
    source = sample.features.source
    for column, k in sorted({(source[feature], k) for feature, k in np.argwhere(joins).tolist()}):
        levels = np.flatnonzero(joins[:, k] & (source == column))
        yield _Condition("value", int(levels[0]), outputs[k], is_set[:, levels].any(axis=1))


def _ranges(sample: Sample, outputs: np.ndarray) -> Iterator[_Condition]:
    """A number lies in one of its mostly marked intervals, which run between quantiles of the marked rows."""
    numbers = np.flatnonzero(sample.features.roles == "number")
    values = np.ascontiguousarray(sample.X[:, numbers].T)
    is_extreme = (values == values.min(axis=1, keepdims=True)) | (values == values.max(axis=1, keepdims=True))
    many_valued = ~is_extreme.all(axis=1)  # Two values are an indicator.
    numbers, values = numbers[many_valued], values[many_valued]
    if not len(numbers):
        return
    # The sorted columns are laid end to end, so that one search serves all. A value fills the places start to stop.
    ranks = rank(values)
    offsets = np.arange(len(numbers), dtype=np.int32)[:, None] * np.int32(len(sample.X))
    starts, stops = ranks.n_below + offsets, ranks.n_up_to + offsets
    weight_before = np.append(0, np.cumsum(sample.weight[ranks.order]))
    stop_of_start = np.empty(values.size, np.int32)
    stop_of_start[starts] = stops

    for output in outputs:
        marked_starts = np.sort(starts[:, sample.marked[:, output]])  # (numbers, marks)
        n_marks = marked_starts.shape[1]
        n_intervals = int(np.clip(n_marks // MARKS_PER_INTERVAL, 1, MAX_INTERVALS))
        edges = marked_starts[:, np.linspace(0, n_marks - 1, n_intervals + 1).round().astype(int)]
        low, high = edges[:, :-1], stop_of_start[edges[:, 1:]]  # (numbers, intervals)
        all_starts = marked_starts.ravel()
        marks_inside = np.searchsorted(all_starts, high) - np.searchsorted(all_starts, low)
        marked_weight = marks_inside * sample.marked_weight[output] / n_marks
        purities = purity(marked_weight, weight_before[high] - weight_before[low], sample.base_rate[output])
        joins = purities >= MOSTLY_MARKED
        mean_purity = (purities * joins).sum(axis=1) / np.maximum(joins.sum(axis=1), 1)
        for i in np.flatnonzero(mean_purity >= PURE_BLANK):
            inside = (starts[i, :, None] >= low[i, joins[i]]) & (starts[i, :, None] < high[i, joins[i]])
            yield _Condition("range", int(numbers[i]), output, inside.any(axis=1))
            # A value that many marks share, such as a placeholder, also stands apart from the intervals beside it.
            is_one_value = joins[i] & (edges[i, :-1] == edges[i, 1:])
            if is_one_value.any():
                yield _Condition("range", int(numbers[i]), output, np.isin(starts[i], low[i, is_one_value]))


def _as_trace(condition: _Condition, sample: Sample) -> Trace | None:
    """The condition as a trace, if it is pure enough for its form and recall, and beyond chance."""
    form, feature, output, rows = condition
    marked = sample.marked[:, output]
    marked_weight = sample.weight @ (rows & marked)
    recall = marked_weight / sample.marked_weight[output]
    if recall >= NEARLY_ALL:
        least_purity = PURE_BLANK if form == "blank" else PURE
    else:
        least_purity = PURE_RANGE if form == "range" else PURE
    own_purity = float(purity(marked_weight, sample.weight @ rows, sample.base_rate[output]))
    if own_purity < least_purity:
        return None
    if recall < MIN_RECALL and form != "blank":
        return None

    n_groups, marked_share = len(np.unique(sample.groups[rows])), marked[rows].mean()  # A group's rows count once.
    # The marks at the ends of an interval were chosen for being marks, so only half of a short range's rows count.
    n_unchosen = n_groups // 2 if form == "range" and recall < NEARLY_ALL else n_groups
    if n_unchosen < MIN_MARKS or _chance(marked_share, n_unchosen, marked.mean()) > SIGNIFICANCE:
        return None
    if form != "blank" and _chance(marked_share, n_groups, WELL_MARKED) > LUCK:
        return None
    return Trace(sample.column_of(feature), form, int(feature), int(output), rows, float(recall), own_purity)


def _chance(share: float, n_rows: int, rate: float) -> float:
    """That at least this share of so many rows is marked, if each is marked at this rate."""
    return float(bdtrc(round(share * n_rows) - 1, n_rows, rate))


def joint_recall(traces: list[Trace], sample: Sample) -> float:
    """The share of all marked cells that at least one of the traces picks."""
    picked = np.zeros_like(sample.marked)
    for trace in traces:
        picked[:, trace.output] |= trace.rows
    return float((sample.weight @ (picked & sample.marked)).sum() / sample.marked_weight.sum())
