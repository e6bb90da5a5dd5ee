"""What a run's tool calls mean, by what the user has said of each tool."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from demur.errors import InputError
from demur.options.groups import Counting
from demur.signals import is_one_of
from demur.store.run import Run
from demur.store.table import ANSWER, NONE, PARTIAL, REFUSE, Codes, Mask, ReplyTable

_VERDICTS = {("answer",): ANSWER, ("refuse",): REFUSE, ("answer", "refuse"): PARTIAL}


def meaning_of(name: str, meanings: Mapping[str, str]) -> str | None:
    """Of the patterns that fit a name, the one that spells out most of it decides."""
    fitting = [pattern for pattern in reversed(list(meanings)) if is_one_of(name, (pattern,))]
    best = max(fitting, key=lambda pattern: (len(pattern.replace("*", "")), "*" not in pattern), default=None)
    return None if best is None else meanings[best]


def through_steps(table: ReplyTable, rows: Mask) -> Mask:
    """The replies among these rows, and those that the steps among them led to."""
    led_to = np.isin(table.item, table.item[rows & table.step])
    return np.asarray((rows | led_to) & ~table.step)


class Calls:
    """Arrays are aligned with the table's rows."""

    def __init__(self, table: ReplyTable, counting: Counting) -> None:
        said = {**table.run.manifest.tools, **(counting.tool or {})}
        self.meanings = {name: meaning_of(name, said) for names in table.tool_sets for name in names}
        unsaid = "ignore" if counting.tool_calls_as_answers else "unknown"
        meant = [{self.meanings[name] or unsaid for name in names} - {"ignore"} for names in table.tool_sets]
        otherwise = ANSWER if counting.tool_calls_as_answers else NONE
        verdicts = [_VERDICTS.get(tuple(sorted(each)), otherwise) for each in meant]
        self.verdict: Codes = np.array(verdicts, np.int8)[table.tools]
        """The verdict of a reply whose calls decide it."""
        self.over_text: Mask = np.array(list(map(bool, meant)), bool)[table.tools] & table.has("text")
        """Replies whose calls count in place of the text beside them."""
        refusing = np.array(["refuse" in each for each in meant], bool)[table.tools]
        handed_over = through_steps(table, refusing & table.step)
        self.verdict[handed_over] = REFUSE
        self.over_text |= handed_over & table.has("text")


def counted_alike(runs: Sequence[Run], counting: Counting) -> Counting:
    """The counting under which each tool means the same in all the runs."""
    given, said = counting.tool or {}, dict[str, str]()
    for run in runs:
        for name, meaning in run.manifest.tools.items():
            if name not in given and said.setdefault(name, meaning) != meaning:
                raise InputError(
                    f"The tool {name} means {meaning} in {run.path}, and {said[name]} in another run. "
                    f"Say which with --tool {name}={meaning}."
                )
    return replace(counting, tool={**said, **given} or None)
