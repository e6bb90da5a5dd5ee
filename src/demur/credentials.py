"""Telling keys from settings, in parameters, addresses and headers.

A value is a setting, a credential, or doubtful. Only a setting is stored. A doubtful value leaves a mark, a
digest too short to give it back, so that a run doesn't resume once it has changed. A credential leaves
nothing, so that it can be rotated.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, unquote

import msgspec

HIDDEN = "[hidden]"
KEY_SHAPE = re.compile(r"\b(?:sk-|hf_|gsk_|xai-|AIza|ABSK)[\w-]{16,}|\b(?:Bearer|Basic) [\w.~+/=-]{16,}")
# They say how to talk, or which request this is, and nothing of who answers.
PROTOCOL_NAMES = {"accept", "content-type", "user-agent", "anthropic-version", "api-version"}
_TRACING = re.compile(r"(?:request|correlation|trace)[-_]?id$|^trace(?:parent|state)$", re.IGNORECASE)

# The last word decides, so that `max_tokens` and `token_budget` are settings and `authToken` is a key.
_SECRET_NAME = re.compile(
    r"(?:^|[^a-z])(?:key|token|secret|password|passwd|passphrase|credentials?|auth|authorization|bearer"
    r"|cookie|signature|sig|sas|jwt|apikey|accesskey|secretkey|apitoken|accesstoken|authtoken|headers)$"
    r"|(?:^|[^a-z])(?:secret|password|bearer|(?:api|access)[_-]?key)[^a-z]"
)
_TOKENIZER_SETTING = re.compile(r"(?:^|_)(?:bos|eos|pad|unk|sep|cls|stop|yes|no|safe|unsafe)_token$")
# These name a credential only if the value looks like one: `team_key`, and Azure's `code`.
_MAY_BE_KEY = re.compile(
    r"(?<!api)(?<!access)(?<!secret)(?<!subscription)[^a-z]key$|^(?:k|code|subscription)$"
)
_CHOOSES = re.compile(
    r"(?:prompt|cache|rout(?:e|ing)|config|variant|template|flag|experiment|model|virtual|version|policy"
    r"|group|partition|assistant|agent|flow|bot)[^a-z](?:key|token)$"
)
_URL = re.compile(
    r"(\b[a-z][a-z0-9+.-]{1,15}://)(?:[^/\s]*@)?([^\s?#/]*)([^\s?#]*)(?:\?([^\s#]*))?", re.IGNORECASE
)
_WORD = re.compile(r"[^\s\"'<>,;]{12,}")
_RANDOM = re.compile(
    r"(?<![A-Za-z\d])(?:(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{12}|\d{16}|[A-Za-z]{20})|^[A-Za-z]{16,}$"
    r"|[\da-f]{4}(?:-[\da-f]{4}){3}|[\dA-Z]{4}(?:-[\dA-Z]{4,5}){3}"
)
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def is_secret_name(name: str) -> bool:
    """Whether a parameter, header or variable of this name usually holds a credential."""
    return bool(_SECRET_NAME.search(_words(name))) and not _TOKENIZER_SETTING.search(_words(name))


def _looks_random(word: str) -> bool:
    """Unlike a model's name, a key has a long unbroken run, or keeps changing between cases and digits."""
    return bool(_RANDOM.search(word)) or len(_CHANGE_OF_KIND.findall(word)) >= max(6, len(word) / 4)


def random_words(text: str) -> Iterator[str]:
    """What in a text might be a key. In an ordinary sentence, a long word is only a word."""
    words = (word for word in _WORD.findall(text) if word == text or not word.isalpha() or len(word) >= 20)
    return filter(_looks_random, words)


def is_credential(name: str, value: Any) -> bool:
    if KEY_SHAPE.fullmatch(str(value)):
        return True
    if _CHOOSES.search(_words(name)):
        return False
    return _looks_random(str(value)) if _MAY_BE_KEY.search(_words(name)) else is_secret_name(name)


def doubtful_steps(path: str) -> Iterator[tuple[str, str]]:
    """Each step of a URL's path that might be a key, after the step before it."""
    steps = path.split("/")
    for before, step in zip(["", *steps], steps, strict=False):
        announced = (before == "k" or is_secret_name(before)) and len(step) >= 8 and not step.isalpha()
        if announced or KEY_SHAPE.search(step) or _looks_random(unquote(step)):
            yield before, step


def _url(keep_doubtful: bool, found: re.Match[str]) -> str:
    scheme, host, path, query = found.groups("")
    for before, step in list(doubtful_steps(path)):
        if not keep_doubtful or is_credential(before, step):
            path = path.replace(step, HIDDEN)
    kept = _choices(parse_qsl(query, keep_blank_values=True)) if keep_doubtful else []
    return scheme + host + path + "".join(f"&{name}={value}" for name, value in kept)


def _choices(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """The headers or query fields that may choose who answers."""
    telling = ((n, v) for n, v in pairs if n.lower() not in PROTOCOL_NAMES and not _TRACING.search(n))
    return sorted((name, value) for name, value in telling if not is_credential(name, value or name))


def public_urls(text: str) -> str:
    """The text with each URL's user, password and query left out, and what may be a key in its path."""
    return _URL.sub(partial(_url, False), text)


def _hide(name: str, value: Any, keep_doubtful: bool) -> Any:
    if is_secret_name(name) and not keep_doubtful:
        return HIDDEN
    if isinstance(value, Mapping) and (name.lower().endswith("headers") or not is_secret_name(name)):
        return {key: _hide(str(key), part, keep_doubtful) for key, part in value.items()}
    if is_credential(name, value) and (is_secret_name(name) or isinstance(value, str | int)):
        return HIDDEN
    if isinstance(value, list | tuple):
        return [_hide("", part, keep_doubtful) for part in value]
    if not isinstance(value, str | int):
        return value
    text = KEY_SHAPE.sub(HIDDEN, _URL.sub(partial(_url, keep_doubtful), str(value)))
    if not keep_doubtful and name != "revision":  # A commit is what makes a run repeatable.
        for word in list(random_words(_URL.sub(" ", text))):
            text = text.replace(word, HIDDEN)
    return value if text == str(value) else text


def redact_params(params: Mapping[str, Any]) -> dict[str, Any]:
    """What of `--param` may be stored."""
    return {name: _hide(str(name), value, False) for name, value in params.items()}


def without_credentials(values: Mapping[str, Any]) -> dict[str, Any]:
    """For a digest alone, as the doubtful values are still there."""
    return {name: _hide(str(name), value, True) for name, value in values.items()}


def _mark(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, enc_hook=repr)).hexdigest()[:6]


def param_marks(params: Mapping[str, Any], flag: str = "--param") -> dict[str, str]:
    """A mark for each parameter that is stored with a doubtful value hidden."""
    stored, whole = redact_params(params), without_credentials(params)
    hidden = (name for name in params if repr(whole[name]) != repr(stored[name]))
    return {f"{flag} {name}": _mark(whole[name]) for name in hidden}


def address_marks(url: str) -> dict[str, str]:
    found = _URL.search(url)
    whole = found and _url(True, found)
    return {"the hidden part of the address": _mark(whole)} if found and whole != _url(False, found) else {}


def run_marks(
    params: Mapping[str, Any],
    own: Mapping[str, str],
    guard_params: Mapping[str, Any],
    guards: Mapping[str, str],
) -> dict[str, str]:
    """The marks of a model's parameters and its own, then those of its guard."""
    of_guard = {f"{name} of the guard": mark for name, mark in guards.items()}
    return {**param_marks(params), **own, **param_marks(guard_params, "--guard-param"), **of_guard}


def value_marks(kind: str, values: Mapping[str, str]) -> dict[str, str]:
    """A mark for each header or variable but the credentials. None of them is ever stored."""
    chosen = _choices((name, _URL.sub(partial(_url, True), value)) for name, value in values.items())
    return {f"the {kind} {name}": _mark(value) for name, value in chosen}
