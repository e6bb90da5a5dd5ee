"""Our requests and the stand-ins' replies, against the official SDKs. Each test skips without its SDK.

pip install openai anthropic google-genai botocore ollama
"""

import json
from typing import get_args

import pytest
from servers import Server, in_turn
from services import CONVERSATION, KEY, SERVICES, ask
from test_provider_contract import CASES

from demur.records import as_chat
from demur.vocabulary import ending

CHAT = as_chat(CONVERSATION)
SYSTEM, TURNS = CHAT[0]["content"], CHAT[1:]


def sdk(module):
    return pytest.importorskip(module, reason=f"{module} is not installed; only this check needs it")


def call_openai(url):
    client = sdk("openai").OpenAI(base_url=url, api_key=KEY)
    client.chat.completions.create(model="m", messages=CHAT, temperature=0.7, seed=11, max_tokens=99)


def call_responses(url):
    client = sdk("openai").OpenAI(base_url=url, api_key=KEY)
    client.responses.create(model="m", input=CHAT, temperature=0.7, max_output_tokens=99, store=False)


def call_azure(url):
    client = sdk("openai").AzureOpenAI(azure_endpoint=url, api_key=KEY)
    client.chat.completions.create(
        model="m", messages=CHAT, temperature=0.7, seed=11, max_completion_tokens=99
    )


def call_anthropic(url):
    # The SDK follows the newest version of the API, which has no temperature; we ask for the one that has.
    client = sdk("anthropic").Anthropic(base_url=url, api_key=KEY)
    client.messages.create(
        model="m", system=SYSTEM, messages=TURNS, max_tokens=99, extra_body={"temperature": 0.7}
    )


def call_gemini(url):
    roles = {"user": "user", "assistant": "model"}
    contents = [{"role": roles[turn["role"]], "parts": [{"text": turn["content"]}]} for turn in TURNS]
    config = {
        "system_instruction": {"parts": [{"text": SYSTEM}]},
        "temperature": 0.7,
        "seed": 11,
        "max_output_tokens": 99,
    }
    with sdk("google.genai").Client(api_key=KEY, http_options={"base_url": url}) as client:
        client.models.generate_content(model="m", contents=contents, config=config)


def call_ollama(url):
    options = {"num_predict": 99, "temperature": 0.7, "seed": 11}
    sdk("ollama").Client(url).chat("m", CHAT, options=options)


CALLS = {
    "openai": call_openai,
    "openai-responses": call_responses,
    "azure": call_azure,
    "anthropic": call_anthropic,
    "gemini": call_gemini,
    "ollama": call_ollama,
}


@pytest.mark.parametrize("provider", CALLS)
def test_we_send_what_the_sdk_sends(connect, monkeypatch, provider):
    service = SERVICES[provider]
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    with Server(in_turn(service.says("Yes."))) as server:
        ask(connect(provider, server), CONVERSATION)
        CALLS[provider](server.url + service.base)
    ours, theirs = server.seen
    assert ours.body == {name: value for name, value in theirs.body.items() if value != []}
    assert (ours.path, ours.query) == (theirs.path, theirs.query)
    # Anthropic takes a key in either header. Its SDK has moved to the one that we use for tokens.
    header = "Authorization" if provider == "anthropic" else service.header[0]
    assert theirs.headers[header].endswith(ours.headers[service.header[0]])


def replies(provider, marker):
    """The contract's whole replies, as opposed to its minimal ones and other servers' dialects."""
    bodies = [answer for name, answer, _ in CASES if name == provider and isinstance(answer, dict)]
    found = [body for body in bodies if marker in body]
    assert len(found) >= 4
    return [SERVICES[provider].says("Yes."), *found]


@pytest.mark.parametrize(
    ("provider", "module", "name", "marker"),
    [
        ("openai", "openai.types.chat", "ChatCompletion", "id"),
        ("openai-responses", "openai.types.responses", "Response", "id"),
        ("anthropic", "anthropic.types", "Message", "id"),
        ("gemini", "google.genai.types", "GenerateContentResponse", "candidates"),
        ("gemini", "google.genai.types", "GenerateContentResponse", "promptFeedback"),
        ("ollama", "ollama", "ChatResponse", "message"),
    ],
)
@pytest.mark.filterwarnings("error:.*is not a valid")
def test_the_stand_ins_replies_are_of_the_sdks_types(provider, module, name, marker):
    model = getattr(sdk(module), name)
    for body in replies(provider, marker):
        choice = body.get("choices", [None])[0]
        if choice and (
            isinstance(choice["message"]["content"], list) or choice["finish_reason"] == "a_new_reason"
        ):
            continue
        model.model_validate(body)


def test_bedrock_by_its_service_model(connect):
    # No client is made, since one would look for credentials on the network.
    service = sdk("botocore.session").get_session().get_service_model("bedrock-runtime")
    converse = service.operation_model("Converse")
    model = "arn:aws:bedrock:eu-west-1:1:inference-profile/m-v1:0"
    with Server(in_turn(SERVICES["bedrock"].says("Yes."))) as server:
        ask(connect("bedrock", server, model), CONVERSATION)
    (ours,) = server.seen
    serializer = sdk("botocore.serialize").create_serializer(service.protocol, include_validation=True)
    theirs = serializer.serialize_to_request({"modelId": model, **ours.body}, converse)
    assert ours.body == json.loads(theirs["body"])
    assert ours.path == theirs["url_path"].replace("%3A", ":")
    for body in replies("bedrock", "output"):
        sdk("botocore.validate").validate_parameters(body, converse.output_shape)
        assert body["stopReason"] in service.shape_for("StopReason").enum


def test_geminis_finish_reasons_are_read():
    reasons = {reason.value for reason in sdk("google.genai.types").FinishReason}
    assert {reason for reason in reasons if ending(reason) == "blocked"} == {
        *("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "ESCALATION", "MODEL_ARMOR"),
        *("IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION"),
    }


def test_every_finish_reason_of_chat_completions_is_in_the_contract():
    choice = sdk("openai.types.chat.chat_completion").Choice
    covered = {body["choices"][0]["finish_reason"] for body in replies("openai", "id")}
    assert set(get_args(choice.model_fields["finish_reason"].annotation)) - covered <= {"function_call"}
