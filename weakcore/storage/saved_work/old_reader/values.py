"""Blanks and numbers, as far as the search for headers and totals needs them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

type Text = Any
"""An Arrow array of strings, in which a blank cell is null."""
_ERRORS = ("#N/A", "#VALUE!", "#DIV/0!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
NEVER_NAMES = frozenset({"", "NULL", "null", "NaN", "nan", "N/A", "n/a", "<NA>", "NaT", "\\N", *_ERRORS})
"""Blanks as programs write them. Unlike None and NA, nobody calls a class or a bag by these."""
BLANKS = frozenset(
    {word.lower() for word in NEVER_NAMES} | {"na", "n.a.", "none", "nil", "missing", "(blank)", "(null)"}
) | {"-", "--", "–", "—", "?", "."}
_BLANK_SPELLINGS = pa.array(sorted(NEVER_NAMES | {f(b) for b in BLANKS for f in (str.lower, str.upper, str.title)}))
_PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"
_PLAIN = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:(?:[,' ]\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d*)?"
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|\\|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr|Rs"
_UNIT = r"[%‰°\p{Sc}\pL][\pL\p{Sc}/]*[23]?"
_LONGEST_UNIT = 8  # Counted apart: in the pattern, it would take milliseconds to compile for every column.
_DRESSED = (
    rf"^(?P<open>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<sign>[-(]?)(?P<digits>{_GROUPED}|{_PLAIN})"
    rf"(?P<close>[-)]?) ?(?P<after>{_UNIT})?(?P<end>\)?)$"
)


def trim(text: Text) -> Text:
    """Drop stray spaces, and make empty cells null."""
    trimmed = pc.utf8_trim(text, _PADDING)
    text = text if trimmed.equals(text) else trimmed  # so that the typed and the written column share their memory
    return _without(text, pc.equal(pc.binary_length(text), 0))


def _without(text: Text, mask: Text) -> Text:
    return pc.if_else(mask, None, text) if pc.any(mask).as_py() else text


def drop_blanks(text: Text) -> Text:
    """Make NA, n/a, - and the like null."""
    return _without(text, pc.is_in(text, _BLANK_SPELLINGS))


def distinct(text: Text) -> tuple[np.ndarray, Text]:
    """Each cell's index among the distinct values (-1 for a blank), and those values."""
    coded = pc.dictionary_encode(text)
    if isinstance(coded, pa.ChunkedArray):
        coded = coded.combine_chunks()
    return coded.indices.fill_null(-1).to_numpy(), coded.dictionary


def cast_all(text: Text, kind: pa.DataType) -> np.ndarray | None:
    """The values, if every filled cell is of this kind and written as programs write it."""
    try:
        pc.cast(text[:50], kind)  # A cast is slow to fail, so let a few cells fail first.
        return pc.cast(text, kind).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def parse_numbers(text: Text, decimal: str) -> np.ndarray:
    """Each cell's value under a decimal "point" or "comma"; NaN where it has none."""
    if decimal == "comma":
        text = _to_points(text)
    if (values := cast_all(text, pa.float64())) is not None:
        return values
    plain = pc.match_substring_regex(text, rf"^[-+]?(?:{_PLAIN}|(?i:inf|infinity))$")
    values = np.array(pc.cast(pc.if_else(plain, text, None), pa.float64()))
    codes, others = distinct(pc.if_else(plain, None, text))
    if len(others):
        values[codes >= 0] = _undress(others, codes[codes >= 0])
    return values


def _to_points(text: Text) -> Text:
    """1.234,5 as 1'234.5. Swapping bytes in Arrow's buffer is many times faster than replacing cell by cell."""
    if isinstance(text, pa.ChunkedArray):
        return pa.chunked_array([_to_points(chunk) for chunk in text.chunks], text.type)
    valid, offsets, letters = text.buffers()
    swapped = pa.py_buffer(bytes(letters or b"").translate(bytes.maketrans(b".,", b"'.")))
    return pa.Array.from_buffers(text.type, len(text), [valid, offsets, swapped], offset=text.offset)


def _undress(spellings: Text, codes: np.ndarray) -> np.ndarray:
    """Read numbers that carry signs and units. Only the commonest unit counts, as 5 kg is not less than 300 g."""
    if not pc.all(pc.string_is_ascii(spellings)).as_py():
        spellings = pc.utf8_normalize(spellings, "NFKC")
        spellings = pc.replace_substring(pc.replace_substring_regex(spellings, "[−–]", "-"), "’", "'")
    found = pc.extract_regex(spellings.cast(pa.string()), _DRESSED)
    opening, before, sign, digits, close, after, end = found.flatten()
    for mark in ",' ":
        digits = pc.replace_substring(digits, mark, "")
    values = np.array(pc.cast(digits, pa.float64()))
    signs = pc.binary_join_element_wise(opening, sign, close, end, "")
    values[np.array(pc.is_in(signs, pa.array(["-", "()"])))] *= -1
    values[~np.array(pc.is_in(signs, pa.array(["", "+", "-", "()"])))] = np.nan
    values[wordy := np.array(pc.utf8_length(pc.utf8_rtrim(after, "23"))) > _LONGEST_UNIT] = np.nan
    units, _ = distinct(drop_blanks(pc.if_else(wordy, None, pc.binary_join_element_wise(before, after, ""))))
    if units.max() > 0:
        usual = np.bincount(units[codes] + 1)[1:].argmax()
        values[(units >= 0) & (units != usual)] = np.nan
    return values[codes]
