"""The sections of the Next steps page."""
