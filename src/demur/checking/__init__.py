"""Comparing two runs, and the verdict for CI."""
