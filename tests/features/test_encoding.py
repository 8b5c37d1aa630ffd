import uuid

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from weakcore.errors import InputError
from weakcore.features.columns import describe_columns
from weakcore.features.encoding import Features

N = 400
RNG = np.random.default_rng(0)
WORDS = ["win", "a", "prize", "meeting", "today", "invoice", "free", "lunch", "report", "due"]
COLUMNS = {
    "counter": (RNG.permutation(N) + 1_000, "id"),
    "account": (RNG.integers(10**11, 10**12, N), "id"),
    "order_id": (RNG.choice(10**6, N, replace=False), "id"),
    "code": ([f"C{i:05d}" for i in range(N)], "id"),
    "customer": ([f"Customer {i}" for i in range(N)], "id"),
    "mail": ([f"p{i}@example.com" for i in range(N)], "id"),
    "token": ([uuid.UUID(bytes=RNG.bytes(16)) for _ in range(N)], "id"),
    "weight": (RNG.normal(size=N), "number"),
    "income": (RNG.choice(np.arange(20_000, 900_000), N, replace=False), "number"),
    "seconds": (1_700_000_000 + RNG.choice(10**6, N, replace=False), "number"),
    "flag": (RNG.random(N) < 0.5, "number"),
    "nullable": (pd.array([1, None, 3, 4] * (N // 4)), "number"),
    "extreme": ([np.inf, 1.0, -np.inf, 1e300] * (N // 4), "number"),
    "as text": (["1.5", " ", "2", "$3"] * (N // 4), "number"),
    "wait": (pd.to_timedelta(RNG.random(N), "D"), "number"),
    "shop_id": (RNG.integers(0, 150, N), "category"),
    "product": ([f"P{i}" for i in RNG.integers(0, 250, N)], "category"),
    "coded": (pd.Categorical([1, 2, None, 2] * (N // 4)), "category"),
    "mixed": ([1, "a", [2], None] * (N // 4), "category"),
    "when": (pd.date_range("2020-01-01", periods=N, tz="Europe/Paris"), "date"),
    "written": (["31/01/2024", "01/02/2024", None, "03/02/2024"] * (N // 4), "date"),
    "start_date": (RNG.integers(45_000, 45_300, N), "date"),
    "subject": ([" ".join(RNG.choice(WORDS, 3)) for _ in range(N)], "text"),
    "件名": (["".join(RNG.choice(["無料", "会議", "請求書", "今日", "当選"], 4)) for _ in range(N)], "text"),
    "same": (["a"] * N, "constant"),
    "nothing": ([np.nan] * N, "constant"),
}
FRAME = pd.DataFrame({name: values for name, (values, _) in COLUMNS.items()})
FEATURES = Features.fit(FRAME)
MATRIX = FEATURES.transform(FRAME)


def encode(fit, later=None):
    features = Features.fit(pd.DataFrame({"v": fit}))
    return features, features.transform(pd.DataFrame({"v": fit if later is None else later}))


def test_kinds():
    assert {c.name: c.kind for c in describe_columns(FRAME)} == {name: kind for name, (_, kind) in COLUMNS.items()}


def test_a_type_that_the_user_set_overrules_the_guess():
    frame = FRAME.copy()
    chosen = {"counter": "number", "shop_id": "number", "subject": "category", "code": "text"}
    frame.attrs["column_types"] = chosen | {"same": "text"}
    kinds = {column.name: column.kind for column in describe_columns(frame)}
    assert chosen.items() <= kinds.items() and kinds["same"] == "constant"


def test_hidden_terms_leave_no_trace():
    texts = pd.DataFrame({"v": FRAME["subject"]})
    tagged = "[URGENT] " + texts
    features = Features.fit(tagged).without_terms("v", ["urgent"])
    np.testing.assert_array_equal(features.transform(tagged), features.transform(texts))


def test_the_matrix():
    assert MATRIX.dtype == np.float32 and MATRIX.flags.c_contiguous and np.isfinite(MATRIX).all()
    assert MATRIX.shape == (N, len(FEATURES.source)) == (N, len(FEATURES.roles))
    assert set(FEATURES.left_out) == {name for name, (_, kind) in COLUMNS.items() if kind in ("id", "constant")}
    assert set(FEATURES.source) == set(range(len(FEATURES.columns)))
    assert set(np.unique(MATRIX[:, np.isin(FEATURES.roles, ["level", "blank"])])) == {0, 1}


def test_order_case_and_extra_columns_change_nothing():
    backwards = FRAME.iloc[:, ::-1]
    np.testing.assert_array_equal(Features.fit(backwards).transform(FRAME), MATRIX)
    np.testing.assert_array_equal(
        FEATURES.transform(backwards.rename(columns=lambda name: name.replace("_", " ").title()).assign(extra=1)),
        MATRIX,
    )


@pytest.mark.parametrize("rows", [slice(0, 0), slice(0, 1), slice(1, 2), slice(2, 3), slice(5, 50)])
def test_a_row_does_not_depend_on_the_others(rows):
    np.testing.assert_array_equal(FEATURES.transform(FRAME[rows]), MATRIX[rows])


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="no column 'weight'"):
        FEATURES.transform(FRAME.drop(columns="weight"))


def test_without_drops_just_those_features():
    reasons = {"nullable": "gives it away", "subject": "gives it away"}
    fewer = FEATURES.without(reasons)
    kept = ~np.isin(np.array(FEATURES.columns)[FEATURES.source], list(reasons))
    np.testing.assert_array_equal(fewer.transform(FRAME.drop(columns=list(reasons))), MATRIX[:, kept])
    assert reasons.items() <= fewer.left_out.items()


def test_ids_can_be_kept():
    assert {"counter", "code"} <= set(Features.fit(FRAME, keep=("counter", "code")).columns)


def test_numbers_pass_through_with_the_median_for_a_blank():
    assert encode([1.0, 2.0, 9.0, np.nan])[1].tolist() == [[1, 0], [2, 0], [9, 0], [2, 1]]
    assert encode([1.0, 2.0, 9.0], ["1,5", "n/a"])[1].tolist() == [[1.5], [2]]


def test_close_timestamps_stay_apart():
    assert len(np.unique(encode(1.7e9 + np.arange(100.0) // 2)[1])) == 50


@pytest.mark.parametrize("value", [1.0, "x", pd.Timestamp("2024-01-01")])
def test_one_filled_cell_in_a_long_column_is_seen(value):
    cells = pd.Series([value], index=[31_337]).reindex(range(50_000))
    features, matrix = encode(cells)
    assert np.flatnonzero(matrix[:, features.roles == "blank"] == 0).tolist() == [31_337]


def test_levels_match_however_they_arrive():
    _, matrix = encode(["1", "1", "1", "2 years", "2 years", "b"], [" 1 ", 1.0, 1, "B", "new"])
    assert matrix.tolist() == [[1, 0, 0]] * 3 + [[0, 0, 1], [0, 0, 0]]
    assert encode(["1", "1", "1", "2 years", "2 years", "b"], [2])[1].tolist() == [[0, 1, 0]]


def test_width_is_bounded():
    features, matrix = encode([f"P{i}" for i in RNG.integers(0, 2_000, 10_000)])
    assert features.roles.tolist() == ["level"] * 100 + ["number"]
    assert matrix[:, -1].max() < 0.01
    _, matrix = encode([" ".join(f"{chr(97 + i % 26)}{i}" for i in RNG.integers(0, 3_000, 9)) for _ in range(2_000)])
    assert matrix.shape[1] == 1_000
    assert set(np.linalg.norm(matrix, axis=1).round(4)) <= {0, 1}


def test_dates_arrive_in_any_form():
    days = pd.to_datetime(["2024-01-31", "2024-02-01"])
    for later in (["2024-01-31", "2024-02-01"], ["1/31/2024", "2/1/2024"], [45_322, 45_323]):
        np.testing.assert_array_equal(encode(days, later)[1], encode(days)[1])
    with pytest.raises(InputError, match="day-first or month-first"):
        encode(days, ["01/02/2024"])


def test_words_in_a_numeric_column_are_named():
    with pytest.raises(InputError, match="'v' should hold numbers, but has 'red'"):
        encode([1.0, 2.0], ["red", "blue"])


def test_parts_that_disagree_are_refused():
    category, terms = FEATURES.encoders[0], FEATURES.encoders[-1]
    for part, change in [
        (FEATURES, {"columns": FEATURES.columns[1:]}),
        (FEATURES.numbers, {"medians": np.zeros(1)}),
        (category, {"n_one_hot": 10**6}),
        (terms, {"idf": np.zeros(1)}),
    ]:
        with pytest.raises(ValueError, match="disagree"):
            replace(part, **change)
