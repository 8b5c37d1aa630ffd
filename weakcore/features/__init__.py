"""From columns to numbers: decided at fit, and replayed at predict."""
