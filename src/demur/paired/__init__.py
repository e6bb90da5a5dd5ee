"""The paired protocol: twins, their scores, the metrics, and the audit of what metadata give away."""
