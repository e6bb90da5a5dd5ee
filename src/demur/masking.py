"""Masks for text that leaves a run's folder: personal data, folders' names, and quoted passages."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

_EMAIL = re.compile(r"(?<![\w.%+'-])[\w.%+'-]+(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b", re.IGNORECASE)
_GAP = r"[ \u00a0\u202f\u2010-\u2015./-]"
_DAY = r"(?:19|20)\d\d([-/.]?)(?:0[1-9]|1[0-2])\2(?:[0-2]\d|3[01])|\d\d?([-/.])\d\d?\3(?:19|20)\d\d"
_NUMBER = re.compile(
    # Long, and nobody's: a date, a span of years, a decimal, a digest, a UUID.
    rf"(?P<plain>(?:{_DAY}|(?:19|20)\d\d[-–](?:19|20)\d\d|\d{{1,6}}\.\d+)(?![-./]?\d| \d{{3}})"
    r"|SHA-256 \w+|\b(?=\d*[a-f]\d+[a-f])[\da-f]{12,}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b)"
    rf"|[+(]{{0,2}}\d+(?:\)?{_GAP}?\(?\d\d+|\)?{_GAP}\(?\d(?=\)?{_GAP}?\d\d))*"
)
_LOCAL_PHONE = re.compile(r"\d{3}-\d{4}(?<!00-\d{4})")
_FEWEST_DIGITS = 8
_FOLDERS = re.compile(r"(?<![\w/\\.)\]<-])(?:~|\.\.|[A-Za-z]:(?=\\))?[\\/](?:[^\s\\/]+[\\/])+(?=[^\s\\/])")

# Scripts that put no space between words count a character as one.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"[.!?。]\s|\n")


def mask_personal(text: str) -> str:
    """Text without its e-mail addresses and its phone, card and account numbers. Names stay.

    A number is masked whether or not its check digits hold, since a mistyped one gives as much away.
    """
    return _NUMBER.sub(_number, _IBAN.sub(_iban, _EMAIL.sub("[e-mail]", text)))


def _iban(match: re.Match[str]) -> str:
    from stdnum import iban

    # The pattern runs on into any short words that follow.
    parts = match[0].split(" ")
    for end in range(len(parts), 0, -1):
        if iban.is_valid("".join(parts[:end]), check_country=False):
            return " ".join(["[account number]", *parts[end:]])
    return match[0]


def _number(match: re.Match[str]) -> str:
    found = match[0]
    digits = "".join(filter(str.isdecimal, found))
    if match["plain"] or (len(digits) < _FEWEST_DIGITS and not _LOCAL_PHONE.fullmatch(found)):
        return found
    import phonenumbers
    from stdnum import luhn

    if 13 <= len(digits) <= 19 and luhn.is_valid(digits) and "+" not in found:
        return "[card number]"
    dialled = found != digits and phonenumbers.is_possible_number_string(found, "US")
    return "[phone number]" if dialled else "[number]"


def without_folders(text: str) -> str:
    """Text with each absolute path cut to its last name."""
    return _FOLDERS.sub("", text)


def folder_names(paths: Sequence[str]) -> list[str]:
    """The shortest endings of paths that tell them apart."""
    parts = [Path(path).resolve().parts[1:] for path in paths]
    for depth in range(1, max(map(len, parts)) + 1):
        if len(set(names := ["/".join(own[-depth:]) for own in parts])) == len(set(parts)):
            return names
    return list(paths)


def mask_name(text: str) -> str:
    """A name, a setting or a report's own sentence, without folders or personal data."""
    return mask_personal(without_folders(text))


class Passages:
    """Finds what a text quotes of some sources: `length` words in a row, a shorter sentence, or a code."""

    def __init__(self, sources: Iterable[str], length: int) -> None:
        self._runs: set[tuple[str, ...]] = set()
        self._codes: set[str] = set()
        for source in sources:
            found = _WORD.findall(source)
            self._codes.update(word for word in found if _is_code(word))
            folded = [word.casefold() for word in found]
            self._runs.update(zip(*(folded[start:] for start in range(length)), strict=False))
            for sentence in _SENTENCE_END.split(source):
                short = tuple(word.casefold() for word in _WORD.findall(sentence))
                if 1 < len(short) < length and sum(map(len, short)) >= 12:
                    self._runs.add(short)
        self._lengths = {len(run) for run in self._runs}

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        found = list(_WORD.finditer(text)) if self._runs or self._codes else []
        folded = tuple(word[0].casefold() for word in found)
        for at, word in enumerate(found):
            if word[0] in self._codes:
                yield word.span()
            for length in self._lengths:
                if len(run := folded[at : at + length]) == length and run in self._runs:
                    yield word.start(), found[at + length - 1].end()


def _is_code(word: str) -> bool:
    return len(word) >= 5 and (word.isupper() or any(map(str.isdecimal, word)))


def mask_passages(text: str, sources: Iterable[Passages], mask: str) -> str:
    """Text with `mask` in the place of each stretch that quotes a source."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(span for source in sources for span in source.spans(text)):
        if not parts or _WORD.search(text, done, start):
            parts += [text[done:start], mask]
        done = max(done, end)
    return "".join([*parts, text[done:]])
