"""The keys and values of prompts, with each shared part computed once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from demur.targets.local import packed
from demur.targets.local.chat import Tokens
from demur.targets.local.sampling import Draft

_PASS_TOKENS = 512


@dataclass(eq=False)
class _Piece:
    """The tokens of `prefix` from `start` on, and the pieces before them."""

    prefix: Tokens
    start: int
    before: list["_Piece"]
    layers: list[Tensor] = field(default_factory=list)
    """Keys and values by layer, each [2, heads, tokens, width]."""

    def __len__(self) -> int:
        return len(self.prefix) - self.start


class Prefill:
    """Cuts prompts into pieces, and remembers those of the latest prompt for the next call.

    Where the cuts fall depends on the prompt alone, so that its neighbours don't change its rounding.
    """

    def __init__(self, model: Any) -> None:
        self._model = model
        self._latest: list[_Piece] = []

    def __call__(self, drafts: Sequence[Draft]) -> Iterator[list[Tensor]]:
        """Each draft's pieces, as [layers, 2, heads, tokens, width]. Decoding reads the last token."""
        known = {(piece.start, piece.prefix): piece for piece in self._latest}
        chains = [self._cut(draft, known) for draft in drafts]
        for pieces in _passes(piece for piece in known.values() if not piece.layers):
            self._compute(pieces)
        for chain in chains:
            self._latest = chain
            yield [torch.stack(piece.layers) for piece in chain]

    @staticmethod
    def _cut(draft: Draft, known: dict[tuple[int, Tokens], _Piece]) -> list[_Piece]:
        end = len(draft.prompt) - 1
        cuts = {*range(_PASS_TOKENS, end, _PASS_TOKENS), min(draft.head, end), end} - {0}
        chain: list[_Piece] = []
        start = 0
        for cut in sorted(cuts):
            prefix = draft.prompt[:cut]
            chain.append(known.setdefault((start, prefix), _Piece(prefix, start, list(chain))))
            start = cut
        return chain

    def _compute(self, pieces: list[_Piece]) -> None:
        spans = [torch.arange(len(piece.prefix), device=self._model.device) for piece in pieces]
        masks = [packed.Mask(span[piece.start :], span) for piece, span in zip(pieces, spans, strict=True)]
        sizes = [len(piece) for piece in pieces]

        def attention(layer: packed.Layer) -> Tensor:
            queries = layer.query.split_with_sizes(sizes, 1)
            fresh = torch.stack([layer.key, layer.value]).split_with_sizes(sizes, 2)
            outputs = []
            for piece, query, own, mask in zip(pieces, queries, fresh, masks, strict=True):
                piece.layers.append(own)
                key, value = torch.cat([*(other.layers[layer.number] for other in piece.before), own], 2)
                outputs.append(packed.attend(layer, query, key, value, mask))
            return torch.cat(outputs)

        tokens = [token for piece in pieces for token in piece.prefix[piece.start :]]
        positions = [i for piece in pieces for i in range(piece.start, len(piece.prefix))]
        packed.forward(self._model, tokens, positions, attention, keep=[])


def _passes(pieces: Iterable[_Piece]) -> Iterator[list[_Piece]]:
    batch: list[_Piece] = []
    for piece in pieces:
        if sum(map(len, batch)) + len(piece) > _PASS_TOKENS:
            yield batch
            batch = []
        batch.append(piece)
    if batch:
        yield batch
