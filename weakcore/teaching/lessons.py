"""The words of the lessons. This module imports nothing heavy, as the start page reads it."""

import tomllib
from pathlib import Path
from urllib.parse import parse_qsl

from msgspec import Struct, convert


class Tip(Struct, frozen=True):
    """A scene and what to notice in it. tests/teaching/test_claims.py checks each against the real result."""

    title: str
    link: str
    """The playground's query."""
    notice: str
    metric: str
    """The score that shows what `notice` says."""
    row: int | None = None
    """The row to follow."""

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.link))


class Lesson(Struct, frozen=True):
    name: str
    term: str
    """What the literature calls it."""
    answer: str
    """To the start page's question of what labels you have."""
    example: str
    scene: str
    """What the playground's dots are."""
    situation: str
    naive: str
    idea: str
    equations: str
    credit: str
    watch: dict[str, Tip]
    """Played in the lesson itself."""
    tips: dict[str, Tip]
    diagram: str = ""
    digits: str = ""
    """What to notice in its digit experiment, if it has one."""

    @property
    def all_tips(self) -> dict[str, Tip]:
        """By the name that a playground link gives as `tip`."""
        return self.watch | self.tips


LESSONS = convert(tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")), dict[str, Lesson])
"""By method."""
