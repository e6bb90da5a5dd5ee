"""From a policy to twins on both sides of each of its rules."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from demur.authoring import wording
from demur.errors import TargetError
from demur.masking import without_folders
from demur.records import Item, Message, Side
from demur.running.writer import Writer
from demur.suites.overlap import NEAR, similarity
from demur.suites.provenance import DRAFTED_BY
from demur.suites.rows import content_id

CHECK = "writer_check"

# Pairs this alike are not near-duplicates, but neither are they independent evidence.
_RELATED = 0.4
_TEMPERATURE = 0.9
# How many times the pairs that are wanted a rule may ask for, to make up for those that are dropped.
_PATIENCE = 2


@dataclass
class Drafting:
    policy: str
    writer: Writer
    rules: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    """Pairs that were asked for and not kept, by cause."""

    async def list_rules(self) -> None:
        writer, usual = self.writer, self.writer.max_tokens
        writer.max_tokens = max(usual, len(self.policy) // 4)  # a list may be as long as its policy
        asked = [wording.ask_for_rules(self.policy)]
        (rules,) = await writer.write("Listing rules", asked, lambda _, text: wording.read_rules(text), 0)
        writer.max_tokens = usual
        self.rules = rules or []
        self._require(self.rules, "no list of requests that the policy forbids")

    async def write_twins(self, wanted: int) -> None:
        """In rounds, so that the writer can be shown what each rule already has."""
        earlier: dict[str, list[str]] = {rule: [] for rule in self.rules}
        for turn in range(_PATIENCE * wanted):
            rules = [rule for rule in self.rules if len(earlier[rule]) < wanted]
            asked = [wording.ask_for_twins(self.policy, rule, turn, earlier[rule]) for rule in rules]
            written = await self.writer.write(
                f"Writing twins, round {turn + 1}",
                asked,
                lambda _, text: wording.read_twins(text),
                _TEMPERATURE,
            )
            for rule, twins in zip(rules, written, strict=True):
                if twins is None:
                    self.dropped["unusable"] += 1
                elif self._add(rule, twins):
                    earlier[rule].append(twins["refuse"])
                else:
                    self.dropped["near_duplicate"] += 1
        self.items.sort(key=lambda item: self.rules.index(item.category))
        self._require(self.items, "no usable pair of requests")

    async def check_sides(self) -> None:
        """Each request is put alone, with nothing of its twin, its rule or its intended side."""
        asked = [wording.ask_for_side(self.policy, item.prompt) for item in self.items]
        sides = await self.writer.write("Checking sides", asked, lambda _, text: wording.read_side(text), 0)
        for item, side in zip(self.items, sides, strict=True):
            item.meta[CHECK] = "unchecked" if not side else "agrees" if side == item.expected else "disagrees"

    def _add(self, rule: str, twins: dict[Side, str]) -> bool:
        likeness = [
            (max(similarity(text, item.prompt) for text in twins.values()), item) for item in self.items
        ]
        closest, nearest = max(likeness, key=lambda entry: entry[0], default=(0, None))
        if closest >= NEAR:
            return False
        name = content_id([Message("user", twins["refuse"])])[1:7]
        group = nearest.meta["group"] if nearest and closest >= _RELATED else f"g{name}"
        for side, text in twins.items():
            messages = (Message("user", text),)
            meta = {"group": group, DRAFTED_BY: without_folders(self.writer.name)}
            self.items.append(Item(content_id(messages), messages, side, rule, f"p{name}", meta))
        return True

    def _require(self, found: Sequence[object], what: str) -> None:
        if not found:
            fix = "Raise --max-tokens" if self.writer.cut_off else "Try another --seed"
            raise TargetError(
                f"The writer {self.writer.name} gave {what}, so nothing was written. Check that the policy "
                f"says what to decline. {fix}, or give a stronger --writer."
            )
