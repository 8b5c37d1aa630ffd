import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from weakcore import InputError, PUClassifier, Settings, Spec, load_run, read_table, save_run, score_table, train
from weakcore.storage.archive import dumps, loads
from weakcore.storage.run_store import RunStore

QUICK = Settings(preset="quick", rounds=4)
RNG = np.random.default_rng(0)
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(360, size=300), "D")
PAID = RNG.random(300) < 0.5
ORDERS = pd.DataFrame(
    {
        "day": DAYS.strftime("%d/%m/%Y"),
        "paid": np.where(PAID, "WAHR", "FALSCH"),
        "size": RNG.normal(size=300).round(2),
        "seen": (PAID & (DAYS.month > 6) & (RNG.random(300) < 0.8)) * 1,
    }
)


@pytest.fixture(scope="module")
def run():
    return train(read_table(ORDERS.to_csv(index=False).encode()), Spec(method="pu", label=("seen",), settings=QUICK))


def test_a_later_file_is_read_as_the_first_was(run, tmp_path):
    clear = pd.DataFrame({"day": ["2024-12-03"] * 2, "paid": ["WAHR", "FALSCH"], "size": 0.5})
    expected, unclear = score_table(run, clear), clear.assign(day="03/12/2024", paid=[True, False])
    unclear.to_csv(path := tmp_path / "new.csv", index=False)
    assert expected["prediction"].tolist() == [1, 0]
    for table in (unclear, path, str(path)):
        pd.testing.assert_frame_equal(score_table(run, table), expected)


@pytest.mark.parametrize(("first", "later"), [("{:.0%}", "{:.2f}"), ("{:.2f}", "{:.0%}")])
def test_percentages_and_fractions_score_alike(first, later, tmp_path):
    for name, form in (("first", first), ("later", later)):
        shares = pd.Series(DAYS.day_of_year / 366).round(2).map(form.format)
        ORDERS.assign(day=shares).to_csv(tmp_path / name, index=False)
    run = loads(dumps(train(read_table(tmp_path / "first"), Spec(method="pu", label=("seen",), settings=QUICK))))
    pd.testing.assert_frame_equal(score_table(run, tmp_path / "later"), score_table(run, tmp_path / "first"))


def test_the_run_file_carries_the_threshold_and_target_set_in_the_app(run, tmp_path):
    store = RunStore(tmp_path)
    notes = store.annotate(store.add(dumps(run), "run").id, threshold=0.02, target=0.999)
    taken = loads(store.export(notes.id))
    pd.testing.assert_frame_equal(score_table(taken, ORDERS), score_table(run, ORDERS, 0.02))
    assert score_table(taken, ORDERS)["prediction"].sum() > score_table(run, ORDERS)["prediction"].sum()
    assert taken.verdict().text == run.verdict(0.999).text != run.verdict().text
    again = store.add(dumps(taken), "uploaded", taken.threshold)
    assert again.threshold == store.open(again).threshold == 0.02
    assert store.open(store.annotate(again.id, threshold=None)).threshold == run.model.threshold


def test_a_spec_takes_single_names_lists_numbers_and_json(tmp_path):
    loose = Spec(method="pu", label="seen", positive=[1], ignore="size", edits={"0": ["1"]}, settings=QUICK)
    save_run(train(ORDERS, loose), tmp_path / "run")
    tidy = {"label": ("seen",), "positive": ("1",), "ignore": ("size",), "edits": {0: ("1",)}}
    assert load_run(tmp_path / "run").spec == Spec(method="pu", settings=QUICK, **tidy)


def test_only_a_run_or_a_fitted_estimator_has_a_run_file(tmp_path):
    with pytest.raises(InputError, match="A dict has no run file"):
        save_run({}, tmp_path / "run")
    with pytest.raises(NotFittedError):
        save_run(PUClassifier(), tmp_path / "run")
