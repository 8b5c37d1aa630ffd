"""What PU and incomplete tags share: a true positive is recorded with some chance, and nothing else ever is."""
