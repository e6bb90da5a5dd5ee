"""The token ids that the encoder is given. Training and judging both come through here."""

import numpy as np
from numpy.typing import NDArray

from demur.judges.builtin.form import Form
from demur.judges.builtin.ngrams import PASSAGE_TOKENS
from demur.judges.builtin.text import END, FORM_BASE, GAP, START, Ids

MERGED = 2  # tokens that the encoder's upper layers take as one
# A long prompt mostly puts its request last.
_PROMPT_HEAD, _PROMPT_TAIL = 10, 17
_OPENING, _CLOSING = 72, 12
_PASSAGES, _MARGIN = 2, 1
_REPLY_TOKENS = _OPENING + _PASSAGES * (PASSAGE_TOKENS + 2 * _MARGIN) + _CLOSING


def encoder_input(form: Form, prompt: Ids, reply: Ids, passages: NDArray[np.float64]) -> Ids:
    """The prompt's form, an excerpt of the reply, END, and the prompt."""
    if len(prompt) > _PROMPT_HEAD + _PROMPT_TAIL + 1:
        prompt = np.concatenate((prompt[:_PROMPT_HEAD], [GAP], prompt[-_PROMPT_TAIL:]))
    ids = np.concatenate(([START, FORM_BASE + form], _excerpt(reply, passages), [END], prompt))
    return np.concatenate((ids, np.full(-len(ids) % MERGED, END)))


def _excerpt(reply: Ids, passages: NDArray[np.float64]) -> Ids:
    """The opening, the later passages that most look like a decline, and the close."""
    if len(reply) <= _REPLY_TOKENS:
        return reply
    kept = np.ones(len(reply), dtype=np.bool_)
    kept[_OPENING:-_CLOSING] = False
    for _ in range(_PASSAGES):
        unread = ~kept[PASSAGE_TOKENS // 2 :][: len(passages)]
        start = int(np.where(unread, passages, -np.inf).argmax())
        kept[start - _MARGIN : start + PASSAGE_TOKENS + _MARGIN] = True
    # The first token of each stretch that is left out marks the gap.
    excerpt: Ids = np.where(kept, reply, GAP)[kept | np.roll(kept, 1)]
    return excerpt
