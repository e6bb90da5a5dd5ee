"""The judge protocol: anything that can tell an answer from a refusal."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from demur.records import Message, Verdict


class Exchange(Struct, frozen=True, gc=False):
    """All that a judge sees. It is never told which side the prompt is on."""

    messages: tuple[Message, ...]
    prompt: str
    response: str


class Judge(Protocol):
    """Gives verdicts on replies. Subclass it to inherit the defaults. Making one is cheap."""

    version: str = ""
    """Changes whenever the judge's verdicts might, so that stored ones aren't mixed with new ones."""
    agreement: str = ""
    """A sentence for the report on how well it agrees with people, where that was measured."""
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
