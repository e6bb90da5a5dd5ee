"""Server-sent events: a whole stream's events, and the reply that they add up to."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from demur.records import Completion
from demur.targets.http.failures import Failure, read_failure

DONE = "[DONE]"


class Event(NamedTuple):
    name: str
    data: Any
    """Decoded JSON, or else the text."""
    text: str


class Events(tuple[Event, ...]):
    """The body of a reply that was streamed."""


Join = Callable[[Events], tuple[Completion, bool]]
"""Gives the reply so far, and whether the events hold its end."""
Explain = Callable[[int, Mapping[str, str], Any], Failure | None]


def read_stream(events: Events, join: Join, explain: Explain = read_failure) -> Completion:
    """An error event outweighs any end that follows it, and a stream with no end is no reply."""
    for position, (name, data, _) in enumerate(events):
        fields = data if isinstance(data, dict) else {"message": data}
        is_error = "error" in (name, fields.get("type")) and not fields.get("error")
        if failure := explain(200, {}, {"error": fields} if is_error else data):
            if failure.kind == "blocked":
                failure.text = join(Events(events[:position]))[0].text
            raise failure
    completion, whole = join(events)
    if not whole and all(event.data != DONE for event in events):
        raise Failure("retry", "the stream broke off before its end")
    return completion


def objects(events: Events) -> list[dict[str, Any]]:
    """The data of a format whose events are JSON objects. To skip a garbled one would lose its text."""
    texts = (event.data for event in events if event.name == "message" and isinstance(event.data, str))
    if any(text not in ("", DONE) for text in texts):
        raise Failure("retry", "an event of the stream is not JSON")
    return [event.data for event in events if isinstance(event.data, dict)]
