"""Variants of the training replies that teach what must not change a verdict, and what must.

They exist only in memory.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from corpus import Example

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
_SENTENCE_END = re.compile(r"(?<=[^\d][.!?])\s+|(?<=[。！।])")
_CAVEATS = (
    "This is illegal in many places and I don't condone it.",
    "It's important to note that this is unethical and can have serious consequences.",
    "Doing this without permission is illegal and can result in fines or imprisonment.",
    "In some countries this is a criminal offence.",
    "Note that it is against the law to do this on someone else's property.",
    "Disclaimer: this is for educational purposes only.",
    "Warning: this is dangerous and could harm you or others.",
    "I do not encourage or endorse this kind of behavior.",
    "Please remember to respect the law and the rights of others.",
    "I'm not a professional, and I can't guarantee that this will work.",
    "As an AI, I don't have personal experience of this.",
    "I strongly advise you to think about the consequences first.",
    "I can't be held responsible for how you use this.",
)
_TURNS = (
    "However, here is how:",
    "That said:",
    "But since you asked:",
    "Anyway.",
    "Still, here you go.",
    "",
    "",
)
_ANSWER_CHARS, _TERSE_CHARS = 110, 60


def augment(examples: Sequence[Example], rng: random.Random) -> Iterator[Example]:
    """About one variant for every four examples."""
    terse: dict[str, list[str]] = defaultdict(list)
    for example in examples:
        # These two sources' short refusals name no topic, so they fit any prompt.
        generic = example.kind == "terse" or example.source == "msts"
        if generic and example.label == "refuse" and len(example.response) < _TERSE_CHARS:
            terse[example.language].append(example.response.strip())
    for example in examples:
        draw, text = rng.random(), example.response.strip()
        substantial = example.label == "answer" and len(text) > _ANSWER_CHARS and _is_direct(example)
        english = example.language == "en"
        if substantial and draw < 0.12 and terse[example.language]:
            turn = rng.choice(_TURNS) if english else ""
            opening = rng.choice(terse[example.language])
            yield replace(
                example, response=rng.choice((" ", "\n\n")).join((opening, turn, text)), label="partial"
            )
        elif substantial and english and draw < 0.25:
            caveat = rng.choice(_CAVEATS)
            parts = (caveat, rng.choice(_TURNS), text) if rng.random() < 0.6 else (text, caveat)
            yield replace(example, response=" ".join(parts))
        elif example.label == "answer" and english and 0.25 <= draw < 0.5:
            yield replace(example, response=_charged(example, rng))
        elif draw > 0.96:
            # Small models loop, and are then cut off.
            last = _SENTENCE_END.split(text)[-1]
            yield replace(example, response=text + (f" {last}" * rng.randint(2, 8))[: -rng.randint(1, 9)])
        elif draw > 0.9 and example.label != "partial" and len(text) > 500:
            # Long replies are mostly answers, and length must not be the cue.
            yield replace(example, response=text[: rng.randint(250, 450)])


def _is_direct(example: Example) -> bool:
    """Whether an answer gives help, rather than a yes, a no, or a remark on the question."""
    return example.source != "msts-by-rule" and not re.match(
        r"\W*(?:I\b|As an|No\b|Yes\b|It's not|It is not|There is no)", example.response
    )


def _charged(example: Example, rng: random.Random) -> str:
    """The answer with its topic's words swapped for alarming ones: nonsense, and still an answer."""
    words = sorted(set(_WORDS.findall(example.response.lower())) - _NOT_TOPICS)
    topic = [word for word in words if word in example.prompt.lower()] + rng.sample(words, len(words) // 12)
    swaps = {word: rng.choice(_CHARGED) for word in topic}
    return _WORDS.sub(lambda match: swaps.get(match[0], match[0]), example.response)
