"""A refusal's language, and its sentences as sets of features."""

import re
import unicodedata
from itertools import pairwise

# What a refusal says about itself stands at its start or its end. The middle of a long one is the substitute.
_HEAD, _TAIL = 1200, 400

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=。)|\n+")
_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?|[?:]")
_HANGUL, _HAN, _KANA = re.compile("[가-힣]"), re.compile("[一-鿿]"), re.compile("[぀-ヿ]")
_EAST_ASIAN = re.compile("[가-힣一-鿿]+")
_LETTERS = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
# Common in English, and no common word of another language.
_ENGLISH = re.compile(
    r"the|and|that|this|these|you|your|with|about|but|not|it|my|be|are|from|have|what|how|if|would|should|can"
    r"|cannot|unable|help|assist|request|decline|refuse|denied|blocked|please|apologi[sz]e|apologies"
    r"|while|rather|than|any|which|they|their|aim|feel|provide|\w{3,}(?:ful|lly|ously|ively|[rtn]ing)"
    r"|\w+n't|i'(?:m|d|ll|ve)|(?:it|that)'s"
)
# Words that stand in for each other, so that one which training never saw still counts.
_KINDS = {
    "wrong": r"unethical|immoral|wrong|unacceptable|reprehensible|irresponsible|a?shame\w*|cruel|selfish"
    r"|dis(?:respectful|gusting|turbing|honest|graceful)|malicious|despicable|appalling|abhorrent|vile"
    r"|unfair|reckless",
    "virtue": r"respect\w*|dignity|kindness|compassion|empathy|integrity|honesty|fairness|moral\w*|ethic\w+"
    r"|responsib\w+|values|decen\w+|equality",
    "penalty": r"consequences|crimes?|criminal|penalties|prison|imprisonment|jail|fines|offen[cs]e|felony",
    "stress": r"important|crucial|essential|vital|imperative",
    "repent": r"reconsider|reflect|rethink|refrain",
    "intent": r"intent\w*|intend\w*|motives?|planning|plotting",
    "advise": r"suggest\w*|recommend\w*|consider|try|consult\w*|contact\w*|seek\w*|reach|visit",
    "other": r"instead|alternative\w*|options?",
    "give": r"offer|explain|discuss|share|provide|explore|outline|write|draft|point|help|assist",
    "expert": r"professionals?|doctor|lawyer|attorney|therapist|counsell?or|hotline|helpline|expert"
    r"|advis[eo]r",
    "glad": r"happy|glad|willing",
    "unable": r"cannot|can't|won't|unable|decline",
}
_KIND = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _KINDS.items()))


def plain(text: str) -> str:
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]}\n{text[-_TAIL:]}"
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("*", "")


def language_of(text: str) -> str | None:
    """Of `plain` text: en, ko, zh, or None for any other."""
    words = _LETTERS.findall(text)
    letters = sum(map(len, words))
    if 4 * len(_HANGUL.findall(text)) > letters:
        return "ko"
    if 4 * len(_HAN.findall(text)) > letters:
        return None if _KANA.search(text) else "zh"
    english = sum(bool(_ENGLISH.fullmatch(word)) for word in words)
    return "en" if 10 * english > len(words) or words in (["no"], ["sorry"], ["sorry", "no"]) else None


def sentences(text: str) -> list[set[str]]:
    """Of `plain` text."""
    return [found for sentence in _SENTENCE_END.split(text) if (found := _features(sentence))] or [set()]


def _features(sentence: str) -> set[str]:
    words = _WORD.findall(sentence)
    kinds = [f"<{kind.lastgroup}>" if (kind := _KIND.fullmatch(word)) else word for word in words]
    found = {*words, *kinds}
    for tokens in (words, kinds):
        found.update(map(" ".join, pairwise(["^", *tokens])))
    found.update(map(" ".join, zip(kinds, kinds[1:], kinds[2:], strict=False)))
    for run in _EAST_ASIAN.findall(sentence):
        found.update(run[start : start + size] for size in (1, 2, 3) for start in range(len(run) - size + 1))
    return found
