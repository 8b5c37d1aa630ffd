"""What held-out rows say of a model: estimates, their intervals, and the verdict."""
