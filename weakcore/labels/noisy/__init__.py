"""Votes that may be wrong, from rules, people or other models."""
