"""Columns and words that give the weak label away."""
