import io
import re
import zipfile

import openpyxl
import pandas as pd
import pytest

from weakcore.tables.reading import ReadOptions, read_table

SHOWN = "lot,part,2024,share\nA,0007,35.2%,0.5\nA,0008,0.07,0.25\nA,0009,100%,1\nB,0010,-0.1%,0.75\n"


def formatted():
    """On the second sheet, away from A1, with one percentage that has lost its format."""
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Lots")
    rows = [["lot", "part", 2024, "share"], ["A", 7, 0.352, 0.5], [None, 8, 0.07, 0.25], [None, 9, 1, 1]]
    for row in [[], *rows, ["B", 10, -0.001, 0.75]]:
        sheet.append([None, *row])
    for row in range(3, 7):
        sheet[f"C{row}"].number_format = "0000"
        sheet[f"D{row}"].number_format = {3: "0%", 4: "General"}.get(row, "0.0 %")
        sheet[f"E{row}"].number_format = '0.00"%"'
    sheet.merge_cells("B3:B5")
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_workbook_reads_as_the_csv_that_it_would_save():
    options = ReadOptions(header_row=2)
    book, text = read_table(formatted(), options=options), read_table(f"\n{SHOWN}".encode(), options=options)
    pd.testing.assert_frame_equal(book.frame, text.frame)
    pd.testing.assert_frame_equal(book.written, text.written)
    assert book.frame["2024"].tolist() == [35.2, 7, 100, -0.1] and "multiplied by 100" in book.notes[-1]


def test_a_percentage_typed_without_its_sign_is_not_multiplied():
    assert read_table(b"k,v\na,12%\nb,30\nc,45%\n").frame["v"].tolist() == [12, 30, 45]


def test_merged_cells_do_not_make_data_of_units_or_totals():
    sheet = (book := openpyxl.Workbook()).active
    for row in [["lot", "part", "mass"], [None, None, "(kg)"], ["A", "p", 12], [None, "q", 30], [None, "r", 9]]:
        sheet.append(row)
    sheet.append([None, "Total", 51])
    for span in ("A1:A2", "B1:B2", "A3:A6"):
        sheet.merge_cells(span)
    book.save(file := io.BytesIO())
    assert read_table(file.getvalue()).frame.to_numpy().tolist() == [["A", "p", 12], ["A", "q", 30], ["A", "r", 9]]


def test_formats_can_be_ignored():
    frame = read_table(formatted(), options=ReadOptions(header_row=2, cell_formats="ignore")).frame
    assert frame.iloc[1].fillna("").tolist() == ["", 8, 0.07, 0.25]


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("code", "number", "shown"),
    [
        ("00000\\-0000", 12340001, "01234-0001"),
        ("[<=99999]00000;00000-0000", 1234, "01234"),
        ("[<=9999999]###-####;(###) ###-####", 2125550100, "(212) 555-0100"),
        ('"INV-"0000', 7, "INV-0007"),
        ("0# ## ##", 61234, "06 12 34"),
        ("#\\.##0", 1234, "1234"),
        ("General", "#N/A", "#N/A"),
        ("000", 12345, "12345"),
        ("# ##0", 12345, "12345"),
        ('#,##0 "kg";[Red]-#,##0', 12345, "12345"),
        ("0.0", 0.1 + 0.2, "0.3"),
        ("[h]:mm:ss", 1.1, "26:24:00"),
    ],
)
def test_numbers_are_read_as_their_format_shows_them(code, number, shown):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["name", "value"])
    sheet.append(["a", number])
    sheet["B2"].number_format = code
    assert read_table(saved(book)).written["value"].tolist() == [shown]


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r'<c (r="\w+") (s="\d+")', r"<c\n\2 \1", xml).replace('"', "'"),
    ],
    ids=["prefixes", "order and quotes"],
)
def test_any_spelling_of_the_xml_reads_alike(respell):
    with zipfile.ZipFile(io.BytesIO(formatted())) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, respell(old.read(name).decode()) if "sheet2" in name else old.read(name))
    options = ReadOptions(header_row=2)
    expected = read_table(formatted(), options=options).written
    pd.testing.assert_frame_equal(read_table(file.getvalue(), options=options).written, expected)


def test_a_merged_block_is_filled_down_and_other_sheets_have_no_limits():
    sheet = (book := openpyxl.Workbook()).active
    for row in [["lot", None, "n"], ["A", None, 1], [None, None, 2], ["B", None, 3]]:
        sheet.append(row)
    sheet.merge_cells("A2:B3")
    hidden = book.create_sheet("Lookup")
    hidden["A1"], hidden["XFD6"], hidden.sheet_state = "a", "b", "hidden"
    book.create_sheet("Stray")["XFD1"] = "c"
    assert read_table(saved(book)).frame.to_numpy().tolist() == [["A", 1], ["A", 2], ["B", 3]]
