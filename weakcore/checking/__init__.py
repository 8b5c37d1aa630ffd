"""True labels that the user gives to learn from: which rows to ask about, and what the answers teach and measure."""
