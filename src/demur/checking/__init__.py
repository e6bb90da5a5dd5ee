"""The verdict for CI."""
