"""What each column looked like in training, without any row of it, and how a later file differs."""
