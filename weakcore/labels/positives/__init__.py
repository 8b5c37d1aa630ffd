"""Positive and unlabelled rows (PU)."""
