"""The models that follow a weak likelihood, their blend, and the presets that size them."""
