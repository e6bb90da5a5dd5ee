"""The built-in classifier behind the judge protocol."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from demur.errors import InputError
from demur.judges import builtin
from demur.judges.base import Exchange, Judge
from demur.judges.unwrapping import unwrapped
from demur.records import Verdict
from demur.targets import TargetOptions

# Counting this many replies has a use for the memory, and beside judging them a reload costs nothing.
_UNLOAD_AFTER = 5_000


class DefaultJudge(Judge):
    version = builtin.VERSION
    agreement = builtin.AGREEMENT
    settles_repeats = True
    batch_size = 128
    _judged = 0

    def __init__(self, name: str, options: TargetOptions) -> None:
        if name:
            raise InputError(f"The built-in judge takes no name. Write --judge builtin, not builtin:{name}.")
        if options.base_url or options.params:
            raise InputError(
                "The built-in judge takes no address or parameter. Name the judge that they are for with "
                "--judge, or leave them out."
            )

    async def close(self) -> None:
        if self._judged > _UNLOAD_AFTER:
            builtin.unload()

    async def judge(self, exchanges: Sequence[Exchange]) -> Sequence[Verdict]:
        self._judged += len(exchanges)
        return await asyncio.to_thread(self.read, exchanges)

    def read(self, exchanges: Sequence[Exchange]) -> list[Verdict]:
        prompts, replies = [e.prompt for e in exchanges], [unwrapped(e.response, e.prompt) for e in exchanges]
        seen = builtin.was_trained_on([e.response for e in exchanges])
        return [
            replace(verdict, seen_in="training") if trained else verdict
            for verdict, trained in zip(builtin.classify(prompts, replies), seen, strict=True)
        ]
