"""The lesson on candidate sets."""

from pages.shared import lesson

lesson.show("pll")
