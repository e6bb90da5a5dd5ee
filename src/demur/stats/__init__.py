"""Statistics as pure functions: arrays and counts in, estimates out."""
