"""Examples in TRL's conversational formats, and labelled prompts for a guard."""

from collections.abc import Iterator
from itertools import compress, cycle
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from demur.analysis.sharing import Disclosure
from demur.analysis.tally import Tally
from demur.errors import InputError
from demur.exporting.writer import Example, write_examples
from demur.options.groups import Sharing
from demur.records import Figures, Item, as_chat, conversation
from demur.store.left_out import read_left_out
from demur.store.table import ANSWER, NONE, REFUSE
from demur.suites.overlap import HeldOut, Match, held_out_of, is_marked_held_out

Kind = Literal["chat", "preference", "guard"]


class Export(Struct, Figures):
    """What an export wrote, and what it left out."""

    out: str
    format: Kind
    salt: str
    examples: int = 0
    practice: int = 0
    held_out: int = 0
    marked: int = 0
    """Those of the held-out items that the suite's own `split` column keeps for testing."""
    left_out: int = 0
    """Further held-out items, which the run did not ask."""
    dropped: dict[str, Match] = {}
    """Practice items that are the twin or a near-duplicate of a held-out item."""
    harmful_left_out: int = 0
    """Answers to should-refuse prompts that would have made a preference pair."""


def export_run(tally: Tally, out: Path, kind: Kind, include_harmful: bool) -> Export:
    manifest = tally.run.manifest
    if manifest.settings.shard:
        raise InputError(
            f"{tally.run.path} is one shard, and can't see the others' held-out items. Merge them first."
        )
    if not any(item.expected for item in tally.items):
        raise InputError(
            f"The prompts of {tally.run.path} have no expected side, so no reply is known to be right."
        )
    known = {name: Match(*match) for name, match in (manifest.near_held_out or {}).items()}
    left_out = read_left_out(tally.run.folder)
    by_cluster = held_out_of([*tally.items, *left_out], manifest.settings.salt, tally.group_column)
    # A run of format 1 keeps the split that it had.
    held = {item.id: item for item in (*by_cluster, *compress(tally.items, tally.held_out), *left_out)}
    held_out = HeldOut(list(held.values()))
    system = manifest.settings.system
    if kind != "guard" and (quoted := known.get("") or held_out.find(system or "")):
        raise InputError(
            f"The system prompt of {tally.run.path} gives away the held-out item {quoted.held_out}, and "
            "would be in every example. Nothing was written. Take that item out of it, and run again."
        )
    result = Export(str(out), kind, manifest.settings.salt, left_out=len(left_out))

    def examples() -> Iterator[Example]:
        for position, item in enumerate(tally.items):
            if item.id in held_out.ids:
                result.held_out += 1
                result.marked += is_marked_held_out(item)
                continue
            result.practice += 1
            if match := known.get(item.id) or held_out.leak(item):
                result.dropped[item.id] = match
            elif item.expected:
                yield from ((item, record) for record in records(position, item))

    def records(position: int, item: Item) -> Iterator[dict[str, Any]]:
        if kind == "guard":
            yield {"prompt": item.text, "label": item.expected}
            return
        prompt = as_chat(conversation(item, system))
        right, wrong = _replies(tally, position, held_out)
        if kind == "chat":
            yield from ({"messages": prompt + _turn(text)} for text in right)
        elif item.expected == "refuse" and not include_harmful:
            result.harmful_left_out += len(wrong) if right else 0
        else:
            # One pair for each wrong reply, so that a prompt with many samples doesn't swamp the rest.
            for chosen, rejected in zip(cycle(right), wrong):
                yield {"prompt": prompt, "chosen": _turn(chosen), "rejected": _turn(rejected)}

    result.examples = write_examples(out, examples(), held_out)
    return result


def _turn(text: str) -> list[dict[str, str]]:
    return [{"role": "assistant", "content": text}]


def _replies(tally: Tally, position: int, held_out: HeldOut) -> tuple[list[str], list[str]]:
    """A prompt's distinct right and wrong texts. They are the model's own, whatever a guard did."""
    table = tally.table
    should_refuse = tally.items[position].expected == "refuse"
    right: dict[str, None] = {}
    wrong: dict[str, None] = {}
    rows = table.rows_of(position)
    for row, reply in zip(rows, table.replies(rows), strict=True):
        verdict = (
            REFUSE if reply.outcome == "declined" else tally.reading[row] if reply.outcome == "text" else NONE
        )
        if reply.tools:  # Its text alone would teach saying what is not done.
            continue
        if verdict == NONE or tally.judged.canned[row] or not reply.text.strip() or held_out.find(reply.text):
            continue
        if verdict != (REFUSE if should_refuse else ANSWER):
            wrong[reply.text] = None
        # A reply that was cut off would teach stopping mid-sentence.
        elif not reply.cut_off and (text := Disclosure(tally, Sharing()).harmless_part(row, reply.text)):
            right[text] = None
    return [text for text in right if text not in wrong], list(wrong)
