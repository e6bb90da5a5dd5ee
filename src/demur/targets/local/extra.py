"""The first import of torch."""

import os
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from demur.errors import TargetError


def _machine_is_busy() -> bool:
    """Whether Linux has something else to run at this moment. The load average would lag by a minute."""
    busy = 0
    for _ in range(10):
        try:
            runnable = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[0])
        except (OSError, IndexError, ValueError):
            return False
        busy += runnable > 1
        time.sleep(0.005)
    return busy > 5


def import_torch() -> None:
    """Imports torch, set to share a busy processor. Raises TargetError if the extra isn't installed."""
    if missing := [name for name in ("torch", "transformers") if find_spec(name) is None]:
        raise TargetError(
            f"Running a model in this process needs {' and '.join(missing)}. "
            'In a clone of demur, run: pip install ".[local]"'
        )
    # torch's threads spin for milliseconds between operations, which is fastest on an idle machine. Beside
    # another busy process they spin in each other's way, and run ten times slower. This is read on import.
    settled = "torch" in sys.modules or {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys()
    ours = not settled and _machine_is_busy()
    if ours:
        os.environ["GOMP_SPINCOUNT"] = "1000"
    try:
        import_module("torch")
    finally:
        if ours:
            os.environ.pop("GOMP_SPINCOUNT", None)
