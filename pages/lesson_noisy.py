"""The lesson on labels that may be wrong."""

from pages.shared import lesson

lesson.show("noisy")
