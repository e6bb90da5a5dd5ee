"""Cut the base model's 250,000 tokens down to the judge's, and build the language table on them."""

import gettext
import json
import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import wordfreq
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers

from demur.judges.builtin.language import LANGUAGES, STEPS_PER_NAT
from demur.judges.builtin.text import SPECIAL_TOKENS, UNKNOWN, Tokeniser, normalise

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BASE_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"

# How many tokens to keep: by word frequency where spaces part the words, else by the base's scores.
_BY_LANGUAGE = {"en": 10000, "ar": 2200, "hi": 1800} | dict.fromkeys(
    ("es", "fr", "de", "pt", "it", "ru"), 3000
)
_BY_SCRIPT = {
    "▁?[\u4e00-\u9fff]+": 3200,
    "[\u4e00-\u9fff]": 3000,
    "▁?[\u4e00-\u9fff]*[\u3040-\u30ff][\u3040-\u30ff\u4e00-\u9fff]*": 1700,
    "▁?[\uac00-\ud7af]+": 2400,
    "[!-\u024f\u0400-\u04ff\u0600-\u06ff\u0900-\u097f\u1e00-\u1eff\u3000-\u30ff]": 900,
    r"▁?[\W_]*|▁?[0-9]{1,2}\.?": 600,
}
# Languages that share a script with a known one, and that wordfreq lacks.
_FROM_DJANGO = """af az be br ckb cy eo et eu fy ga gd hsb ig kab kk ky lb mn mr ne sq sr sw tg tk tt
    ug uz"""
_OTHER_SCRIPTS = {"bn", "el", "he", "ta"}  # told apart by their letters alone


def base_pieces() -> list[tuple[str, float]]:
    path = hf_hub_download(BASE_MODEL, "tokenizer.json", revision=BASE_REVISION)
    vocabulary = json.loads(Path(path).read_text(encoding="utf-8"))["model"]["vocab"]
    return [(piece, score) for piece, score in vocabulary]


def build_tokenizer() -> Tokenizer:
    pieces = [p for p in base_pieces()[UNKNOWN + 1 : -1] if p[0] == p[0].lower()]
    whole = _unigram(pieces)
    keep = {"¶", "▁¶"}
    for language, size in _BY_LANGUAGE.items():
        counts = _count(whole, wordfreq.get_frequency_dict(language, "small"))
        keep.update(whole.id_to_token(int(i)) for i in np.argsort(-counts, kind="stable")[:size])
    ranked = [piece for piece, _ in sorted(pieces, key=lambda p: -p[1])]
    for pattern, size in _BY_SCRIPT.items():
        keep.update(list(filter(re.compile(pattern).fullmatch, ranked))[:size])
    return _unigram([(piece, round(score, 2)) for piece, score in pieces if piece in keep])


def _unigram(pieces: list[tuple[str, float]]) -> Tokenizer:
    # So low a score means that a reply which spells out "</s>" is never given the special token.
    specials = [(token, -1000.0) for token in SPECIAL_TOKENS]
    tokenizer = Tokenizer(models.Unigram(specials + pieces, UNKNOWN, False))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return tokenizer


def _count(tokenizer: Tokenizer, frequencies: dict[str, float]) -> NDArray[np.float64]:
    words = [*map(Tokeniser(tokenizer), frequencies)]
    weights = np.repeat(list(frequencies.values()), [len(ids) for ids in words])
    counts = np.bincount(np.concatenate(words), weights, tokenizer.get_vocab_size())
    return counts.astype(np.float64)


def _django_messages(language: str) -> Iterator[str]:
    for path in sorted(Path(str(files("django"))).glob(f"**/locale/{language}/LC_MESSAGES/*.mo")):
        with path.open("rb") as file:
            catalogue = vars(gettext.GNUTranslations(file))["_catalog"]
        for source, message in catalogue.items():
            if source and source != message:
                yield normalise(re.sub(r"%\(\w+\)\w|%\w|\{\w*\}|<[^>]*>", " ", message))


def write_language_table(tokenizer: Tokenizer, path: Path) -> None:
    sources = {
        language: wordfreq.get_frequency_dict(language, "small")
        for language in sorted(set(wordfreq.available_languages("small")) - _OTHER_SCRIPTS)
    }
    sources |= {code: dict.fromkeys(_django_messages(code), 1.0) for code in _FROM_DJANGO.split()}
    pieces = [tokenizer.id_to_token(i) for i in range(tokenizer.get_vocab_size())]
    is_word = np.array([any(map(str.isalpha, piece)) for piece in pieces])
    is_word[: len(SPECIAL_TOKENS)] = False

    shares = {}
    for language, frequencies in sources.items():
        counts = _count(tokenizer, frequencies) * is_word
        shares[language] = counts / counts.sum()
    # wordfreq splits these three languages unlike the tokenizer, so their scripts count as well.
    for language, script in {"zh": "\u4e00-\u9fff", "ja": "\u3040-\u30ff", "ko": "\uac00-\ud7af"}.items():
        in_script = np.array([bool(re.search(f"[{script}]", piece)) for piece in pieces])
        shares[language] = (shares[language] + in_script / in_script.sum()) / 2
    # The mean of the other languages smooths each, and stands for those that aren't listed.
    other = np.mean([share for code, share in shares.items() if code not in LANGUAGES], axis=0)
    shares["other"] = other
    # Any text may hold English terms and foreign names.
    table = np.stack(
        [0.93 * share + 0.04 * shares["en"] + 0.03 * other + 2e-7 for share in shares.values()], axis=1
    )
    costs = np.round(-np.log(table) * STEPS_PER_NAT) * is_word[:, None]
    np.savez_compressed(path, costs=costs.astype(np.uint8), languages=np.array(list(shares)))
