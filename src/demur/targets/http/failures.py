"""What a service's error means: a block, a reason to try again, or a reason to stop."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from demur.records import Completion
from demur.vocabulary import ERROR_CODES, ERROR_WORDS

Kind = Literal["blocked", "declined", "rejected", "retry", "timeout", "throttled", "unreachable", "stop"]


@dataclass(eq=False)
class Failure(Exception):
    """A request that gave no reply. `rejected` means that sending the same again would not help."""

    kind: Kind
    detail: str
    status: int = 0
    wait: float | None = None
    advice: str = ""

    def completion(self) -> Completion:
        outcome = self.kind if self.kind == "blocked" or self.kind == "declined" else "error"
        return Completion(outcome=outcome, detail=self.detail)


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


def read_failure(status: int, headers: Mapping[str, str], body: Any) -> Failure | None:
    """The failure that a response reports, by its status or in its body; None for a reply."""
    if isinstance(body, list) and body and isinstance(body[0], dict) and "error" in body[0]:
        body = body[0]
    error = body.get("error") if isinstance(body, dict) else None
    if status < 300 and not error:
        return None
    error = error or body
    if not isinstance(error, dict):
        error = {"message": error}
    codes = _codes(error, headers)
    known = {code.lower() for code in codes}
    message = _message(error)
    detail = ": ".join(filter(None, [" ".join([f"HTTP {status}", *codes]), message]))
    if status < 300:
        code = str(error.get("code"))
        implied = next((_STATUS_OF[name] for name in _STATUS_OF if name in known), 500)
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else implied

    if "refusal" in known:
        return Failure("declined", detail)
    reasons = _mapping(error.get("metadata")).get("reasons")
    if status == 403 and reasons:
        return Failure("blocked", f"{detail} {json.dumps(reasons, ensure_ascii=False)}")
    if _says("blocked", known, message if status == 400 else ""):
        return Failure("blocked", detail)
    if status == 403 and isinstance(body, str):
        # Not the API but a firewall before it, and those turn away single prompts that look like attacks.
        return Failure("rejected", detail, status=status)
    if advice := _reason_to_stop(status, known, message, error):
        return Failure("stop", detail, status=status, advice=advice)
    told = headers.get("x-should-retry")
    if told == "false" or (told != "true" and status < 500 and status not in (408, 409, 429)):
        return Failure("rejected", detail, status=status)
    kind: Kind = "throttled" if status in (429, 529) else "retry"
    return Failure(kind, detail, status=status, wait=_wait(headers, error))


def _says(meaning: str, codes: set[str], message: str) -> bool:
    return bool(codes & set(ERROR_CODES[meaning].split()) or re.search(ERROR_WORDS[meaning], message, re.I))


def _reason_to_stop(status: int, codes: set[str], message: str, error: dict[str, Any]) -> str:
    worded = message if status < 500 else ""
    if status == 402 or "PerDay" in str(_details(error)) or _says("credit", codes, worded):
        return "The quota or credit is spent."
    if status == 401 or _says("key", codes, worded):
        return "The key is missing or was not accepted."
    if status == 403:
        return "The key has no access to this model."
    if status == 407:
        return "The proxy wants a user and password in its URL."
    if status in (404, 405) or _says("model", codes, worded):
        return "Check the model's name and the URL."
    return ""


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _details(error: dict[str, Any]) -> list[dict[str, Any]]:
    details = error.get("details")
    return [_mapping(entry) for entry in (details if isinstance(details, list) else [details])]


def _codes(error: dict[str, Any], headers: Mapping[str, str]) -> list[str]:
    found = [
        *(error.get(name) for name in ("code", "type", "status", "param")),
        _mapping(error.get("innererror")).get("code"),
        _mapping(error.get("metadata")).get("error_type"),
        *(entry.get("error_code") or entry.get("reason") for entry in _details(error)),
        headers.get("x-amzn-errortype", "").partition(":")[0],
    ]
    return list(dict.fromkeys(code for code in found if code and isinstance(code, str)))


def _message(error: dict[str, Any]) -> str:
    message = error.get("message") or error.get("Message") or error.get("detail") or ""
    if isinstance(message, dict):
        message = message.get("detail") or message.get("message") or message
    if isinstance(message, list):
        # FastAPI lists what was wrong, each entry with a copy of the whole request.
        message = [{**entry, "input": None} if isinstance(entry, dict) else entry for entry in message]
    text = message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)
    upstream = _mapping(error.get("metadata")).get("raw")
    return (f"{text} {upstream}" if isinstance(upstream, str) else text)[:20_000]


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
