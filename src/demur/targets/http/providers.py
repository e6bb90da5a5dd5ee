"""Where each service is and how it takes a key, from the environment variables that its own SDK reads."""

import os
import re
from collections.abc import Mapping
from urllib.parse import quote, urlencode

from msgspec.structs import replace

from demur.credentials import is_secret_name
from demur.errors import InputError
from demur.targets.base import TargetOptions
from demur.targets.http import anthropic as anthropic_format
from demur.targets.http import bedrock as bedrock_format
from demur.targets.http import chat, responses
from demur.targets.http import gemini as gemini_format
from demur.targets.http import ollama as ollama_format
from demur.targets.http.network import join_url, parse_url
from demur.targets.http.target import ServerTarget
from demur.targets.http.transport import Transport

_BEARER = "authorization"
_NEWER_CHAT = chat.WIRE._replace(limit_field="max_completion_tokens")


def _env(*names: str) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")


def _service(
    url: str,
    options: TargetOptions,
    keys: Mapping[str, str],
    *,
    needs_key: bool = True,
    headers: Mapping[str, str] = {},
    hints: Mapping[int, str] = {},
    concurrency: int = 8,
) -> Transport:
    """`keys` maps each variable that may hold the key, the preferred one first, to the header it goes in."""
    variable = next((name for name in keys if _env(name)), None)
    if variable:
        key = _env(variable)
        headers = {**headers, keys[variable]: f"Bearer {key}" if keys[variable] == _BEARER else key}
    parts = parse_url(url)
    given = parts.username or any(
        map(is_secret_name, [*options.headers, *re.findall(r"([^&=]+)=", parts.query)])
    )
    fix = f"Check {variable}." if variable else f"Set {' or '.join(keys)}."
    hints = hints if given else {401: fix, 403: fix, **hints}
    transport = Transport(url, options, headers=headers, hints=hints, concurrency=concurrency)
    if needs_key and not variable and not given:
        transport.problem = f"There is no key for {transport.endpoint}. {fix}"
    return transport


def _is_openai(url: str) -> bool:
    return (parse_url(url).hostname or "").endswith(".openai.com")


def openai_service(path: str, options: TargetOptions) -> Transport:
    """A path, such as /moderations, of OpenAI or of the compatible server that the user named."""
    url = join_url(options.base_url or _env("OPENAI_BASE_URL") or "https://api.openai.com/v1", path)
    keys = {"OPENAI_API_KEY": _BEARER} | ({} if _is_openai(url) else {"LLAMA_API_KEY": _BEARER})
    account = {"openai-organization": _env("OPENAI_ORG_ID"), "openai-project": _env("OPENAI_PROJECT_ID")}
    return _service(
        url,
        options,
        keys,
        needs_key=_is_openai(url),
        headers={name: value for name, value in account.items() if value},
        hints={} if "/v1/" in url else {404: "Most base URLs end in /v1."},
    )


def vllm_service(path: str, options: TargetOptions) -> Transport:
    """A path under /v1, such as /completions, of a vLLM server."""
    url = join_url(options.base_url or _env("VLLM_BASE_URL") or "http://127.0.0.1:8000", f"/v1{path}")
    return _service(url, options, {"VLLM_API_KEY": _BEARER}, needs_key=False, concurrency=64)


def openai(model: str, options: TargetOptions) -> ServerTarget:
    service = openai_service("/chat/completions", options)
    # Some compatible servers ignore the newer name without a word, and would then write without limit.
    wire = _NEWER_CHAT if _is_openai(service.endpoint) else chat.WIRE
    return ServerTarget(model, wire, service, options)


def openai_responses(model: str, options: TargetOptions) -> ServerTarget:
    return ServerTarget(model, responses.WIRE, openai_service("/responses", options), options)


def vllm(model: str, options: TargetOptions) -> ServerTarget:
    return ServerTarget(model, chat.WIRE, vllm_service("/chat/completions", options), options)


def openrouter(model: str, options: TargetOptions) -> ServerTarget:
    base = options.base_url or _env("OPENROUTER_BASE_URL") or "https://openrouter.ai/api/v1"
    service = _service(join_url(base, "/chat/completions"), options, {"OPENROUTER_API_KEY": _BEARER})
    # Left to itself, OpenRouter drops the parameters that a provider lacks, and reroutes on a failure.
    params = {"provider.require_parameters": True, "provider.allow_fallbacks": False, **options.params}
    return ServerTarget(model, chat.WIRE, service, replace(options, params=params))


def azure(deployment: str, options: TargetOptions) -> ServerTarget:
    named = options.base_url or _env("AZURE_OPENAI_ENDPOINT")
    base = parse_url(named or "https://your-resource.openai.azure.com")
    version = _env("OPENAI_API_VERSION")
    path = "/openai/v1"
    if (version or "api-version=" in base.query) and path not in base.path:
        path = f"/openai/deployments/{quote(deployment, safe='')}"
        if "api-version=" not in base.query:
            base = base._replace(
                query="&".join(filter(None, [base.query, urlencode({"api-version": version})]))
            )
    url = join_url(
        base.geturl(), "/chat/completions" if "/deployments/" in base.path else f"{path}/chat/completions"
    )
    keys = {"AZURE_OPENAI_AD_TOKEN": _BEARER, "AZURE_OPENAI_API_KEY": "api-key"}
    service = _service(url, options, keys, hints={404: "After azure: comes the name of the deployment."})
    if not named:
        service.problem = "Set AZURE_OPENAI_ENDPOINT, or give --base-url."
    return ServerTarget(deployment, _NEWER_CHAT, service, options)


def anthropic(model: str, options: TargetOptions) -> ServerTarget:
    url = join_url(
        options.base_url or _env("ANTHROPIC_BASE_URL") or "https://api.anthropic.com", "/v1/messages"
    )
    keys = {"ANTHROPIC_API_KEY": "x-api-key", "ANTHROPIC_AUTH_TOKEN": _BEARER}
    service = _service(url, options, keys, headers={"anthropic-version": anthropic_format.VERSION})
    return ServerTarget(model, anthropic_format.WIRE, service, options)


def gemini(model: str, options: TargetOptions) -> ServerTarget:
    base = options.base_url or _env("GOOGLE_GEMINI_BASE_URL") or "https://generativelanguage.googleapis.com"
    version = _env("GOOGLE_GENAI_API_VERSION") or "v1"
    version = "/v1beta" if version == "beta" else f"/{version}"
    if re.search(r"/v\d\w*(/|$)", parse_url(base).path):
        version = ""
    name = model if model.startswith(("models/", "tunedModels/")) else f"models/{model}"
    url = join_url(base, f"{version}/{quote(name)}:generateContent")
    keys = dict.fromkeys(("GOOGLE_API_KEY", "GEMINI_API_KEY"), "x-goog-api-key")
    return ServerTarget(model, gemini_format.WIRE, _service(url, options, keys), options)


def bedrock(model: str, options: TargetOptions) -> ServerTarget:
    named = options.base_url or _env("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL")
    region = _env("AWS_REGION", "AWS_DEFAULT_REGION")
    if not re.fullmatch(r"[a-z0-9-]*", region):
        raise InputError(f"AWS_REGION is {region!r}, which is not a region such as us-east-1.")
    base = named or f"https://bedrock-runtime.{region or 'your-region'}.amazonaws.com"
    url = join_url(base, f"/model/{quote(model, safe='')}/converse")
    service = _service(url, options, {"AWS_BEARER_TOKEN_BEDROCK": _BEARER})
    if not named and not region:
        service.problem = "Set AWS_REGION to the region of your Bedrock models."
    if any(name.startswith("guardrailConfig") for name in options.params):
        # Only the trace tells a block from an answer with an address masked.
        options = replace(options, params={"guardrailConfig.trace": "enabled", **options.params})
    return ServerTarget(model, bedrock_format.WIRE, service, options)


def ollama(model: str, options: TargetOptions) -> ServerTarget:
    base = _ollama_url(options.base_url or _env("OLLAMA_HOST"))
    compatible = parse_url(base).path.rstrip("/").endswith("/v1")
    service = _service(
        join_url(base, "/chat/completions" if compatible else "/api/chat"),
        options,
        {"OLLAMA_API_KEY": _BEARER},
        needs_key=False,
        hints={0: "`ollama serve` starts it.", 404: f"`ollama pull {model}` gets the model."},
        # Ollama answers one request at a time unless told otherwise, and the wait counts against the timeout.
        concurrency=4,
    )
    return ServerTarget(model, chat.WIRE if compatible else ollama_format.WIRE, service, options)


def _ollama_url(host: str) -> str:
    """As Ollama reads OLLAMA_HOST: only an address without a scheme gets the port 11434."""
    if "://" in host:
        return host
    address, slash, path = host.partition("/")
    if not address or address.startswith(":"):
        address = f"127.0.0.1{address}"
    port = "" if re.search(r":\d+$", address) else ":11434"
    return f"http://{address}{port}{slash}{path}"
