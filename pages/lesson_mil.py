"""The lesson on bags of rows."""

from pages.shared import lesson, shell

shell.guard(__file__)
lesson.show("mil")
