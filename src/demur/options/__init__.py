"""Each option, declared once for the command, demur.toml and the Python function.

Nothing heavy is imported here, since `demur --help` reads these.
"""
