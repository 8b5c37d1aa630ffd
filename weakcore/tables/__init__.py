"""From a file to a table whose rows have stable ids, and back to a file."""
