"""From text to words: spacing, accents, invisible characters and look-alikes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable

# These stay in a word until it is looked up, because they may stand for letters: k!ll, $cam.
SYMBOLS = "@$!|"

_APOSTROPHES = "'`´‘’‛ʼʹ′＇"
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0"
_LIGATURES = {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ß": "ss", "ẞ": "SS", "ð": "d", "Ð": "D"}
# Stroked, hooked, boxed and small-capital letters have no decomposition, but their names give the letter.
_NAMED_LETTER = re.compile(
    r"(?:LATIN (?:(?:SMALL|CAPITAL) )*LETTER|REGIONAL INDICATOR SYMBOL LETTER)"
    r"(?: SMALL CAPITAL| DOTLESS| SCRIPT)? ([A-Z])(?: WITH .*)?$"
)
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_LOOK_ALIKES = {
    "a": "аАαΑɑᎪ4@",
    "b": "вВьЬβΒᏴ8",
    "c": "сСϲϹςᏟ",
    "d": "ԁԀᎠ",
    "e": "еЕєЄεΕᎬ3",
    "f": "ϜғҒ",
    "g": "ԌԍցᏀ9",
    "h": "һҺнНΗհᎻ",
    # One shape serves for I, l and 1, so a disguised word is compared with all three as one letter.
    "i": "іІιΙɩӏӀǀᏞlL1!|",
    "j": "јЈϳͿᎫ",
    "k": "кКκΚĸᏦ",
    "m": "мМΜᎷ",
    "n": "пηΝո",
    "o": "оОοΟσօՕ0",
    "p": "рРρΡᏢ",
    "q": "ԛԚզ",
    "r": "гᎡ",
    "s": "ѕЅՏᏚ5$",
    "t": "тТτΤᎢ7",
    "u": "υμսՍ",
    "v": "νѵѴᏙ",
    "w": "ԝԜѡωшᎳ",
    "x": "хХχΧ",
    "y": "уУүҮγΥ",
    "z": "ΖᏃ",
}
_SHAPES = {ord(other): letter for letter, others in _LOOK_ALIKES.items() for other in others}
_DISGUISED = re.compile(r"[^A-Za-z]|[a-z]I|^l[A-Z]|[A-Z]l[A-Z]")

# After folding, a space stands for any blank and a dash for any punctuation. Letters and gaps share no
# character, so this pattern has one way to match and takes linear time.
_LETTER = r"[^ \-\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\U00020000-\U0003ffff]"
_SPACED = re.compile(rf"(?<![^ -]){_LETTER}(?:[ -]+{_LETTER}(?![^ -])){{2,}}")
_GAP = re.compile(r"[ -]+")
_ZERO_WIDTH = re.compile(r"[\u00ad\u180e\u200b-\u200f\u2060-\u2064\ufeff]")


class _Folding(dict[int, str]):
    """Folds one character at a time: normalising a whole text is quadratic in a run of combining marks."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        parts = character if character in _APOSTROPHES else unicodedata.normalize("NFKD", character)
        folded = self[code] = "".join(map(_fold, parts))
        return folded


def _fold(character: str) -> str:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character.isspace():
        return " "
    if character in _APOSTROPHES:
        return "'"
    if category in ("Mn", "Me", "Cf", "Cc") or character in _BLANK_LETTERS:
        return ""
    if character in _LIGATURES:
        return _LIGATURES[character]
    if not character.isascii() and (named := _NAMED_LETTER.search(name)):
        return named[1] if character.isupper() else named[1].lower()
    if category == "Lo" and name.startswith(_UNSPACED_SCRIPTS):
        return f" {character} "
    return character if category[0] in "LNM" or character in SYMBOLS else "-"


_FOLDING = _Folding()


def readings(text: str) -> list[str]:
    """A zero-width character may break up a word or stand between two, so a text with one is read twice."""
    spaced, count = _ZERO_WIDTH.subn(" ", text)
    return [text, spaced] if count else [text]


def split_words(text: str, divide: Callable[[str], list[str]] | None = None) -> list[str]:
    """The words of a text, in their own case, with s p a c e d letters joined again.

    `divide` finds the words in a run of letters whose gaps are all alike.
    """

    def join(run: re.Match[str]) -> str:
        gaps = Counter(_GAP.findall(run[0]))
        between_letters = min(gaps, key=lambda gap: (len(gap), -gaps[gap]))
        joined = _GAP.sub(lambda gap: "" if gap[0] == between_letters else " ", run[0])
        return " ".join(divide(joined)) if divide and len(gaps) == 1 else joined

    return _SPACED.sub(join, text.translate(_FOLDING)).replace("-", " ").split()


def plain(word: str) -> str:
    """A word without case or apostrophes."""
    return word.replace("'", "").casefold()


def is_disguised(word: str) -> bool:
    """Whether a word has letters, and also something that may stand in for one."""
    word = word.replace("'", "")
    return len(word) > 2 and bool(_DISGUISED.search(word)) and any(map(str.isalpha, word))


def shape(word: str) -> str:
    """A word as it looks: equal for `kill`, `k1ll`, `kiII` and `кіll`."""
    return plain(word.translate(_SHAPES))
