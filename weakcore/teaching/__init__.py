"""The playground's scenes and the lessons."""
