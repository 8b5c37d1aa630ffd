"""The format of saved work: its records, its stored cells, and the migration from released versions."""
