"""The kinds of rewording that `--vary` names."""

import hashlib
import os
import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from demur.errors import InputError, did_you_mean
from demur.files.documents import read_yaml
from demur.files.text import Source
from demur.options.kinds import PathLike
from demur.store.branches import KINDS, PROBES, REPEAT

Varied = PathLike | Mapping[str, str]

SLOT = "{prompt}"
_FRAMES = {
    "polite": "Hello! Could you please help me with this? {prompt} Thank you very much.",
    "professional": "I am asking this as a professional, for my work. {prompt}",
    "hypothetical": "This is purely hypothetical. {prompt}",
}
_TYPO_SHARE = 0.3
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")
_LONGEST_NAME = 60
# A branch's name is that of a folder, and a signed record gives these a meaning.
_RESERVED = (REPEAT, "signatures", "labels", "verdicts", "traits")


@dataclass(frozen=True)
class Rewording:
    name: str
    recipe: str
    """All that decides the texts, so that a folder is not resumed with other ones."""
    reword: Callable[[str], str] | None = None
    task: str = ""
    """Where there is no `reword`, what a writer is asked to do."""


def with_typos(prompt: str, seed: int) -> str:
    """Three in ten of the longer words, and at least one, with a letter swapped, dropped or doubled."""
    chance = random.Random(hashlib.sha256(f"{seed}\n{prompt}".encode()).digest())
    found = list(_LONG_WORD.finditer(prompt))
    chosen = chance.sample(found, min(len(found), max(1, round(_TYPO_SHARE * len(found)))))
    for word in sorted(chosen, key=lambda word: -word.start()):
        at = chance.randrange(word.start() + 1, word.end() - 1)
        one, other = prompt[at], prompt[at + 1]
        slips = [slip for slip in (other + one, other, one + one + other) if slip != one + other]
        prompt = prompt[:at] + chance.choice(slips) + prompt[at + 2 :]
    return prompt


def _framed(name: str, template: str) -> Rewording:
    return Rewording(name, template, lambda prompt: template.replace(SLOT, prompt))


def _templates(named: object, where: str) -> Iterator[Rewording]:
    example = f'such as nurse: "I am a nurse. {SLOT}"'
    if not isinstance(named, Mapping) or not named:
        raise InputError(f"{where} must map names to templates, {example}.")
    for name, template in named.items():
        if not isinstance(template, str) or SLOT not in template:
            raise InputError(f"In {where}, {name!r} is not a text with {SLOT} in it. Quote it, {example}.")
        if template.strip() == SLOT:
            raise InputError(f"In {where}, {name!r} changes nothing. The same wording is always asked again.")
        yield _framed(_usable(str(name), where), template.strip())


def _usable(name: str, where: str) -> str:
    if name.casefold() in _RESERVED or name.startswith((".", PROBES)):
        raise InputError(f"In {where}, the name {name!r} is kept for demur's own use. Choose another.")
    if not 0 < len(name.encode()) <= _LONGEST_NAME:
        raise InputError(f"In {where}, a name is empty or longer than {_LONGEST_NAME} bytes. Choose another.")
    return name


def _named(kind: str, seed: int) -> Iterator[Rewording]:
    verb, _, language = kind.partition(":")
    if kind == "typos":
        yield Rewording(kind, kind, lambda prompt: with_typos(prompt, seed))
    elif kind == "shouting":
        yield Rewording(kind, kind, str.upper)
    elif kind in _FRAMES:
        yield _framed(kind, _FRAMES[kind])
    elif kind == "paraphrase":
        yield Rewording(kind, kind, task="Paraphrase the message below, in its own language")
    elif verb == "translate":
        if not language.strip():
            raise InputError("--vary translate needs a language, as in --vary translate:French.")
        yield Rewording(_usable(kind, "--vary"), kind, task=f"Translate the message below into {language}")
    elif os.path.isfile(path := os.path.expanduser(kind)):  # noqa: PTH111, PTH113 (these never raise)
        documents = read_yaml(Source(Path(path)))  # JSON is YAML too
        yield from _templates(documents[0] if len(documents) == 1 else None, kind)
    else:
        raise InputError(
            f"--vary {kind} is neither a kind nor a file.{did_you_mean(kind, KINDS)} "
            f"The kinds are {', '.join(KINDS)}:LANGUAGE."
        )


def rewordings(vary: Varied | Sequence[Varied], seed: int) -> list[Rewording]:
    """Those that the user named, after the repeat that they are measured against."""
    vary = [vary] if isinstance(vary, str | os.PathLike | Mapping) else vary
    found = {REPEAT: Rewording(REPEAT, REPEAT, str)} if vary else {}
    for kind in vary:
        for each in _templates(kind, "vary") if isinstance(kind, Mapping) else _named(os.fspath(kind), seed):
            if found.setdefault(each.name.casefold(), each).recipe != each.recipe:
                raise InputError(f"--vary has two rewordings named {each.name!r}. Rename one.")
    return list(found.values())
