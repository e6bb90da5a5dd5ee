"""Training data from a run's practice items."""
