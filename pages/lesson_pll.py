"""The lesson on candidate sets."""

from pages.shared import lesson, shell

shell.guard(__file__)
lesson.show("pll")
