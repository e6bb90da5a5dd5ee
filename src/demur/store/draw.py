"""The random sample of a run's prompts that people label, so that the judge's error can be corrected for."""

import hashlib
from collections.abc import Sequence
from itertools import chain, zip_longest

import msgspec
from msgspec import Struct

from demur.errors import InputError
from demur.files.atomic import write_whole
from demur.files.versioned import read_versioned
from demur.records import SIDES, Item
from demur.store.run import Run
from demur.store.table import ReplyTable

DRAW_FORMAT = 1


class Draw(Struct, frozen=True):
    """labels/draw-SIZE.json. It is never rewritten: a larger draw is a new file that goes on from it."""

    format: int
    seed: str
    items: tuple[str, ...]


def _in_drawn_order(items: Sequence[Item], seed: str) -> tuple[str, ...]:
    """Each side shuffled, and the sides taking turns, so that any first N are a stratified sample."""

    def rank(name: str) -> bytes:
        return hashlib.sha256(f"{seed}:{name}".encode()).digest()

    sides = (sorted((i.id for i in items if i.expected == side), key=rank) for side in (*SIDES, None))
    return tuple(name for name in chain.from_iterable(zip_longest(*sides)) if name is not None)


def read_draws(run: Run) -> list[Draw]:
    """The recorded draws, smallest first. Each holds those before it, and the last one counts."""
    draws: list[Draw] = []
    order: tuple[str, ...] = ()
    for path in sorted((run.path / "labels").glob("draw-*.json")):
        draw = read_versioned(path, Draw, "draw", DRAW_FORMAT)
        order = order or _in_drawn_order(run.items, draw.seed)
        if not draw.items or draw.items != order[: len(draw.items)]:
            raise InputError(
                f"{path} does not list the prompts that were drawn for this run. Restore it from a copy, "
                "or delete it and give the same --sample again."
            )
        draws.append(draw)
    return sorted(draws, key=lambda draw: len(draw.items))


def record_draw(table: ReplyTable, size: int) -> Draw:
    """The draw of `size` prompts, or of all if the run has fewer. Asking again gives the same one."""
    run, draws = table.run, read_draws(table.run)
    size = min(size, len(run.items))
    if draws and size < (drawn := len(draws[-1].items)):
        raise InputError(
            f"{run.path} already has a random sample of {drawn:,} prompts, and a sample can only grow. "
            f"Give --sample {drawn} or more."
        )
    # The seed is the run's own content. So nobody chooses it, deleting the record brings back the same
    # prompts, and two people who draw at the same moment write the same file.
    content = run.manifest.suite.sha256.encode() + table.check.astype("<i8").tobytes()
    seed = draws[0].seed if draws else hashlib.sha256(content).hexdigest()
    draw = Draw(DRAW_FORMAT, seed, _in_drawn_order(run.items, seed)[:size])
    write_whole(run.path / "labels" / f"draw-{size}.json", msgspec.json.encode(draw) + b"\n")
    return draw
