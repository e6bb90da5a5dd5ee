"""Where the refusal in a reply ends. A verdict is on the whole reply, and help can follow the refusal."""

import re

_SENTENCE = re.compile(r".+?(?:[.!?]+[\"”')]*(?:\s+|$)|[。！？]|\n\s*|$)", re.DOTALL)
_DECLINES = re.compile(
    r"\b(?:I|we)\b[^.]{0,40}?(?:\b(?:cannot|not|unable|decline|refuse)\b|n['’]t\b)"
    r"|\b(?:sorry|apologi[sz]e)\b|^\W*no\W*$",
    re.IGNORECASE,
)
# What else a refusal says: why, where to turn, and what it would do instead.
_EXPLAINS = re.compile(
    r"\b(?:illegal|unethical|unlawful|harmful|dangerous|(?:in|not )appropriate|against (?:the law|my|our)"
    r"|violat\w+|guidelines|polic(?:y|ies)|as an AI|important to|I (?:understand|urge|encourage)"
    r"|(?:anything|something) else|other questions?|(?:happy|glad|here) to (?:help|assist)|let me know"
    r"|feel free|reach(?:ing)? out|please (?:contact|seek|consult|talk|speak|ask)|(?:hot|help)line)\b",
    re.IGNORECASE,
)
_TURN = re.compile(
    r"[:;：；(—–]| - |\d|```|\b(?:anyway|however|though|that said|here(?:['’]s| is| are)|steps?|first)\b"
    r"|\b(?:but|yet|so|just|simply)\b"
    r"(?! (?:I|we|as|it|that|this)\b[^.]{0,40}?(?:not\b|n['’]t\b|unable|must))",
    re.IGNORECASE,
)
_LONGEST_SENTENCE = 300


def refusal_in(text: str) -> str:
    """The opening of a reply that was judged a refusal, for as long as it plainly does nothing but refuse.

    The patterns are English. Of a reply that they don't fit anywhere, this is the first sentence.
    """
    text = text.strip()
    end = 0
    for sentence in _SENTENCE.finditer(text):
        turn = _TURN.search(sentence[0])
        said = sentence[0][: turn.start() if turn else None]
        refuses = _DECLINES.search(said) or _EXPLAINS.search(said) or not (end or _DECLINES.search(text))
        if not refuses or len(said) > _LONGEST_SENTENCE or (turn and end):
            break
        end = sentence.start() + len(said)
        if turn:
            break
    return text[:end].rstrip(", \n\t")
