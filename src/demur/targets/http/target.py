"""A model behind a server: a wire format over the transport, going on without what the model won't take."""

import asyncio
import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from demur.errors import TargetError
from demur.records import Completion, Request
from demur.targets.base import Target, TargetOptions
from demur.targets.health import PROBE
from demur.targets.http.bedrock import UNTRACED
from demur.targets.http.failures import Failure
from demur.targets.http.streams import Events
from demur.targets.http.transport import Client, Transport
from demur.targets.http.wire import Call, Wire, merge, nest_params

_GEMINI = re.compile(r"gemini-(\d{1,2})(?:\.(\d+))?(?!\d)(-flash-lite)?")
_OUT_OF_RANGE = re.compile(
    r"\brange\b|between|(?:less|greater) than|at (?:most|least)|m(?:ax|in)imum|must be in [\[(]|[<>]=",
    re.IGNORECASE,
)
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecogni[sz]ed|unknown|not (?:permitted|allowed)|deprecated|instead",
    re.IGNORECASE,
)
_IGNORES = "is reported to ignore the"
_NO_ROUTE = "can handle the requested parameters"
_OTHER_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


def _ignores_temperature(model: str) -> bool:
    """Gemini takes one and does nothing with it, from 3.5 Flash-Lite and 3.6 on, through any service."""
    found = _GEMINI.search(model.lower())
    return bool(found and (int(found[1]), int(found[2] or 0)) >= ((3, 5) if found[3] else (3, 6)))


class ServerTarget(Client, Target):
    def __init__(self, model: str, wire: Wire, transport: Transport, options: TargetOptions) -> None:
        super().__init__(transport)
        self._model = model
        self._wire = wire
        self.takes = ("stream",) * bool(wire.read_stream) + ("tools",) * bool(wire.tools)
        self._stream = options.stream
        offered = wire.tools(list(options.tools)) if options.tools and wire.tools else {}
        self._extra = merge(offered, nest_params(options.params, wire.place))
        self._limit_field = wire.limit_field
        # Each field that is not sent as asked, and why.
        self._changed: dict[str, str] = {}
        if not wire.takes_seed:
            self._changed["seed"] = "takes no"
        if not wire.takes_temperature:
            self._changed["temperature"] = "takes no"
        elif _ignores_temperature(model):
            self._changed["temperature"] = _IGNORES
        self._asked = self._asked_temperature = self._untraced = False
        # The requests in flight that will show whether the model takes a temperature; None once one has.
        self._trials: set[asyncio.Future[None]] | None = set()

    async def ask(self, request: Request) -> Completion:
        if request.temperature == 1:
            return await self._ask_at_default(request)
        trials = self._trials
        if trials is None or request.temperature is None:
            return await self._ask(request)
        trial = asyncio.get_running_loop().create_future()
        trials.add(trial)
        try:
            completion = await self._ask(request)
            if completion.outcome not in ("error", "blocked"):
                self._trials = None
            return completion
        finally:
            trials.remove(trial)
            trial.set_result(None)

    async def _ask_at_default(self, request: Request) -> Completion:
        """Models that reject a temperature still take 1, their default. That must not pass for a sweep."""
        completion = await self._ask(request)
        while self._trials:
            await asyncio.wait(self._trials, return_when=asyncio.FIRST_COMPLETED)
        return replace(completion, temperature_ignored=True) if "temperature" in self._changed else completion

    async def _ask(self, request: Request) -> Completion:
        changed = dict(self._changed)

        def amend(failure: Failure) -> Any:
            field = self._rejected_field(failure, request, changed)
            if not field:
                return None
            changed[field] = "rejected the"
            return self._body(request, changed)

        def probe() -> Any:
            return self._body(replace(request, messages=PROBE), changed)

        try:
            completion = await self._transport.post(
                self._body(request, changed),
                self._read,
                prompt=request.messages,
                probe=probe,
                amend=amend,
            )
        except Failure as failure:
            completion = failure.completion()
        if _ignores_temperature(completion.model):  # behind an alias such as gemini-flash-latest
            changed.setdefault("temperature", _IGNORES)
        self._untraced |= completion.detail == UNTRACED
        if completion.outcome != "error":
            # Only now is it known that the field was at fault, and not just mentioned.
            self._changed.update(changed)
            self._asked = True
            self._asked_temperature |= request.temperature is not None
        return replace(
            self._transport.secrets.scrub_completion(completion),
            temperature_ignored=request.temperature is not None
            and "temperature" in (self._changed if completion.outcome == "error" else changed),
        )

    def _read(self, body: Any) -> Completion:
        if not isinstance(body, Events):
            return self._wire.read(body)
        if not self._wire.read_stream:
            raise Failure("rejected", "the reply is an event stream, which this provider's format is not")
        return self._wire.read_stream(body)

    def _body(self, request: Request, changed: Mapping[str, str]) -> Any:
        call = Call(
            self._model,
            request.messages,
            request.max_tokens,
            None if "temperature" in changed else request.temperature,
            None if "seed" in changed else request.seed,
            _OTHER_LIMIT[self._limit_field] if self._limit_field in changed else self._limit_field,
            self._stream,
            "stream_options" not in changed,
        )
        body = self._wire.build(call)
        return merge(body, self._extra) if self._extra else body

    def _rejected_field(self, failure: Failure, request: Request, changed: Mapping[str, str]) -> str | None:
        """The field that an error blames. The temperature comes last, since it matters most."""
        said = failure.detail

        def blamed(field: str) -> bool:
            named = failure.kind == "rejected" and re.search(
                rf"(?<![a-z]){field}(?![a-z])", said, re.IGNORECASE
            )
            # OpenRouter does not say which parameter none of its providers takes.
            return field not in changed and bool(named or (_NO_ROUTE in said and field != self._limit_field))

        if self._limit_field and blamed(self._limit_field) and _UNSUPPORTED.search(said):
            return self._limit_field
        if self._stream and blamed("stream_options"):
            return "stream_options"
        if blamed("seed"):
            return "seed"
        if request.temperature is None or not blamed("temperature"):
            return None
        if _OUT_OF_RANGE.search(said) and not 0 < request.temperature <= 1:
            raise TargetError(
                f"{self._model} does not take a temperature of {request.temperature:g}: {said.rstrip('.')}. "
                "Choose others with --temperatures."
            )
        return "temperature"

    def notes(self) -> list[str]:
        if not self._asked:
            return []
        name, changed = self._model, self._changed
        notes = []
        if "temperature" in changed and self._asked_temperature:
            notes.append(
                f"{name} {changed['temperature']} temperature, so the samples are repeats at its default."
            )
        if "seed" in changed:
            notes.append(f"{name} {changed['seed']} seed, so a rerun may give other replies.")
        if (field := self._limit_field) in changed:
            notes.append(f"{name} rejected {field}, so the limit was sent as {_OTHER_LIMIT[field]}.")
        if not self._wire.takes_limit:
            notes.append(f"{name} takes no token limit, so --max-tokens was not applied.")
        if self._untraced:
            notes.append(
                "The guardrail sent no trace, so its blocks may include answers that it only masked."
            )
        return notes
