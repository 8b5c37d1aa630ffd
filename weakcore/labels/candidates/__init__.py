"""Candidate sets, each holding its row's one true class (PLL)."""
