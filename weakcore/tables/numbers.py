"""Numbers written as text: decimal commas, thousands marks, currencies, units and accountants' negatives."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.tables.text import Text, distinct, drop_blanks, sample_values

STRAY_SHARE = 0.05
"""The share of a column's filled cells that may be something else, with the column still numbers or dates."""

_PLAIN = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:(?:[,' ]\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d*)?"
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|\\|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr|Rs"
_UNIT = r"[%‰°\p{Sc}\pL][\pL\p{Sc}/]*[23]?"
_LONGEST_UNIT = 8  # Counted apart: in the pattern, it would take milliseconds to compile for every column.
_DRESSED = (
    rf"^(?P<open>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<sign>[-(]?)(?P<digits>{_GROUPED}|{_PLAIN})"
    rf"(?P<close>[-)]?) ?(?P<after>{_UNIT})?(?P<end>\)?)$"
)
_MAY_BE_GROUPED = r"^[-+]?(\d+|[1-9]\d{0,2}\.\d{3})$"
_DECIMAL_COMMA = re.compile(r"[-+]?(?![1-9]\d{0,2},\d{3}$)\d+,\d+")
_NUMBER_LIKE = re.compile(r"(?![a-z]{3})\D{0,5}\d[\d\s.,'’]*([eE][-+]?\d+)?\D{0,10}\d?|[-+]?(?i:inf(inity)?)")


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


def typed_number(text: str, decimal: str | None) -> str:
    """A number that a user typed beside a table with this decimal mark, as programs write it: 1.250,5 as 1250.5."""
    value = parse_numbers(pa.array([text.strip()]), "comma")[0] if decimal == "comma" else np.nan
    return text if np.isnan(value) else np.format_float_positional(value, trim="-")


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


def number_readings(text: Text) -> dict[str, np.ndarray]:
    """The ways to read a column as numbers, by decimal mark.

    There is none for a column of words or codes, one under "" if the mark makes no difference, one under the mark
    that the cells prove, or one for each mark if both fit (1.234).
    """
    few = sample_values(text)
    if not len(few) or sum(bool(_NUMBER_LIKE.fullmatch(cell)) for cell in few.to_pylist()) < 0.8 * len(few):
        return {}
    if cast_all(few, pa.float64()) is not None and (plain := plain_readings(drop_blanks(text))) is not None:
        return plain
    misses = {mark: np.isnan(parse_numbers(few, mark)).mean() for mark in ("point", "comma")}
    text = drop_blanks(text)
    readings = {mark: parse_numbers(text, mark) for mark in misses if misses[mark] <= min(0.2, *misses.values())}
    strays = {mark: np.isnan(values).sum() - text.null_count for mark, values in readings.items()}
    readings = {mark: values for mark, values in readings.items() if strays[mark] == min(strays.values())}
    if not readings:
        return {}
    values = next(iter(readings.values()))
    if (stray := min(strays.values())) and (
        stray > max(1, STRAY_SHARE * (len(text) - text.null_count)) or len(np.unique(values)) <= 10
    ):
        return {}  # Such as 0, 1, 2 and "3 or more": a category.
    if _are_codes(text, values):
        return {}
    return {"": values} if len(readings) == 2 and np.array_equal(values, readings["comma"], True) else readings


def plain_readings(text: Text) -> dict[str, np.ndarray] | None:
    """A quick `number_readings` for numbers as programs write them; None for anything else."""
    head = [cell for cell in text[:8].to_pylist() if cell]
    if all(cell.lstrip("-").isdecimal() for cell in head) and (values := cast_all(text, pa.int64())) is not None:
        zeros = pc.sum(pc.starts_with(text, "0")).as_py() == np.count_nonzero(values == 0)
        if zeros and max(np.nanmax(values), -float(np.nanmin(values))) < 2**53:
            return {"": values}
    if any(map(_DECIMAL_COMMA.fullmatch, head)):
        values = cast_all(_to_points(text), pa.float64())
        return None if values is None else {} if _are_codes(text, values) else {"comma": values}
    if (values := cast_all(text, pa.float64())) is None:
        return None
    if any("." in cell and not re.match(_MAY_BE_GROUPED, cell) for cell in head):
        return {"point": values}
    if _are_codes(text, values):
        return {}
    if not pc.any(pc.match_substring(text, ".")).as_py():
        return {"": values}
    if pc.all(pc.match_substring_regex(text, _MAY_BE_GROUPED)).as_py():
        return {"point": values, "comma": parse_numbers(text, "comma")}
    return {"point": values}


def _are_codes(text: Text, values: np.ndarray) -> bool:
    """Whether reading as numbers would lose a leading zero or a digit."""
    if (values > np.floor(values)).any():
        return False
    at_risk = np.array(pc.starts_with(text, "0").fill_null(False)) & (values != 0) | (np.abs(values) >= 2.0**53)
    return bool(at_risk.any() and pc.any(pc.match_substring_regex(text.filter(at_risk), r"^[-+]?[\d ]+$")).as_py())
