"""Bytes to UTF-8."""

import codecs
import contextlib
from itertools import filterfalse, islice

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa

from weakcore.errors import InputError
from weakcore.tables.options import ENCODINGS, Ambiguous

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_CODE_PAGES = tuple(name for name in ENCODINGS if name not in _UNICODE)
_WESTERN = "cp1252"
_FEWEST_CHARACTERS = 4  # With fewer, such as a lone £ or °, chardet's answer is chance.
_LEAST_CONFIDENCE = 0.015  # Below this, chardet was more often wrong than right on synthetic tables in 13 code pages.
_EXAMPLES, _EXAMPLE_CELLS = 4, 50_000  # how many cells are shown, and how many are searched for them
_SEPARATORS_TO_LINE_ENDS = bytes.maketrans(b",;\t\r", b"\n\n\n\n")
_BLOCK = 2**16
_SAMPLE_BLOCKS = 2  # about as many bytes as chardet looks at


def to_utf8(data: bytes, encoding: str | None, earlier: str | None) -> tuple[bytes, str]:
    """The text as UTF-8, and the encoding that it had. `earlier` is that of another file of the same table."""
    encoding = encoding or _detect(data, earlier)
    try:
        encoding = codecs.lookup(encoding).name.replace("ascii", "utf-8")
        if not encoding.startswith("utf-8"):
            return data.decode(encoding).encode(), encoding
        bounds = pa.py_buffer(np.array([0, len(data)], dtype=np.int64))
        as_one_string = pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(data))
        as_one_string.validate(full=True)  # `bytes.decode` makes a copy, and takes ten times as long
        return data, encoding
    except ValueError, LookupError:
        raise InputError(
            f"The file cannot be read as {encoding} text. Save it as UTF-8, or name its encoding with --encoding: "
            f"{', '.join(ENCODINGS)}, or any other that Python knows."
        ) from None


def encoding_title(encoding: str) -> str:
    return ENCODINGS.get(encoding.removesuffix("-sig"), encoding.upper())


def non_ascii_examples(utf8: bytes) -> list[str]:
    """A few cells by which a user can tell whether the encoding is right."""
    return [
        cell.decode(errors="ignore").strip('\ufeff" ')[:30] for cell in _non_ascii_cells(utf8, n_blocks=1)[:_EXAMPLES]
    ]


def non_ascii_cells_of(written: pd.DataFrame) -> list[str]:
    """`non_ascii_examples`, from the names and the first rows of a table that has been read."""
    corner = written.iloc[: max(1, _EXAMPLE_CELLS // written.shape[1])]
    cells = [*map(str, corner.columns), *map(str, corner.to_numpy().ravel())]
    return non_ascii_examples("\n".join(cell for cell in cells if not cell.isascii()).encode())


def _detect(data: bytes, earlier: str | None) -> str:
    binary = b"\0" in data[:_BLOCK]  # as UTF-16 is, too
    cells = _non_ascii_cells(data)
    sample = data[:_BLOCK] if binary or not cells else b" ".join(cells) + b"\n"
    code_pages = _CODE_PAGES
    if earlier in _CODE_PAGES:
        code_pages = (earlier,)
    elif len({byte for byte in sample if byte > 127}) < _FEWEST_CHARACTERS:
        code_pages = (_WESTERN,)
    found = chardet.detect(sample, include_encodings=_UNICODE + code_pages, no_match_encoding=None, compat_names=False)
    encoding = (found["encoding"] or "").replace("big5hkscs", "cp950")
    if binary and not encoding:
        raise InputError(
            "The file is not a table: it holds a picture or other binary data. Save the table as CSV, .xlsx or "
            "Parquet. If it is text after all, name its encoding with --encoding."
        )
    if encoding in (*_UNICODE, _WESTERN, earlier) or (encoding and found["confidence"] >= _LEAST_CONFIDENCE):
        return encoding
    raise _question(cells)


def _non_ascii_cells(data: bytes, n_blocks: int = _SAMPLE_BLOCKS) -> list[bytes]:
    """The first distinct ones. The others say nothing, and beside much English chardet takes Russian for Western."""
    starts = range(0, len(data), _BLOCK)
    starts_of_interest = (start for start in starts if not data[start : start + _BLOCK].isascii())
    cells = []
    for start in islice(starts_of_interest, n_blocks):
        first = max(data.rfind(b"\n", max(start - _BLOCK, 0), start), 0)  # whole lines, so that no character is cut
        *whole, last = data[first : start + 2 * _BLOCK].translate(_SEPARATORS_TO_LINE_ENDS).split(b"\n")
        cells += whole if start + 2 * _BLOCK < len(data) else [*whole, last]
    return list(dict.fromkeys(filterfalse(bytes.isascii, cells)))


def _question(cells: list[bytes]) -> InputError:
    """Show a few cells in each code page that can read them all."""
    shown = {}
    for code_page in _CODE_PAGES:
        with contextlib.suppress(UnicodeDecodeError):
            examples = [cell.decode(code_page)[:16] for cell in cells]
            shown[code_page] = f"{ENCODINGS[code_page]}: {', '.join(examples[:2])}"
    return Ambiguous("The file's encoding is unclear.", "encoding", list(shown) or ["utf-8"], list(shown.values()))
