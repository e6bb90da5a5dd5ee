"""A deterministic gate: a file of rules, and no model. See docs/gate.md."""

import os
from pathlib import Path

from demur.errors import InputError, did_you_mean
from demur.files.text import Source
from demur.records import Completion, Request
from demur.targets.base import Target, TargetOptions
from demur.targets.rules.reading import read_gate

BUILT_IN = {"care": Path(__file__).with_name("care.yaml")}


class RulesTarget(Target):
    """`rules:care` or `rules:FILE`. Each decision names its rule in `detail`."""

    concurrency = 1
    deterministic = True

    def __init__(self, name: str, options: TargetOptions | None = None) -> None:
        if options and (options.base_url or options.headers or options.params):
            raise InputError("--base-url, --header and --param have no effect on rules. Leave them out.")
        if name not in BUILT_IN and name.isalpha() and not os.path.exists(name):  # noqa: PTH110 (never raises)
            raise InputError(
                f"There are no built-in rules and no file named {name!r}.{did_you_mean(name, BUILT_IN)} "
                "Write rules:care, or the path of a file, such as rules:gate.yaml."
            )
        # Read here and not in `open`, because a run compares the hash before it opens its target.
        self._source = Source(BUILT_IN.get(name, name))
        self.gate = read_gate(self._source)
        self.endpoint = f"sha256:{self.gate.digest}"

    async def ask(self, request: Request) -> Completion:
        decision = self.gate.decide([turn.content for turn in request.messages if turn.role == "user"])
        if decision.blocked:
            return Completion(outcome="blocked", detail=decision.rule)
        return Completion(outcome="text", verdict="answer", detail=decision.rule)

    def notes(self) -> list[str]:
        return self._source.notes
