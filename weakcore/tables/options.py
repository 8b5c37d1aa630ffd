"""What a user can say about how a file is read. Imports no pandas, so that the command line starts quickly."""

from collections.abc import Sequence
from typing import ClassVar

import msgspec

from weakcore.errors import InputError

ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp932")
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
DECIMALS = {"point": ".", "comma": ","}
DATE_ORDERS = ("day-first", "month-first")


class Ambiguous(InputError):
    """The input has several readings. Setting `option` to one of `choices` settles it."""

    def __init__(self, question: str, option: str, choices: Sequence[str]) -> None:
        super().__init__(question, option, choices)
        self.question = question
        self.option = option
        self.choices = tuple(choices)

    def __str__(self) -> str:
        return f"{self.question} Say which with --{self.option.replace('_', '-')}: {' or '.join(self.choices[:12])}."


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

    HELP: ClassVar[dict[str, str]] = {
        "sheet": "the sheet of a workbook to read",
        "encoding": "the text encoding, such as utf-8, utf-16, cp1252 (Western) or cp932 (Shift-JIS)",
        "separator": "what separates the columns: comma, semicolon, tab or pipe",
        "header_row": "the row that holds the column names, counting from 1; 0 if there is none",
        "decimal": "the decimal mark: point (1,234.5) or comma (1.234,5)",
        "date_order": "how to read 01/02/2024: day-first or month-first",
        "subtotals": "what to do with rows that sum up the group above them: drop or keep",
        "cell_formats": "what to do with the formats that cells are written in: apply, basic or ignore",
    }
    CHOICES: ClassVar[dict[str, tuple[str, ...]]] = {
        "separator": tuple(SEPARATORS),
        "decimal": tuple(DECIMALS),
        "date_order": DATE_ORDERS,
        "subtotals": ("drop", "keep"),
        "cell_formats": ("apply", "basic", "ignore"),
    }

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
                raise InputError(f"--{option.replace('_', '-')} must be {' or '.join(choices)}, not '{value}'.")

    def as_version_1(self) -> "ReadOptions":
        """These options for a run or saved work of format version 1, whose rows and values must stay what they were."""
        return msgspec.structs.replace(self, subtotals="keep", cell_formats="ignore")
