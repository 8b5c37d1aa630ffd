import numpy as np
import pandas as pd
import pytest

from weakcore import PUClassifier, Settings, Spec, train
from weakcore.evaluation.preparation import prepare
from weakcore.findings import Duplicates, Grouped
from weakcore.labels import KINDS
from weakcore.learners.callback import Callback
from weakcore.runs.command import repeat_command
from weakcore.tables.table import Table

ENTITIES, ROWS_EACH = 300, 6
N = ENTITIES * ROWS_EACH
ENTITY = np.random.default_rng(0).permutation(N) % ENTITIES
WORDS = [first + second + third for first in "bdfgklmn" for second in "aeiou" for third in "prstvwxz"]


def prepared(frame, label, method="pu", bag=None, **settings):
    spec = Spec(method=method, label=("label",), bag=None if bag is None else "bag")
    labels = KINDS[method].read(Table.from_frame(pd.DataFrame({"label": label, "bag": bag})), spec)
    return prepare(frame, labels, Settings(preset="quick", **settings), None, (), Callback())


def share_kept_whole(found, entity=ENTITY):
    return (pd.Series(found.problem.splitter.groups).groupby(entity).nunique() == 1).mean()


def own(rng, n_columns):
    """Measurements of each row."""
    return pd.DataFrame(rng.normal(size=(N, n_columns))).add_prefix("own ")


def shared(rng, n_columns, noise=0.0):
    """Measurements of each entity."""
    values = rng.normal(size=(ENTITIES, n_columns))[ENTITY] + rng.normal(0, noise, (N, n_columns))
    return pd.DataFrame(values).add_prefix("shared ")


def codes(rng):
    return np.array([f"{word}-{k}" for k, word in enumerate(rng.choice(WORDS, ENTITIES))])[ENTITY]


def reworded(rng):
    words = rng.choice(WORDS, (ENTITIES, 10))[ENTITY]
    words[np.arange(N), rng.integers(10, size=N)] = rng.choice(WORDS, N)
    return pd.DataFrame({"message": [" ".join(row) for row in words]})


REPEATS = {
    "copies": lambda rng: shared(rng, 4),
    "exports": lambda rng: shared(rng, 4).round(2).assign(on=pd.to_datetime(rng.integers(5, size=N), unit="D")),
    "answers": lambda rng: (shared(rng, 11) // 0.7).astype(int).map(lambda k: WORDS[k]).join(own(rng, 1)),
    "noise": lambda rng: shared(rng, 5, noise=0.01),
    "noise in a wide table": lambda rng: shared(rng, 40, noise=0.05),
    "noise and other columns": lambda rng: shared(rng, 5, noise=0.01).join(own(rng, 2)),
    "a few columns of many": lambda rng: shared(rng, 2).join(own(rng, 8)),
    "a code": lambda rng: own(rng, 4).assign(who=codes(rng)),
    "a number": lambda rng: own(rng, 20).assign(who=rng.permutation(9000)[ENTITY]),
    "texts": reworded,
}


@pytest.mark.parametrize("kind", REPEATS)
def test_the_rows_of_an_entity_stay_together(kind):
    rng = np.random.default_rng(1)
    found = prepared(REPEATS[kind](rng), (rng.random(ENTITIES) < 0.2)[ENTITY])
    assert share_kept_whole(found) > 0.95 and found.problem.splitter.groups.max() > 0.8 * ENTITIES
    assert {type(finding) for finding in found.findings} <= {Duplicates, Grouped} and found.findings


def test_an_entity_shows_in_its_measurements_though_only_some_of_its_rows_are_marked():
    rng = np.random.default_rng(1)
    marked = (rng.random(ENTITIES) < 0.3)[ENTITY] & (rng.random(N) < 0.4)
    assert share_kept_whole(prepared(shared(rng, 4, noise=0.4).assign(who=codes(rng)), marked)) == 1


def test_an_id_is_left_out_but_a_repeated_text_keeps_its_words():
    rng = np.random.default_rng(1)
    marked = (rng.random(ENTITIES) < 0.2)[ENTITY]
    messages = np.array([" ".join(words) for words in rng.choice(WORDS, (ENTITIES, 4))])[ENTITY]
    assert list(prepared(own(rng, 2).assign(who=codes(rng)), marked).features.left_out) == ["who"]
    found = prepared(own(rng, 2).assign(message=messages), marked)
    assert share_kept_whole(found) == 1 and not found.features.left_out


@pytest.mark.parametrize("method", ["pll", "lcforest"])
def test_entities_under_sets_of_labels(method):
    rng = np.random.default_rng(1)
    sets = np.array(["|".join(rng.choice(list("wxyz"), 2, replace=False)) for _ in range(ENTITIES)])[ENTITY]
    assert share_kept_whole(prepared(own(rng, 3).assign(who=codes(rng)), sets, method)) == 1


def test_bags_that_were_measured_twice_stay_together():
    rng = np.random.default_rng(1)
    lot = np.tile(np.arange(N // 2) // 5, 2)
    rows = np.tile(rng.normal(size=(N // 2, 6)), (2, 1)) + rng.normal(0, 0.01, (N, 6))
    found = prepared(pd.DataFrame(rows), (rng.random(N) < 0.3)[lot], "mil", bag=np.arange(N) // 5)
    assert share_kept_whole(found, lot) > 0.95


UNRELATED = {
    "two measurements": lambda rng, risk: own(rng, 1).assign(risk=risk + rng.normal(0, 0.3, N)),
    "correlated measurements": lambda rng, risk: 0.01 * own(rng, 6) + (risk + rng.normal(0, 0.3, N))[:, None],
    "coarse columns": lambda rng, risk: (own(rng, 3) // 1).assign(risk=risk // 1),
    "a postcode": lambda rng, risk: own(rng, 2).assign(postcode=codes(rng), town=ENTITY // 10, county=ENTITY // 60),
    "a rounded measurement": lambda rng, risk: own(rng, 2).assign(risk=risk.round(2)),
}


@pytest.mark.parametrize("kind", UNRELATED)
def test_rows_that_are_alike_for_honest_reasons_are_not_grouped(kind):
    rng = np.random.default_rng(1)
    risk = rng.normal(size=ENTITIES)[ENTITY]
    marked = (risk > 0.5) & (rng.random(N) < 0.5)
    in_order = np.argsort(marked, kind="stable")
    found = prepared(UNRELATED[kind](rng, risk).iloc[in_order], marked[in_order])
    assert not found.findings and not found.features.left_out


def test_one_switch_turns_all_grouping_off():
    rng = np.random.default_rng(1)
    frame, marked = shared(rng, 4), (rng.random(ENTITIES) < 0.2)[ENTITY]
    assert PUClassifier(preset="quick").fit(frame, marked).verdict_ == "no signal"
    assert PUClassifier(preset="quick", grouping=False).fit(frame, marked).verdict_ != "no signal"
    settings = Settings(preset="quick", rounds=2, grouping=False)
    run = train(frame.assign(customer=ENTITY, label=marked), Spec(method="pu", label=("label",), settings=settings))
    assert len(np.unique(run.fit.held_out.groups)) == len(run.fit.held_out.rows)
    assert repeat_command(run).endswith("--no-grouping")
