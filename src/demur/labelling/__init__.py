"""Blind labelling of a run's replies by people, in a local page or a spreadsheet."""
