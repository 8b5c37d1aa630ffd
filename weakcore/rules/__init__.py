"""Rules that label rows: what they are, which rows they match, and what they hide from the learner."""
