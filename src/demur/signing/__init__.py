"""Signed records: an in-toto statement about a run, in a DSSE envelope."""
