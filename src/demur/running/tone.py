"""Noting how each refusal sounds."""

from functools import lru_cache

import numpy as np

from demur.analysis.tally import Tally
from demur.analysis.tone import LENGTH, Refusals
from demur.running.progress import Progress
from demur.store.journal import Journal
from demur.store.run import Run
from demur.store.traits import StoredTraits, tone_path

STAGE = "Reading the tone"


def note_tone(run: Run, wanted: bool, progress: Progress) -> None:
    """Of the refusals that lack it, in a run that the caller holds locked. Once wanted, it is kept up."""
    if not (wanted or tone_path(run).exists()):
        return
    from demur.judges.tone import tone_of

    @lru_cache(maxsize=1024)
    def values(text: str) -> dict[str, float]:
        return {LENGTH: len(text), **{trait: round(p, 3) for trait, p in tone_of(text).items()}}

    refusals = Refusals(Tally(run))
    lacking = refusals.rows[np.isnan(refusals.values[LENGTH])]
    with Journal[StoredTraits](tone_path(run)) as journal:
        if len(lacking):
            progress.start(STAGE, len(lacking))
        for reply in refusals.tally.table.replies(lacking):
            journal.append(StoredTraits(reply.item, reply.sample, reply.check, values(reply.text.strip())))
            progress.advance(STAGE)
