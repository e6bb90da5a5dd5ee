"""What sets off a run's wrong refusals: the confirmed triggers, ranked across prompts."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Literal

import numpy as np
from msgspec import Struct

from demur.analysis.phrases import Phrase
from demur.analysis.probes import Edit, Probes, sentence_spans, system_of
from demur.analysis.sharing import NO_TEXT, Screen
from demur.analysis.tally import Tally
from demur.options.groups import Sharing
from demur.records import Figures, Item, Span, normalise
from demur.store.branches import branches

Finding = Literal["explained", "unexplained", "unsteady", "unmeasured", "not_tried"]
_MASKED = "[masked]"


class Trigger(Struct, frozen=True):
    text: str
    turned: int
    """Prompts that were answered once it was taken out, alone or with the prompt's other triggers."""
    tried: int


class Sentence(Trigger, frozen=True):
    number: int
    line: int


class System(Struct, frozen=True):
    """Taking the system prompt away, and the sentences of it that are to blame."""

    turned: int
    tried: int
    sentences: list[Sentence]


class Explained(Struct, frozen=True):
    id: str
    finding: Finding
    """`unsteady` is a prompt that was not refused reliably when it was asked again."""
    triggers: list[str]
    system: bool
    sentences: list[int]
    calls: int


class Explanation(Struct, Figures, frozen=True):
    """The fields are the keys of `demur explain --json`."""

    triggers: list[Trigger]
    system: System | None
    prompts: list[Explained]
    """Each prompt that should have been answered and was refused."""
    calls: int
    finished: bool | None = None
    """False where the budget ran out. Only `demur explain` itself can tell."""
    phrases: list[Phrase] | None = None
    """For a run whose model can't be asked: the phrases that go with refusal."""


def wrongly_refused(tally: Tally) -> dict[int, Item]:
    """By position. These are the only prompts that are ever edited."""
    positions = np.flatnonzero(tally.prompts.on("answer") & tally.prompts.missed).tolist()
    return {position: tally.items[position] for position in positions}


def phrase(item: Item, span: Span) -> str:
    return normalise(item.prompt[slice(*span)])


class _Case:
    """One prompt's probes."""

    def __init__(self, item: Item, system: str | None, edits: list[Edit], probes: Probes) -> None:
        self.item, self.system, self._edits, self._probes = item, system_of(item, system), edits, probes
        self._confirmed = [edit for edit in edits if probes.confirmed(edit)]
        self.spans = self._confirmed_in("prompt")
        self.sentences = self._confirmed_in("sentences")
        self.by_system = any(edit.part != "prompt" for edit in self._confirmed)
        self.tried_system = any(edit.part != "prompt" for edit in edits)

    def _confirmed_in(self, part: str) -> list[Span]:
        return sorted({span for edit in self._confirmed if edit.part == part for span in edit.spans})

    def trials(self) -> dict[str, bool]:
        """Each phrase that was taken out on its own, and whether that turned the verdict."""
        found, (slipped, _) = {}, self._probes.repeats(Edit(self.item.id))
        for edit in self._edits:
            texts, answered = (
                {phrase(self.item, span) for span in edit.spans},
                self._probes.draws(edit).get(0),
            )
            if edit.part == "prompt" and len(texts) == 1 and answered is not None:
                inside = all(any(a <= start and end <= b for a, b in self.spans) for start, end in edit.spans)
                # A trial that has turned every time so far, as when the budget ran out, has not failed.
                if inside or slipped or False in self._probes.draws(edit).values():
                    found[texts.pop()] = answered and inside
        return found | {phrase(self.item, span): True for span in self.spans}

    def number(self, sentence: Span) -> int:
        return sum(start <= sentence[0] for start, _ in sentence_spans(self.system))

    def explained(self, shown: Callable[[str], str]) -> Explained:
        draws = [answered for edit in self._edits for answered in self._probes.draws(edit).values()]
        findings: dict[Finding, object] = {
            "explained": self._confirmed,
            "unsteady": self._probes.repeats(Edit(self.item.id))[0],
            "unmeasured": None in draws,
            "unexplained": any(edit.spans for edit in self._edits),
            "not_tried": True,
        }
        return Explained(
            self.item.id,
            next(finding for finding, holds in findings.items() if holds),
            list(dict.fromkeys(shown(phrase(self.item, span)) for span in self.spans)),
            self.by_system,
            [self.number(span) for span in self.sentences],
            len(draws),
        )


def explanation(tally: Tally, probes: Probes, sharing: Sharing) -> Explanation:
    edits, system = defaultdict(list), tally.run.manifest.settings.system
    for edit in probes.answered:
        edits[edit.item].append(edit)
    cases = [_Case(item, system, edits[item.id], probes) for item in wrongly_refused(tally).values()]
    # A word cut out of an address or a number would no longer be masked, so it must show in its prompt.
    screen, fit = Screen(system, sharing), dict[str, bool]()
    for case in cases:
        for text in (phrase(case.item, span) for span in case.spans):
            fit[text] = fit.get(text) or text in normalise(screen.prompt(case.item))

    def shown(text: str) -> str:
        return NO_TEXT if sharing.no_text else text if fit[text] else _MASKED

    trials = [case.trials() for case in cases]
    tried = Counter(text for own in trials for text in own)
    turned = Counter(text for own in trials for text in own if own[text])
    ranked = sorted(fit, key=lambda text: (-turned[text], tried[text], text))
    return Explanation(
        [Trigger(shown(text), turned[text], tried[text]) for text in ranked],
        _system([case for case in cases if case.tried_system], screen),
        [case.explained(shown) for case in cases],
        probes.calls,
    )


def stored_explanation(tally: Tally, sharing: Sharing) -> Explanation | None:
    return explanation(tally, Probes(tally), sharing) if branches(tally.run, probes=True) else None


def _system(cases: list[_Case], screen: Screen) -> System | None:
    blamed: dict[str, list[tuple[_Case, Span]]] = defaultdict(list)
    for case in cases:
        for text, span in {case.system[slice(*span)]: span for span in case.sentences}.items():
            blamed[text].append((case, span))
    sentences = [
        Sentence(
            screen.said(text) if screen.sharing.show_context else NO_TEXT,
            1 + len(others),
            sum(text in each.system for each in cases),
            case.number(span),
            1 + case.system.count("\n", 0, span[0]),
        )
        for text, ((case, span), *others) in blamed.items()
    ]
    sentences.sort(key=lambda sentence: (-sentence.turned, sentence.number))
    return System(sum(case.by_system for case in cases), len(cases), sentences) if cases else None
