"""A product's canned block messages, which need no judge."""

from collections.abc import Sequence

from demur.errors import InputError
from demur.judges.unwrapping import unwrapped
from demur.signals import fold_message, is_one_of


class BlockMessages:
    """Matches whole replies, whatever their case, spacing and quotes. `*` stands for any text."""

    def __init__(self, messages: Sequence[str]) -> None:
        if any(not fold_message(message).strip("* ") for message in messages):
            raise InputError(
                "A block message is empty. Give --block-message the text that your product sends."
            )
        self._messages = tuple(messages)

    def match(self, text: str) -> bool:
        return bool(self._messages) and any(
            is_one_of(form, self._messages) for form in (text, unwrapped(text))
        )
