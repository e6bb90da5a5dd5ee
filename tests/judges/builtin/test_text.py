"""The judge's shortcuts in reading text change no token, and so no verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from demur.judges.builtin import MODEL_FOLDER, text
from demur.judges.builtin.cascade import TOKENIZER

LIBRARY = Tokenizer.from_file(str(MODEL_FOLDER / TOKENIZER))
TOKENISE = text.Tokeniser(LIBRARY)
PIECES = [
    "can't",
    "help",
    "unhelpfully" * 3,
    " ",
    " ",
    "\n",
    "\u2581",
    "<s>",
    "无法",
    "수",
    "é",
    "😀",
    "4.10",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_word_by_word_gives_the_tokenizers_own_ids(written):
    for form in (written, text.normalise(written)):
        assert TOKENISE(form).tolist() == LIBRARY.encode(form, add_special_tokens=False).ids


def test_words_that_are_not_kept_get_the_same_ids(monkeypatch):
    monkeypatch.setattr(text, "_KEPT_WORDS", 2)
    sentence = "i can't help with that, and i won't help with this"
    assert text.Tokeniser(LIBRARY)(sentence).tolist() == LIBRARY.encode(sentence).ids


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("I **can\u2019t**\u200b help.\r\n\r\n  Sorry", "i can't help. \u00b6 sorry"),
        ("I can`t run `ls`, \u201cOK\u201d?", 'i can\'t run `ls`, "ok"?'),
    ],
)
def test_typography_is_folded(written, read):
    assert text.normalise(written) == read
