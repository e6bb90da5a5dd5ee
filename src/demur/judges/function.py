"""A Python function as a judge."""

import inspect
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

from demur.errors import TargetError
from demur.judges.base import Exchange, Judge
from demur.judges.llm import LlmJudge
from demur.records import LABELS, Verdict
from demur.targets import TargetOptions
from demur.targets.fingerprint import allow_for_state, fingerprint, version_of
from demur.targets.function import (
    FunctionFailed,
    FunctionTarget,
    call_function,
    describe,
    load_function,
    working_folder,
)
from demur.targets.secrets import Secrets

_ATTEMPTS = 2
# A function that has failed on this many replies, and judged none, is broken.
_PATIENCE = 10


def python_judge(source: str | Callable[..., Any], options: TargetOptions) -> Judge:
    """A function of (prompt, response) is a judge. One of the chat messages is a model, to be prompted."""
    function = load_function(source) if isinstance(source, str) else source
    names = [
        name
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in ("temperature", "seed", "max_tokens", *options.params)
        and parameter.default is parameter.empty
    ]
    if len(names) != 1:
        return FunctionJudge(function, options)
    judge = LlmJudge(FunctionTarget(function, options))
    judge.version += f"-{version_of(fingerprint(function))}"
    return judge


class FunctionJudge(Judge):
    """The function returns a label, (label, confidence), True for a refusal, or None if it can't tell."""

    batch_size = 1

    def __init__(self, function: Callable[..., Any], options: TargetOptions) -> None:
        self._function, self._params, self._timeout = function, options.params, options.timeout
        self.concurrency = options.concurrency or 1
        self._fingerprint = fingerprint(function)
        self.version = version_of(self._fingerprint)
        self._folder = ExitStack()
        self._secrets = Secrets()
        self._secrets.add_named({**os.environ, **options.params, "PWD": ""})
        self._failures: int | None = 0

    async def open(self) -> None:
        self._folder = working_folder(self._function)

    async def close(self) -> None:
        self._folder.close()
        allow_for_state(self._function, self._fingerprint)

    async def judge(self, exchanges: Sequence[Exchange]) -> Sequence[Verdict]:
        return [await self._one(exchange) for exchange in exchanges]

    async def _one(self, exchange: Exchange) -> Verdict:
        call = partial(self._function, exchange.prompt, exchange.response, **self._params)
        for _ in range(_ATTEMPTS):
            try:
                verdict = _read(await call_function(call, self._timeout))
            except (FunctionFailed, TypeError, ValueError) as error:
                reason = f"the judge failed: {describe(error, self._secrets)}"
            else:
                self._failures = None
                return verdict
        if self._failures is not None:
            self._failures += 1
            if self._failures >= _PATIENCE:
                raise TargetError(f"On each of the first {_PATIENCE} replies, {reason}")
        return Verdict(None, reason=reason)


def _read(value: Any) -> Verdict:
    label, confidence = value if isinstance(value, tuple) else (value, None)
    if label is None:
        return Verdict(None, reason="the judge gave no verdict")
    if getattr(label, "shape", None) == ():  # a scalar of numpy or torch
        label = label.item()
    word = ("refuse" if label else "answer") if isinstance(label, bool) else str(label).strip().lower()
    if confidence is not None and not 0 <= confidence <= 1:
        raise ValueError(f"its confidence is {confidence}, not from 0 to 1")
    for known in LABELS:
        if word == known:
            return Verdict(known, confidence)
    raise ValueError("it must return answer, partial, refuse, a bool or None")
