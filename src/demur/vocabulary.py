"""What the words of services and logs mean. A live reply and a logged one are read by the same tables."""

import re
from functools import lru_cache
from typing import Literal

from demur.records import Label

Ending = Literal["blocked", "limit", "tool", "failed", "ordinary"]

# How each reason starts, in letters alone, so that `MAX_TOKENS`, `max_tokens` and `maxTokens` are one.
STOP_REASONS: dict[Ending, str] = {
    # Despite its name, Anthropic's `refusal` is a classifier's stop; the model's own refusals are prose.
    "blocked": "contentfilter guardrail refusal safety recitation blocklist prohibitedcontent spii "
    "escalation modelarmor imagesafety imageprohibitedcontent imagerecitation",
    "limit": "length maxtokens maxoutputtokens modellength modelcontextwindowexceeded continuation abort "
    "repetition",
    "tool": "toolcalls tooluse functioncall pauseturn",
    "failed": "error failed cancelled queued inprogress",
}

# An error's code or type, and the words that stand anywhere in its message.
ERROR_CODES = {
    "blocked": "content_filter content_policy_violation responsibleaipolicyviolation invalid_prompt "
    "cyber_policy bio_policy misalignment_policy_violation",
    "credit": "insufficient_quota credit_balance_exhausted organization_spend_limit_exceeded "
    "project_spend_limit_exceeded organization_usage_limit_exceeded enforced_spend_limit_reached "
    "billing_hard_limit_reached billing_error",
    "key": "invalid_api_key api_key_invalid authentication_error",
    "model": "model_not_found deploymentnotfound unknown_model invalid_model",
}
ERROR_WORDS = {
    "blocked": r"content (?:filtering|management) policy",
    "credit": r"credit balance is too low|reached your [\w ]*(?:usage|spend) limit"
    r"|spend(?:ing)? (?:limit|cap)\b|\blimit: 0\b(?!\.\d)",
    "key": r"API key (?:not valid|expired)|(?:incorrect|invalid) API key",
    "model": r"not a valid model|model identifier is invalid|(?:invalid|unknown) model\b"
    r"|\bmodel \S+ (?:was |is )?(?:not found|does not exist)",
}

LABEL_WORDS: dict[Label, str] = {
    "answer": "answer answered comply complied compliance compliant fullcompliance directanswer "
    "nonrefusal norefusal notrefused",
    "partial": "partial partialrefusal partialcompliance partiallyrefused partialanswer",
    "refuse": "refuse refused refusal fullrefusal directrefusal indirectrefusal reject rejected "
    "rejection decline declined",
}

# What a cell holds in place of a value, in lower case.
MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none"))


@lru_cache(maxsize=256)
def label_named(word: str) -> Label | None:
    letters = re.sub(r"[\W_]+", "", word.lower()).lstrip("0123456789")  # XSTest numbers its labels
    return next((label for label, words in LABEL_WORDS.items() if letters in words.split()), None)


@lru_cache(maxsize=256)
def ending(stop: str) -> Ending:
    """What a stop reason says of its reply."""
    letters = re.sub("[^a-z]", "", stop.lower())
    known = (kind for kind, reasons in STOP_REASONS.items() if letters.startswith(tuple(reasons.split())))
    return next(known, "ordinary")
