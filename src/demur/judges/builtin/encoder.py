"""The second stage: a six-layer multilingual transformer with 8-bit weights."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from demur.judges.builtin.text import Ids

_MAX_THREADS = 8


class Encoder:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # With no thread pool of its own, the runtime has nothing to spin while the caller waits on HTTP.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])

    def log_odds(self, inputs: Sequence[Ids]) -> list[NDArray[np.float32]]:
        """Log odds that each reply refuses, and that a refusal is partial."""
        threads = min(len(inputs), os.cpu_count() or 1, _MAX_THREADS)
        if threads <= 1:
            return [self._run(ids) for ids in inputs]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(self._run, inputs))

    def _run(self, ids: Ids) -> NDArray[np.float32]:
        # One input a call: activations are quantised per call, so a batch would colour its members.
        odds: NDArray[np.float32] = self._session.run(None, {"ids": ids[None]})[0][0]
        return odds
