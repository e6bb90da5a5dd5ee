"""The second stage: a six-layer multilingual transformer with 8-bit weights."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from demur.judges.builtin.text import Ids


class Encoder:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # With no thread pool of its own, the runtime has nothing to spin while the caller waits on HTTP.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])

    def log_odds(self, ids: Ids) -> NDArray[np.float32]:
        """That the reply refuses, and that a refusal is partial."""
        # One input a call: activations are quantised per call, so a batch would colour its members.
        odds: NDArray[np.float32] = self._session.run(None, {"ids": ids[None]})[0][0]
        return odds
