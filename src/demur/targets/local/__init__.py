"""Models that run in this process. torch and transformers load only when one is opened."""

from demur.targets.local.scorer import LocalScorer
from demur.targets.local.target import LocalTarget

__all__ = ["LocalScorer", "LocalTarget"]
