import csv
import gzip
import io
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from weakcore.errors import InputError
from weakcore.tables.export import export_csv, export_file, frame_to_csv
from weakcore.tables.reading import Table, read_table


def rows(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def test_cells_are_kept_as_written():
    text = 'id,x,x,Prediction\n007,1.10,NA,"é, b"\n12345678901234567891,0.12345678901234567890,,"two\nlines"\n'
    data = export_csv(read_table(text.encode()), pd.DataFrame({"prediction": [1, 0], "probability": [0.5, 0.25]}))
    ours = [["weakcore_prediction", "probability"], ["1", "0.5"], ["0", "0.25"]]
    assert rows(data) == [theirs + added for theirs, added in zip(rows(text.encode()), ours, strict=True)]
    assert data.startswith(b"\xef\xbb\xbf")
    assert pd.read_csv(io.BytesIO(data)).columns[0] == "id"


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-1+1", "@SUM(A1)", " =1", "\tx", "-A1", "＝1"])
def test_formulas_stay_text(cell):
    assert rows(frame_to_csv(pd.DataFrame({cell: [cell]}))) == [["'" + cell]] * 2


@pytest.mark.parametrize("cell", ["-5", "-1.5e-3", "-1.234,5", "-$4", "-3 %", "+1", "-", "a=b", ""])
def test_negative_numbers_and_plain_text_are_untouched(cell):
    assert rows(frame_to_csv(pd.DataFrame({"v": [cell]}))) == [["v"], [cell]]


def test_a_file_with_decimal_commas_comes_back_with_them():
    data = export_csv(read_table(b"a;b\n1,5;x\n"), pd.DataFrame({"p": [0.25]}))
    assert data.decode("utf-8-sig") == "a;b;p\r\n1,5;x;0,25\r\n"


def test_a_list_is_written_like_its_table():
    table = read_table(b"a;b\n1,5;x\n")
    assert frame_to_csv(table.written.assign(p=0.25), table).decode("utf-8-sig") == "a;b;p\r\n1,5;x;0,25\r\n"


def test_a_table_from_a_frame():
    table = Table.from_frame(pd.DataFrame({0: [-1.5, None], "t": ["=x", None]}, index=[7, 3]))
    assert rows(export_csv(table, pd.DataFrame({"p": [1, 0]}))) == [
        ["0", "t", "p"],
        ["-1.5", "'=x", "1"],
        ["", "", "0"],
    ]


@pytest.mark.parametrize(("cell", "written"), [("7", "7;x;0,25"), ("1.5", "1.5;x;0.25")])
def test_any_file_with_semicolons_comes_back_with_them(cell, written):
    data = export_csv(read_table(f"a;b\n{cell};x\n".encode()), pd.DataFrame({"p": [0.25]}))
    assert data.decode("utf-8-sig").splitlines() == ["a;b;p", written]


MIXED = (
    "id;=name;amount;amount;day;phone;long\n"
    "007;=1+1;1.234,5;5 kg;31.01.2024;+4930123;1234567890123456\n"
    "008;#N/A\x07;;6 kg;01.02.2024;+4930124;1234567890123457\n"
)
FIRST_ROW = ["007", "=1+1", 1234.5, "5 kg", pd.Timestamp("2024-01-31"), "+4930123"]


def exported(name, text=MIXED):
    table = read_table(text.encode())
    return export_file(table, pd.DataFrame({"p": [0.25] * len(table.frame)}), Path(name))


def test_a_workbook_keeps_zeros_and_digits_and_has_no_formula():
    sheet = openpyxl.load_workbook(io.BytesIO(exported("scored.XLSX"))).active
    assert [cell.value for cell in sheet[1]] == [*MIXED.splitlines()[0].split(";"), "p"]
    assert [cell.value for cell in sheet[2]] == [*FIRST_ROW, "1234567890123456", 0.25]
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n", "d"}
    assert read_table(exported("scored.xlsx")).written["=name"][1] == "#N/A\x07"
    with pytest.raises(InputError, match=r"'b'.*Write \.csv"):
        exported("scored.xlsx", f"a,b\n1,{'x' * 40_000}\n")


def test_parquet_has_types_where_they_lose_nothing():
    frame = pd.read_parquet(io.BytesIO(exported("scored.parquet")))
    assert frame.iloc[0].tolist() == [*FIRST_ROW, 1234567890123456, 0.25]
    assert frame.columns[3] == "amount (2)"


def test_tabs_and_gzip_follow_the_name():
    assert gzip.decompress(exported("x.tsv.gz", "a,b\n1,x\n")).decode("utf-8-sig") == "a\tb\tp\r\n1\tx\t0.25\r\n"
