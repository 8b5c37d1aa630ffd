import numpy as np
import pytest

from weakcore.errors import InputError
from weakcore.labels.bags.likelihood import Bags
from weakcore.labels.positives.likelihood import Positives
from weakcore.splits.splitter import FoldPlan, Splitter

N = 1200
RNG = np.random.default_rng


def marks(share=0.2):
    return Positives(RNG(0).random((N, 1)) < share)


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("plan", [FoldPlan(6, 6), FoldPlan(10, 2), FoldPlan(5, 5, refit=True)])
def test_no_group_is_on_both_sides_and_no_row_is_held_out_twice(plan, dated):
    groups = RNG(1).integers(150, size=N)
    folds = Splitter(groups, RNG(2).random(N) if dated else None).split(marks(), plan, RNG(3))
    assert [fold.number for fold in folds] == list(range(len(folds)))
    assert all(len(fold.train) and not np.intersect1d(groups[fold.train], groups[fold.held_out]).size for fold in folds)
    held_out = np.concatenate([fold.held_out for fold in folds])
    assert len(held_out) == len(set(held_out)) > N / 10
    assert sum(fold.predicts for fold in folds) == 1 if plan.refit else any(fold.predicts for fold in folds)


def test_rare_marks_are_spread_evenly():
    labels = marks(0.02)
    counts = [
        labels.observed[fold.held_out].sum() for fold in Splitter(np.arange(N)).split(labels, FoldPlan(6, 6), RNG(0))
    ]
    assert max(counts) - min(counts) <= 1


def test_with_time_only_later_rows_are_held_out_and_the_final_model_sees_all():
    time = RNG(1).integers(60, size=N).astype(float)
    time[:20] = np.nan
    *scored, last = Splitter(np.arange(N), time).split(marks(), FoldPlan(6, 6), RNG(0))
    assert len(scored) == 5
    assert all(np.nanmax(time[fold.train]) < time[fold.held_out].min() for fold in scored)
    assert not scored[0].predicts
    assert last.predicts and len(last.train) == N


def test_a_bag_that_spans_periods_stays_whole():
    bag = np.arange(N) // 4
    labels = Bags.from_rows(RNG(0).random((N, 1)) < 0.1, bag)
    for fold in Splitter(bag, bag + RNG(1).uniform(0, 50, N)).split(labels, FoldPlan(4, 4), RNG(0)):
        assert set(np.bincount(bag[fold.held_out])) | set(np.bincount(bag[fold.train])) <= {0, 4}


def test_marks_that_all_come_last_get_a_message():
    labels = marks()
    with pytest.raises(InputError, match="no later ones can be held out"):
        Splitter(np.arange(N), labels.observed[:, 0] * 1.0).split(labels, FoldPlan(4, 4), RNG(0))
