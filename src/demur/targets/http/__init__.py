"""Targets behind HTTP: one transport, and a module of pure functions for each wire format."""
