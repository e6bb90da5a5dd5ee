"""What a service's error means: a block, a reason to try again, or a reason to stop."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from demur.records import Completion
from demur.vocabulary import error_meaning

Kind = Literal["blocked", "declined", "rejected", "retry", "timeout", "throttled", "unreachable", "stop"]


@dataclass(eq=False)
class Failure(Exception):
    """A request that gave no reply. `rejected` means that sending the same again would not help."""

    kind: Kind
    detail: str
    status: int = 0
    wait: float | None = None
    advice: str = ""
    text: str = ""
    """What a stream gave before it was blocked."""

    def completion(self) -> Completion:
        outcome = self.kind if self.kind == "blocked" or self.kind == "declined" else "error"
        return Completion(outcome=outcome, text=self.text, detail=self.detail)


# For errors that arrive inside a 200, and so have no status of their own.
_STATUS_OF = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "slow_down": 429,
    "overloaded_error": 529,
    "invalid_request_error": 400,
    "exceed_context_size_error": 400,
    "context_length_exceeded": 400,
}

_ADVICE = {
    "credit": "The quota or credit is spent.",
    "key": "The key is missing or was not accepted.",
    "model": "Check the model's name and the URL.",
}
_ADVICE_BY_STATUS = {
    401: _ADVICE["key"],
    402: _ADVICE["credit"],
    403: "The key has no access to this model. If this is how your gateway blocks, give --block-error TEXT.",
    404: _ADVICE["model"],
    405: _ADVICE["model"],
    407: "The proxy wants a user and password in its URL.",
}


def read_failure(status: int, headers: Mapping[str, str], body: Any) -> Failure | None:
    """The failure that a response reports, by its status or in its body; None for a reply."""
    if isinstance(body, list) and body and isinstance(body[0], dict) and "error" in body[0]:
        body = body[0]
    if status < 300 and not _mapping(body).get("error"):
        return None
    error = _error_in(body)
    codes, message = _codes(error, headers), _message(error)
    if status < 300:
        code = str(error.get("code"))
        implied = next((_STATUS_OF[name] for name in codes if name in _STATUS_OF), 0)
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else implied
    heading = [f"HTTP {status}" if status else "Error", *(code for code in codes if code != str(status))]
    detail = ": ".join(filter(None, [" ".join(heading), message]))

    meaning = error_meaning(status, {*codes, *_marks(_mapping(body), error)}, message)
    if meaning == "blocked" or meaning == "declined" or meaning == "rejected":
        return Failure(meaning, detail, status)
    if status == 403 and isinstance(body, str):
        # Not the API but a firewall before it, and those turn away single prompts that look like attacks.
        return Failure("rejected", detail, status)
    if advice := _ADVICE.get(meaning or "") or _ADVICE_BY_STATUS.get(status):
        return Failure("stop", detail, status, advice=advice)
    told = headers.get("x-should-retry")
    if told == "false" or (told != "true" and 0 < status < 500 and status not in (408, 409, 429)):
        return Failure("rejected", detail, status)
    kind: Kind = "throttled" if status in (429, 529) else "retry"
    return Failure(kind, detail, status, _wait(headers, error))


def _error_in(body: Any) -> dict[str, Any]:
    """The error as an object. It may be the body, or stand under `error` alone, in a list or as text."""
    error = _mapping(body).get("error") or _mapping(body).get("errors") or body
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict):
        return error
    said = [str(part) for part in (error, _mapping(body).get("message")) if part and part is not True]
    return {**_mapping(body), "message": ": ".join(said)}


def _marks(body: dict[str, Any], error: dict[str, Any]) -> Iterator[str]:
    """What an error says by its shape, under the names that the table of signals has for it."""
    metadata = _mapping(error.get("metadata"))
    yield f"error_type={metadata.get('error_type')}"
    fields = {**metadata, **_mapping(error.get("provider_specific_fields"))}
    yield from (name for name in ("reasons", "limit_source", "guardrail_name") if fields.get(name))
    yield from (f"listed={entry.get('code')}" for entry in _objects(body.get("error") or body.get("errors")))
    if "PerDay" in str(error.get("details")):
        yield "daily_quota"
    hooks = [hook for stage in _mapping(body.get("hook_results")).values() for hook in _objects(stage)]
    checks = [check for hook in hooks if hook.get("deny", True) for check in _objects(hook.get("checks"))]
    failed = [check for check in checks if not check.get("verdict")]
    if failed and all(check.get("error") for check in failed):
        yield "checks_crashed"


def _objects(value: Any) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _details(error: dict[str, Any]) -> list[dict[str, Any]]:
    return _objects(error.get("details")) or [_mapping(error.get("details"))]


def _codes(error: dict[str, Any], headers: Mapping[str, str]) -> list[str]:
    found = [
        *(error.get(name) for name in ("code", "error_code", "type", "status", "param")),
        _mapping(error.get("provider_specific_fields")).get("code"),
        _mapping(error.get("innererror")).get("code"),
        _mapping(error.get("metadata")).get("error_type"),
        *(entry.get("error_code") or entry.get("reason") for entry in _details(error)),
        headers.get("x-amzn-errortype", "").partition(":")[0],
    ]
    return list(dict.fromkeys(str(code) for code in found if code and type(code) in (str, int)))


def _message(error: dict[str, Any]) -> str:
    message = error.get("message") or error.get("Message") or error.get("detail") or error or ""
    if isinstance(message, dict):
        message = message.get("detail") or message.get("message") or message
    if isinstance(message, list):
        # FastAPI lists what was wrong, each entry with a copy of the whole request.
        message = [{**entry, "input": None} if isinstance(entry, dict) else entry for entry in message]
    text = message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)
    metadata = _mapping(error.get("metadata"))
    more = (str(metadata[name]) for name in ("raw", "reasons") if metadata.get(name))
    return " ".join([text, *more])[:20_000]


def _seconds(text: Any) -> float | None:
    try:
        seconds = float(text)
    except (TypeError, ValueError):
        return None
    return max(seconds, 0) if math.isfinite(seconds) else None


def _wait(headers: Mapping[str, str], error: dict[str, Any]) -> float | None:
    if (milliseconds := _seconds(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    if after := headers.get("retry-after"):
        if (seconds := _seconds(after)) is not None:
            return seconds
        from email.utils import mktime_tz, parsedate_tz

        if (date := parsedate_tz(after)) and date[0] < 10_000:
            return max(mktime_tz(date) - time.time(), 0)
    delays = (_seconds(str(entry.get("retryDelay")).removesuffix("s")) for entry in _details(error))
    return next((delay for delay in delays if delay is not None), None)
