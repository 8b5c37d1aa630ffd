"""Bags of rows, positive if any of their rows is (MIL)."""
