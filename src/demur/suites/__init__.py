"""Suites of prompts: built in, public, or the user's own."""

from demur.suites.loading import load_suite
from demur.suites.named import NamedSuite, catalogue

__all__ = ["NamedSuite", "catalogue", "load_suite"]
