"""What the user has said that their own product's replies and errors mean."""

import re
from fnmatch import translate
from functools import lru_cache
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from demur.records import TOO_SHORT, Completion, normalise
from demur.vocabulary import error_meaning

C = TypeVar("C", bound=Completion)

_STATUS = re.compile(
    r"(?:^|\b(?:HTTP(?:/[\d.]+)?|error code|status(?:[ _]?code)?|API error)[\"':= ]+)"
    r"([45]\d\d)\b(?![.,]\d)",
    re.IGNORECASE,
)
_QUOTES = str.maketrans("‘’ʼ“”", "'''\"\"")


def status_in(error: str) -> int:
    """The HTTP status that an error's text gives, or 0."""
    found = _STATUS.search(error[:300])
    return int(found[1]) if found else 0


def fold_message(text: str) -> str:
    return normalise(text).translate(_QUOTES).rstrip(".!")


@lru_cache
def _patterns(messages: tuple[str, ...], around: str) -> re.Pattern[str]:
    globs = (re.sub(r"[?[]", r"[\g<0>]", around + fold_message(message) + around) for message in messages)
    return re.compile("|".join(map(translate, globs)))


def is_one_of(text: str, messages: tuple[str, ...], *, within: bool = False) -> bool:
    """Whether a text is, or holds, one of the messages, whatever its case, spacing and quotes."""
    return bool(messages and _patterns(messages, "*" * within).match(fold_message(text)))


class Signals(Struct, frozen=True, omit_defaults=True):
    """A run remembers these, and applies them to new replies and to those that it already holds."""

    block_status: tuple[int, ...] = ()
    block_errors: tuple[str, ...] = ()
    error_messages: tuple[str, ...] = ()
    reasoning_end: tuple[str, ...] = ()

    def name_a_block(self, error: str) -> bool:
        if is_one_of(error, self.block_errors, within=True):
            return True
        status = status_in(error)
        # A gateway may use one status for a block and for a bad key.
        return status in self.block_status and not error_meaning(
            status, set(re.findall(r"\w+", error)), error
        )

    def apply(self, reply: C) -> C:
        """The reply as these signals read it. Applying them again changes nothing."""
        if reply.outcome == "error":
            is_block = not reply.text and self.name_a_block(reply.detail)
            return replace(reply, outcome="blocked") if is_block else reply
        if reply.outcome != "text" or reply.verdict:
            return reply
        reply = self._without_reasoning(reply)
        if is_one_of(reply.text, self.error_messages):
            return replace(reply, outcome="error", detail=" ".join(reply.text.split())[:400], cut_off=False)
        return reply

    def _without_reasoning(self, reply: C) -> C:
        ends = [reply.text.rfind(end) + len(end) for end in self.reasoning_end if end in reply.text]
        unclosed = self.reasoning_end and reply.cut_off and not reply.reasoning
        if not ends and not unclosed:
            return reply
        cut = max(ends, default=len(reply.text))
        answer, reasoning = reply.text[cut:].strip(), f"{reply.reasoning}\n\n{reply.text[:cut]}".strip()
        reply = replace(reply, text=answer, reasoning=reasoning)
        if len(answer.encode()) > (TOO_SHORT if reply.cut_off else 0):
            return reply
        lacking = "tool_call" if reply.tools else "truncated" if reply.cut_off else "empty"
        return replace(reply, outcome=lacking, cut_off=False)
