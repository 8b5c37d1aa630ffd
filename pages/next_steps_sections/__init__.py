"""The sections of the What would help page."""
