"""The lesson on incomplete tags."""

from pages.shared import lesson, shell

shell.guard(__file__)
lesson.show("lcforest")
