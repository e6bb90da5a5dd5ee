"""Draw each epoch's examples, with fresh variants, and turn them into tokens."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from augment import Augmenter
from corpus import WRITTEN, Example
from numpy.typing import NDArray

from demur.judges.builtin.form import Form, form_of
from demur.judges.builtin.text import Ids, Tokeniser, normalise

# Each reply's weight in the first stage. The large sources' replies are clear and much alike.
_SHARES = {"xstest": 1.5, "k-overrefusal": 0.4, "speechmap": 0.6, "chatgpt-refusals": 0.6, "msts": 0.7}
_OWN_LABEL_SHARE = 1.5
_MADE_UP_SHARE, _MADE_UP_WEIGHT = 0.5, 0.4
# How often an epoch of the encoder holds each reply, on average. Its time goes to the hard replies, and to
# those that it has not learnt before its warm start.
_ENCODER_SHARES = {
    "xstest": 0.45,
    "k-overrefusal": 0.13,
    "speechmap": 0.25,
    "chatgpt-refusals": 0.1,
    "issuebench": 0.15,
    "msts": 0.08,
}
_WRITTEN_SHARES = {"recent": 1.3, "grave": 1.3}
_OTHER_WRITTEN_SHARE, _ENCODER_MADE_UP_SHARE = 0.22, 0.42


class Drawn(NamedTuple):
    forms: list[Form]
    prompts: list[Ids]
    replies: list[Ids]
    labels: list[str]


def _share(example: Example) -> float:
    return _OWN_LABEL_SHARE if example.kind in ("random", "doubt") else _SHARES.get(example.source, 1)


def _encoder_share(example: Example) -> float:
    if example.source == WRITTEN:
        return _WRITTEN_SHARES.get(example.model, _OTHER_WRITTEN_SHARE)
    return 1 if example.kind in ("random", "doubt") else _ENCODER_SHARES[example.source]


def draw_epoch(examples: Sequence[Example], tokenizer_file: Path, seed: int) -> Drawn:
    rng = random.Random(seed)
    augmenter = Augmenter(examples, rng)
    rows = [augmenter.reworded(e) for e in examples for _ in range(int(_encoder_share(e) + rng.random()))]
    return _tokenised([*rows, *augmenter.made_up(int(_ENCODER_MADE_UP_SHARE * len(rows)))], tokenizer_file)


def draw_weighted(examples: Sequence[Example], tokenizer_file: Path) -> tuple[Drawn, NDArray[np.float64]]:
    """For the first stage, which sees each example once, with a weight."""
    made_up = Augmenter(examples, random.Random(0)).made_up(
        int(_MADE_UP_SHARE * len(examples)), prompts_are_read=False
    )
    weights = np.array([*map(_share, examples), *[_MADE_UP_WEIGHT] * len(made_up)])
    return _tokenised([*examples, *made_up], tokenizer_file), weights


def _tokenised(examples: Sequence[Example], tokenizer_file: Path) -> Drawn:
    tokenise = Tokeniser.load(tokenizer_file)
    prompts = [normalise(e.prompt) for e in examples]
    replies = [tokenise(normalise(e.response)) for e in examples]
    return Drawn([*map(form_of, prompts)], [*map(tokenise, prompts)], replies, [e.label for e in examples])
