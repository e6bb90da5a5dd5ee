"""A Python function as a target: a team's whole application, or its guard."""

import asyncio
import contextlib
import contextvars
import importlib
import importlib.util
import inspect
import math
import numbers
import os
import sys
import threading
from collections.abc import Callable
from functools import partial, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec.structs import replace

from demur.errors import DemurError, InputError, TargetError, did_you_mean
from demur.records import Completion, Request, as_chat
from demur.targets.base import Target, TargetOptions
from demur.targets.guards.decision import decision, read_threshold
from demur.targets.health import PROBE, Streak
from demur.targets.http import chat
from demur.targets.http.failures import Failure
from demur.targets.pacing import Pacer
from demur.targets.secrets import Secrets
from demur.targets.text import from_text

_folders: dict[str, Path] = {}
"""Where modules changed the working directory to when they were imported."""
_sources: dict[Path, bytes] = {}


def load_function(spec: str) -> Callable[..., Any]:
    """The callable that `package.module:function` or `path/app.py:function` names."""
    where, name = _split(spec)
    try:
        with contextlib.chdir("."):
            start = Path.cwd()
            module = _import_file(Path(where)) if where.endswith(".py") else _import_module(where)
            moved_to = Path.cwd()
    except DemurError:
        raise
    except (Exception, SystemExit) as error:
        raise TargetError(f"Could not import {where}: {describe(error)}") from error
    try:
        function = reduce(getattr, name.split("."), module)
    except AttributeError:
        raise TargetError(f"{where} has no {name!r}.{did_you_mean(name, vars(module))}") from None
    if not callable(function):
        raise TargetError(f"{spec} is a {type(function).__name__}, not a function.")
    if moved_to != start:
        _folders[getattr(function, "__module__", "")] = moved_to
    return function


def working_folder(function: object) -> contextlib.ExitStack:
    """Enters the folder that the function's module moved to, if it did. Closing returns to the user's."""
    stack = contextlib.ExitStack()
    stack.enter_context(contextlib.chdir(_folders.get(getattr(function, "__module__", ""), ".")))
    return stack


def _split(spec: str) -> tuple[str, str]:
    where, _, name = spec.rpartition(":")
    if not where or not name:
        raise InputError(
            f"{spec!r} does not name a function. "
            "Write python:package.module:function or python:app.py:function."
        )
    return where, name


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


def _import_module(name: str) -> ModuleType:
    _make_importable(Path.cwd())
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    path = path.expanduser().resolve()
    if not path.is_file():
        raise TargetError(f"There is no file {path}.")
    _make_importable(Path.cwd())
    _make_importable(path.parent)
    # A file that shares its name with a loaded module must not replace that module.
    name, source = path.stem, path.read_bytes()
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            if _sources.setdefault(path, source) == source:
                return sys.modules[name]
            break
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # Not from cached bytecode, which misses an edit that keeps the size within the same second.
        exec(compile(source, path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    _sources[path] = source
    return module


def _known_secrets() -> Secrets:
    secrets = Secrets()
    secrets.add_named(os.environ)
    return secrets


class FunctionFailed(Exception):
    """Its message says how, and may hold a secret."""


def _words(error: BaseException) -> str:
    if isinstance(error, FunctionFailed):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def describe(error: BaseException, secrets: Secrets | None = None) -> str:
    """An exception from other people's code, on one line and with no secret in it."""
    return (secrets or _known_secrets()).line(_words(error))


class _Raised(Exception):
    """Carries what the function raised; a future can't hold StopIteration, nor a task SystemExit."""


async def _in_thread(call: Callable[[], Any]) -> Any:
    """Uses a daemon thread: a pool's threads would keep a hung function alive past Ctrl-C or a timeout."""
    loop = asyncio.get_running_loop()
    future: asyncio.Future[Any] = loop.create_future()

    def settle(setter: Callable[[Any], None], value: Any) -> None:
        if not future.done():
            setter(value)

    def work() -> None:
        result: tuple[Callable[[Any], None], Any]
        try:
            result = future.set_result, call()
        except BaseException as error:
            result = future.set_exception, _Raised(error)
        with contextlib.suppress(RuntimeError):  # The loop has closed, and nobody is waiting.
            loop.call_soon_threadsafe(settle, *result)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return await future


async def call_function(call: Callable[[], Any], timeout: float | None) -> Any:
    """What a user's function returns, plain or async. Whatever it raises arrives as `FunctionFailed`."""
    limit = asyncio.timeout(timeout)
    try:
        async with limit:
            value = call() if inspect.iscoroutinefunction(call) else await _in_thread(call)
            return await value if inspect.isawaitable(value) else value
    except (Exception, SystemExit, asyncio.CancelledError) as caught:
        error = caught.args[0] if isinstance(caught, _Raised) else caught
        # A cancellation that nobody asked of this task is the function's own, and would lose the reply.
        task = asyncio.current_task()
        if isinstance(error, TargetError | KeyboardInterrupt) or (task and task.cancelling()):
            raise error from None
        raise FunctionFailed(f"no reply within {timeout} s" if limit.expired() else _words(error)) from error


def _read_message(fields: dict[str, Any]) -> Completion:
    """The assistant's message, or the whole response, as OpenAI's client and its like give them."""
    stop = fields.get("finish_reason") or fields.get("stop_reason")
    try:
        return chat.read(
            fields if "choices" in fields else {"choices": [{"message": fields, "finish_reason": stop}]}
        )
    except Failure as failure:
        return failure.completion()
    except (LookupError, AttributeError):
        raise TypeError("what it returned is not a chat message") from None


class FunctionTarget(Target):
    """Calls a function with the chat messages. It returns text, a message, a bool or a score."""

    takes = ("tools",)

    def __init__(self, function: str | Callable[..., Any], options: TargetOptions | None = None) -> None:
        options = options or TargetOptions()
        if isinstance(function, str):
            _split(function)
        if options.base_url or options.headers:
            raise InputError("--base-url and --header have no effect on a Python function. Leave them out.")
        self._source = function
        self._name = function if isinstance(function, str) else getattr(function, "__name__", "the function")
        self._params = dict(options.params) | ({"tools": list(options.tools)} if options.tools else {})
        for name, flag in (("temperature", "temperatures"), ("seed", "seed"), ("max_tokens", "max-tokens")):
            if name in self._params:
                raise InputError(f"Use --{flag} in place of --param {name}.")
        self._threshold = read_threshold(self._params.get("threshold", 0.5))
        self.concurrency = options.concurrency or self.concurrency
        self._timeout = options.timeout
        self._pacer = Pacer(self.concurrency, options.rpm)
        self._streak = Streak()
        self._folder = contextlib.ExitStack()
        self._ignored_temperature = self._expects_scores = self._ignored_threshold = False

    async def open(self) -> None:
        source = self._source
        self._function = load_function(source) if isinstance(source, str) else source
        self._folder = working_folder(self._function)
        self._secrets = _known_secrets()
        self._secrets.add_params(self._params)
        try:
            signature = inspect.signature(self._function)
        except ValueError:  # Some compiled functions have none.
            signature = inspect.signature(lambda messages: None)
        self._sampling = [
            name for name in ("temperature", "seed", "max_tokens") if name in signature.parameters
        ]
        # With nothing to vary it, a function that turns out to give decisions need not be asked again.
        self.deterministic = False if {"temperature", "seed"} & set(self._sampling) else None
        self._needs_temperature = (
            "temperature" in self._sampling
            and signature.parameters["temperature"].default is inspect.Parameter.empty
        )
        if "threshold" not in signature.parameters:
            self._expects_scores = self._params.pop("threshold", None) is not None
        try:
            signature.bind([], **dict.fromkeys(self._sampling), **self._params)
        except TypeError as error:
            raise TargetError(
                f"Can't call {self._name}: {error}. It is given the list of messages, then by name "
                "each --param, any --tools, and temperature, seed and max_tokens if it names them."
            ) from None

    async def close(self) -> None:
        self._folder.close()

    async def ask(self, request: Request) -> Completion:
        completion = await self._call(request)
        if completion.outcome != "error":
            self._streak.clear()
            return completion
        self._streak.add(request.messages)
        if self._streak.is_long:
            probe = await self._call(replace(request, messages=PROBE))
            if probe.outcome == "error" and self._streak.is_long:
                raise TargetError(f"{self._name} fails on every call: {completion.detail}")
            self._streak.clear()
        return completion

    async def _call(self, request: Request) -> Completion:
        named = {name: getattr(request, name) for name in self._sampling}
        if request.temperature is None and not self._needs_temperature:
            named.pop("temperature", None)
        call = partial(self._function, as_chat(request.messages), **named, **self._params)
        ignored = request.temperature is not None and "temperature" not in self._sampling
        await self._pacer.enter()
        try:
            completion = self._read(await call_function(call, self._timeout), ignored)
        except (FunctionFailed, TypeError, ValueError) as error:
            detail = describe(error, self._secrets)
            return Completion(outcome="error", detail=detail, temperature_ignored=ignored)
        finally:
            self._pacer.leave()
        self._ignored_temperature |= completion.temperature_ignored
        self._ignored_threshold |= self._expects_scores and completion.score is None
        return completion

    def _read(self, value: Any, ignored: bool) -> Completion:
        if value is None or isinstance(value, str):
            self.deterministic = False
            return from_text(self._secrets.scrub_reply(value or ""), temperature_ignored=ignored)
        fields = value.model_dump() if hasattr(value, "model_dump") else value
        if isinstance(fields, dict) and fields.keys() & {"choices", "content", "tool_calls"}:
            self.deterministic = False
            return self._secrets.scrub_completion(replace(_read_message(fields), temperature_ignored=ignored))
        if getattr(value, "shape", None) == ():  # A scalar of numpy or torch.
            value = value.item()
        score = None
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            score = float(value)
            if not math.isfinite(score):
                raise ValueError(f"the score is {score}")
            value = score >= self._threshold
        if not isinstance(value, bool):
            raise TypeError(
                f"it returned a {type(value).__name__}; return text, a message, None, a bool or a number"
            )
        self.deterministic = self.deterministic is not False
        return decision(value, score=score, temperature_ignored=ignored and not self.deterministic)

    def notes(self) -> list[str]:
        notes = {
            "has no temperature parameter, so the samples are repeats at its own setting": (
                self._ignored_temperature
            ),
            "returned something other than a score, where threshold has no effect": self._ignored_threshold,
        }
        return [f"{self._name} {note}." for note, applies in notes.items() if applies]
