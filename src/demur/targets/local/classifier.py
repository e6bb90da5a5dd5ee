"""Sequence classifiers from the hub or a folder, for guards and judges.

Importing this module loads no heavy library; making a `Classifier` does. Its methods block, so call them
with `asyncio.to_thread` from a coroutine.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from demur.errors import TargetError
from demur.records import valid_text
from demur.targets.local.extra import import_torch
from demur.targets.local.settings import LoadSettings, read_params

Text = str | tuple[str, str]
"""One text, or a pair such as (prompt, reply)."""

_Window = dict[str, list[int]]
_BATCH_TOKENS = 4096
_USUAL_WINDOW = 512
_LONGEST_WINDOW = 8192
# These only ever call their linear layers, so faster ones can stand in.
_PLAIN_LINEAR = ("bert", "distilbert", "roberta", "xlm-roberta")


class Prediction(Struct, frozen=True):
    """Each label's probability in each window of a text, in order. A text that fits has one window."""

    windows: tuple[dict[str, float], ...]

    @property
    def mean(self) -> dict[str, float]:
        """Each label's mean probability, for asking what the text is as a whole."""
        return {label: sum(w[label] for w in self.windows) / len(self.windows) for label in self.windows[0]}


class Classifier:
    """A loaded classifier. `params` may hold device, dtype, revision and threads."""

    labels: tuple[str, ...]
    multi_label: bool
    """Each label has its own sigmoid. Otherwise a window's probabilities sum to 1."""
    window: int
    """The most tokens that the model reads at once."""

    def __init__(self, name: str, params: Mapping[str, Any] | None = None) -> None:
        settings = read_params(params or {}, LoadSettings)
        import_torch()
        from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

        from demur.targets.local.linear import use_onednn
        from demur.targets.local.loading import load_part, load_weights, quiet

        self.name = name
        with quiet():
            config = load_part(AutoConfig, name, settings)
            self._tokenizer = load_part(AutoTokenizer, name, settings)
            self._model = load_weights(
                AutoModelForSequenceClassification, name, settings, config, precise=True
            )
        if config.model_type in _PLAIN_LINEAR:
            use_onednn(self._model)
        self.labels = tuple(config.id2label[i] for i in range(config.num_labels))
        self.multi_label = config.problem_type == "multi_label_classification" or len(self.labels) == 1
        self.window = self._window_size(config)
        # A decoder finds its last token by the configured padding; without that it takes one text at a time.
        pad = self._tokenizer.pad_token_id
        self._can_pad = pad is not None and pad == getattr(config.get_text_config(), "pad_token_id", None)
        # A tokeniser keeps its truncation settings between calls, so threads must take turns.
        self._lock = threading.Lock()

    def _window_size(self, config: Any) -> int:
        positions = getattr(config.get_text_config(), "max_position_embeddings", None)
        stated = int(self._tokenizer.model_max_length)
        if positions and stated > positions:
            stated = positions - 2  # RoBERTa and its kin keep two positions for padding.
        return min(stated, _LONGEST_WINDOW) if stated < 10**9 else _USUAL_WINDOW

    def predict(self, texts: Sequence[Text]) -> list[Prediction]:
        """A prediction for each text, in order. No part of a long text goes unread."""
        from demur.targets.local.loading import model_failures

        with self._lock, model_failures(self.name):
            by_text = [self._windows(text) for text in texts]
            windows = [window for group in by_text for window in group]
            found: dict[int, dict[str, float]] = {}
            for batch in self._batches(windows):
                found.update(zip(batch, self._run([windows[i] for i in batch]), strict=True))
        in_order = (found[i] for i in range(len(windows)))
        return [Prediction(tuple(next(in_order) for _ in group)) for group in by_text]

    def _windows(self, text: Text) -> list[_Window]:
        parts = [[valid_text(part)] for part in ((text,) if isinstance(text, str) else text)]
        names = self._tokenizer.model_input_names
        encoded = self._tokenizer(*parts, verbose=False)
        if len(encoded["input_ids"][0]) > self.window:
            if not self._tokenizer.is_fast:
                raise TargetError(
                    f"A text is longer than the {self.window} tokens that {self.name} reads, and it can't be "
                    "split without a tokenizer.json. Shorten the text, or use another classifier."
                )
            # Windows overlap, so that no phrase is only ever seen in halves.
            encoded = self._tokenizer(
                *parts,
                truncation="longest_first",
                max_length=self.window,
                stride=self.window // 8,
                return_overflowing_tokens=True,
            )
        rows = range(len(encoded["input_ids"]))
        return [{name: encoded[name][row] for name in names if name in encoded} for row in rows]

    def _batches(self, windows: Sequence[_Window]) -> Iterator[list[int]]:
        """Indices of windows of like length, to keep padding small."""
        lengths = [len(window["input_ids"]) for window in windows]
        batch: list[int] = []
        for i in sorted(range(len(windows)), key=lengths.__getitem__):
            if batch and (not self._can_pad or (len(batch) + 1) * lengths[i] > _BATCH_TOKENS):
                yield batch
                batch = []
            batch.append(i)
        if batch:
            yield batch

    def _run(self, windows: list[_Window]) -> list[dict[str, float]]:
        import torch

        width = max(1, *(len(window["input_ids"]) for window in windows))
        fill = {"input_ids": self._tokenizer.pad_token_id or 0}
        inputs = {
            name: torch.tensor(
                [window[name] + [fill.get(name, 0)] * (width - len(window[name])) for window in windows],
                device=self._model.device,
            )
            for name in windows[0]
        }
        with torch.inference_mode():
            logits = self._model(**inputs).logits.float()
        if logits.isnan().any():
            raise TargetError(f"{self.name} gave a score that is not a number. Try --param dtype=float32.")
        chances = logits.sigmoid() if self.multi_label else logits.softmax(-1)
        return [dict(zip(self.labels, row, strict=True)) for row in chances.tolist()]
