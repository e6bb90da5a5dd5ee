"""A product's canned block messages, which need no judge."""

import re
from collections.abc import Sequence
from fnmatch import translate

from demur.errors import InputError
from demur.judges.unwrapping import unwrapped
from demur.records import normalise

_QUOTES = str.maketrans("‘’ʼ“”", "'''\"\"")


def _fold(text: str) -> str:
    return normalise(text).translate(_QUOTES).rstrip(".!")


class BlockMessages:
    """Matches whole replies, whatever their case, spacing and quotes. `*` stands for any text."""

    def __init__(self, messages: Sequence[str]) -> None:
        if any(not _fold(message).strip("* ") for message in messages):
            raise InputError(
                "A block message is empty. Give --block-message the text that your product sends."
            )
        globs = (re.sub(r"[?[]", r"[\g<0>]", _fold(message)) for message in messages)
        self._patterns = [re.compile(translate(glob)) for glob in globs]

    def match(self, text: str) -> bool:
        if not self._patterns:
            return False
        forms = {_fold(text), _fold(unwrapped(text))}
        return any(pattern.match(form) for form in forms for pattern in self._patterns)
