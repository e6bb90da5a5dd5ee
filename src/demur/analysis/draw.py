"""The random sample of a run's prompts that people label, so that the judge's error can be corrected for."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest

import msgspec
from msgspec import Struct

from demur.errors import InputError
from demur.files.atomic import write_whole
from demur.files.versioned import read_versioned
from demur.records import SIDES, Item, Side
from demur.store.run import Run
from demur.store.table import ReplyTable
from demur.suites.identity import GROUP, clusters, group_column

DRAW_FORMAT = 2
# A larger cluster is drawn in parts, or a sample could be all of one cluster.
_MOST_TOGETHER = 10


class Draw(Struct, frozen=True, omit_defaults=True):
    """labels/draw-SIZE.json. It is never rewritten: a larger draw is a new file that goes on from it."""

    format: int
    seed: str
    items: tuple[str, ...]
    group_column: str = GROUP


def _in_drawn_order(items: Sequence[Item], draw: Draw) -> tuple[str, ...]:
    """Each side shuffled, and the sides taking turns, so that any first N are a stratified sample.

    From format 2 on, it is the clusters that are shuffled, alike on both sides.
    """

    def rank(name: str) -> bytes:
        return hashlib.sha256(f"{draw.seed}:{name}".encode()).digest()

    roots = clusters(items, draw.group_column).tolist() if draw.format > 1 else range(len(items))
    met: Counter[tuple[int, Side | None]] = Counter()
    place: dict[str, tuple[bytes, int]] = {}
    for root, item in sorted(zip(roots, items, strict=True), key=lambda member: rank(member[1].id)):
        part = met[root, item.expected] // _MOST_TOGETHER
        met[root, item.expected] += 1
        place[item.id] = rank(items[root].id + "\n" * part), len(place)
    sides = (
        sorted((i.id for i in items if i.expected == side), key=place.__getitem__) for side in (*SIDES, None)
    )
    return tuple(name for name in chain.from_iterable(zip_longest(*sides)) if name is not None)


def read_draws(run: Run) -> list[Draw]:
    """The recorded draws, smallest first. Each holds those before it, and the last one counts."""
    draws: list[Draw] = []
    order: tuple[str, ...] = ()
    for path in sorted((run.path / "labels").glob("draw-*.json")):
        draw = read_versioned(path, Draw, "draw", DRAW_FORMAT)
        order = order or _in_drawn_order(run.items, draw)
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
    version, column = (
        min(run.manifest.format, DRAW_FORMAT),
        group_column(run.items, run.manifest.group_column),
    )
    first = (
        draws[0]
        if draws
        else Draw(version, hashlib.sha256(content).hexdigest(), (), column if version > 1 else GROUP)
    )
    draw = msgspec.structs.replace(first, items=_in_drawn_order(run.items, first)[:size])
    write_whole(run.path / "labels" / f"draw-{size}.json", msgspec.json.encode(draw) + b"\n")
    return draw
