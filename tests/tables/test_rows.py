"""No row is dropped, merged or shifted without proof."""

import numpy as np
import pytest

from weakcore.errors import InputError
from weakcore.tables.reading import Ambiguous, ReadOptions, read_table

HEADER = "shop;price;stock;flag"
ROWS = [f"S{i};{10 + i},25;{3 * i + 1};{'x' * (i < 15)}" for i in range(40)]
PRICE_SUM, STOCK_SUM = "1190,00", "2380"


def read(*lines, **options):
    return read_table("\n".join(lines).encode(), options=ReadOptions(**options))


@pytest.mark.parametrize("name", ["average", "Total", "mean", "Summe"])
@pytest.mark.parametrize("n_rows", [1, 5, 20])
def test_last_rows_that_are_only_named_like_totals_stay(name, n_rows):
    table = read(HEADER, *ROWS, *[f"{name};{20 + i},5;{50 + i};" for i in range(n_rows)])
    assert len(table.frame) == 40 + n_rows
    assert any("do not add up" in note for note in table.notes) == (n_rows == 1)


@pytest.mark.parametrize("row", ["Müller;;;", "Anna Müller;;;", "S40;;;x", "Total;;7;", "(S40);(pending);;x"])
def test_sparse_rows_stay(row):
    assert len(read(HEADER, *ROWS, row).frame) == len(read(HEADER, row, *ROWS).frame) == 41


@pytest.mark.parametrize(
    "footer",
    [
        ["Made with Ledger;;;", "Page 1 of 1;;;"],
        ["Printed:;31.01.2024;;", "Confidential;;;"],
        ["Made on Jan 5; 2024"],
        ["Average;29,75;59,5;"],
        [f"Итого;{PRICE_SUM};{STOCK_SUM};", "Average;30;60;", "Page 1;;;"],
    ],
)
def test_footers_go(footer):
    table = read(HEADER, *ROWS, *footer)
    assert (len(table.frame), len(table.set_aside)) == (40, len(footer))


@pytest.mark.parametrize("mark", ["\t", ",", ";"])
@pytest.mark.parametrize("closing_row", [6, 30])
def test_two_inch_marks_do_not_swallow_the_rows_between(mark, closing_row):
    names = {5: '"Big TV', closing_row: 'TV 40"'}
    lines = [f"name{mark}size", *(f"{names.get(i, 'TV')}{mark}{i}" for i in range(40))]
    with pytest.raises(Ambiguous, match=r"row 7 .*--quotes"):
        read(*lines)
    assert read(*lines, quotes="literal").frame["name"].tolist() == [names.get(i, "TV") for i in range(40)]
    assert len(read(*lines, quotes="enclosing").frame) == 45 - closing_row


def test_an_address_of_several_lines_is_one_cell():
    table = read("n,address,size", '1,"Flat 2, High St\nLeeds, UK",5', "2,York,6", "3,Bath,7")
    assert table.frame["size"].tolist() == [5, 6, 7]


@pytest.mark.parametrize("title", [[], ["Export"]])
def test_rows_may_leave_off_their_last_empty_cells(title):
    table = read(*title, HEADER, *(row.rstrip(";") for row in ROWS))
    assert table.frame.equals(read(HEADER, *ROWS).frame)
    assert any("end early" in note for note in table.notes)


def test_short_rows_whose_cells_have_moved_are_named():
    with pytest.raises(InputError, match="Row 17 has 3 cells"):
        read(HEADER, *ROWS[:15], *(row.partition(";")[2] + "x" for row in ROWS[15:]))


@pytest.mark.parametrize(("mark", "quote"), [("\t", ""), (" ", '"'), (",", '"')])
def test_the_row_names_that_r_writes_stand_apart(mark, quote):
    lines = [f"'firm'{mark}'sales'", *(f"'{i + 1}'{mark}'Acme Ltd'{mark}{i * i}" for i in range(9))]
    frame = read(*(line.replace("'", quote) for line in lines)).frame
    assert list(frame) == ["Unnamed: 0", "firm", "sales"]
    np.testing.assert_array_equal(frame["sales"], np.arange(9) ** 2)


def test_a_missing_last_name_is_not_taken_for_row_names():
    with pytest.raises(InputError, match="Row 1 has 2 cells"):
        read("id;price", *(f"{i};{i},5;x" for i in range(9)))
