from threading import Event

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from weakcore.analysis.beliefs import Beliefs
from weakcore.analysis.growth import growth
from weakcore.analysis.sweeps import Sweep, sweep
from weakcore.analysis.trade_off import trade_off
from weakcore.errors import Cancelled, InputError
from weakcore.runs.review import Review
from weakcore.runs.scoring import predictions
from weakcore.training import Follower


def test_the_threshold_trades_recall_for_precision_and_reaches_the_export(case):
    _, run, truth = case
    review, held = Review(run.fit), run.fit.held
    low, high = trade_off(review, 0.2), trade_off(review, 0.9)
    assert high.precision.value > low.precision.value
    assert high.recall.value < low.recall.value
    flagged = run.kind.decide(held.probability, 0.9) & (held.probability > 0.9)
    assert high.precision.value == pytest.approx(truth[held.rows][flagged].mean(), abs=0.1)
    assert high.recall.value == pytest.approx(flagged[truth[held.rows]].mean(), abs=0.1)
    exported = predictions(run, run.probability, 0.9).prediction
    assert (~exported.isin([0, ""])).sum() == Beliefs(run).flagged(0.9) < Beliefs(run).flagged(0.2)


def test_the_first_leads_are_right_and_the_completed_labels_beat_the_weak_ones(case):
    table, run, truth = case
    beliefs, labels = Beliefs(run), run.fit.labels
    leads, doubts = beliefs.leads(50), beliefs.worth_labelling(50)
    assert truth[leads.rows, leads.classes].mean() > 0.85
    assert 0.2 < truth[doubts.rows, doubts.classes].mean() < 0.8
    ids = table.written.columns[0]
    assert beliefs.frame(leads, table)[ids].tolist() == table.written[ids][leads.rows].tolist()
    assert beliefs.frame(leads, None).weakcore_row.tolist() == (leads.rows + 1).tolist()
    completed = labels.completed(beliefs.belief, 0.5)
    assert (completed != truth).mean() < 0.5 * (labels.face != truth).mean()
    assert not Review(run.fit).plan.clashes(np.arange(len(run.fit.held.rows)), completed[run.fit.held.rows]).any()


def test_rows_that_say_no_are_never_hidden_positives(trained):
    _, run, _ = trained("pu")
    denied = Beliefs(run).leads(30).rows
    beliefs = Beliefs(replace(run, fit=replace(run.fit, label_state=run.fit.label_state | {"denied": denied})))
    assert set(beliefs.leads().rows) == set(np.flatnonzero(~run.fit.labels.face)) - set(denied)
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
    found = sweep(run, None, "prior", Follower(events.append))
    assert events[-1].share == 1
    assert np.all(np.diff([stop.flagged for stop in found.stops]) >= 0)
    assert msgspec.json.decode(msgspec.json.encode(found), type=Sweep) == found
    assert found.stops[-1].contradicted
    assert "“feasible”" in found.conclusion(run, None)
    assert set(found.verdicts(run, 1.0)) == {"marginal"}

    stop = found.stops[-1]
    again = trained("pu", prior=stop.value)[1]
    assert stop.assessment.estimates["f1"].value == pytest.approx(again.estimates["f1"].value, abs=0.06)
    assert "speak against this run's" in sweep(again, None, "prior", Follower()).conclusion(again, None)


def test_a_theta_sweep_trains_again(trained):
    table, run, _ = trained("lcforest", preset="published", trees=4, rounds=2)
    found = sweep(run, table, "theta", Follower())
    assert [stop.value for stop in found.stops] == [0.2, 0.4, 0.6, 0.8]
    assert found.stops[1].assessment is run.fit.assessment
    assert np.all(np.diff([stop.flagged for stop in found.stops]) < 0)
    with pytest.raises(InputError, match="needs the table"):
        sweep(run, None, "theta", Follower())


def test_fewer_labels_are_weaker_but_still_true(case):
    _, run, truth = case
    labels = run.fit.labels
    fewer = labels.fewer(0.5, np.random.default_rng(0))
    assert (fewer.face != truth).sum() > 1.1 * (labels.face != truth).sum()
    assert not (abs(fewer.posterior(np.zeros(truth.shape)) - truth) == 1).any()


def test_learning_curves_rise_where_labels_are_scarce(trained):
    table, run, _ = trained("mil")
    found = growth(run, table, Follower())
    for curve in found.curves.values():
        assert curve.scores[-1].value > curve.scores[0].value + 0.1
    assert "should help" in found.conclusion("F1")


def test_cancelling_stops_the_learning_curves(trained):
    table, run, _ = trained("pu")
    cancel, events = Event(), []
    with pytest.raises(Cancelled):
        growth(run, table, Follower(lambda event: events.append(event) or (event.share and cancel.set()), cancel))
    assert 0 < events[-1].share < 1
