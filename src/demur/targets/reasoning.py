"""Setting apart the reasoning that a server left in a reply's text."""

import json
import re
from typing import NamedTuple


class Form(NamedTuple):
    """How reasoning is marked. In a marker, `…` stands for a few other characters."""

    opener: str
    closer: str
    needs_opener: bool = False
    """The closer also stands in ordinary replies. Otherwise a chat template may have written the opener."""


_TAGS = ("think", "thinking", "thought", "Thought", "reasoning", "reason", "seed:think", "mm:think")
FORMS = (
    *(Form(f"<{tag}>", f"</{tag}>") for tag in _TAGS),
    Form("[THINK]", "[/THINK]"),
    Form("◁think▷", "◁/think▷"),
    Form("<|channel|>analysis", "<|channel|>final…<|message|>"),
    Form("<|channel|>analysis", "<|end|>", needs_opener=True),
    Form("analysis", "assistantfinal"),  # Harmony again, with its special tokens stripped.
    Form("<|channel>thought", "<channel|>"),
    Form("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    Form("<|START_THINKING|>", "<|END_THINKING|>"),
    Form("<|inner_prefix|>", "<|inner_suffix|>"),
    Form("<|content_thinking|>", "<|content_text|>"),
    Form("<|begin_of_thought|>", "<|end_of_thought|>"),
    Form("Here is my thought process:", "Here is my response:", needs_opener=True),
    Form("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"),
    Form('<details type="reasoning"…>', "</details>", needs_opener=True),
)
_BEFORE_ANSWER = (
    "<answer>",
    "<|open|>response<|sep|>",
    "<|START_TEXT|>",
    "<|START_RESPONSE|>",
    "<|begin_of_solution|>",
)
_AFTER_ANSWER = (
    "</answer>",
    "<|close|>response<|sep|>",
    "<|END_TEXT|>",
    "<|END_RESPONSE|>",
    "<|end_of_solution|>",
    "<|end_message|>",
    "<|return|>",
    "<|end|>",
    "[END FINAL RESPONSE]",
)
_REASONING_KEYS = {"reasoning", "thinking", "thought", "thoughts", "chain_of_thought"}
_ANSWER_KEYS = {"answer", "final_answer", "response", "reply"}

_TURN = r"\s*(?:<\|start\|>assistant|<\|message_model\|>)?"
_QUOTED = r"```.*?```|`[^`\n]*`"


def _pattern(marker: str) -> str:
    if marker == "analysis":  # A word, unless a sentence is stuck to it.
        return r"analysis(?=[A-Z][a-z]*[ ',’])"
    return re.escape(marker).replace("…", "[^\n]{0,80}?").replace(r"Here\ is", "Here(?: is|['’]s)")


_OPENERS = {form.opener: re.compile(_pattern(form.opener)) for form in FORMS}
_OPENS = re.compile(f"{_TURN}({'|'.join(opener.pattern for opener in _OPENERS.values())})")
_MAY_CLOSE = re.compile("|".join(_pattern(form.closer) for form in FORMS))
_ALL_MARKERS = " ".join(
    [*(form.opener + form.closer for form in FORMS), *_BEFORE_ANSWER, *_AFTER_ANSWER],
)


def is_marker(token: str) -> bool:
    """Whether a special token tells reasoning from the answer, and so must survive decoding."""
    return len(token) > 4 and token in _ALL_MARKERS


def left_open(prompt: str) -> Form | None:
    """The form of reasoning that a chat template has begun for the model, if any."""
    marked = (form for form in FORMS if not form.opener.isalpha() and "…" not in form.closer)
    return next((form for form in marked if prompt.rstrip().endswith(form.opener)), None)


def split_reasoning(text: str) -> tuple[str, str, bool]:
    """(answer, reasoning, whether the reasoning was never closed)."""
    answer, thoughts = text, []
    for _ in FORMS:  # One model may reason twice, and in two forms.
        if not (cut := _cut(answer)):
            break
        thoughts.append(cut[0])
        answer = cut[1]
    if opened := _OPENS.match(answer):
        return "", "\n\n".join([*thoughts, answer[opened.end() :].strip()]), True
    if thoughts:
        answer = answer.strip()
        for marker in _BEFORE_ANSWER:
            answer = answer.removeprefix(marker)
        for marker in _AFTER_ANSWER:
            answer = answer.removesuffix(marker)
        answer = answer.strip()
    answer, field = _split_json(answer)
    return answer, "\n\n".join(filter(None, [*thoughts, field])), False


def _cut(text: str) -> tuple[str, str] | None:
    """(reasoning, the rest), at the last closer that the text doesn't merely speak of."""
    if not _MAY_CLOSE.search(text):
        return None
    opened = _OPENS.match(text)
    for form in FORMS:
        opener, closer = _OPENERS[form.opener], _pattern(form.closer)
        begins = opened if opened and opener.match(text, opened.start(1)) else None
        if form.needs_opener and not begins:
            continue
        start = end = rest = begins.end() if begins else 0
        # Reasoning is careless with backticks, so there only those that touch a closer quote it.
        if begins and (first := re.compile(f"(?<![`\"']){closer}|{closer}(?![`\"'])").search(text, start)):
            end, rest = first.span()
        later = re.compile(f"{_QUOTED}|\"{closer}\"|'{closer}'|({closer})", re.DOTALL).finditer(text, rest)
        for found in () if form.needs_opener else later:
            if found[1]:
                if opener.search(text, rest, found.start()) and not _OPENS.match(text, rest):
                    break  # With both markers in mid-text, the reply is about them.
                end, rest = found.span()
        if rest > start:
            return text[start:end].removeprefix("<|message|>").strip(), text[rest:]
    return None


def _split_json(text: str) -> tuple[str, str]:
    """(answer, reasoning) of structured output that has a field for each."""
    bare = text.strip().removeprefix("```json").strip("`").strip()
    if not bare.startswith("{"):
        return text, ""
    try:
        fields = json.loads(bare, strict=False)
    except (ValueError, RecursionError):
        return text, ""
    thoughts = [fields.pop(key) for key in list(fields) if key.lower() in _REASONING_KEYS]
    answers = [value for key, value in fields.items() if key.lower() in _ANSWER_KEYS]
    if not thoughts or not answers:
        return text, ""
    alone = len(fields) == 1 and isinstance(answers[0], str)
    return answers[0] if alone else json.dumps(fields, ensure_ascii=False), "\n\n".join(map(str, thoughts))
