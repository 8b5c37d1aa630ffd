"""The sections of the Labels page."""
