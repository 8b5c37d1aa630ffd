"""Checks on the data, one a file. Each returns findings."""
