"""No value changes silently, and a type that the user sets is obeyed."""

import io
import uuid
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from weakcore.errors import InputError
from weakcore.tables.numbers import usual_unit
from weakcore.tables.reading import DETECT, Ambiguous, ReadOptions, read_table

DAYS = pd.date_range("2023-01-01", periods=30, freq="23D")
MONTHS = pd.date_range("2020-01-01", periods=30, freq="MS")
GERMAN = ["Jan.", "Feb.", "März", "Apr.", "Mai", "Juni", "Juli", "Aug.", "Sept.", "Okt.", "Nov.", "Dez."]


def read(cells, earlier=DETECT, **options):
    text = "k;v\n" + "".join(f"a;{cell}\n" for cell in cells)
    return read_table(text.encode(), options=ReadOptions(header_row=1, **options), earlier=earlier)


def values(cells, **options):
    return read(cells, **options).frame["v"].tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2.5M", "100", "1.1k", "3bn", "4B"], [2_500_000, 100, 1_100, 3e9, 4e9]),
        (["£2.5m", "£40", "(£3k)"], [2_500_000, 40, -3_000]),
        (["2,5 Mio. €", "900 €", "12 Tsd. €"], [2_500_000, 900, 12_000]),
        (["12,50 zł", "- zł", "- zł"], [12.5, 0, 0]),
        (["12 kr.", "1,5 kr."], [12, 1.5]),
        (["2.5 m", "100 m"], [2.5, 100]),
        (["300 K", "280 K"], [300, 280]),
        (["1.748,23 €", " -   € ", "-4,10 €"], [1748.23, 0, -4.1]),
        ([" $ -   ", "$ 1,200.50"], [0, 1200.5]),
    ],
)
def test_letters_and_dashes_are_read_for_what_they_say_and_noted(cells, expected):
    table = read(cells)
    assert table.frame["v"].tolist() == expected
    assert any(note.startswith("In column 'v'") for note in table.notes)


def test_a_dash_for_no_cents_is_not_a_minus():
    assert values(["12,-", "3,50", "7-"]) == [12, 3.5, -7]


@pytest.mark.parametrize("cells", [["12A", "12B", "3B"], ["34M", "51F"], ["1.2.10", "1.3.11", "2.1.12"]])
def test_codes_are_neither_multiplied_nor_dated(cells):
    assert values(cells) == cells


def test_the_usual_unit():
    columns = {"$": ["$4.5k", "$12"], "": ["4.5k", "12"], "kg": ["1,9 kg", "2,5 kg", "7"], "%": ["12%"]}
    assert [usual_unit(pa.array(cells)) for cells in columns.values()] == list(columns)


@pytest.mark.parametrize(
    ("dates", "write"),
    [
        (DAYS, lambda day: f"{day.day}.{day.month}.{day:%y}"),
        (DAYS, lambda day: f"{day.day} {day:%b %Y}".replace("Sep", "Sept")),
        (DAYS, lambda day: f"{day.day}. {GERMAN[day.month - 1]} {day.year}"),
        (DAYS, lambda day: f"{day:%y/%m/%d}"),
        (DAYS, lambda day: f"{day.year}. {day.month}. {day.day}."),
        (DAYS, lambda day: f"{day:%A, %B} {day.day}th, {day.year}"),
        *(
            (MONTHS, lambda month, form=form: f"{month:{form}}")
            for form in ("%m.%Y", "%Y.%m", "%m/%Y", "%Y-%m", "%b-%y", "%B %Y")
        ),
    ],
)
def test_dates_are_read_alike_in_a_later_file_of_one_row(dates, write):
    table = read(map(write, dates))
    assert table.frame["v"].tolist() == list(dates)
    assert values([write(dates[10])], earlier=table.options) == [dates[10]]


def test_rates_are_not_months():
    assert values(["1.2020", "1.1987", "1.2003"]) == [1.202, 1.1987, 1.2003]


def test_two_digit_years_of_birth_are_in_the_past_in_later_files_too():
    next_year = date.today().year + 1
    table = read(["1/13/55", "2/14/94", "3/15/04"])
    assert table.frame["v"].dt.year.tolist() == [1955, 1994, 2004] and "55 is 1955" in table.notes[-1]
    assert values([f"1/13/{next_year % 100}"], earlier=table.options)[0].year == next_year - 100
    assert [day.year for day in values([f"1/13/{next_year % 100}", "1/13/60"])] == [next_year, 2060]
    assert values(["1/13/55"], types={"v": "future-date"})[0].year == 2055


def test_the_order_that_the_user_sets_holds_for_dates_with_dots():
    table = read(["01.02.2024"], date_order="month-first")
    assert table.frame["v"].tolist() == values(["01.02.2024"], earlier=table.options) == [pd.Timestamp("2024-01-02")]


def test_durations():
    expected = [timedelta(hours=26.4), timedelta(minutes=-90), timedelta(hours=13.5)]
    assert values(["26:24:00", "-1:30", "1:30 PM"]) == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2.5M", "100"], [2.5, 100]),
        (["1/13/55"], [pd.Timestamp("2055-01-13")]),
        (["01.2020", "02.2021"], [1.202, 2.2021]),
        (["26:24:00"], ["26:24:00"]),
        (["2024-01"], ["2024-01"]),
    ],
)
def test_files_for_older_runs_are_read_as_those_learned(cells, expected):
    assert values(cells, earlier=ReadOptions(cell_formats="basic")) == expected


@pytest.mark.parametrize(
    ("column_type", "cells", "expected", "misfits"),
    [
        ("number", ["007", "3+", "many", "NA", "8"], [7, None, None, None, 8], [1, 2]),
        ("number", ["5 kg", "300 g", "2 kg"], [5, None, 2], [1]),
        ("category", ["1.10", "1.1", "2"], ["1.10", "1.1", "2"], []),
        ("text", ["2024-01-31"], ["2024-01-31"], []),
        ("date", ["20240131", "soon", "later"], [pd.Timestamp("2024-01-31"), None, None], [1, 2]),
        ("date", ["45322", "7"], [pd.Timestamp("2024-01-31"), None], [1]),
        ("date", ["soon"], [None], [0]),
    ],
)
def test_a_type_that_is_set_holds_and_its_misfits_are_listed(column_type, cells, expected, misfits):
    first = read(cells, types={"V": column_type})
    for table in (first, read(cells, earlier=first.options)):
        assert [None if pd.isna(value) else value for value in table.frame["v"]] == expected
        assert list(table.misfits.get("v", [])) == misfits
        assert any("do not fit" in note for note in table.notes) == bool(misfits)
        assert table.written["v"].tolist() == cells


def test_a_type_for_no_column_is_refused_unless_it_is_an_earlier_files():
    with pytest.raises(InputError, match="no column 'w'"):
        read(["1"], types={"w": "text"})
    with pytest.raises(InputError, match="must be number or"):
        read(["1"], types={"v": "colour"})
    assert values(["1"], earlier=ReadOptions(types={"w": "text"})) == [1]


def test_parquets_own_types():
    ids = [uuid.UUID(int=7), uuid.UUID(int=2**127)]
    columns = {
        "tags": [["a", None, "b"], None],
        "id": pa.array([one.bytes for one in ids], pa.uuid()),
        "took": [timedelta(hours=30), None],
    }
    pyarrow.parquet.write_table(pa.table(columns), file := io.BytesIO())
    frame = read_table(file.getvalue()).frame
    assert frame.iloc[0].tolist() == ["a|b", str(ids[0]), timedelta(hours=30)]
    np.testing.assert_array_equal(frame.iloc[1].isna(), [True, False, True])


CITIES = {
    "cp1250": "Łódź Wrocław Kraków Gdańsk Poznań",
    "cp1251": "Москва Казань Самара Пермь",
    "cp1252": "Köln München Düsseldorf Orléans Málaga",
    "cp1253": "Αθήνα Πάτρα Ηράκλειο Λάρισα",
    "cp1254": "İstanbul İzmir Şanlıurfa Muğla Eskişehir",
    "cp1255": "ירושלים חיפה אשדוד נתניה",
    "cp1256": "القاهرة الرياض دبي بغداد",
    "cp1257": "Rīga Liepāja Jūrmala Cēsis",
    "cp874": "กรุงเทพ เชียงใหม่ ภูเก็ต",
    "cp932": "東京 大阪 名古屋 札幌",
    "cp949": "서울 부산 대구 인천",
    "cp950": "臺北 高雄 臺中 新竹",
    "gbk": "北京 上海 深圳 广州",
}


def tickets(cities, encoding):
    rows = (f"{city},Still waiting to hear about the invoice for order {i}\n" for i, city in enumerate(cities))
    return ("city,summary\n" + "".join(rows)).encode(encoding)


@pytest.mark.parametrize("encoding", CITIES)
def test_each_code_page_is_read_as_written_beside_much_english(encoding):
    cities = CITIES[encoding].split() * 20
    table = read_table(tickets(cities, encoding))
    assert table.frame["city"].tolist() == cities and cities[0] in table.notes[0]
    assert read_table(tickets(cities[:1], encoding), earlier=table.options).frame["city"][0] == cities[0]


def test_an_unclear_encoding_is_asked_for_with_examples():
    data = tickets(["ﾔﾏﾀﾞ ﾀﾛｳ", "Osaka", "番号"], "cp932")
    with pytest.raises(Ambiguous, match=r"--encoding: .*cp932 \[Shift-JIS \(Japanese\): ﾔﾏﾀﾞ ﾀﾛｳ"):
        read_table(data)
    assert read_table(data, options=ReadOptions(encoding="cp932")).frame["city"][2] == "番号"
    more_names = ["ﾔﾏﾀﾞ ﾀﾛｳ", "ｽｽﾞｷ ｲﾁﾛｳ", "番号"]
    assert read_table(tickets(more_names, "cp932")).frame["city"].tolist() == more_names
