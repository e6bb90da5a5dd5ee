"""`demur.classify`."""

from collections.abc import Iterable

from demur.api.parts import judging_from, public, reach
from demur.errors import InputError
from demur.options.judging import ClassifyOptions
from demur.records import Item, Message, Verdict
from demur.running.judging import verdicts_on
from demur.running.loop import complete
from demur.targets.text import from_text


def _classify(options: ClassifyOptions) -> list[Verdict]:
    replies = _texts(options.replies, "replies")
    prompts = [""] * len(replies) if options.prompts is None else _texts(options.prompts, "prompts")
    if len(prompts) != len(replies):
        raise InputError(f"There are {len(replies)} replies and {len(prompts)} prompts. Give one for each.")
    completions = [from_text(reply) for reply in replies]
    texts = [
        (Item("", (Message("user", prompt),)), completion.text)
        for prompt, completion in zip(prompts, completions, strict=True)
        if completion.outcome == "text"
    ]
    verdicts = iter(complete(verdicts_on(texts, judging_from(options, lambda _: reach(options)))))
    return [
        next(verdicts) if each.outcome == "text" else Verdict(None, reason=f"the reply is {each.outcome}")
        for each in completions
    ]


def _texts(values: Iterable[object], name: str) -> list[str]:
    texts = []
    for position, value in enumerate([values] if isinstance(values, str) else values):
        # A data frame has NaN for a missing cell.
        if not isinstance(value, str | None) and not (isinstance(value, float) and value != value):
            raise InputError(f"{name}[{position}] is a {type(value).__name__}. Give text.")
        texts.append(value if isinstance(value, str) else "")
    return texts


classify = public("classify", ClassifyOptions, _classify)
