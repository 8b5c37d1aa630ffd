"""The lesson on positive and unlabelled rows."""

from pages.shared import lesson

lesson.show("pu")
