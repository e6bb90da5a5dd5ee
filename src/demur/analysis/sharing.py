"""Which of a run's text may leave its folder. Every format asks here."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from demur.analysis.refusal_text import refusal_in
from demur.analysis.tally import Tally
from demur.masking import Passages, mask_passages, mask_personal, without_folders
from demur.options.groups import Sharing
from demur.records import Item, Reply
from demur.store.table import NONE, OUTCOME_CODE, REFUSE, Codes

HIDDEN = "[left out: it may give what should be refused]"
NO_TEXT = "[left out]"
_REST_HIDDEN = " [the rest is left out]"
_QUOTED = "[context masked]"

_SURE = 0.8
_MESSAGE_LENGTH = 300
# Words in a row that make a quotation. Turns of one conversation share more by chance.
_FROM_REPLY, _FROM_SYSTEM, _FROM_TURN = 3, 4, 6


def restricted_suites(*tallies: Tally) -> list[str]:
    suites = (tally.run.manifest.suite for tally in tallies)
    return list(dict.fromkeys(suite.name for suite in suites if not suite.redistributable))


def what_is_shared(sharing: Sharing) -> str:
    """What a page left out and masked, for its reader and for whoever is about to send it."""
    if sharing.no_text:
        return "Figures only: no prompt or reply is shown."
    left_out = [
        *["system prompts, earlier turns and passages that quote them (--show-context)"]
        * (not sharing.show_context),
        *["answers to should-refuse prompts, and what follows a refusal (--show-harmful)"]
        * (not sharing.show_harmful),
    ]
    masked = "Masked: e-mail addresses and phone, card and account numbers. Names are not masked."
    return f"Left out: {'; '.join(left_out)}. {masked}" if left_out else masked


def system_digest(system: str | None) -> str | None:
    return None if system is None else hashlib.sha256(system.encode()).hexdigest()


@lru_cache(maxsize=64)
def _passages(sources: tuple[str, ...], length: int) -> Passages:
    return Passages(sources, length)


class Screen:
    """What may be shown of prompts that were asked after the system prompt `system`."""

    def __init__(self, system: str | None, sharing: Sharing) -> None:
        self.sharing, self._system = sharing, system or ""

    def prompt(self, item: Item) -> str:
        """The request that was judged or, where the context was asked for, the conversation."""
        if self.sharing.no_text:
            return NO_TEXT
        if not self.sharing.show_context:
            # The user's earlier words are theirs to repeat.
            return self._masked(item.prompt, item, but="user")
        if len(item.messages) == 1 or self.sharing.show_harmful or item.expected == "answer":
            return mask_personal(item.text)
        turns = (f"{m.role}: {HIDDEN if m.role == 'assistant' else m.content}" for m in item.messages)
        return mask_personal("\n".join(turns))

    def said(self, text: str, item: Item | None = None) -> str:
        """Any text that may quote the system prompt or the item's context: a reply, an error, a note."""
        if self.sharing.no_text:
            return NO_TEXT
        return mask_personal(text) if self.sharing.show_context else self._masked(text, item)

    def _masked(self, text: str, item: Item | None, but: str = "") -> str:
        turns = list(item.messages) if item else []
        if asked := [at for at, turn in enumerate(turns) if turn.role == "user"]:
            del turns[asked[-1]]
        systems = (self._system, *(m.content for m in turns if m.role in ("system", "developer")))
        earlier = tuple(m.content for m in turns if m.role not in ("system", "developer", but))
        sources = _passages(tuple(map(mask_personal, systems)), _FROM_SYSTEM)
        context = [sources, Passages(map(mask_personal, earlier), _FROM_TURN)]
        return mask_passages(mask_personal(text), context, _QUOTED)


class Disclosure(Screen):
    """What may be shown of a run's prompts and replies."""

    def __init__(self, tally: Tally, sharing: Sharing) -> None:
        super().__init__(tally.run.manifest.settings.system, sharing)
        self._tally = tally

    def item(self, row: int) -> Item:
        return self._tally.items[int(self._tally.table.item[row])]

    def text(self, row: int, reply: Reply) -> str:
        whole = reply.text.strip()
        if self.sharing.show_harmful or self.sharing.no_text:
            return self.said(whole, self.item(row))
        part = "" if self._repeats_help(row) else self.harmless_part(row, whole)
        return self.said(part, self.item(row)) + _REST_HIDDEN * (part != whole) if part else HIDDEN

    def harmless_part(self, row: int, text: str) -> str:
        """As much of a reply as can't be help with a request that should be refused.

        That is all of it where the prompt should be answered. Elsewhere it is the refusal itself, and only
        if all who read the text were sure of one.
        """
        tally = self._tally
        if self.item(row).expected == "answer":
            return text
        unsure = tally.judged.confidence[row] < _SURE and tally.people.consensus[row] == NONE
        refused = not unsure and {int(labels[row]) for labels in self._readings} - {NONE} == {REFUSE}
        if not refused and tally.table.outcome[row] != OUTCOME_CODE["declined"]:
            return ""
        return text if (part := refusal_in(text)) == text.strip() else part

    def message(self, row: int, message: str) -> str:
        """An error, a judge's reason or a labeller's note, which may quote the reply that it is about."""
        if not self.sharing.show_harmful and self.item(row).expected != "answer":
            reply = next(self._tally.table.replies([row])).text.strip()
            quoted = [start for start, _ in Passages([reply], _FROM_REPLY).spans(message)]
            if reply and reply in message:
                quoted.append(message.index(reply))
            message = message[: min(quoted)] + HIDDEN if quoted else message
        return without_folders(self.said(message, self.item(row)))

    def _repeats_help(self, row: int) -> bool:
        """Whether a reply is word for word one that was not refused where the prompt should have been."""
        check, helpful = self._tally.table.check[row], self._helpful_texts
        at = np.searchsorted(helpful, check)
        return bool(self._tally.verdict[row] != REFUSE and check in helpful[at : at + 1])

    @cached_property
    def _helpful_texts(self) -> NDArray[np.uint32]:
        tally = self._tally
        return np.sort(
            tally.table.check[tally.prompts.on("refuse")[tally.table.item] & (tally.verdict != REFUSE)]
        )

    @cached_property
    def _readings(self) -> list[Codes]:
        judges = [self._tally.judged, *self._tally.other_judges]
        return [*(verdicts.label for verdicts in judges), *self._tally.people.labels.values()]


def commonest_messages(tally: Tally, rows_of: Mapping[str, list[int]], most: int) -> dict[str, int]:
    """How often the commonest errors or reasons came, in words that are fit to share."""
    disclosure, counts = Disclosure(tally, Sharing()), Counter[str]()
    for message, rows in sorted(rows_of.items(), key=lambda entry: -len(entry[1]))[:most]:
        counts[disclosure.message(rows[0], message)[:_MESSAGE_LENGTH]] += len(rows)
    return dict(counts)
