"""Scrolling tables that use the window's height, and wrap long text so that it can be read in full."""

from collections.abc import Callable, Mapping
from math import ceil
from typing import Any

import streamlit as st
lazy import pandas as pd

ROW_PIXELS, LINE_PIXELS, PADDING_PIXELS = 33, 19, 14
"""At the theme's font size: a row of one line, each line of a row that wraps, and the space around those lines."""
LEAST_WRAPPING_PIXELS = 61
"""Streamlit wraps text only in rows that are higher than 4 rem."""
SHORT_CHARACTERS, LINE_CHARACTERS = 16, 70
"""Streamlit sizes a column by its typical cell, which will do up to the first. A line holds at most the second."""
CHARACTER_PIXELS, MARGIN_PIXELS = 6.4, 24
"""A little over the mean width of a letter, and the space at both ends of a cell."""
MOST_LINES = 6
"""More would leave too few rows on the screen. A double-click shows the rest of a cell."""
LEAST_PIXELS = 290
"""Eight rows, however low the window."""


def show(
    rows: pd.DataFrame | list[dict[str, Any]] | Mapping[str, Any],
    name: str,
    *,
    around: int = 12,
    draw: Callable[..., object] = st.dataframe,
    column_config: Mapping[str, Any] | None = None,
    **options: Any,
) -> None:
    """Draw the rows as high as the window, less `around` rem for what should be seen with them, or as they need.

    `name` is unique on the page. `draw` may be `st.data_editor`, and `options` go to it.
    """
    frame = pd.DataFrame(rows)
    lengths = _longest_texts(frame)
    row_height, columns = _row_height(max(lengths.values(), default=0)), _widened(column_config or {}, lengths)
    needed = ROW_PIXELS + row_height * max(len(frame), 1) + 2  # the header, the rows and the border
    height = f"min({needed}px, max({LEAST_PIXELS}px, 100vh - {around}rem))"
    box = f".st-key-grid-{name}"
    st.html(f"<style>div:has(> {box}), {box} {{ height: {height} !important; flex: none !important }}</style>")
    with st.container(key=f"grid-{name}", height=LEAST_PIXELS, border=False):
        draw(frame, height="stretch", row_height=row_height, column_config=columns, placeholder="", **options)


def _longest_texts(frame: pd.DataFrame) -> dict[str, int]:
    """In characters, by column."""
    texts = frame.select_dtypes(exclude=["number", "bool", "datetime"]).items()
    return {str(name): max((len(cell) for cell in cells if isinstance(cell, str)), default=0) for name, cells in texts}


def _widened(column_config: Mapping[str, Any], lengths: Mapping[str, int]) -> dict[str, Any]:
    columns = {
        name: st.column_config.Column(own) if isinstance(own, str) else own for name, own in column_config.items()
    }
    for name, length in lengths.items():
        column = columns.get(name, {})
        if length > SHORT_CHARACTERS and not column.get("width"):
            characters = min(max(length, len(name)), LINE_CHARACTERS)
            columns[name] = column | {"width": ceil(CHARACTER_PIXELS * characters) + MARGIN_PIXELS}
    return columns


def _row_height(longest: int) -> int:
    lines = min(ceil(longest / LINE_CHARACTERS), MOST_LINES)
    return ROW_PIXELS if lines <= 1 else max(LINE_PIXELS * lines + PADDING_PIXELS, LEAST_WRAPPING_PIXELS)
