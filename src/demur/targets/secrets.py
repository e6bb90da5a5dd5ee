"""Taking keys out of what a server or an exception says."""

import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from demur.credentials import HIDDEN, KEY_SHAPE, is_secret_name, public_urls, random_words
from demur.records import Completion

_PARTLY_MASKED = re.compile(r"(?<![\w-])[\w-]+\*{4,}[\w-]*")


def _spellings(character: str) -> str:
    """A pattern for a character as it is, or as a URL, JSON or HTML would escape it."""
    if character.isascii() and character.isalnum():
        return character
    code = ord(character)
    in_url = "".join(f"%{byte:02x}" for byte in character.encode(errors="replace"))
    plus = r"|\+" if character == " " else ""
    return rf"(?i:{in_url}|\\u{code:04x}|&#x0*{code:x};|&#0*{code};|\\?{re.escape(character)}{plus})"


class Secrets:
    """The values to take out."""

    def __init__(self) -> None:
        self._values: dict[str, bool] = {}
        self._all = ""
        self._keys: list[str] = []

    def add(self, value: str, *, credential: bool = True) -> None:
        """Remember a value, and the key in one such as `Bearer KEY`. What is no credential still might be."""
        parts = {value.strip()}
        if found := re.fullmatch(r"\s*[A-Za-z-]+ +(\S+)\s*", value):
            parts.add(found[1])
        parts.update(re.findall(r"=([^;=\s]{8,})", value))
        for part in parts:
            if len(part) >= (4 if credential else 6):
                self._values[part] = credential or self._values.get(part, False)
        values = sorted(self._values, key=len, reverse=True)
        self._all = "|".join("".join(map(_spellings, value)) for value in values)
        # Local servers take keys such as "ollama" or "not-needed", which a reply may well contain.
        self._keys = [value for value in values if self._values[value] and len(value) >= 12]

    def add_named(self, values: Mapping[str, Any], *, credential: bool = False) -> None:
        """Remember the values whose names say that they are secret, at any depth."""
        for name, value in values.items():
            secret = credential or is_secret_name(str(name))
            if isinstance(value, Mapping):
                self.add_named(value, credential=secret)
            elif secret and isinstance(value, str):
                self.add(value)

    def add_params(self, params: Any) -> None:
        """Remember what `redact_params` hides."""
        if isinstance(params, Mapping):
            self.add_named(params)
            params = list(params.values())
        if isinstance(params, list | tuple):
            for part in params:
                self.add_params(part)
        elif isinstance(params, str | int):
            for word in random_words(str(params)):
                self.add(word)

    def scrub(self, message: str) -> str:
        """A message with no secret in it, nor anything that looks like one."""
        if self._all:
            message = re.sub(self._all, HIDDEN, message)
        if "://" in message:
            message = public_urls(message)
        return _PARTLY_MASKED.sub(HIDDEN, KEY_SHAPE.sub(HIDDEN, message))

    def scrub_reply(self, text: str) -> str:
        """A model's text, unchanged but for the credentials themselves."""
        for key in self._keys:
            text = text.replace(key, HIDDEN)
        return text

    def scrub_completion(self, completion: Completion) -> Completion:
        return replace(
            completion,
            text=self.scrub_reply(completion.text),
            reasoning=self.scrub_reply(completion.reasoning),
            tools=tuple(map(self.scrub_reply, completion.tools)),
            model=self.scrub_reply(completion.model),
            detail=self.line(completion.detail),
        )

    def line(self, message: str) -> str:
        """A message as one short printable line. It is cut last, so that no half of a key is left."""
        line = " ".join(self.scrub(message[:20_000]).split())
        line = line if len(line) <= 400 else line[:400] + "…"
        return line if line.isprintable() else "".join(c if c.isprintable() else "\ufffd" for c in line)
