from dataclasses import replace as replace_fields
from threading import Event

import numpy as np
import pytest
from msgspec.structs import replace

from weakcore.analysis.beliefs import Beliefs
from weakcore.analysis.learning_curves import learning_curves
from weakcore.analysis.sweeps import sweep
from weakcore.analysis.trade_off import trade_off
from weakcore.errors import Cancelled, InputError
from weakcore.learners.callback import Callback
from weakcore.runs.scoring import predictions
from weakcore.storage.sweeps import dump_sweep, load_sweeps


def test_the_threshold_trades_recall_for_precision_and_reaches_the_export(case):
    _, run, truth = case
    held = run.fit.held_out
    low, high = trade_off(run, 0.2), trade_off(run, 0.9)
    assert high.precision.value > low.precision.value
    assert high.recall.value < low.recall.value
    flagged = run.kind.target.decide(held.probability, 0.9) & (held.probability > 0.9)
    assert high.precision.value == pytest.approx(truth[held.rows][flagged].mean(), abs=0.1)
    assert high.recall.value == pytest.approx(flagged[truth[held.rows]].mean(), abs=0.1)
    exported = predictions(run, run.probability, 0.9).prediction
    assert (~exported.isin([0, ""])).sum() == Beliefs(run).flagged(0.9) < Beliefs(run).flagged(0.2)


def test_the_first_leads_are_right_and_the_completed_labels_beat_the_weak_ones(case):
    _, run, truth = case
    beliefs, labels = Beliefs(run), run.fit.labels
    leads = beliefs.finds(50)
    assert truth[leads.rows, leads.classes].mean() > 0.85
    completed = run.kind.complete(labels, beliefs.belief, 0.5)
    assert (completed != truth).mean() < 0.5 * (labels.observed != truth).mean()


def test_rows_that_say_no_are_never_hidden_positives(trained):
    _, run, _ = trained("pu")
    denied = Beliefs(run).finds(30).rows
    beliefs = Beliefs(replace(run, fit=replace(run.fit, labels=replace_fields(run.fit.labels, said_no=denied))))
    assert set(beliefs.finds().rows) == set(np.flatnonzero(~run.fit.labels.observed)) - set(denied)
    assert not beliefs.completed(0.5).completed[denied].any()


def test_each_positive_bag_has_one_row_that_explains_it(trained):
    table, run, truth = trained("mil")
    bags = Beliefs(run).bags(table)
    explained = bags.dropna()
    rows = explained.explaining_row.to_numpy(int) - 1
    assert bags.explaining_row.notna().equals(bags.bag_label == 1)
    assert table.written.lot[rows].tolist() == explained.lot.tolist()
    assert truth[rows].mean() > 0.8


def test_a_prior_sweep_needs_no_table_and_agrees_with_training_again(trained):
    _, run, _ = trained("pu")
    events = []
    found = sweep(run, None, "prior", Callback(events.append))
    assert events[-1].share == 1
    # The run itself hedges over its prior, and no calibration fits one that the data contradict.
    given = [stop for stop in found.outcomes if stop.value != found.current and not stop.contradicted]
    assert len(given) > 2 and np.all(np.diff([stop.flagged for stop in given]) >= 0)
    assert load_sweeps({"prior": dump_sweep(found)}, run) == {"prior": found}
    assert found.outcomes[-1].contradicted
    assert "“feasible”" in found.conclusion(run)
    assert set(found.verdicts(run.with_choices(None, 1.0, {}))) == {"marginal"}

    allowed = [stop for stop in found.outcomes if not stop.contradicted][-1]
    again = trained("pu", prior=allowed.value)[1]
    assert allowed.evaluation.estimates["f1"].value == pytest.approx(again.estimates["f1"].value, abs=0.06)
    again = trained("pu", prior=found.outcomes[-1].value)[1]
    assert "speak against this run's" in sweep(again, None, "prior", Callback()).conclusion(again)


def test_a_theta_sweep_trains_again(trained):
    table, run, _ = trained("lcforest", preset="published", trees=4, rounds=2)
    found = sweep(run, table, "theta", Callback())
    assert [stop.value for stop in found.outcomes] == [0.2, 0.4, 0.6, 0.8]
    assert found.outcomes[1].evaluation is run.fit.evaluation
    assert np.all(np.diff([stop.flagged for stop in found.outcomes]) < 0)
    assert found.outcomes[1].flagged == pytest.approx((run.probability > run.threshold).any(axis=1).mean(), abs=0.01)
    with pytest.raises(InputError, match="needs the table"):
        sweep(run, None, "theta", Callback())


def test_fewer_labels_are_weaker_but_still_true(case):
    _, run, truth = case
    labels = run.fit.labels
    fewer = run.kind.degrade(labels, 0.5, np.random.default_rng(0))
    assert (fewer.observed != truth).sum() > 1.1 * (labels.observed != truth).sum()
    assert not (abs(fewer.posterior(np.zeros(truth.shape)) - truth) == 1).any()


def test_learning_curves_rise_where_labels_are_scarce(trained):
    table, run, _ = trained("mil")
    found = learning_curves(run, table, Callback())
    for curve in found.curves.values():
        assert curve.scores[-1].value > curve.scores[0].value + 0.1
    assert "should help" in found.conclusion("F1")


def test_cancelling_stops_the_learning_curves(trained):
    table, run, _ = trained("pu")
    cancel, events = Event(), []
    with pytest.raises(Cancelled):
        learning_curves(
            run, table, Callback(lambda event: events.append(event) or (event.share and cancel.set()), cancel)
        )
    assert 0 < events[-1].share < 1
