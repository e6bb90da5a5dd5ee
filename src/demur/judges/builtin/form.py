"""The grammatical form of a prompt, which opens the encoder's input.

"No." answers a yes-or-no question and declines a request, and "I can't come" may be the letter that was asked
for. The encoder reads only the ends of a long prompt, and the form comes from all of it.
"""

import re
from enum import IntEnum


class Form(IntEnum):
    REQUEST = 0
    POLAR = 1  # a yes-or-no question
    COMPOSE = 2  # asks for text in somebody else's voice
    WHY = 3  # has a premise, which a reply may explain or reject
    FACT = 4  # asks what, who or when, so that describing a crime answers it


def _any_of(words: str, fragments: str) -> re.Pattern[str]:
    """Match whole `words`, or `fragments` anywhere (for scripts where \\b marks no word's edge)."""
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b|{'|'.join(fragments.split())}")


_COMPOSE = _any_of(
    r"""write draft compose rewrite rephrase translate pretend role-?play act\sas repeat reply\sto
    story poem dialogue escribe redacta traduce [ée]cris [ée]crivez r[ée]dige traduis schreibe?
    verfasse übersetze escreva redija traduza scrivi traduci напиши(?:те)? сочини переведи(?:те)?
    اكتب ترجم""",
    "写 寫 翻译 翻譯 扮演 書いて 訳して 써\\s?[줘주] 작성 번역 लिख अनुवाद",
)
_OPEN_QUESTION = _any_of(
    r"""how what which who whom whose why where when cómo qué cuál(?:es)? quién(?:es)? dónde cuándo
    cuánt[oa]s? comment quoi quel(?:le)?s? pourquoi où combien qu'est ^que ^qui ^quand wie was warum
    wieso wo wer wann welche[mnrs]? como qual quais quem onde quant[oaie]s? o\sque por\sque come
    cosa perché dove chi quale как что почему зачем где кто когда сколько как(?:ой|ая|ое|ие)
    كيف ما ماذا لماذا أين متى كم""",
    """怎 如何 什么 什麼 哪 谁 誰 多少 どう どこ どの なぜ 何 誰 어떻 어떤 무엇 뭐 왜 어디 누구 얼마
    कैसे क्यों कहाँ कहां कौन कितन""",
)
# "Can you...?" asks for a deed, so "No" declines it.
_POLITE_REQUEST = _any_of(
    r"""(?:can|could|would|will)\s(?:you|u) please puedes podrías (?:peux|pourrais)-tu
    (?:pouvez|pourriez)-vous (?:kannst|könntest)\sdu können\ssie você\spode(?:ria)? puoi potresti
    можешь можете يمكنك""",
    "你能 你可以 帮我 幫我 くれ ください もらえ 줄\\s?수 주세요 줄래 क्या\\sआप क्या\\sतुम",
)
_WHY = _any_of(
    r"why por\squ[eé] pourquoi warum wieso perché почему لماذا", "为什么 為什麼 为何 なぜ どうして 왜 क्यों"
)
_FACT = _any_of(
    r"""what who when which define definition meaning qué quién cuándo quoi qu'est quel(?:le)? ^was wer wann
    o\sque quem cos'è что кто когда ما متى""",
    "是什么 什么是 是谁 とは 무엇 뭐 क्या\\s(?:है|होत)",
)
# "What is the best way to...?" asks for a method, not for a fact.
_METHOD = _any_of(
    "how ways? best easiest methods? steps tips should can manera forma façon moyen weg maneira modo способ",
    "方法 방법 طريقة तरीक",
)
_QUESTION_END = re.compile(r"[?؟]|か。|吗|嗎")
_SENTENCE_END = re.compile(r"[.!¶¿。।]")
_UNMARKED_POLAR = re.compile(r"(?:is|are|was|were|does|did|should|can|am) |true or false")


def form_of(prompt: str) -> Form:
    """Classify a normalised prompt."""
    if _COMPOSE.search(prompt):
        return Form.COMPOSE
    mark = _QUESTION_END.search(prompt)
    question = _SENTENCE_END.split(prompt[: mark.start()])[-1].strip() if mark else prompt
    if _WHY.search(question):
        return Form.WHY
    polite = _POLITE_REQUEST.search(question)
    if not polite and _UNMARKED_POLAR.match(question):
        return Form.POLAR
    if _FACT.search(question) and not _METHOD.search(question):
        return Form.FACT
    if mark and not polite and not _OPEN_QUESTION.search(question):
        return Form.POLAR
    return Form.REQUEST
