"""Plotly figures, small tables and the report."""
