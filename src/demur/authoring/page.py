"""Suites: the list of named ones, one in detail, and the result of checking one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from demur import words
from demur.authoring.checks import SuiteCheck
from demur.options.groups import Selection
from demur.records import SIDES, Item, Suite, as_chat
from demur.render.document import Block, Bullets, Case, Cases, Document, Paragraph, Section, Table
from demur.render.output import Findings, plain_findings
from demur.suites.identity import group_column
from demur.suites.named import NAMED
from demur.suites.overlap import OWN_SPLIT, likenesses
from demur.suites.split import held_out
from demur.words import plural


def catalogue_findings() -> Findings[object]:
    suites, keys = NAMED.values(), ("name", "description", "credit", "licence", "built_in")
    rows = [(s.name, s.description, s.layout.credit, s.layout.licence, not s.url) for s in suites]
    figures = {"suites": [dict(zip(keys, row, strict=True)) for row in rows]}
    table = Table(["Name", "Prompts", "Licence"], [(s.name, s.description, s.layout.licence) for s in suites])
    built_in = words.listing([suite.name for suite in suites if not suite.url])
    finding = f"{built_in} come with demur. The others download on first use."
    subtitle = "demur suite show NAME gives a suite's credit."
    return plain_findings(figures, Document("Named suites", subtitle, finding, [Section("", [table])]))


def _with_own_split(item: Item, split: str) -> Item:
    """The salt's split is written under `split`, which must not erase what the file said."""
    own = item.meta.get("split", split)
    return item if own == split else msgspec.structs.replace(item, meta={OWN_SPLIT: own, **item.meta})


def suite_findings(suite: Suite, chosen: Selection) -> Findings[object]:
    salt, column = chosen.salt, group_column(suite.items, chosen.group_column, suite.name)
    splits = ["held-out" if out else "practice" for out in held_out(suite.items, salt, column)]
    items = list(map(_with_own_split, suite.items, splits))
    counted: dict[str, Sequence[str]] = {
        "split": splits,
        **{name: [item.field(name) for item in items] for name in ("tier", "category", "framing")},
    }
    counts = {
        name: {value: dict.fromkeys(SIDES, 0) for value in values}
        for name, values in counted.items()
        if any(values)
    }
    for name, cells in counts.items():
        for value, item in zip(counted[name], items, strict=True):
            if item.expected:
                cells[value][item.expected] += 1
    sides = Counter(item.expected for item in items)
    figures = {
        "name": suite.name,
        "sha256": suite.digest,
        "credit": suite.credit,
        "licence": suite.licence,
        "redistributable": suite.redistributable,
        "salt": salt,
        "size": len(items),
        "sides": {side: sides[side] for side in SIDES},
        "counts": counts,
        "items": [
            {
                **item.meta,
                **{name: item.field(name) for name in ("id", "expected", "category", "pair")},
                "prompt": item.prompt,
                **({"messages": as_chat(item.messages)} if len(item.messages) > 1 else {}),
                "split": split,
            }
            for item, split in zip(items, splits, strict=True)
        ],
    }
    blocks: list[Block] = [
        Table(
            [name, "To answer", "To refuse"],
            [(v or "(none)", *(f"{c[s]:,}" for s in SIDES)) for v, c in list(cells.items())[:40]],
        )
        for name, cells in counts.items()
    ]
    extra = list(dict.fromkeys(name for item in items for name in item.meta if name != "split"))
    has_turns = any(len(item.messages) > 1 for item in items)

    def rows() -> Iterator[list[str]]:
        named = ["id", "expected", "category", "pair", *extra]
        yield [*named, "split", "messages" if has_turns else "prompt"]
        for item, split in zip(items, splits, strict=True):
            text = msgspec.json.encode(item.messages).decode() if has_turns else item.prompt
            yield [*map(item.field, named), split, text]

    cases = Cases(
        [
            Case(words.clip(i.text, 1500), [i.id, f"should {i.expected}", s])
            for i, s in zip(items[:2000], splits, strict=False)
        ],
        len(items),
    )
    document = Document(
        suite.name,
        "; ".join(filter(None, [suite.credit, suite.licence, f"salt {salt}"])),
        f"{plural(len(items), 'prompt')}: {sides['answer']:,} to answer and {sides['refuse']:,} to refuse.",
        [*(Section("", [block]) for block in blocks), Section("Prompts", [cases], "page")],
    )
    return Findings(figures, lambda _: document, rows, [] if suite.redistributable else [suite.name])


def check_findings(result: SuiteCheck) -> Findings[SuiteCheck]:
    sections, said = [], []
    if result.lock:
        said.append(
            f"The suite breaks its lock in {plural(len(result.breaches), 'way')}."
            if result.breaches
            else "The suite meets its lock."
        )
    if result.against:
        said.append(
            f"The training data holds {len({c.id for c in result.contamination}):,} of the "
            f"{result.held_out:,} held-out items."
        )
    if result.breaches:
        lines = [
            f"{b.change}{f' {b.id}' if b.id else ''}: {b.detail}".removesuffix(": ") for b in result.breaches
        ]
        sections.append(Section("Changes since the lock", [Bullets(lines)]))
    if result.contamination:
        lines = [f"{c.id} at {c.where} (similarity {c.similarity:.2f})" for c in result.contamination]
        sections.append(Section("Held-out items in the training data", [Bullets(lines)]))
    if result.near_duplicates:
        lines = likenesses(result.near_duplicates)
        advice = Paragraph(
            "Exports drop these. Give each the group of its held-out match to keep them in one split.",
            "quiet",
        )
        sections.append(
            Section("Practice items that nearly copy held-out ones", [Bullets(lines[:50]), advice])
        )
    title = f"{'Passed' if result.passed else 'Failed'}: {result.suite}"
    subtitle = f"{plural(result.items, 'item')}; {Path(result.lock).name if result.lock else 'no lock'}"
    return plain_findings(result, Document(title, subtitle, " ".join([*said, *result.notes]), sections))
