"""What is asked of a finished run: sweeps, learning curves and ranked lists."""
