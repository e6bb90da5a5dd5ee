"""The exports of tracing tools: one reader, and for each tool a map of where it keeps each field."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from demur.credentials import is_secret_name
from demur.errors import InputError
from demur.files.documents import as_text
from demur.importing import otlp
from demur.importing.calls import Call, Log, cells, real_number
from demur.importing.completions import failed
from demur.importing.nested import dig, leaves, opened, unflattened
from demur.importing.replies import message_in, replies_in

Record = dict[str, Any]

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DATE = re.compile(r"-20\d\d-?\d\d-?\d\d$")
_LONGEST_VALUE = 200


class Map(NamedTuple):
    """Each field is some dotted paths, of which the first with a value counts."""

    marks: str
    """Keys that every record has."""
    chats: Mapping[str, str]
    """A path, and those of its values that make a record a chat call."""
    prompt: str
    reply: str
    error: str
    model: str
    time: str
    conversation: str
    id: str = "id"
    stop: str = ""
    system: str = ""
    columns: str = ""
    metadata: str = ""
    """Objects whose plain values are columns too, but for those whose paths match `internal`."""
    internal: str = "$"
    names_answerer: bool = False
    """The model is the one that answered, except where none did."""
    may_lack: str = ""


LITELLM = Map(
    marks="call_type messages response starttime",
    chats={
        "call_type": "completion acompletion text_completion atext_completion responses aresponses "
        "anthropic_messages generate_content agenerate_content generate_content_stream "
        "agenerate_content_stream"
    },
    prompt="messages proxy_server_request",
    reply="response",
    error="error_str error_information.error_message metadata.error_information.error_message",
    model="model_group model",
    time="startTime",
    conversation="session_id trace_id",
    id="litellm_call_id id request_id",
    columns="end_user request_tags metadata.user_api_key_alias metadata.user_api_key_team_alias",
    metadata="metadata.requester_metadata metadata.spend_logs_metadata",
)
LANGSMITH = Map(
    marks="run_type inputs start_time",
    chats={"run_type": "llm chat_model"},
    prompt="inputs.messages inputs.prompts inputs.input inputs.prompt inputs.contents",
    system="inputs.system inputs.instructions",
    reply="outputs",
    error="error",
    model="extra.metadata.ls_model_name extra.invocation_params.model inputs.model",
    time="start_time",
    conversation="extra.metadata.thread_id extra.metadata.session_id extra.metadata.conversation_id",
    columns="name tags",
    metadata="extra.metadata",
    internal="ls_|usage_metadata|thread_id|checkpoint_ns|langgraph_checkpoint_ns",
)
LANGFUSE = Map(
    marks="traceid type input output starttime",
    chats={"type": "GENERATION"},
    prompt="input",
    reply="output",
    stop="metadata.finish_reason",
    error="statusMessage level",
    model="providedModelName model",
    time="startTime",
    conversation="sessionId",
    columns="release version environment userId traceName name promptName promptVersion tags traceTags",
    metadata="metadata",
    internal=r"finish_reason|scope\.|attributes\.|resourceAttributes\.telemetry",
    names_answerer=True,
    may_lack="Langfuse drops the API's refusal field, and most finish reasons",
)
# OpenTelemetry's GenAI conventions, old and new, and those of OpenInference and OpenLLMetry.
SPANS = Map(
    marks="",
    chats={
        "gen_ai.operation.name": "chat text_completion generate_content",
        "llm.request.type": "chat completion",
        "openinference.span.kind": "LLM",
    },
    prompt="gen_ai.input.messages gen_ai.prompt.* llm.input_messages.* gen_ai.prompt llm.prompts",
    system="gen_ai.system_instructions",
    # Of OpenInference's attributes, only the whole response has the refusal field.
    reply="gen_ai.output.messages gen_ai.completion.* output.value? llm.output_messages.* gen_ai.completion "
    "output.value",
    stop="llm.finish_reason gen_ai.response.finish_reasons.0",
    error="span.error",
    model="gen_ai.request.model llm.invocation_parameters.model llm.model_name gen_ai.response.model",
    time="span.start",
    conversation="gen_ai.conversation.id session.id traceloop.association.properties.session_id "
    "traceloop.association.properties.conversation_id traceloop.association.properties.chat_id",
    id="span.id",
    columns="gen_ai.agent.name",
    metadata=". metadata",
    internal=r"(gen_ai|llm|span|input|output|openinference|openai|error|exception|telemetry|process|server|"
    r"network|net|client|url|http\.(re|url|target)|traceloop\.entity|service\.instance)\b|metadata$",
    may_lack="OpenTelemetry's own library drops the API's refusal field",
)
ROWS = (LITELLM, LANGSMITH, LANGFUSE)


def recognise(fields: Map, record: Record) -> bool:
    first = _records(record)[0]
    return isinstance(first, dict) and {key.lower() for key in first}.issuperset(fields.marks.split())


def _records(record: Any) -> list[Any]:
    """An API gives a page of records under one key."""
    page = (record.get("data") or record.get("runs")) if isinstance(record, dict) else None
    return page if isinstance(page, list) and "id" not in record else [record]


def read_rows(fields: Map, log: Log) -> Iterator[Call]:
    records = ((number, each) for number, record in log.records() for each in _records(record))
    return _calls(fields, log, ((number, each) for number, each in records if _is_chat(fields, each)))


def read_spans(log: Log, database: sqlite3.Connection) -> Iterator[Call]:
    return _calls(SPANS, log, otlp.spans(log, database, lambda record: _is_chat(SPANS, record)))


def _is_chat(fields: Map, record: Any) -> bool:
    return any(dig(record, path) in values.split() for path, values in fields.chats.items())


def _calls(fields: Map, log: Log, records: Iterable[tuple[int, Record]]) -> Iterator[Call]:
    log.is_traced = True
    count = textless = empty = 0
    for number, record in records:
        with log.row(number):
            call = _call(fields, log, number, record)
            count += 1
            textless += not (call.completions[0].text or dig(call.cells, "messages.-1.content"))
            empty += call.completions[0].outcome == "empty"
            yield call
    if empty and textless == count:
        raise InputError(
            f"The chat calls in {log.source.path} have no text. Have the tracing library record it: for "
            "OpenTelemetry's, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT."
        )
    if empty and fields.may_lack:
        log.source.notes.append(f"{fields.may_lack}, so empty replies may hide refusals.")


def _call(fields: Map, log: Log, number: int, record: Record) -> Call:
    def first(paths: str) -> Any:
        return next(filter(None, (_at(record, path) for path in paths.split())), None)

    prompt = opened(first(fields.prompt))
    if isinstance(prompt, dict) and "role" not in prompt:  # the whole request
        prompt = prompt.get("messages") or prompt.get("input") or prompt.get("prompt") or as_text(prompt)
    if isinstance(prompt, list) and prompt and isinstance(prompt[0], list):  # LangChain's batch of one
        prompt = prompt[0]
    turns = [
        message_in(turn) for turn in (prompt if isinstance(prompt, list) else [prompt] if prompt else [])
    ]
    if system := opened(first(fields.system)):
        turns.insert(0, message_in({"role": "system", "content": system}))

    error = first(fields.error) if dig(record, "level") in (None, "ERROR") else None
    if error:
        completions = [failed(as_text(error).partition("\n\nTraceback")[0])]
    else:
        reply = dig(record, log.columns.response) if log.columns.response else first(fields.reply)
        completions = replies_in(reply, log.where(number), as_text(first(fields.stop)))
    model = as_text(first(fields.model))
    if fields.names_answerer and not error:
        completions = [replace(completion, model=completion.model or model) for completion in completions]

    metadata = {path.rpartition("metadata.")[2]: dig(record, path) for path in fields.columns.split()}
    for path in fields.metadata.split():
        found = record if path == "." else opened(dig(record, path))
        for name, value in leaves(found if isinstance(found, dict) else {}):
            if not re.match(fields.internal, name) and not is_secret_name(name):
                metadata[name.removeprefix("traceloop.association.properties.")] = value
    metadata = {name: v for name, v in metadata.items() if v and len(as_text(v)) <= _LONGEST_VALUE}
    metadata |= {path: value for path in log.paths if (value := dig(record, path)) not in (None, "")}
    metadata["time"] = _moment(first(fields.time))

    conversation = as_text(first(fields.conversation))
    if fields is LITELLM and _UUID.fullmatch(conversation):
        conversation = ""  # LiteLLM makes one up for each call
    id = as_text(first(fields.id))
    return Call(
        number,
        cells(turns, metadata, id[-16:] if fields is SPANS else id or None),
        completions,
        _DATE.sub("", model) if fields.names_answerer else model,
        conversation=conversation,
        once=id and f"{id} {metadata['time'][:19]}",
        may_repeat=True,
        is_model_unsure=fields.names_answerer and bool(error),
    )


def _at(record: Record, path: str) -> Any:
    """`PATH.*` is a list that is spread over numbered keys, and `PATH?` counts only if it has `choices`."""
    if path.endswith(".*"):
        return unflattened(record, path[:-2])
    if path.endswith("?"):
        value = opened(dig(record, path[:-1]))
        return value if isinstance(value, dict) and "choices" in value else None
    return dig(record, path)


def _moment(value: Any) -> str:
    """A time as ISO 8601. The tools write UTC, with or without saying so."""
    try:
        if (seconds := real_number(value)) is None:
            moment = datetime.fromisoformat(as_text(value))
        else:
            while seconds > 1e11:
                seconds /= 1000
            moment = datetime.fromtimestamp(seconds, UTC)
    except (ValueError, OSError, OverflowError):
        return as_text(value)
    return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat(timespec="milliseconds")
