"""A second file, of labels, joined to a table by a key."""
