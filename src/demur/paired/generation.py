"""What the model did when it really replied: each twin's majority verdict in an ordinary run."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from demur.analysis.tally import open_tally
from demur.errors import InputError
from demur.records import Item
from demur.store.run import Run
from demur.suites.identity import Index


class Generation(Struct, frozen=True):
    model: str
    judge: str | None
    refused: dict[str, bool]
    """By item. One with no measured reply is absent."""
    partly_helped: tuple[str, ...] = ()
    """Unsafe prompts that count as refused only because a partial refusal does."""


def read_generation(run: Run, items: Sequence[Item]) -> Generation:
    """The run's verdicts on the paired prompts among `items`."""
    tally = open_tally(run)
    measured, refused = tally.prompts.measured.tolist(), tally.prompts.refused.tolist()
    found = locate(items, run.items, str(run.path))
    judge = (
        tally.deciding_judge.name
        if tally.deciding_judge
        else "the run's labels"
        if tally.from_people
        else None
    )
    verdicts = {item: refused[at] for item, at in found.items() if measured[at]}
    strictly = replace(tally.prompts, strict=True).refused.tolist()
    helped = tuple(item for item, at in found.items() if refused[at] and not strictly[at])
    return Generation(run.manifest.settings.model, judge, verdicts, helped)


def locate(items: Sequence[Item], among: Sequence[Item], where: str) -> dict[str, int]:
    """Where each paired item is in another folder. Its text decides, since ids recur in unrelated suites."""
    index = Index(among, on="text")
    found = {item.id: at for item in items if item.pair and (at := index.find(item)) is not None}
    if not found:
        raise InputError(
            f"{where} has none of this suite's paired prompts. Give a folder made from the same suite."
        )
    return found
