import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from weakcore.errors import InputError
from weakcore.tables import limits
from weakcore.tables.reading import Ambiguous, ReadOptions, read_table

HEADER = "id,amount,count,city\n"
BODY = "007,1.5,3,Leeds\n008,-2.25,4,York\n009,4.0,5,Bath\n010,1200.5,6,York\n"
CLEAN = pd.DataFrame(
    {
        "id": ["007", "008", "009", "010"],
        "amount": [1.5, -2.25, 4.0, 1200.5],
        "count": [3, 4, 5, 6],
        "city": ["Leeds", "York", "Bath", "York"],
    }
)


def read(text, **options):
    return read_table(text.encode(), options=ReadOptions(**options))


def column(cells, separator=";", **options):
    return read(f"k{separator}v\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells), **options).frame["v"]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("text", "aside"),
    [
        (HEADER + BODY.rstrip(), []),
        ("Sales, by city\n\n" + HEADER + BODY, [(1, "Above the header"), (2, "Empty")]),
        ("From,CRM,2024-01-31,\n" + HEADER + BODY, [(1, "Above the header")]),
        ("Who,Sales,Sales,Who\n" + HEADER + BODY, [(1, "Above the header")]),
        ("\ufeff\ufeff" + HEADER + BODY, []),
        ("sep=,\n" + HEADER + BODY, [(1, "Above the header")]),
        (HEADER + ",-,-,\n" + BODY, [(2, "Units")]),
        (HEADER + ",EUR,pcs,\n" + BODY, [(2, "Units")]),
        (HEADER + BODY + "Total,1203.75,18,\n", [(6, "Totals")]),
        (HEADER + BODY + "Total,1203.75\n", [(6, "Totals")]),
        (HEADER + BODY + "Summe,1203.75 EUR,18 pcs,\n", [(6, "Totals")]),
        (HEADER + BODY + "Total sales,1203.75,,\nAverage,300.9,4.5,\n", [(6, "Totals"), (7, "Totals")]),
        ("From,CRM,by,me\n\n" + HEADER + BODY, [(1, "Above the header"), (2, "Empty")]),
        (HEADER + BODY + ",1203.75,18,\n", [(6, "Totals")]),
        (
            HEADER
            + BODY.replace("009", "North Total,-0.75,7,\n009")
            + "South Total,1204.5,11,\nGrand Total,1203.75,18,\n",
            [(4, "A subtotal"), (7, "A subtotal"), (8, "A subtotal")],
        ),
        (
            HEADER + BODY.replace("009", ",,3.5,Average\n\n009") + ",,5.5,Average\n",
            [(4, "A subtotal"), (5, "Empty"), (8, "A subtotal")],
        ),
        (HEADER + BODY + "\nSource: CRM,,,\n", [(6, "Empty"), (7, "A note below the table")]),
        (HEADER + BODY + "(4 rows)\n", [(6, "A note below the table")]),
        (HEADER + BODY + ",,,\n , ,,\n", [(6, "Empty, to row 7")]),
        (HEADER + BODY.replace("009", "  \n" + HEADER + "009"), [(4, "Empty"), (5, "The header again")]),
        (HEADER + BODY.replace("\n", ",\n"), []),
        (HEADER.replace("\n", ",,\n") + BODY, []),
        (HEADER + BODY.replace("Bath", "Bath,,"), []),
        ((HEADER + BODY).replace(",", ", ").replace("Bath", '"Bath"'), []),
    ],
)
def test_layouts_read_as_the_clean_file(text, aside):
    table = read(text)
    pd.testing.assert_frame_equal(table.frame, CLEAN)
    assert [(row.row, row.reason) for row in table.set_aside] == aside


@pytest.mark.parametrize(
    "row", ["Total,7.5,2,Paris\n", "011,,,\n", ",7.5,2,\n", "011,NA,NA,Hull\n", "011,soon,,Hull\n"]
)
def test_odd_data_rows_stay(row):
    assert len(read(HEADER + BODY + row).frame) == len(read(HEADER + row + BODY).frame) == 5


def test_rows_that_are_only_named_like_subtotals_stay():
    rows = ["Tea,4", "Soap,2", "Total Care,7", "Tea,1", "Soap,5", "Total Care,3", "Tea,3", "Total Care,3"]
    by_chance = ["Tea,1", "Soap,2", "Total Care,3", "Tea,1", "Soap,1", "Total Care,2", "Tea,3"]
    for some in (rows, by_chance):
        assert len(read("\n".join(["product,sold", *some])).frame) == len(some)


@pytest.mark.parametrize("rows", [40, 2000])
@pytest.mark.parametrize("name", ["average", "Total Loss", "what do you mean"])
def test_a_class_named_like_a_subtotal_stays_whatever_stands_beside_it(name, rows):
    rng = np.random.default_rng(0)
    beside = {
        "year": 2024,
        "sorted year": np.sort(rng.integers(2019, 2025, rows)),
        "serial": 100_000 + np.arange(rows),
        "time": 1_700_000_000 + np.sort(rng.integers(0, 86_400 * 30, rows)),
        "mostly one": 1 + (rng.random(rows) < 0.03),
        "rare flag": 1 * (rng.random(rows) < 0.02),
        "tiny": (rng.random(rows) / 1000).round(6),
    }
    rating = [*rng.choice(["poor", name, "good"], rows - 2), name, "good"]
    for column, values in beside.items():
        assert not read(pd.DataFrame({"rating": rating, column: values}).to_csv(index=False)).set_aside, column


SHOPS = "shop,sold\nA,12\nB,30\nNorth Total,42\n{}C,7\nD,9\nSouth Total,16\n"


def test_only_a_true_total_of_totals_goes_with_a_subtotal():
    assert read(SHOPS.format("Europe Total,42\n")).frame["shop"].tolist() == list("ABCD")
    assert read(SHOPS.format("Total Wine,5\n")).frame["shop"].tolist() == ["A", "B", "Total Wine", "C", "D"]


def test_subtotals_can_be_kept():
    assert read(SHOPS.format(""), subtotals="keep").frame["sold"].tolist() == [12, 30, 42, 7, 9, 16]


def test_one_stray_word_is_not_a_row_of_units():
    assert len(read("x,y\nunknown,\n1,\n2,yes\n3,\n").frame) == 4


def test_names_are_made_unique():
    table = read(", a ,a,b\n0,1,2,x\n1,3,4,y\n")
    assert list(table.frame) == ["Unnamed: 0", "a", "a (2)", "b"]
    assert table.cells("B").name == "b"


def test_numbers_can_be_names():
    assert list(read("0,1,2,y\n.5,.1,.3,a\n.2,.4,.1,b\n").frame) == ["0", "1", "2", "y"]


def test_one_column():
    assert read("tags\na|b\nc\nd\n").frame["tags"].tolist() == ["a|b", "c", "d"]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "cp1252") for word in ("año", "José Muñoz", "été", "ça coûte", "Œuvre", "Köln", "5 €")),
        *((word, "cp932") for word in ("東京", "ありがとう")),
        *(("año 東京", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
    ],
)
def test_short_files_in_each_encoding(word, encoding):
    assert read_table(f"name,n\n{word},1\nb,2\n".encode(encoding)).frame["name"][0] == word


def test_encoding_can_be_named():
    data = "name,n\nМосква,1\n".encode("cp1251")
    assert read_table(data, options=ReadOptions(encoding="cp1251")).frame["name"][0] == "Москва"
    with pytest.raises(InputError, match="--encoding"):
        read_table(data, options=ReadOptions(encoding="utf-8"))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "1.234,25", "1 000"], [1.5, 1234.25, 1000]),
        (["0,125", "1,250", "-3", ""], [0.125, 1.25, -3, np.nan]),
        (["$1,200.50", "($3.00)", "-$4"], [1200.5, -3, -4]),
        (["12,5 %", "−3 %", "4-"], [12.5, -3, -4]),
        (["1'234.5", "12,34,567.5", "１２"], [1234.5, 1234567.5, 12]),
        (["5 kg", "NA", "#DIV/0!", " ", "-", "null"], [5, *[np.nan] * 5]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    np.testing.assert_array_equal(column(cells), values)


@pytest.mark.parametrize(
    "cells",
    [["007", "12"], ["12345678901234567891", "1"], ["5 kg", "300 g"], ["1.2.10", "1.3.11"], ["0", "1", "2", "3+"]],
)
def test_codes_stay_text(cells):
    assert column(cells).tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [
        ["01/02/2024", "13/02/2024 14:30"],
        ["2/1/24", "2/13/24 2:30 PM"],
        ["01.02.2024", "13.02.2024 14:30:00"],
        ["1 Feb 2024", "13-Feb-24 14:30"],
        ["2024年2月1日", "2024/02/13 14:30"],
        ["2024-02-01T00:00Z", "2024-02-13T15:30+01:00"],
    ],
)
def test_dates(cells):
    assert column(cells).tolist() == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-02-13 14:30")]


def test_days_and_months_never_swap_within_a_column():
    assert column(["13/01/2024", "01/14/2024"]).dtype == "str"


@pytest.mark.parametrize(
    ("text", "option", "firsts"),
    [
        ("v;k\n1.234;a\n987;b\n", "decimal", [1.234, 1234]),
        ("v,k\n01/02/2024,a\n03/04/2024,b\n", "date_order", [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-01-02")]),
        ("1.5,a\n2.5,b\n3.5,c\n", "header_row", [2.5, 1.5]),
    ],
)
def test_a_true_ambiguity_asks_and_each_answer_settles_it(text, option, firsts):
    with pytest.raises(Ambiguous, match="--" + option.replace("_", "-")) as caught:
        read(text)
    assert caught.value.option == option
    assert [read(text, **{option: choice}).frame.iloc[0, 0] for choice in caught.value.choices] == firsts


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("v;w\n1.234;0,5\n987;2\n", 1234),
        ("v;w\n1.234;0.5\n987;2\n", 1.234),
        ('v,w\n"1,234",a\n987,b\n', 1234),
        ("v,w\n01/02/2024,13/02/2024\n", pd.Timestamp("2024-02-01")),
        ("v,w\n01/01/2024,a\n02/02/2024,b\n", pd.Timestamp("2024-01-01")),
    ],
)
def test_no_question_when_the_file_can_tell(text, first):
    assert read(text).frame["v"][0] == first


def test_no_question_about_a_column_that_does_not_matter():
    table = read_table(b"v,w\n01/02/2024,1\n", matters=lambda column: column != "v")
    assert table.frame.iloc[0].tolist() == ["01/02/2024", 1]


def test_late_surprises():
    rows = "".join(f"{i},{i},{i},{i},a\n" for i in range(1, 60_000))
    late = '60000,about 5,12345678901234567891,"1,5",é\nTotal,9,,,\n'
    table = read_table(("n,stray,long,comma,text\n" + rows + late).encode("cp1252"))
    last = table.frame.iloc[-1]
    assert (last["n"], last["long"], last["comma"], last["text"]) == (60_000, "12345678901234567891", 1.5, "é")
    assert np.isnan(last["stray"])
    assert any("row 60,001" in note and "about 5" in note for note in table.notes)
    assert [row.reason for row in table.set_aside] == ["Totals"]


@pytest.mark.parametrize("cells", [["2026-03-02", "02.03.2026", "02.03.26"], ["2 Mar 2026", "3/2/26", "3/31/2026"]])
def test_dates_typed_in_several_ways_share_one_order(cells):
    assert column(cells).dt.strftime("%Y-%m").tolist() == ["2026-03"] * 3
    assert column(cells, cell_formats="ignore").tolist() == cells  # as runs of format version 1 learned them


def test_a_rare_typed_date_among_iso_ones_is_kept():
    dates = column(["2024-02-13"] * 97 + ["13 Feb 2024", "13/02/2024", "01/02/2024"])
    assert dates.nunique() == 1 and dates.isna().tolist() == [False] * 99 + [True]


def test_none_and_na_stay_classes():
    assert read("y,x\nNone,1\nNA,2\n,3\n").cells("y").fillna("blank").tolist() == ["None", "NA", "blank"]


def test_sheets():
    data = workbook(Notes=[["Read me"]], May=[["a", "b"], [1.234, "007"]], June=[[], [None, "a", "b"], [None, 2, True]])
    with pytest.raises(Ambiguous, match="--sheet: May or June"):
        read_table(data)
    assert read_table(data, options=ReadOptions(sheet="May")).frame.iloc[0].tolist() == [1.234, "007"]
    june = read_table(data, options=ReadOptions(sheet="June"))
    assert (june.frame.iloc[0].tolist(), june.options.header_row) == ([2, "TRUE"], 2)
    with pytest.raises(InputError, match="no sheet 'July'"):
        read_table(data, options=ReadOptions(sheet="July"))


def test_parquet_lists_become_sets():
    data = pd.DataFrame({"tags": [["a", "b"], []], "x": [1, 2]}).to_parquet()
    assert read_table(data).cells("tags").fillna("").tolist() == ["a|b", ""]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"a,b\n", "no rows"),
        (b"a,b,c\n1,2,3\n4,5\n6,7,8\n", "Row 3 has 2 cells where the others have 3"),
        (b"a,b,c\n1,2,3\n4,5,6\n7,8,9,10\n", "Row 4 has 4 cells"),
        (b"a,b,c\n1,2,3\n4,5,6\n7", "Row 4 has 1 cell"),
        (b"a,b\n1,2,5\n3,4,5\n", "Row 1 has 2 cells"),
        (b'a,b\n1,x\n2,"y\n3,z\n', "Row 3 opens a quote"),
        (b'a,b\n1,"x\n2,y\n3,"z"\n', "Row 2 opens a quote"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "picture"),
        (b'[{"a": 1, "b": 2}]', "JSON"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], "damaged"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1 nothing PAR1", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_a_message(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="Cannot open"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize("unit", ["rows", "columns", "cells"])
@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet"])
def test_limits_are_named(monkeypatch, unit, form):
    sheet = [list(CLEAN), *CLEAN.to_numpy().tolist()]
    data = {"csv": (HEADER + BODY).encode(), "xlsx": workbook(s=sheet), "parquet": CLEAN.to_parquet()}[form]
    size = {"rows": 4, "columns": 4, "cells": 16}[unit]
    monkeypatch.setitem(limits.MOST, unit, size)
    assert read_table(data).frame.shape == (4, 4)
    monkeypatch.setitem(limits.MOST, unit, size - 1)
    with pytest.raises(InputError, match=f"limit of {size - 1} {unit}"):
        read_table(data)


def test_the_size_limit_applies_after_unpacking(monkeypatch):
    monkeypatch.setitem(limits.MOST, "MB", 1)
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/workbook.xml", " " * 2**21)
    long = "x" * 30_000
    for data in (
        gzip.compress(b"a,b\n" * 2**19),
        archive.getvalue(),
        workbook(s=[["a"], *[[long]] * 100]),
        pd.DataFrame({"a": [long] * 100}).to_parquet(),
    ):
        with pytest.raises(InputError, match="Unpacked, the file has more than the limit of 1 MB"):
            read_table(data)


def test_a_far_cell_is_refused_before_the_sheet_is_laid_out():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZZ1000000"] = 1
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match="limit"):
        read_table(file.getvalue())
