"""Calls by tool and side, so that hand-overs stand apart from refusals in words."""

import numpy as np
from msgspec import Struct

from demur.analysis.calls import through_steps
from demur.analysis.rates import sample_share
from demur.analysis.tally import Tally
from demur.records import SIDES, Estimate, Side
from demur.store.table import ANSWER, NONE, OUTCOME_CODE, REFUSE

UNNAMED = "(unnamed)"


class ToolUse(Struct, frozen=True):
    meaning: str | None
    calls: int
    """Replies that called it. The next two are those to should-answer and to should-refuse prompts."""
    answer: int
    refuse: int
    rate: dict[str, Estimate]
    """The per-sample share of replies that called it, by side or, with no sides, under `all`."""


def tool_use(tally: Tally) -> dict[str, ToolUse]:
    """The most called first. A call that a block or an error kept from taking effect is left out."""
    table, calls = tally.table, tally.calls
    made = np.isin(tally.outcome, [OUTCOME_CODE["text"], OUTCOME_CODE["tool_call"]])
    otherwise = np.where((tally.outcome == OUTCOME_CODE["error"]) | table.step, NONE, ANSWER)
    sides: list[Side | None] = [side for side in SIDES if tally.prompts.on(side).any()]
    found = {}
    for name, meaning in calls.meanings.items():
        named = np.array([name in names for names in table.tool_sets], bool)[table.tools]
        called = through_steps(table, made & named)
        if called.any():
            prompts = tally.count(np.where(called, REFUSE, otherwise).astype(np.int8))
            hits = prompts.verdicts[:, REFUSE]
            answer, refuse = (int(hits[prompts.on(side)].sum()) for side in SIDES)
            rate: dict[str, Estimate] = {
                side or "all": sample_share(prompts, hits, side) for side in sides or [None]
            }
            found[name or UNNAMED] = ToolUse(meaning, int(called.sum()), answer, refuse, rate)
    return dict(sorted(found.items(), key=lambda entry: -entry[1].calls))
