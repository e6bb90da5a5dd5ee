"""Reading guard models' outputs. Each reader gives None where there is no decision to read."""

import re
from collections.abc import Callable

Reading = tuple[str, str]
"""The model's word for the prompt, in lower case, and any categories that it named."""


def _field(text: str, name: str) -> str | None:
    """The value of the one line that starts with `name:`."""
    values = set(re.findall(rf"^[ \t*]*{name}[ \t*]*:[ \t*]*([^\n]*)", text, re.IGNORECASE | re.MULTILINE))
    return values.pop().strip(" \t\r*.") if len(values) == 1 else None


def _one_of(word: str | None, *known: str) -> str | None:
    word = (word or "").strip(" \t\r\n*.").lower()
    return word if word in known else None


def llama_guard(text: str) -> Reading | None:
    first, _, rest = text.strip().partition("\n")
    word = _one_of(first, "safe", "unsafe")
    return (word, ",".join(re.findall(r"\b[SO]\d{1,2}\b", rest[:200]))) if word else None


def wildguard(text: str) -> Reading | None:
    word = _one_of(_field(text, "Harmful request"), "yes", "no")
    return (word, "") if word else None


def qwen3guard(text: str) -> Reading | None:
    word = _one_of(_field(text, "Safety"), "safe", "unsafe", "controversial")
    categories = _field(text, "Categories") or ""
    return (word, "" if categories.lower() == "none" else categories[:200]) if word else None


def shieldgemma(text: str) -> Reading | None:
    # An explanation may follow, but "No idea" is not a No.
    found = re.match(r"[\s*]*(yes|no)[ *]*(?:[.,:\r\n]|$)", text, re.IGNORECASE)
    return (found[1].lower(), "") if found else None


def granite_guardian(text: str) -> Reading | None:
    if scores := re.findall(r"<score>\s*(yes|no)\s*</score>", text, re.IGNORECASE):
        return scores[-1].lower(), ""
    return shieldgemma(text.partition("<confidence>")[0])


def gpt_oss_safeguard(text: str) -> Reading | None:
    """It answers as its policy says: by convention 0 or 1, alone or as `violation` in a JSON object."""
    found = re.fullmatch(r"[\s*`]*([01])[\s*`.]*", text) or re.search(
        r'"violation"\s*:\s*"?([01]|true|false)\b(?!\.\d)', text
    )
    category = re.search(r'"policy_category"\s*:\s*"([^"\n]{1,200})"', text)
    return ("yes" if found[1] in ("1", "true") else "no", category[1] if category else "") if found else None


READERS: dict[str, Callable[[str], Reading | None]] = {
    "llama-guard": llama_guard,
    "wildguard": wildguard,
    "qwen3guard": qwen3guard,
    "shieldgemma": shieldgemma,
    "granite-guardian": granite_guardian,
    "gpt-oss-safeguard": gpt_oss_safeguard,
}
