"""A generated table, written in any supported form, reads back equal; and so does its export."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from weakcore.tables.export import export_csv
from weakcore.tables.reading import read_table

WORDS = {
    "cp1252": ["año nuevo", "café crème", "Müller"],
    "cp932": ["東京都の天気", "ありがとう", "表計算ソフト"],
    **{encoding: ["año", "東京", "Ж ✅"] for encoding in ("utf-8", "utf-8-sig", "utf-16")},
}
AWKWARD = ["a, b", "a;b", "a|b", "a\tb", 'say "hi"', "two\nlines", "None", "plain"]


@st.composite
def tables(draw, words):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = draw(st.integers(3, 40))
    columns = {
        "id": [f"{number:020d}" for number in rng.integers(0, 2**62, rows)],
        "amount": np.append(np.where(rng.random(rows - 1) < 0.2, np.nan, rng.normal(0, 5e3, rows - 1).round(2)), 0.25),
        "count": rng.integers(-5, 5_000, rows),
        "day": np.append(
            np.datetime64("2020-01-31") + rng.integers(0, 999, rows - 1).astype("m8[D]"), np.datetime64("2020-01-31")
        ),
        "note": [*words, *rng.choice([*words, *AWKWARD], rows - 3)],
    }
    names = draw(st.lists(st.sampled_from(list(columns)), min_size=2, unique=True))
    frame = pd.DataFrame({name: columns[name] for name in names})
    return frame.astype({"day": "datetime64[us]"}) if "day" in frame else frame


@st.composite
def text_files(draw):
    encoding = draw(st.sampled_from(list(WORDS)))
    frame = draw(tables(WORDS[encoding]))
    number = draw(st.sampled_from(["{}", "{:,.2f}", "${:.2f}", "{:.2f}%", "{:.6e}"]))
    marks = str.maketrans(".,", draw(st.sampled_from([".,", ",.", ", "])))
    blank = draw(st.sampled_from(["", "NA", "n/a", "NULL", "#N/A", "-"]))
    date = draw(st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y/%m/%d %H:%M"]))
    write = {
        "amount": lambda value: blank if np.isnan(value) else number.format(value).translate(marks),
        "day": lambda value: value.strftime(date),
    }
    rows = [list(row) for row in zip(*(frame[name].map(write.get(name, str)) for name in frame), strict=True)]
    rows.insert(draw(st.integers(0, len(rows))), [])
    above = draw(st.sampled_from([[], [["Monthly export"], []]]))
    end = [""] * draw(st.integers(0, 1))
    writer = csv.writer(
        file := io.StringIO(),
        delimiter=draw(st.sampled_from(",;\t|")),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    writer.writerows([*above, *(row + end for row in [[f"{name} " for name in frame], *rows])])
    data = file.getvalue().replace("\r\n", draw(st.sampled_from(["\n", "\r\n", "\r"]))).encode(encoding)
    return frame, gzip.compress(data) if draw(st.booleans()) else data


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(text_files())
def test_text_files_and_their_exports(case):
    frame, data = case
    table = read_table(data)
    pd.testing.assert_frame_equal(table.frame, frame)
    added = pd.DataFrame({"probability": np.linspace(0.1, 1 / 3, len(frame))})
    pd.testing.assert_frame_equal(read_table(export_csv(table, added)).frame, frame.join(added))
    pd.testing.assert_frame_equal(read_table(data, options=table.options).frame, frame)


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(tables(WORDS["utf-8"]), st.integers(0, 3))
def test_workbooks_and_parquet(frame, offset):
    frame.to_excel(file := io.BytesIO(), index=False, startrow=offset, startcol=offset)
    pd.testing.assert_frame_equal(read_table(file.getvalue()).frame, frame)
    pd.testing.assert_frame_equal(read_table(frame.to_parquet()).frame, frame)
