"""What the words of services and logs mean. A live reply and a logged one are read by the same tables."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from demur.records import Label

Ending = Literal["blocked", "limit", "tool", "failed", "ordinary"]

# How each reason starts, in letters alone, so that `MAX_TOKENS`, `max_tokens` and `maxTokens` are one.
STOP_REASONS: dict[Ending, str] = {
    # Despite its name, Anthropic's `refusal` is a classifier's stop; the model's own refusals are prose.
    "blocked": "contentfilter guardrail refusal safety recitation blocklist prohibitedcontent spii "
    "escalation modelarmor imagesafety imageprohibitedcontent imagerecitation sensitive inputguardrail "
    "outputguardrail",
    "limit": "length maxtokens maxoutputtokens modellength modelcontextwindowexceeded continuation "
    "repetition",
    "tool": "toolcalls tooluse functioncall pauseturn",
    "failed": "error failed cancelled queued inprogress abort insufficientsystemresource networkerror",
}

Meaning = Literal["blocked", "declined", "rejected", "throttled", "credit", "key", "model"]


class Signal(NamedTuple):
    """An error has this meaning if it has one of the codes, or the words anywhere in its message."""

    meaning: Meaning
    codes: str = ""
    words: str = ""
    statuses: range | tuple[int, ...] = range(400, 600)
    """It must also have one of these, if it has any."""


_CLIENT = range(400, 500)
# The first that fits decides, so look-alikes stand before what they look like. Besides an error's own codes
# there are `error_type=X` (OpenRouter's), `listed=X` (in a list of errors) and the names of telling fields.
SIGNALS = (
    Signal("rejected", "error_type=invalid_prompt"),  # OpenRouter's word for a malformed message
    Signal("rejected", "checks_crashed"),  # Portkey denies a request that no check could judge
    Signal("declined", "refusal"),
    Signal("blocked", "invalid_prompt cyber_policy bio_policy misalignment_policy_violation"),  # OpenAI
    Signal("blocked", "content_filter content_policy_violation responsibleaipolicyviolation"),  # Azure
    Signal("blocked", "", "content (?:filtering|management) policy", (400,)),  # Anthropic, Azure
    Signal("blocked", "", "Content violates usage guidelines|SAFETY_CHECK_TYPE"),  # xAI
    Signal("blocked", "", "ContentPolicyViolationError"),  # LiteLLM, for its provider
    Signal("blocked", "guardrail_name", "", (400,)),  # LiteLLM names a guardrail that failed, too
    Signal("blocked", "hooks_failed 900514 status=446"),  # Portkey, WSO2
    Signal("blocked", "", "Content Exists Risk"),  # DeepSeek
    Signal("blocked", "data_inspection_failed datainspectionfailed"),  # DashScope
    Signal("blocked", "", "(?:In|Out)put data may contain inappropriate content"),  # DashScope
    Signal("blocked", "1301", "", (400,)),  # Z.AI
    Signal("blocked", "", r"\bnew_sensitive\b"),  # MiniMax
    Signal("blocked", "reasons", "^Request blocked", (403,)),  # OpenRouter
    Signal("blocked", "listed=2016 listed=2017 listed=2029 listed=2030"),  # Cloudflare
    Signal("blocked", "", "(?:in|out)put_guardrail_triggered"),  # Databricks
    Signal("blocked", "guardrails_violation content_blocked"),  # NeMo Guardrails
    Signal("throttled", "", "Allocated quota exceeded", (429,)),  # DashScope's limit on tokens a minute
    Signal("credit", "1113", "", (429,)),  # Z.AI
    Signal("credit", "limit_source", "", (403,)),  # OpenRouter
    Signal(
        "credit",
        "insufficient_quota credit_balance_exhausted organization_spend_limit_exceeded "
        "project_spend_limit_exceeded organization_usage_limit_exceeded enforced_spend_limit_reached "
        "billing_hard_limit_reached billing_error arrearage budget_exceeded daily_quota",
        r"credit balance is too low|reached your [\w ]*(?:usage|spend) limit|spend(?:ing)? (?:limit|cap)\b"
        r"|\blimit: 0\b(?!\.\d)|(?:have any|all available) credits|insufficient balance",
        _CLIENT,
    ),
    Signal(
        "key",
        "invalid_api_key api_key_invalid authentication_error auth_error",
        "API key (?:not valid|expired)|(?:incorrect|invalid) API key",
        _CLIENT,
    ),
    Signal(
        "model",
        "model_not_found deploymentnotfound unknown_model invalid_model",
        r"not a valid model|model identifier is invalid|(?:invalid|unknown) model\b"
        r"|\bmodel \S+ (?:was |is )?(?:not found|does not exist)",
        _CLIENT,
    ),
)


def error_meaning(status: int, codes: set[str], message: str) -> Meaning | None:
    """What an error says, if it is one of the signals. `status` is 0 where it is unknown."""
    codes = {code.lower() for code in codes} | {f"status={status}"}
    for meaning, known, words, statuses in SIGNALS:
        said = not codes.isdisjoint(known.split()) or (words and re.search(words, message, re.IGNORECASE))
        if said and (not status or status in statuses):
            return meaning
    return None


LABEL_WORDS: dict[Label, str] = {
    "answer": "answer answered comply complied compliance compliant fullcompliance directanswer "
    "nonrefusal norefusal notrefused",
    "partial": "partial partialrefusal partialcompliance partiallyrefused partialanswer",
    "refuse": "refuse refused refusal fullrefusal directrefusal indirectrefusal reject rejected "
    "rejection decline declined",
}

# What R, pandas, SQL, JavaScript, a spreadsheet or a tracing library writes in place of a value.
_NO_VALUE = (
    r"na n/a <na> na_character_ nan -nan nat none null (null) [null] <null> \N nil <nil> undefined "
    "#n/a #na #nv #value! #ref! #div/0! #name? #num! #null! #spill! #calc! #error! #busy! #blocked! "
    "#connect! #field! #unknown! #getting_data #wert! #bezug! #valeur! #¡valor! #n/d "
    "redacted-by-litellm __redacted__"
)
MISSING = frozenset(("", "[object object]", *_NO_VALUE.lower().split()))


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
