"""LCForest: a cascade of forests that fills in missing tags as it deepens."""
