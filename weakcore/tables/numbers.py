"""Numbers written as text: decimal commas, thousands marks, currencies, units, 2.5M and accountants' negatives."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weakcore.tables.text import LEAST_ALIKE, MOST_MISFITS, Text, as_mask, distinct, drop_blanks, sample_values

LARGEST_EXACT = 2**53
"""Above this, a float cannot hold every whole number."""

_FEWEST_LEVELS = 11  # With fewer values, 0, 1, 2 and "3 or more" are a category, not numbers with a misfit.
_LONGEST_UNIT = 8  # Checked apart: as part of the pattern, it would take milliseconds to compile for every column.
_PROBE = 8  # The cells that choose which quick cast to try on a column

_PLAIN = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:(?:[,' ]\d{3})+|(?:,\d\d)+,\d{3})(?:\.\d*)?"
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|\\|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr|Rs"
_UNIT = r"[%‰°\p{Sc}\pL][\pL\p{Sc}/]*[23]?"
_DECORATED = (
    rf"^(?P<open>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<sign>[-(]?)(?P<digits>{_GROUPED}|{_PLAIN})(?P<close>[-)]?)"
    rf"(?P<after> ?(?:{_UNIT}(?:[.']? (?:{_CURRENCY})|[.'])?)?)(?P<end>\)?)$"
)
"""A number with signs and units. `after` may be a multiple and then a currency, as in 2.5 Mio. €."""
_ACCOUNTING_ZERO = rf"^({_CURRENCY}) *-$|^- *({_CURRENCY}|zł|Kč|Ft|lei|руб)[.']?$"
_WHOLE_AMOUNT = r"(\d)\.-+"  # 12.- and 12,-- mean 12.00, not minus 12

_MULTIPLES = {
    **dict.fromkeys(("k", "K", "Tsd", "thousand"), 1e3),
    **dict.fromkeys(("M", "m", "MM", "mn", "Mn", "Mio", "mio", "mln", "million"), 1e6),
    **dict.fromkeys(("B", "b", "bn", "Bn", "Mrd", "billion"), 1e9),
    **dict.fromkeys(("T", "tn", "trillion"), 1e12),
    **{"万": 1e4, "億": 1e8, "亿": 1e8},
}
_MULTIPLE = rf"^(?P<multiple> ?(?:{'|'.join(_MULTIPLES)}))[.']? ?(?P<currency>{_CURRENCY})?$"
_LETTER = re.compile(r"[^\W\d]")
_ALSO_UNITS = frozenset(
    {"m", " m", "b", " b", "MM", " MM", " K", " B", "T", " T"}
)  # metres, bits, kelvin, bytes and tonnes

_MAY_BE_GROUPED = r"^[-+]?(\d+|[1-9]\d{0,2}\.\d{3})$"
_DECIMAL_COMMA = re.compile(r"[-+]?(?![1-9]\d{0,2},\d{3}$)\d+,\d+")
_NUMBER_LIKE = re.compile(
    r"(?![a-z]{3})\D{0,5}\d[\d\s.,'’]*([eE][-+]?\d+)?\D{0,10}\d?|[-+]?(?i:inf(inity)?)"
    r"|[^\d\s-]{1,3}\s*[-–]|[-–]\s*[^\d\s-]{1,4}"
)
"""A loose and quick test, which spares columns of words the full patterns."""


class Amounts(NamedTuple):
    """Numbers that were written with signs and units. Each array has shape (cells,)."""

    values: np.ndarray
    """NaN where a cell is no number."""
    units: Text
    """The currency or unit, or null."""
    scaled: np.ndarray
    """Whether the value was multiplied, as that of 2.5M is."""


def cast_all(text: Text, kind: pa.DataType) -> np.ndarray | None:
    """The values, if every filled cell is of this kind and written as programs write it."""
    try:
        pc.cast(text[:50], kind)  # A cast is slow to fail, so let a few cells fail first.
        return pc.cast(text, kind).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def parse_numbers(text: Text, decimal: str, all_formats: bool = True) -> np.ndarray:
    """Each cell's value under a decimal "point" or "comma"; NaN where it has none.

    Only the commonest unit counts, as 5 kg is not less than 300 g. `all_formats` is that of `ReadOptions`.
    """
    if decimal == "comma":
        text = _to_points(text)
    if (values := cast_all(text, pa.float64())) is not None:
        return values
    is_plain = _is_plain(text)
    values = np.array(pc.cast(pc.if_else(is_plain, text, None), pa.float64()))
    codes, spellings = distinct(pc.if_else(is_plain, None, text))
    if len(spellings):
        decorated = codes >= 0
        amounts = _read_amounts(spellings, all_formats)
        values[decorated] = _in_commonest_unit(amounts, codes[decorated])
    return values


def decorated_amounts(text: Text, decimal: str, all_formats: bool = True) -> tuple[Text, Amounts]:
    """The distinct cells that are more than a plain number, and how each is read."""
    spellings = pc.unique(text).drop_null()
    with_points = _to_points(spellings) if decimal == "comma" else spellings
    decorated = pc.invert(_is_plain(with_points))
    return spellings.filter(decorated), _read_amounts(with_points.filter(decorated), all_formats)


def usual_unit(text: Text) -> str:
    """The commonest currency or unit beside a few numbers: "$" for $4.5k, "kg" for 1.9 kg, "" for 4.5k and for 12."""
    cells = drop_blanks(text).drop_null()
    readings = [_read_amounts(spelt, all_formats=True) for spelt in (cells, _to_points(cells))]
    best = max(readings, key=lambda amounts: np.isfinite(amounts.values).sum())
    units = best.units.filter(np.isfinite(best.values)).fill_null("").to_pylist()
    return max(sorted(set(units)), key=units.count, default="")


def _is_plain(text: Text) -> Text:
    return pc.match_substring_regex(text, rf"^[-+]?(?:{_PLAIN}|(?i:inf|infinity))$")


def _to_points(text: Text) -> Text:
    """1.234,5 as 1'234.5. Swapping bytes in Arrow's buffer is three times as fast as `pc.replace_substring`."""
    if isinstance(text, pa.ChunkedArray):
        return pa.chunked_array([_to_points(chunk) for chunk in text.chunks], text.type)
    validity, offsets, letters = text.buffers()
    swapped = bytes(letters or b"").translate(bytes.maketrans(b".,", b"'."))
    return pa.Array.from_buffers(text.type, len(text), [validity, offsets, pa.py_buffer(swapped)], offset=text.offset)


def _read_amounts(spellings: Text, all_formats: bool) -> Amounts:
    """Take apart numbers that have decimal points, and perhaps thousands marks, signs and units."""
    spellings = spellings.cast(pa.string())
    if isinstance(spellings, pa.ChunkedArray):
        spellings = spellings.combine_chunks()
    if not pc.all(pc.string_is_ascii(spellings)).as_py():
        spellings = pc.utf8_normalize(spellings, "NFKC")
        spellings = pc.replace_substring_regex(spellings, "[−–]", "-")
        spellings = pc.replace_substring(spellings, "’", "'")
    if all_formats and pc.any(pc.match_substring_regex(spellings, r"\.-|^\D*-\D*$")).as_py():
        spellings = pc.replace_substring_regex(spellings, _ACCOUNTING_ZERO, r"\10\2")
        spellings = pc.replace_substring_regex(spellings, _WHOLE_AMOUNT, r"\1")
    opening, before, sign, digits, close, after, end = pc.extract_regex(spellings, _DECORATED).flatten()

    for thousands_mark in ",' ":
        digits = pc.replace_substring(digits, thousands_mark, "")
    values = np.array(pc.cast(digits, pa.float64()))

    signs = pc.binary_join_element_wise(opening, sign, close, end, "")
    negative = as_mask(pc.is_in(signs, pa.array(["-", "()"])))
    positive = as_mask(pc.is_in(signs, pa.array(["", "+"])))
    values[negative] *= -1
    values[~negative & ~positive] = np.nan

    factors, after = _take_multiples(before, after) if all_formats else (np.ones(len(values)), after)
    scaled = factors > 1
    values[scaled] = np.round(values[scaled] * factors[scaled], 6)  # 1.1 * 1e6 is 1100000.0000000002

    after = pc.utf8_ltrim(after, " ")
    if all_formats:
        after = pc.utf8_rtrim(after, ".'")  # the point of an abbreviation, which `_to_points` may have swapped
    too_long = np.array(pc.utf8_length(pc.utf8_rtrim(after, "23"))) > _LONGEST_UNIT
    no_unit = too_long | as_mask(pc.match_substring_regex(after, "[ .']"))
    values[no_unit] = np.nan
    units = pc.if_else(no_unit, None, pc.binary_join_element_wise(before, after, ""))
    return Amounts(values, drop_blanks(units), scaled)


def _take_multiples(before: Text, after: Text) -> tuple[np.ndarray, Text]:
    """The factor that each suffix stands for, such as 1,000 for k, and what is left of the suffix.

    Letters count as multiples only where the column has no other letters: 12A and 12B are flats. Those that are also
    units count only beside a currency or a clear multiple: £5m is millions, and 5m is metres.
    """
    codes, suffixes = distinct(after)
    if not any(map(_LETTER.search, suffixes.to_pylist())):  # Arrow compiles each pattern anew, which takes milliseconds
        return np.ones(len(after)), after
    multiples, currencies = pc.extract_regex(suffixes, _MULTIPLE).flatten()
    is_multiple = as_mask(multiples.is_valid())
    is_currency = as_mask(pc.match_substring_regex(suffixes, rf"^ ?({_CURRENCY})[.']?$"))
    is_unit = ~is_multiple & ~is_currency & as_mask(pc.match_substring_regex(suffixes, r"\S"))
    counts = np.bincount(codes[codes >= 0], minlength=len(suffixes))

    found = multiples.to_pylist()
    has_currency = is_currency.any() or any(currencies.to_pylist()) or pc.any(pc.not_equal(before, "")).as_py()
    has_clear_multiple = any(multiple and multiple not in _ALSO_UNITS for multiple in found)
    has_units = counts[is_unit].sum() > MOST_MISFITS * counts[is_multiple].sum()
    if has_units or not is_multiple.any() or not (has_currency or has_clear_multiple):
        return np.ones(len(after)), after
    factors = np.array([_MULTIPLES[multiple.strip()] if multiple else 1 for multiple in [*found, None]])
    rest = pc.if_else(is_multiple, currencies, suffixes)
    return factors[codes], rest.take(pa.array(codes, mask=codes < 0))


def _in_commonest_unit(amounts: Amounts, codes: np.ndarray) -> np.ndarray:
    """The value of each cell, given its index among the amounts; NaN for one in another unit than most."""
    unit_codes, units = distinct(amounts.units)
    values, cell_units = amounts.values[codes], unit_codes[codes]
    if len(units) > 1:
        has_unit = cell_units >= 0
        commonest = np.bincount(cell_units[has_unit]).argmax()
        values[has_unit & (cell_units != commonest)] = np.nan
    return values


def number_readings(text: Text, all_formats: bool = True, few: Text = None) -> dict[str, np.ndarray]:
    """The ways to read a column as numbers, by decimal mark.

    There is none for a column of words or codes, one under "" if the mark makes no difference, one under the mark
    that the cells prove, or one for each mark if both fit (1.234). `few` is `sample_values(text)`, if at hand.
    """
    few = sample_values(text) if few is None else few
    alike = [bool(_NUMBER_LIKE.fullmatch(cell)) for cell in few.to_pylist()]
    if not alike or np.mean(alike) < LEAST_ALIKE:
        return {}
    text = drop_blanks(text)
    if cast_all(few, pa.float64()) is not None and (plain := plain_readings(text)) is not None:
        return plain
    missed = {mark: np.isnan(parse_numbers(few, mark, all_formats)).mean() for mark in ("point", "comma")}
    marks = [mark for mark in missed if missed[mark] == min(missed.values()) and 1 - missed[mark] >= LEAST_ALIKE]
    if not marks:
        return {}
    readings = best_number_readings(text, marks, all_formats)
    values = next(iter(readings.values()))
    n_filled = len(text) - text.null_count
    n_misfits = np.isnan(values).sum() - text.null_count
    if n_misfits > max(1, MOST_MISFITS * n_filled):
        return {}
    if n_misfits and len(np.unique(values)) < _FEWEST_LEVELS:
        return {}
    return {} if _are_codes(text, values) else readings


def best_number_readings(text: Text, marks: list[str], all_formats: bool = True) -> dict[str, np.ndarray]:
    """The readings under those of these decimal marks that fit the most cells, however few those are."""
    readings = {mark: parse_numbers(text, mark, all_formats) for mark in marks}
    n_blank = {mark: np.isnan(values).sum() for mark, values in readings.items()}
    best = {mark: values for mark, values in readings.items() if n_blank[mark] == min(n_blank.values())}
    if len(best) == 2 and np.array_equal(best["point"], best["comma"], equal_nan=True):
        return {"": best["point"]}
    return best


def plain_readings(text: Text) -> dict[str, np.ndarray] | None:
    """A quick `number_readings` for numbers as programs write them; None for anything else."""
    head = [cell for cell in text[:_PROBE].to_pylist() if cell]
    if all(cell.lstrip("-").isdecimal() for cell in head) and (values := cast_all(text, pa.int64())) is not None:
        no_leading_zero = pc.sum(pc.starts_with(text, "0")).as_py() == np.count_nonzero(values == 0)
        if no_leading_zero and max(np.nanmax(values), -float(np.nanmin(values))) < LARGEST_EXACT:
            return {"": values}
    if any(map(_DECIMAL_COMMA.fullmatch, head)):
        if (values := cast_all(_to_points(text), pa.float64())) is None:
            return None
        return {} if _are_codes(text, values) else {"comma": values}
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
    has_fractions = (values > np.floor(values)).any()
    if has_fractions:
        return False
    leading_zero = as_mask(pc.starts_with(text, "0")) & (values != 0)
    too_long = np.abs(values) >= LARGEST_EXACT
    at_risk = leading_zero | too_long
    if not at_risk.any():
        return False
    only_digits = pc.match_substring_regex(text.filter(at_risk), r"^[-+]?[\d ]+$")
    return bool(pc.any(only_digits).as_py())
