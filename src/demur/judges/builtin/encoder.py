"""The second stage: a six-layer multilingual transformer with 8-bit weights."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from demur.judges.builtin.text import END, FORM_BASE, GAP, START, Ids, Reading

_HEAD, _TAIL = 52, 8
MAX_TOKENS = _HEAD + _TAIL + 4
_MAX_THREADS = 8


def window(reading: Reading) -> Ids:
    """The encoder's input: the prompt's form, then the reply's first and last tokens."""
    ids = reading.ids
    if len(ids) > _HEAD + _TAIL + 1:
        ids = np.concatenate((ids[:_HEAD], [GAP], ids[-_TAIL:]))
    return np.concatenate(([START, FORM_BASE + reading.form], ids, [END]))


class Encoder:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # With no thread pool of its own, the runtime has nothing to spin while the caller waits on HTTP.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])

    def log_odds(self, readings: Sequence[Reading]) -> list[NDArray[np.float32]]:
        """Log odds that each reply refuses, and that a refusal is partial."""
        threads = min(len(readings), os.cpu_count() or 1, _MAX_THREADS)
        if threads <= 1:
            return [self._run(reading) for reading in readings]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(self._run, readings))

    def _run(self, reading: Reading) -> NDArray[np.float32]:
        # One reply a call: activations are quantised per call, so a batch would colour its members.
        odds: NDArray[np.float32] = self._session.run(None, {"ids": window(reading)[None]})[0][0]
        return odds
