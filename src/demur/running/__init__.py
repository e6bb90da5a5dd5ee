"""Asking a target and judging its replies, resumably."""
