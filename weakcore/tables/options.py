"""What a user can say about how a file is read. Imports no pandas, so that the command line starts quickly."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import msgspec

from weakcore.errors import InputError

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
DECIMALS = {"point": ".", "comma": ","}
DATE_ORDERS = ("day-first", "month-first")

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252 (Western)",
    "cp932": "Shift-JIS (Japanese)",
    "gb18030": "GB18030 (Chinese)",
    "cp950": "Big5 (Chinese)",
    "cp949": "Windows-949 (Korean)",
    "cp1250": "Windows-1250 (Central European)",
    "cp1251": "Windows-1251 (Cyrillic)",
    "cp1253": "Windows-1253 (Greek)",
    "cp1254": "Windows-1254 (Turkish)",
    "cp1255": "Windows-1255 (Hebrew)",
    "cp1256": "Windows-1256 (Arabic)",
    "cp1257": "Windows-1257 (Baltic)",
    "cp1258": "Windows-1258 (Vietnamese)",
    "cp874": "Windows-874 (Thai)",
}
"""The encodings that spreadsheets write, by Python's names. Any other that Python knows may be named too."""

COLUMN_TYPES = {
    "number": "number",
    "category": "category",
    "text": "text",
    "date": "date",
    "past-date": "date",
    "future-date": "date",
    "year-first-date": "date",
}
"""Each type that a column can be given, and the kind of feature that it makes.

The last three say what a two-digit year is: 55 is 1955, 55 is 2055, or 24/01/31 is in 2024.
"""

_MOST_CHOICES_NAMED = 16  # enough for every encoding


class Ambiguous(InputError):
    """The input has several readings. Setting `option` to one of `choices` settles it.

    `captions` says, for each choice, what it would mean. By default the choices speak for themselves.
    """

    def __init__(self, question: str, option: str, choices: Sequence[str], captions: Sequence[str] = ()) -> None:
        super().__init__(question, option, choices, captions)
        self.question = question
        self.option = option
        self.choices = tuple(choices)
        self.captions = tuple(captions or choices)

    def __str__(self) -> str:
        pairs = zip(self.choices[:_MOST_CHOICES_NAMED], self.captions, strict=False)
        offers = [choice if caption == choice else f"{choice} [{caption}]" for choice, caption in pairs]
        return f"{self.question} Say which with {flag(self.option)}: {' or '.join(offers)}."


def flag(option: str) -> str:
    """An option as the command line spells it."""
    return f"--{option.replace('_', '-')}"


class ReadOptions(msgspec.Struct, frozen=True):
    """Answers that override detection. None means "work it out". Each field is also a command-line option."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    subtotals: str | None = None
    cell_formats: str | None = None
    quotes: str | None = None
    types: dict[str, str] = msgspec.field(default_factory=dict)
    """From a column's name to one of `COLUMN_TYPES`. On the command line, `--type COLUMN=TYPE` for each."""

    HELP: ClassVar[dict[str, str]] = {
        "sheet": "the sheet of a workbook to read",
        "encoding": "the text encoding, such as utf-8, cp1252 (Western), cp1251 (Cyrillic) or cp932 (Shift-JIS)",
        "separator": "what separates the columns: comma, semicolon, tab, pipe or space",
        "header_row": "the row that holds the column names, counting from 1; 0 if there is none",
        "decimal": "the decimal mark: point (1,234.5) or comma (1.234,5)",
        "date_order": "how to read 01/02/2024: day-first or month-first",
        "subtotals": "what to do with rows that sum up the group above them: drop or keep",
        "cell_formats": "what to do with the formats that cells are written in: apply, basic or ignore",
        "quotes": 'what a quote (") is: enclosing (it marks where a cell starts and ends) or literal (as in 40")',
    }
    """The options that take one value."""
    CHOICES: ClassVar[dict[str, tuple[str, ...]]] = {
        "separator": tuple(SEPARATORS),
        "decimal": tuple(DECIMALS),
        "date_order": DATE_ORDERS,
        "subtotals": ("drop", "keep"),
        "cell_formats": ("apply", "basic", "ignore"),
        "quotes": ("enclosing", "literal"),
    }
    ABOUT_VALUES: ClassVar[tuple[str, ...]] = ("decimal", "date_order", "types")
    """The options that change what cells mean, and never which cells there are."""

    def __post_init__(self) -> None:
        for option, marks in (("separator", SEPARATORS), ("decimal", DECIMALS)):
            for word, mark in marks.items():
                if getattr(self, option) == mark:
                    msgspec.structs.force_setattr(self, option, word)
        if isinstance(self.header_row, str) and self.header_row.isdecimal():
            msgspec.structs.force_setattr(self, "header_row", int(self.header_row))
        if self.header_row is not None and not (isinstance(self.header_row, int) and self.header_row >= 0):
            raise InputError(f"--header-row must be a row number, or 0 for no header, not '{self.header_row}'.")
        for option, choices in self.CHOICES.items():
            if (value := getattr(self, option)) not in (None, *choices):
                raise InputError(f"{flag(option)} must be {' or '.join(choices)}, not '{value}'.")
        for column, column_type in self.types.items():
            if column_type not in COLUMN_TYPES:
                raise InputError(f"The type of '{column}' must be {' or '.join(COLUMN_TYPES)}, not '{column_type}'.")

    @property
    def basic_formats(self) -> bool:
        """Whether percentages, padding zeros, merged cells and dates written in several ways are read as shown."""
        return self.cell_formats != "ignore"

    @property
    def all_formats(self) -> bool:
        """Whether 2.5M, durations, digit masks and the rarer forms of dates are read too.

        Runs of format versions 1 and 2 learned without them, so their files are still read that way.
        """
        return self.cell_formats in (None, "apply")

    def as_arguments(self) -> Iterator[tuple[str, object]]:
        """The name and value of each command-line option that gives these options."""
        yield from ((name, getattr(self, name)) for name in self.HELP)
        yield from (("type", f"{column}={column_type}") for column, column_type in self.types.items())
