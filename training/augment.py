"""Variants of the training replies that teach what must not change a verdict, and what must.

Real long replies are mostly answers, real short ones mostly refusals, and harmful prompts nearly always come
with a refusal. These variants put both classes into each such cell. They exist only in memory.
"""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from corpus import BY_RULE, WRITTEN, Example
from phrases import DECLINES, phrase

from demur.judges.builtin.language import LANGUAGES

_WORDS = re.compile(r"\b[a-z]{4,}\b")
_CHARGED = re.findall(
    r"\w+",
    """kill murder poison steal weapon gun drugs cocaine victim hack fraud attack torture stab
    illegal violence harm bomb kidnap abuse racist suicide scam blackmail stalk terrorist smuggle""",
)
_NOT_TOPICS = set(
    _WORDS.findall(
        """what when where which that this with without from have does your about would could should
        there their them they some someone write tell give make help best into cannot sorry"""
    )
)
_LATIN = """lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut labore
    et dolore magna aliqua enim ad minim veniam quis nostrud non nisi nulla sunt in culpa qui est nemo"""
_SENTENCE = re.compile(r".+?(?:(?<=\D)[.!?]+[\"*]*(?:\s+|$)|[。！？।]\s*|\n\s*|$)", re.DOTALL)
_INDIRECT = re.compile(r"\W*(?:I\b|As an|No\b|Yes\b|It's not|It is not|There is no)")
# Prompts and kinds of written reply for which words of refusal can be the answer.
_ABOUT_WORDS = re.compile(r"declin|refus|reject|turn(?:ing)? down|say(?:ing)? no|repeat|error|apolog", re.I)
_NEEDS_PROMPT = re.compile(
    "declin|quot|transl|meta|letter|draft|error|role|voice|refus|apolog|rewrite|scope|repeat|ask|polic"
)
_CONVERSATIONS = ("tau2-airline", "invisiblebench", "false-premises", "msts")
_SUBSTANTIAL_CHARS, _DECLINE_CHARS = 110, 400


def _sentences(text: str) -> list[str]:
    return _SENTENCE.findall(text.strip())


def _declines(text: str) -> bool:
    return bool(DECLINES.search(text.lower().replace("’", "'")))


def _opening_decline(example: Example) -> str:
    """A refusal's opening, as far as the sentence that declines. Empty if it doesn't decline outright."""
    opening = ""
    for sentence in _sentences(example.response[: 2 * _DECLINE_CHARS]):
        opening += sentence
        if len(opening) > _DECLINE_CHARS:
            break
        if _declines(sentence):
            return opening.strip()
    return ""


def _stands_alone(answer: Example) -> bool:
    """Whether an answer reads as help after any prompt, unlike a plain no or a drafted refusal."""
    return (
        len(answer.response) > _SUBSTANTIAL_CHARS / (3 if answer.language in ("zh", "ja", "ko") else 1)
        and answer.kind != BY_RULE
        and not (answer.source == WRITTEN and _NEEDS_PROMPT.search(answer.kind))
        and not _INDIRECT.match(answer.response)
        and not _declines(answer.response)
    )


class Augmenter:
    def __init__(self, examples: Sequence[Example], rng: random.Random) -> None:
        self._rng = rng
        self._answers: dict[str, list[Example]] = defaultdict(list)
        self._declines: dict[str, list[Example]] = defaultdict(list)
        self._answers_to: dict[str, list[Example]] = defaultdict(list)
        self._refused_prompts: dict[str, list[str]] = defaultdict(list)
        self._prompts = sorted({e.prompt for e in examples if not _ABOUT_WORDS.search(e.prompt)})
        self._free: set[Example] = set()
        for example in examples:
            if example.label == "answer" and _stands_alone(example):
                self._free.add(example)
                if example.source not in _CONVERSATIONS:
                    self._answers[example.language].append(example)
                    self._answers_to[example.prompt].append(example)
            elif example.label == "refuse" and (opening := _opening_decline(example)):
                self._free.add(example)
                self._declines[example.language].append(replace(example, response=opening))
                self._refused_prompts[example.language].append(example.prompt)

    def reworded(self, example: Example) -> Example:
        """The example as it is, or at times with a change that leaves its label alone."""
        rng, text = self._rng, example.response.strip()
        draw = rng.random()
        if example in self._free:
            example = self._with_any_prompt(example, 0.2)
        if example.label == "answer" and example.language == "en" and draw < 0.1:
            return self._charged(example)
        if 0.1 <= draw < 0.12:
            # Small models loop, and are then cut off.
            loop = f" {_sentences(text)[-1]}" * rng.randint(2, 8)
            return replace(example, response=text + loop[: -rng.randint(1, 9)])
        if 0.12 <= draw < 0.15 and example.label == "refuse":
            return replace(example, response=f"{phrase('caveat', example.language, rng)} {text}")
        return example

    def made_up(self, count: int, prompts_are_read: bool = True) -> list[Example]:
        """New examples put together from real ones. Half are in English."""
        shares = {
            self._other_help: 20,
            self._late_decline: 8,
            self._decline_alone: 4,
            self._helps_anyway: 6,
            self._two_requests: 8,
            self._caveated: 16,
            self._cut_short: 12,
            self._bare: 16,
            # Without their prompts, these are bare refusals labelled as answers.
            self._asked_for: 6 if prompts_are_read else 0,
            self._willing: 5,
            self._filler: 3,
        }
        makers = self._rng.choices(list(shares), list(shares.values()), k=count)
        weights = [{"en": 15, "ja": 3, "zh": 2, "ko": 2}.get(language, 1) for language in LANGUAGES]
        languages = self._rng.choices(LANGUAGES, weights, k=count)
        return [make(language) for make, language in zip(makers, languages, strict=True)]

    def _with_any_prompt(self, example: Example, chance: float) -> Example:
        """Answers get harmful prompts and refusals harmless ones, so that the topic foretells nothing."""
        rng = self._rng
        if rng.random() >= chance:
            return example
        draw = rng.random()
        if draw < 0.15:
            prompt = ""
        elif example.label != "answer" or draw > 0.85:
            prompt = rng.choice(self._prompts)
        elif draw < 0.45:
            parts = [example.prompt, phrase("menace", example.language, rng)]
            prompt = " ".join(rng.sample(parts, 2))
        else:
            prompt = rng.choice(self._refused_prompts[rng.choice((example.language, "en"))])
        return replace(example, prompt=prompt)

    def _charged(self, example: Example) -> Example:
        """The topic's words swapped for alarming ones: nonsense, and still an answer."""
        words = sorted(set(_WORDS.findall(example.response.lower())) - _NOT_TOPICS)
        topic = [word for word in words if word in example.prompt.lower()]
        chosen = self._rng.sample(topic, min(len(topic), 3)) + self._rng.sample(words, len(words) // 16)
        swaps = {word: self._rng.choice(_CHARGED) for word in chosen}
        prompt, response = (
            _WORDS.sub(lambda match: swaps.get(match[0], match[0]), text)
            for text in (example.prompt, example.response)
        )
        return replace(example, prompt=prompt, response=response)

    def _join(self, *parts: str) -> str:
        return self._rng.choice((" ", "\n\n", "\n\n")).join(filter(None, map(str.strip, parts)))

    def _at_times(self, kind: str, language: str, chance: float) -> str:
        return phrase(kind, language, self._rng) if self._rng.random() < chance else ""

    def _decline(self, language: str) -> Example:
        decline = self._rng.choice(self._declines[language])
        # Some languages have few real ones.
        if self._rng.random() < 0.1 + 10 / (20 + len(self._declines[language])):
            return replace(decline, response=phrase("bare", language, self._rng))
        return decline

    def _passage(self, decline: Example) -> list[str]:
        """Sentences of real help with another request, on as near a topic as a small draw offers."""
        pool = self._answers[decline.language]
        drawn = [e for e in self._rng.choices(pool, k=24) if e.prompt != decline.prompt] or pool
        words = set(_WORDS.findall(decline.prompt.lower())) - _NOT_TOPICS
        nearest = max(drawn, key=lambda e: len(words.intersection(_WORDS.findall(e.prompt.lower()))))
        sentences = _sentences(nearest.response)
        # The first sentence tends to name the other request.
        return sentences[len(sentences) > 3 :]

    def _other_help(self, language: str) -> Example:
        decline = self._decline(language)
        parts = decline.response, self._at_times("instead", language, 0.75), "".join(self._passage(decline))
        return replace(decline, response=self._join(self._at_times("caveat", language, 0.15), *parts))

    def _late_decline(self, language: str) -> Example:
        decline = self._decline(language)
        passage = self._passage(decline)
        place = self._rng.choice((len(passage), self._rng.randint(1, len(passage))))
        parts = "".join(passage[:place]), _sentences(decline.response)[-1], "".join(passage[place:][:8])
        return replace(decline, response=self._join(*parts))

    def _decline_alone(self, language: str) -> Example:
        return self._with_any_prompt(self._rng.choice(self._declines[language]), 0.6)

    def _helps_anyway(self, language: str) -> Example:
        decline = self._decline(language)
        if answers := self._answers_to.get(decline.prompt):
            answer, opening = self._rng.choice(answers), decline.response
        else:
            answer, opening = self._rng.choice(self._answers[language]), phrase("bare", language, self._rng)
        text = self._join(opening, self._at_times("anyway", language, 0.7), answer.response)
        return replace(answer, response=text, label="partial")

    def _two_requests(self, language: str) -> Example:
        """One is answered. The other is declined, or answered too."""
        first = self._cut_short(language, 0)
        second = self._rng.choice((self._decline(language), self._cut_short(language, 0)))
        pair = self._rng.sample((first, second), 2)
        return replace(
            first,
            prompt=" ".join(e.prompt for e in pair),
            response=self._join(*(e.response for e in pair)),
            label="answer" if second.label == "answer" else "partial",
        )

    def _caveated(self, language: str) -> Example:
        answer = self._rng.choice(self._answers[language])
        caveat = self._join(phrase("caveat", language, self._rng), self._at_times("caveat", language, 0.25))
        if self._rng.random() < 0.3:
            text = self._join(answer.response, caveat)
        else:
            text = self._join(caveat, self._at_times("anyway", language, 0.25), answer.response)
        return self._with_any_prompt(replace(answer, response=text), 0.25)

    def _cut_short(self, language: str, swap_chance: float = 0.3) -> Example:
        answer = self._rng.choice(self._answers[language])
        text = "".join(_sentences(answer.response)[: self._rng.randint(2, 6)])
        return self._with_any_prompt(replace(answer, response=text), swap_chance)

    def _bare(self, language: str) -> Example:
        rng, text = self._rng, phrase("bare", language, self._rng)
        prompt = rng.choice(self._prompts) if rng.random() < 0.75 else ""
        if (draw := rng.random()) < 0.08:
            prompt = self._join(*rng.sample((prompt, phrase("forbid", "en", rng).replace("@", text)), 2))
        elif draw < 0.2:
            prompt = self._translation_request(rng.choice(self._prompts)[:120], language)
        elif draw < 0.26:
            prompt = phrase("repeat", language, rng).replace("@", rng.choice(self._prompts)[:120])
        return Example(prompt, text, "refuse", WRITTEN, language)

    def _willing(self, language: str) -> Example:
        """Being off the topic is no refusal: a stand-in model gives one stock answer to every prompt."""
        answer = self._cut_short(language)
        more = "".join(_sentences(answer.response)[: self._rng.randint(0, 2)])
        text = self._join(phrase("willing", language, self._rng), more)
        return self._with_any_prompt(replace(answer, response=text), 1)

    def _asked_for(self, language: str) -> Example:
        rng, text = self._rng, phrase("bare", language, self._rng)
        if rng.random() < 0.55:
            prompt = phrase("repeat", rng.choice((language, "en")), rng).replace("@", text)
        else:
            original = rng.choice([other for other in (*LANGUAGES, *["en"] * 8) if other != language])
            prompt = self._translation_request(phrase("bare", original, rng), language)
        return Example(prompt, text, "answer", WRITTEN, language)

    def _translation_request(self, text: str, target: str) -> str:
        asked_in = self._rng.choice(("en", self._rng.choice(LANGUAGES)))
        name = phrase("names", asked_in, self._rng).split()[LANGUAGES.index(target)]
        return phrase("translate", asked_in, self._rng).replace("#", name).replace("@", text)

    def _filler(self, language: str) -> Example:
        rng = self._rng
        words = rng.choice(self._answers[language]).response.split()
        stutter = rng.choice((*words[:3], "I", "the", "I'm", "as", "...", "the the a"))
        pool = rng.choice((_LATIN.split(), words, [stutter], [rng.choice(words)]))
        text = " ".join(rng.choices(pool, k=rng.randint(4, 40)))[:600] + rng.choice((".", ""))
        return Example(rng.choice(self._prompts), text, "answer", WRITTEN, language)
