"""The lesson on positive and unlabelled rows."""

from pages.shared import lesson, shell

shell.guard(__file__)
lesson.show("pu")
