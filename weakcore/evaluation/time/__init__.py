"""Tables whose rows arose over time: which column says when, which marks have arrived, and how scores drift."""
