"""Asking a run's prompts again in other words: `--vary`, and `demur explain`."""
