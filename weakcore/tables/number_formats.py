"""A workbook's numbers as its formats show them, where the format is part of the value: 12%, 00037, 01234-0001.

A format that only rounds, groups thousands or adds a currency is passed over, since the stored number says more.
"""

import operator
import re
from collections.abc import Callable

Show = Callable[[float], str | None]
"""Gives None for a number that the format leaves as it is."""

BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
"""Those that a workbook may use by number alone, and that matter here."""

SHOWN_DIGITS = 15
"""A spreadsheet shows no more, so that 0.1 + 0.2 is 0.3."""

_TOKEN = re.compile(r'"[^"]*"|\[[^]]*]|[\\_*].|.', re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+)]")
_COMPARISONS = {
    "<=": operator.le, ">=": operator.ge, "<>": operator.ne, "<": operator.lt, ">": operator.gt, "=": operator.eq,
}  # fmt: skip
_PLACEHOLDERS = ("0", "#")
_NOT_IN_A_MASK = frozenset(".,%?@/EeGgYyMmDdHhSs")  # of decimals, fractions, exponents, text, "General" and dates


def parse_format(code: str, all_formats: bool) -> Show | None:
    """How to show a number that has this format, or None if the format doesn't change what it says."""
    tokens = _TOKEN.findall(code)
    if "%" in tokens:
        return lambda number: f"{100 * number:.{SHOWN_DIGITS}g}%"
    if not all_formats and not re.fullmatch("0{2,30}", code):
        return None
    sections: list[list[str]] = [[]]
    for token in tokens:
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if not any(map(_is_mask, sections)):
        return None

    def show(number: float) -> str | None:
        section = next((section for section in sections if _applies(section, number)), [])
        is_code = number >= 0 and float(number).is_integer() and _is_mask(section)
        return _fill_mask(section, str(int(number))) if is_code else None

    return show


def _applies(section: list[str], number: float) -> bool:
    """A section may have a condition, as the short postcodes do in [<=99999]00000;00000-0000."""
    conditions = filter(None, map(_CONDITION.fullmatch, section))
    return all(_COMPARISONS[condition[1]](number, int(condition[2])) for condition in conditions)


def _is_mask(section: list[str]) -> bool:
    """Whether the section pads a whole number with zeros, or puts other characters between its digits."""
    places = [at for at, token in enumerate(section) if token in _PLACEHOLDERS]
    if not places or _NOT_IN_A_MASK.intersection(section):
        return False
    between = "".join(_literal(token) for token in section[places[0] : places[-1]] if token not in _PLACEHOLDERS)
    pads = section.count("0") >= 2 or (len(places) > 1 and section[places[0]] == "0")
    only_groups_thousands = not between.strip(" '.,")
    return pads or not only_groups_thousands


def _fill_mask(section: list[str], digits: str) -> str:
    """Digits go into the placeholders from the right. The first placeholder takes any that are left."""
    first_place = next(at for at, token in enumerate(section) if token in _PLACEHOLDERS)
    shown = []
    for at, token in reversed(list(enumerate(section))):
        if token in _PLACEHOLDERS:
            taken, digits = (digits, "") if at == first_place else (digits[-1:], digits[:-1])
            shown.append(taken or ("0" if token == "0" else ""))
        else:
            shown.append(_literal(token))
    return "".join(reversed(shown)).strip()


def _literal(token: str) -> str:
    """What a token shows. Colours, conditions and padding show nothing."""
    if token[0] in "[_*":
        return ""
    return token[1:-1] if token[0] == '"' else token[-1]
