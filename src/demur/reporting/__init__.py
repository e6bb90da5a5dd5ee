"""The pages of a run and of a board of runs."""
