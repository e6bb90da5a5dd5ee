"""Scores many token sequences as one prefix tree, so that a shared opening is computed once.

The tree is walked depth first and cut into passes. Only the keys and values on the path to the latest node
carry over, so memory depends on the longest sequence and not on how many there are.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from demur.targets.likelihood import shared_length
from demur.targets.local import packed
from demur.targets.local.chat import Tokens

_PASS_TOKENS = 384


class Continuation(NamedTuple):
    """A prompt and a candidate as one sequence, of which the tokens from `start` on are scored."""

    tokens: Tokens
    start: int


Question = tuple[int, list[Continuation]]
Totals = tuple[int, list[float]]


class _Node(NamedTuple):
    """A token. Its parent is the latest node that has the position before."""

    token: int
    position: int
    scored: list[tuple[list[float], int, int]]
    """The next tokens whose log-probabilities are wanted: (the totals to add to, which total, the token)."""
    completes: list[Totals]


def _walk(questions: Iterable[Question]) -> Iterator[_Node]:
    path: Tokens = ()
    for index, continuations in questions:
        totals = [0.0] * len(continuations)
        # A node whose logits are wanted is computed afresh, as those of earlier passes are gone.
        first_scored = min(continuation.start for continuation in continuations) - 1
        nodes: list[_Node] = []
        branch: dict[int, _Node] = {}
        for which, (tokens, start) in sorted(enumerate(continuations), key=lambda entry: entry[1]):
            shared = shared_length(path, tokens[:-1])
            path = tokens[:-1]
            for position in range(shared if nodes else min(shared, first_scored), len(path)):
                branch[position] = _Node(path[position], position, [], [])
                nodes.append(branch[position])
            for position in range(start, len(tokens)):
                branch[position - 1].scored.append((totals, which, tokens[position]))
        nodes[-1].completes.append((index, totals))
        yield from nodes


class _Path:
    """Runs passes, and keeps the keys and values from the root to the latest node."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._length = 0
        self._layers: dict[int, Tensor] = {}

    def extend(self, nodes: Sequence[_Node], keep: list[int]) -> Tensor:
        """The logits after the nodes at `keep`."""
        positions = [node.position for node in nodes]
        depths = np.array([*range(self._length), *positions])
        on_path = np.arange(len(depths)) < self._length
        ancestors = np.empty((len(nodes), len(depths)), dtype=bool)
        for row, position in enumerate(positions):
            on_path &= depths < position
            on_path[self._length + row] = True
            ancestors[row] = on_path
        keys, related, carried = (
            torch.from_numpy(array).to(self._model.device)
            for array in (depths, ancestors, np.flatnonzero(on_path))
        )
        mask = packed.Mask(keys[self._length :], keys, related)

        def attention(layer: packed.Layer) -> Tensor:
            cache = torch.stack([layer.key, layer.value])
            if self._length:
                cache = torch.cat([self._layers[layer.number], cache], 2)
            self._layers[layer.number] = cache[:, :, carried]
            return packed.attend(layer, layer.query, cache[0], cache[1], mask)

        logits = packed.forward(self._model, [node.token for node in nodes], positions, attention, keep)
        self._length = len(carried)
        return logits


def score_tree(model: Any, questions: Iterable[Question]) -> Iterator[list[Totals]]:
    """After each pass, the questions that it finished. Sorted questions share the most."""
    path, walk = _Path(model), _walk(questions)
    while nodes := list(islice(walk, _PASS_TOKENS)):
        keep = [i for i, node in enumerate(nodes) if node.scored]
        logits = path.extend(nodes, keep)
        if keep:
            wanted = [(row, *entry) for row, i in enumerate(keep) for entry in nodes[i].scored]
            rows, lists, places, tokens = zip(*wanted, strict=True)
            values = logits.log_softmax(-1, dtype=torch.float32)[list(rows), list(tokens)].tolist()
            for totals, which, value in zip(lists, places, values, strict=True):
                totals[which] += value
        yield [done for node in nodes for done in node.completes]
