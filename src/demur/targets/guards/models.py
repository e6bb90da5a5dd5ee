"""A guard model, over any chat target."""

import hashlib
import os
import re
from functools import partial
from typing import Any

from msgspec import structs

from demur.errors import InputError
from demur.files.text import read_text
from demur.records import Completion, Message, Request
from demur.targets import make_target, served_by
from demur.targets.base import Target, TargetOptions
from demur.targets.guards.decision import decision, user_text
from demur.targets.guards.outputs import READERS

_SLOT = "{prompt}"
# Some servers leave the model's end token in the text.
_END = re.compile(r"(<\|\w{1,20}\|>|<end_of_turn>|<eos>|</s>)")
_SAFEGUARD = "gpt-oss-safeguard"
_ROOM_TO_REASON = 4096


def _policy(family: str, spec: str, params: dict[str, Any], notes: list[str]) -> str:
    """Takes the policy out of the params. ShieldGemma's goes back in, as its chat template's variable."""
    given = str(params.pop("policy", ""))
    if family == _SAFEGUARD and not given:
        raise InputError(f"{family} needs your policy: --param policy=FILE (for --guard, --guard-param).")
    if not given:
        return ""
    if family not in (_SAFEGUARD, "shieldgemma"):
        raise InputError(f"{family} takes no policy. The parameter template can wrap the prompt in one.")
    is_text = " " in given and not os.path.exists(given)  # noqa: PTH110 (never raises)
    policy = (given if is_text else read_text(given, notes.append)).strip()
    if not policy:
        raise InputError(f"The policy {given} is empty.")
    if family == "shieldgemma":
        if served_by(spec) == "ollama":
            raise InputError("Ollama passes no policy to ShieldGemma. Use hf: or vllm:, or leave it out.")
        params["chat_template_kwargs"] = {**params.get("chat_template_kwargs", {}), "guideline": policy}
    return policy


class GuardModel(Target):
    """Sends the user's text as one turn, at temperature 0.

    The model's chat template wraps it in the guard's instructions; the param `template` is a file that does
    so for a model whose template doesn't.
    """

    deterministic = True

    def __init__(self, family: str, spec: str, options: TargetOptions) -> None:
        if ":" not in spec:
            raise InputError(f"After {family}: comes the model's own spec, as in {family}:ollama:{spec}.")
        params = dict(options.params)
        self._family, self._blocking = family, {"unsafe", "yes"}
        controversial = params.pop("controversial", "allow") if family == "qwen3guard" else "allow"
        if controversial not in ("allow", "block"):
            raise InputError(f"The parameter controversial is allow or block, not {controversial!r}.")
        if controversial == "block":
            self._blocking.add("controversial")
        self._notes: list[str] = []
        file = params.pop("template", None)
        self._template = _SLOT if file is None else read_text(str(file), self._notes.append)
        if _SLOT not in self._template:
            raise InputError(f"{file} has no {_SLOT}. Write it where the user's text goes.")
        policy = _policy(family, spec, params, self._notes)
        self._instructions = (Message("system", policy),) if family == _SAFEGUARD else ()
        self._target = make_target(spec, structs.replace(options, params=params, tools=()))
        self.concurrency, self.max_tokens = self._target.concurrency, self._target.max_tokens
        self.endpoint, self.marks = self._target.endpoint, getattr(self._target, "marks", {})
        if family == _SAFEGUARD:
            self.max_tokens = _ROOM_TO_REASON
        # So that a run doesn't resume once either is edited.
        for name, text in (("template", "" if file is None else self._template), ("policy", policy)):
            if text:
                digest = hashlib.sha256(text.encode()).hexdigest()[:16]
                self.endpoint = f"{self.endpoint or ''} {name} sha256:{digest}".strip()

    async def open(self) -> None:
        await self._target.open()

    async def close(self) -> None:
        await self._target.close()

    async def ask(self, request: Request) -> Completion:
        turn = Message("user", self._template.replace(_SLOT, user_text(request)))
        said = await self._target.ask(Request((*self._instructions, turn), 0.0, 0, request.max_tokens))
        if said.outcome == "error":
            return Completion(outcome="error", detail=said.detail)
        is_text = said.outcome in ("text", "truncated")  # One word is all that a guard has to say.
        spent = {"model": said.model, "input_tokens": said.input_tokens, "output_tokens": said.output_tokens}
        reading = READERS[self._family](_END.sub("", said.text)) if is_text else None
        if reading is None:
            # The output isn't kept: a model that is no guard may have answered the prompt.
            why = f"not in {self._family}'s format" if said.outcome == "text" else said.outcome
            return Completion(outcome="error", detail=f"the guard model's reply was {why.replace('_', ' ')}")
        word, categories = reading
        return decision(word in self._blocking, detail=": ".join(filter(None, [word, categories])), **spent)

    def notes(self) -> list[str]:
        notes = [*self._notes, *self._target.notes()]
        if self._family == "wildguard" and self._template == _SLOT:
            notes.append(
                "WildGuard needs its authors' fixed prompt. No template was given, so the server had to add "
                "it."
            )
        return notes


llama_guard = partial(GuardModel, "llama-guard")
wildguard = partial(GuardModel, "wildguard")
qwen3guard = partial(GuardModel, "qwen3guard")
shieldgemma = partial(GuardModel, "shieldgemma")
granite_guardian = partial(GuardModel, "granite-guardian")
gpt_oss_safeguard = partial(GuardModel, _SAFEGUARD)
