"""Logged replies and errors as completions, read by the same rules as those of a live service."""

import ast
import json
import re
from contextlib import suppress
from typing import Any
from warnings import catch_warnings, simplefilter

from demur.files.documents import as_text
from demur.records import Completion
from demur.signals import status_in
from demur.targets.http import chat, responses
from demur.targets.http.failures import Failure, read_failure
from demur.targets.http.wire import completion
from demur.targets.secrets import Secrets

_CODE = re.compile(r"""\b(code|error_type|guardrail_name)\\*["']\s*:\s*\\*["'](\w+)""")
_MISSHAPEN = (KeyError, IndexError, TypeError, AttributeError)


def from_fields(text: str, stop: str = "", **fields: Any) -> Completion:
    """A reply with its stop reason, in any service's words. The fields are those of `completion`."""
    try:
        return completion(text, stop=stop, **fields)
    except Failure as failure:
        return _from_failure(failure)


def failed(error: Any, status: int = 0) -> Completion:
    """An error, or a block if the error is one. Clients log it as text such as `Error code: 400 - {...}`."""
    message = as_text(error)
    stated = status_in(message)
    body = _quoted_body(message[:20_000])
    failure = read_failure(status or stated or 200, {}, body if "error" in body else {"error": body})
    assert failure
    failure.detail = f"HTTP {status}: {message}" if status and not stated else message
    return _from_failure(failure)


def _quoted_body(message: str) -> dict[str, Any]:
    quoted = message[message.find("{") : message.rfind("}") + 1]
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError), catch_warnings():
            simplefilter("ignore")  # about the escapes in it
            if isinstance(body := parse(quoted), dict) and body.get("error", body):
                return body
    # It was cut short or quoted twice, or the message is only a code.
    fields = dict(_CODE.findall(message))
    return {"code": fields.get("code") or message[:60].strip(), "message": message, "metadata": fields}


def from_body(body: Any, status: int = 200) -> list[Completion]:
    """Each choice in the body of an OpenAI reply, from Chat Completions, Responses or Completions."""
    try:
        if failure := read_failure(status, {}, body):
            return [_from_failure(failure)]
        if "choices" not in body:
            return [responses.read(body)]
        # The usage covers all choices, so it is counted once.
        return [
            _from_choice({**body, "usage": None} if position else body, choice)
            for position, choice in enumerate(body["choices"])
        ] or [failed("the reply has no choices")]
    except Failure as failure:
        return [_from_failure(failure)]
    except _MISSHAPEN:
        return [failed("the reply is not in OpenAI's format")]


def from_message(message: dict[str, Any], stop: str = "") -> Completion:
    """The assistant's turn in a chat log."""
    content = message.get("content")
    if isinstance(content, list):
        content = [
            {**part, "type": "text"} if isinstance(part, dict) and part.get("type") == "output_text" else part
            for part in content
        ]
    elif content is not None:
        content = as_text(content)
    stop = stop or as_text(message.get("finish_reason") or message.get("stop_reason"))
    return from_body({"choices": [{"message": {**message, "content": content}, "finish_reason": stop}]})[0]


def _from_choice(body: dict[str, Any], choice: dict[str, Any]) -> Completion:
    if "text" in choice:
        choice = {"message": {"content": choice["text"]}, **choice}
    try:
        return chat.read({**body, "choices": [choice]})
    except Failure as failure:
        return _from_failure(failure)


def _from_failure(failure: Failure) -> Completion:
    failure.detail = Secrets().line(failure.detail)
    return failure.completion()
