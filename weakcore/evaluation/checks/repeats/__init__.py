"""Rows that are about the same thing, and so must stay on one side of every split."""
