"""The lesson on bags of rows."""

from pages.shared import lesson

lesson.show("mil")
