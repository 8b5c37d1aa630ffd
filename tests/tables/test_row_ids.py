import pandas as pd
import pyarrow as pa

from weakcore.tables.reading import Cells, ReadOptions, Table, read_table, table_from_cells

REPORT = b"Sales\n\nshop,sales,sales\na,1.5,7\nb,2.5,8\n\nc,3.5,9\nd,4.5,6\n"


def test_a_rows_id_is_its_number_in_the_file_whatever_else_is_set_aside():
    assert read_table(REPORT).row_ids.tolist() == [4, 5, 7, 8]
    assert read_table(REPORT, options=ReadOptions(header_row=4)).row_ids.tolist() == [5, 7, 8]
    assert Table.from_frame(pd.DataFrame({"a": [1, 2]}, index=[9, 3])).row_ids.tolist() == [0, 1]


def test_stored_cells_give_the_same_table():
    table = read_table(REPORT)
    columns = [pa.array(cells.tolist()) for _, cells in table.written.items()]
    again = table_from_cells("", Cells(list(table.written.columns), columns, table.row_ids, options=table.options))
    pd.testing.assert_frame_equal(again.frame, table.frame)
    pd.testing.assert_frame_equal(again.written, table.written)
    assert again.row_ids.tolist() == table.row_ids.tolist()
