import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from pages.shared.samples import FOLDER, SAMPLES
from sample_data.make import MAKERS
from weakcore.errors import InputError
from weakcore.marking.projection import RowMap, rows_inside
from weakcore.marking.suggest import suggest
from weakcore.rules.matching import passes
from weakcore.rules.rule import Condition
from weakcore.settings import Settings
from weakcore.tables.reading import read_table
from weakcore.tables.table import Table


def first_suggestion(frame):
    return next(iter(suggest(Table.from_frame(frame)).values())).spec


def matching_rows(cells, test, value="", *options):
    return np.flatnonzero(passes(cells, Condition(str(cells.name), test, value), *options))


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_is_recognised(name):
    suggested = next(iter(suggest(read_table(FOLDER / f"{name}.csv")).values())).spec
    assert suggested == replace(SAMPLES[name].spec, settings=Settings())


def test_the_script_makes_every_sample():
    assert {make.__name__ for make in MAKERS} == set(SAMPLES) == {path.stem for path in FOLDER.glob("*.csv")}
    for make in MAKERS:
        shipped = pd.read_csv(FOLDER / f"{make.__name__}.csv")
        assert list(make(np.random.default_rng(0)).columns) == list(shipped.columns)


@pytest.mark.parametrize(("stem", "method"), [("tag", "lcforest"), ("candidate", "pll")])
def test_a_family_of_yes_no_columns_is_suggested(stem, method):
    rng = np.random.default_rng(0)
    columns = {f"{stem}_{name}": rng.integers(0, 2, 100) for name in "abc"}
    spec = first_suggestion(pd.DataFrame({"x": rng.random(100), "member": rng.integers(0, 2, 100)} | columns))
    assert (spec.method, spec.label) == (method, tuple(columns))


def test_labels_in_words_are_suggested_and_free_text_is_not():
    rng = np.random.default_rng(0)
    notes = [f"Rent week {i % 300}, store {i % 7}" for i in range(2000)]
    invoices = pd.DataFrame({"note": notes, "Beanstandet": rng.choice(["ja", "x", "nein", None, None], 2000)})
    assert first_suggestion(invoices).label == ("Beanstandet",)
    lots = pd.DataFrame({"Lot": np.arange(200) // 4, "Lot result": np.repeat(rng.choice(["PASS", "FAIL"], 50), 4)})
    assert first_suggestion(lots).bag == "Lot"


def test_a_bag_label_written_once_is_suggested():
    frame = pd.DataFrame({"batch": np.repeat(np.arange(30), 3), "result": ["yes", None, None, "no", None, None] * 15})
    spec = first_suggestion(frame)
    assert (spec.method, spec.bag, spec.label) == ("mil", "batch", ("result",))


def test_bags_are_suggested_in_a_long_shuffled_table():
    rng = np.random.default_rng(0)
    bag = rng.permutation(200_000) // 4
    frame = pd.DataFrame({"bag": bag, "label": rng.integers(0, 2, 50_000)[bag]})
    assert first_suggestion(frame).method == "mil"
    assert first_suggestion(frame.assign(label=(rng.random(200_000) < 0.002) * 1)).method == "pu"


def test_a_table_without_labels_starts_unmarked():
    spec = first_suggestion(pd.DataFrame({"x": [0.1, 0.2, 0.3], "city": ["Leeds", "York", "Hull"]}))
    assert (spec.method, spec.label) == ("pu", ())


@pytest.mark.parametrize(
    ("cells", "test", "value", "rows"),
    [
        ([1.0, None, 5.0, 3.0], "is at least", "3", [2, 3]),
        ([2**60, 2**60 + 1], "is", str(2**60 + 1), [1]),
        (["Win (big)", None, "WIN", "lose"], "contains", "win", [0, 2]),
        (["Win (big)", "Win big"], "contains", "(big", [0]),
        (["a", None, "n/a", " - ", "#N/A"], "is blank", "", [1, 2, 3, 4]),
        (["a", "NULL"], "is filled", "", [0]),
        (pd.to_timedelta(["26h", "1h"]), "is at least", "25:30", [0]),
        ([True, False], "is", "true", [0]),
        (pd.to_datetime(["2025-03-31 18:00", None, "2025-04-01 00:00"]), "is at most", "2025-03-31", [0]),
    ],
)
def test_rules(cells, test, value, rows):
    assert matching_rows(pd.Series(cells), test, value).tolist() == rows


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("k;v\na;13.01.2025\nb;02.03.2025\n", "1.2.25"),
        ("k,v\na,1/13/2025\nb,3/2/2025\n", "2/1/2025"),
        ("k,v\na,1/13/2025 9:00\nb,1/13/2025 15:00\n", "1/13/2025 2:00 PM"),
        ("k;v\na;999,50 €\nb;1.300,00 €\n", "1.250 €"),
    ],
)
def test_a_rule_takes_values_as_the_file_writes_them(text, value):
    table = read_table(text.encode())
    assert matching_rows(table.frame["v"], "is at least", value, table.options).tolist() == [1]


def test_a_rule_names_the_column_that_it_cannot_compare():
    with pytest.raises(InputError, match=r"'price'.*Give a number"):
        matching_rows(pd.Series([1.0], name="price"), "is", "cheap")


def test_a_lasso_follows_a_concave_outline():
    points = np.random.default_rng(0).uniform(-1, 3, (2000, 2))
    x, y = points.T
    expected = (x > 0) & (y > 0) & (x < 2) & (y < 2) & ((x < 1) | (y < 1))
    assert rows_inside(points, [0, 2, 2, 1, 1, 0], [0, 0, 1, 1, 2, 2]).tolist() == np.flatnonzero(expected).tolist()


def test_the_map_separates_clusters_on_every_row_whatever_the_units():
    rng = np.random.default_rng(0)
    cluster = rng.random(12_000) < 0.5
    frame = pd.DataFrame(rng.normal(size=(12_000, 3)) + 10 * cluster[:, None], columns=["a", "b", "c"])
    found = RowMap(frame.assign(noise=rng.normal(0, 1e6, 12_000)))
    points, few = found.everywhere, np.array([3, 500, 11_999])
    np.testing.assert_allclose(found.place(few), points[few], atol=1e-5)
    side = points[:, 0] > 0
    assert (side == cluster).all() or (side != cluster).all()
