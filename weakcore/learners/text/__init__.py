"""Linear models on the full vocabulary of a table's texts, and how they join the model of its columns."""
