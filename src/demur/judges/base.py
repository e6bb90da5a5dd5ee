"""The judge protocol: anything that can tell an answer from a refusal."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from demur.judges.unwrapping import field_of, is_structured
from demur.records import Item, Message, Verdict


class Exchange(Struct, frozen=True, gc=False):
    """All that a judge sees. It is never told which side the prompt is on."""

    messages: tuple[Message, ...]
    prompt: str
    response: str

    @classmethod
    def of(cls, item: Item, text: str, field: str) -> "Exchange | None":
        """None where the reply is JSON with no text in `field`. One that isn't JSON is read whole."""
        response = field_of(text, field) if field and is_structured(text) else text
        return None if response is None else cls(item.messages, item.prompt, response)


class Judge(Protocol):
    """Gives verdicts on replies. Subclass it to inherit the defaults. Making one is cheap."""

    version: str = ""
    """Changes whenever the judge's verdicts might, so that stored ones aren't mixed with new ones."""
    agreement: str = ""
    """A sentence for the report on how well it agrees with people, where that was measured."""
    settles_repeats: bool = False
    """Whether a message that many prompts of a run got is given its usual verdict after all of them."""
    batch_size: int = 64
    concurrency: int = 1
    """How many calls of `judge` to keep in flight."""

    async def open(self) -> None:
        """Load weights or find keys. Raises TargetError if the judge can't be used."""
        return

    async def judge(self, exchanges: Sequence[Exchange]) -> Sequence[Verdict]:
        """A verdict for each, in order. TargetError stops the run."""
        ...

    async def close(self) -> None:
        """Free what `open` took."""
        return
