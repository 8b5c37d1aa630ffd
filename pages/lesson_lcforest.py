"""The lesson on incomplete tags."""

from pages.shared import lesson

lesson.show("lcforest")
