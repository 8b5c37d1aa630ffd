"""A rule, as the user gives it. Imports no pandas, so that the app opens quickly."""

import json
import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from weakcore.errors import InputError

ANY_WORD, NO_WORD, PATTERN = "has any of the words", "has none of the words", "matches the pattern"
TEXT_TESTS = (ANY_WORD, NO_WORD, "contains", "is", "starts with", PATTERN)
ORDERED_TESTS = ("is at least", "is at most", "is")
WITHOUT_VALUE = ("is filled", "is blank")
TESTS = tuple(dict.fromkeys((*TEXT_TESTS, *ORDERED_TESTS, *WITHOUT_VALUE)))
JOINS = ("and", "or")
YES = "yes"

EXAMPLE = '{"when": [{"column": "text", "test": "has any of the words", "value": "prize, claim"}], "says": "yes"}'
_WORD_OR_PHRASE = re.compile(r'"([^"]*)"|“([^”]*)”|(?:(?<=\s)or(?=\s))|((?:(?!\sor\s)[^,;|\n"“”，、；،])+)')
"""One item of a list as people type it: `prize, "call now" or free`."""


class Condition(Struct, frozen=True, forbid_unknown_fields=True):
    """A test on one column."""

    column: str
    test: str
    value: str = ""

    def __post_init__(self) -> None:
        if self.test not in TESTS:
            raise InputError(f"A rule's test is {self.test!r}. Choose one of: {', '.join(TESTS)}.")
        if not isinstance(self.value, str):
            raise InputError(f'A rule\'s value is {self.value!r}. Give it as text, such as "5" or "prize, claim".')

    @property
    def words(self) -> list[str]:
        """The value as a list of words and phrases."""
        items = ("".join(groups).strip() for groups in _WORD_OR_PHRASE.findall(self.value))
        return list(dict.fromkeys(item for item in items if item.strip("*")))

    @property
    def is_complete(self) -> bool:
        if self.test in (ANY_WORD, NO_WORD):
            return bool(self.words)
        return self.test in WITHOUT_VALUE or bool(self.value.strip())

    def __str__(self) -> str:
        if self.test in WITHOUT_VALUE:
            return f"{self.column} {self.test}"
        values = self.words if self.test in (ANY_WORD, NO_WORD) else [self.value]
        return f"{self.column} {self.test} {', '.join(f'“{value}”' for value in values)}"


class Rule(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Gives a label to the rows that pass its conditions, and says nothing of the others."""

    when: tuple[Condition, ...]
    says: str = YES
    """"yes", "no" or the name of a class."""
    join: str = "and"
    """"and": a row must pass every condition. "or": one is enough."""
    on: bool = True
    hide: bool = True
    """Keep what the rule tests from the learner, which would otherwise only learn the rule back."""

    def __post_init__(self) -> None:
        if not self.when:
            raise InputError(f"A rule has no condition. Give one, as in {EXAMPLE}.")
        if self.join not in JOINS:
            raise InputError(f"A rule's join is {self.join!r}. Choose one of: {', '.join(JOINS)}.")
        if not isinstance(self.says, str) or not self.says.strip():
            raise InputError(f'A rule says {self.says!r}. Let it say "yes", "no" or the name of a class.')

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(condition.column for condition in self.when))

    def __str__(self) -> str:
        return f" {self.join.upper()} ".join(map(str, self.when))


def as_rules(given: Rule | dict[str, Any] | Iterable[Rule | dict[str, Any]]) -> tuple[Rule, ...]:
    """From one rule or several, each a `Rule` or what its JSON decodes to."""
    several = [given] if isinstance(given, Rule | dict | str) or not isinstance(given, Iterable) else list(given)
    try:
        return msgspec.convert(msgspec.to_builtins(several), tuple[Rule, ...])
    except (msgspec.ValidationError, TypeError) as error:
        raise InputError(f"A rule can't be read ({error}). Write each as in {EXAMPLE}.") from None


def rules_from_json(text: str | bytes) -> tuple[Rule, ...]:
    try:
        decoded = json.loads(text)  # unlike msgspec, it reads a file that begins with a byte order mark
    except ValueError as error:
        raise InputError(f"The rules are not JSON ({error}). Write each as in {EXAMPLE}.") from None
    return as_rules(decoded)


def rules_to_json(rules: Rule | tuple[Rule, ...]) -> str:
    return msgspec.json.encode(rules).decode()
