"""Aids for marking rows: suggestions, rules and a map."""
