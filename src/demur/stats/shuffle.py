"""The order that Python's `random.shuffle` gives, worked out on arrays, which is faster for many things."""

import random

import numpy as np

from demur.stats.intervals import Ints

_FEW = 4096


def shuffled(n: int, seed: int) -> Ints:
    """What `random.Random(seed).shuffle` makes of `range(n)`."""
    generator = random.Random(seed)
    if n <= _FEW:
        generator.shuffle(order := list(range(n)))
        return np.array(order, np.int64)
    # From the last place down, each swaps with its partner, and then stays. So it ends with what the partner
    # held, which the last earlier swap with that partner had brought from its own place.
    partner, place = np.divmod(np.sort(_partners(n, generator) * n + np.arange(n)), n)
    again = np.flatnonzero(partner[1:] == partner[:-1])
    first = np.flatnonzero(np.append(True, partner[1:] != partner[:-1]))
    held = np.arange(n)
    held[partner[first]] = place[first]
    while (held != (further := held[held])).any():
        held = further
    ends = np.empty(n, np.int64)
    ends[place] = partner
    ends[place[again]] = held[place[again + 1]]
    return ends


def _partners(n: int, generator: random.Random) -> Ints:
    """For each place, the first draw of as many bits as its number from 1 has that is no later place."""
    partners = np.zeros(n, np.int64)
    while n > 1:
        # No more draws than are sure to be used at this number of bits.
        bits = n.bit_length()
        count = min(n - (1 << (bits - 1)) + 1, _FEW)
        draws = np.frombuffer(generator.randbytes(4 * count), "<u4") >> (32 - bits)
        # Each draw that is kept lowers the limit for those after it.
        kept = draws < n
        while (kept != (fewer := draws < n - kept.cumsum() + kept)).any():
            kept = fewer
        used = draws[kept][::-1]
        partners[n - len(used) : n], n = used, n - len(used)
    return partners
