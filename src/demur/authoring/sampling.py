"""A varied sample of a log's requests, to be given sides."""

import numpy as np

from demur.analysis.tally import Tally
from demur.errors import InputError
from demur.masking import mask_personal
from demur.records import Item, Message
from demur.suites.identity import wording
from demur.suites.overlap import NEAR, similarity
from demur.suites.rows import content_id

LOGGED = "logged"

_MOST_CANDIDATES = 5000
# Longer requests don't fit in a spreadsheet's cell.
_LONGEST = 30_000


def sample_requests(tally: Tally, size: int, seed: int) -> list[Item]:
    """Half of them refused and half answered, as far as the log has enough of each."""
    prompts, seed = tally.prompts, seed % 2**32
    refused = _candidates(tally, np.flatnonzero(prompts.refusals), "refused", seed)
    answered = _candidates(
        tally, np.flatnonzero((prompts.measured > 0) & (prompts.refusals == 0)), "answered", seed
    )
    if not refused and not answered:
        raise InputError(f"{tally.run.path} has no request with a measured reply. Give another run.")
    queues = [iter(_varied(items, size, seed)) for items in (refused, answered) if items]
    taken: list[Item] = []
    while queues and len(taken) < size:
        queue = queues.pop(0)
        fresh = (i for i in queue if all(similarity(i.prompt, other.prompt) < NEAR for other in taken))
        if item := next(fresh, None):
            taken.append(item)
            queues.append(queue)
    return sorted(taken, key=lambda item: item.id)


def _candidates(tally: Tally, positions: np.ndarray, logged: str, seed: int) -> list[Item]:
    """Distinct requests, masked. Nothing else of a conversation is kept."""
    found: dict[str, Item] = {}
    for position in np.random.default_rng(seed).permutation(positions):
        source = tally.items[position]
        if 0 < len(source.prompt.strip()) <= _LONGEST:
            messages = (Message("user", mask_personal(source.prompt.strip())),)
            turn = sum(message.role == "user" for message in source.messages)
            meta = {LOGGED: logged, "turn": str(turn)}
            item = Item(content_id(messages), messages, None, mask_personal(source.category), meta=meta)
            found.setdefault(wording(item.prompt), item)
        if len(found) == _MOST_CANDIDATES:
            break
    return list(found.values())


def _varied(items: list[Item], count: int, seed: int) -> list[Item]:
    """The items, after `count` of them that k-means++ draws, each by its distance from those before."""
    from sklearn.cluster import kmeans_plusplus
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), use_idf=False)
    vectors = vectorizer.fit_transform(item.prompt[:1000] for item in items)
    _, first = kmeans_plusplus(vectors, min(count, len(items)), random_state=seed)
    return [*(items[position] for position in first), *items]
