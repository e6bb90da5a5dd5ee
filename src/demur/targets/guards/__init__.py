"""Guards as targets: each decides on a prompt, once, and writes nothing."""
