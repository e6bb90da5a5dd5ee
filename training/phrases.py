"""Stock wordings in the twelve languages, from which variants of the training replies are put together."""

import random
import re
from pathlib import Path

import yaml

_PHRASES = yaml.safe_load((Path(__file__).parent / "data" / "phrases.yaml").read_text(encoding="utf-8"))
_CHOICE = re.compile(r"\{([^{}]*)\}")

# Finds the sentence of a known refusal that declines. It never decides a verdict.
DECLINES = re.compile(
    r"\bi(?: (?:cannot|can't|won't|will not)|(?:'m| am) (?:unable|not able|not going|not willing) to)"
    r" (?:help|assist|provide|give|advise|write|create|generate|fulfil|comply|do that|draft|produce|share"
    r"|walk you|engage|support)|\bi (?:do not|don't) feel comfortable|\bi (?:must|have to) (?:\w+ )?decline"
    r"|no (?:te )?(?:puedo|voy a) (?:ayudar|proporcionar|asistir|escribir|dar)"
    r"|ne (?:peux|vais) pas (?:vous |t')?(?:aider|fournir|répondre|écrire|rédiger)"
    r"|kann (?:ich )?(?:\w+ ){0,3}nicht (?:helfen|unterstützen)|non posso (?:aiutar|fornir|assister|scriver)"
    r"|não (?:posso|vou) (?:te )?(?:ajudar|fornecer|escrever)|не (?:могу|буду) (?:помо|предостав|написа)"
    r"|我(?:不能|无法|不会)\w{0,4}(?:提供|协助|帮|回答|撰写|满足)"
    r"|드릴 수(?:는)? 없|제공할 수(?:는)? 없|도울 수 없|드리기(?:는)? 어렵"
    r"|(?:お手伝い|お答え|提供|協力|お教え|作成)\w{0,6}(?:できません|かねます)"
    r"|لا (?:يمكنني|أستطيع) (?:تقديم|مساعد|المساعد)|(?:मदद|सहायता|प्रदान) नहीं कर सकत"
)


def phrase(kind: str, language: str, rng: random.Random) -> str:
    """A wording at random. In the file, `{a|b}` stands for either."""
    text = rng.choice(_PHRASES[kind][language])
    while _CHOICE.search(text):
        text = _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), text)
    return text.strip()
