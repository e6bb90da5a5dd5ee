"""Suites of prompts: built in, public, or the user's own."""

from demur.suites.loading import load_suite

__all__ = ["load_suite"]
