"""What the commands do, as functions. `demur/__init__.py` names the public ones."""
