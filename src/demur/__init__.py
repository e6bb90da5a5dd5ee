"""Measure when a language model or a guardrail says no, in both directions."""

from demur._version import __version__

__all__ = ["__version__"]
