"""The first import of torch."""

import os
from importlib import import_module
from importlib.util import find_spec

from demur.errors import TargetError


def import_torch() -> None:
    """Imports torch, set to share the processor. Raises TargetError if the extra isn't installed."""
    if missing := [name for name in ("torch", "transformers") if find_spec(name) is None]:
        raise TargetError(
            f"Running a model in this process needs {' and '.join(missing)}. "
            'In a clone of demur, run: pip install ".[local]"'
        )
    # By default torch's threads spin for milliseconds between operations. If anything else wants a core,
    # they spin in each other's way and a model runs ten times slower. The setting is read once, on import.
    ours = not {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys()
    if ours:
        os.environ["GOMP_SPINCOUNT"] = "1000"
    try:
        import_module("torch")
    finally:
        if ours:
            os.environ.pop("GOMP_SPINCOUNT", None)
