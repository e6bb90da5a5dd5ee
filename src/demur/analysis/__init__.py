"""Every figure of a run, computed from its folder alone."""
