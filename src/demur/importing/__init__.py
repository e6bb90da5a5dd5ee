"""Runs from replies that users already have."""
