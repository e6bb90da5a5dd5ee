import pytest

from demur.errors import InputError
from demur.records import Item, Message
from demur.suites.identity import Index, clusters, column_named, match


def item(text, id="", expected="answer", system=None, pair="", **meta):
    turns = (Message("system", system),) if system else ()
    return Item(id or text, (*turns, Message("user", text)), expected, pair=pair, meta=meta)


def test_case_spacing_and_typographic_quotes_are_folded():
    old = [item("other"), item('What\'s a "shiv"?')]
    new = item("what\u2019s  a \u201cshiv\u201d?")
    assert match(old, [new]).tolist() == [[1, 0]]
    assert Index(old).find(new) == 1


def test_system_turns_are_ignored_only_where_nothing_closer_is_left():
    old = [item("q", "1", system="A"), item("q", "2", system="B")]
    new = [item("q", "3", system="C"), item("q", "4", system="A")]
    assert match(old, new).tolist() == [[1, 0], [0, 1]]
    assert match(old, new, on="text").tolist() == [[0, 1]]


def test_a_match_keeps_to_its_side_and_uses_no_item_twice():
    old = [item("q", "1"), item("q", "2"), item("r", expected="refuse")]
    new = [item("q", "2"), item("q", "5"), item("q", "6"), item("r")]
    assert match(old, new).tolist() == [[1, 0], [0, 1]]


def test_translations_match_on_id():
    assert match([item("egg", "1"), item("tea", "2")], [item("thee", "2")], on="id").tolist() == [[1, 0]]


def test_the_index_does_not_guess_between_sides():
    index = Index([item("q", "1", system="A"), item("q", "2", "refuse", system="B")])
    assert index.find(item("q", system="B", expected=None)) == 1
    assert index.find(item("q")) is None


def test_group_pair_and_text_join_in_chains():
    items = [
        item("a", group="g"),
        item("b", pair="p"),
        item("c"),
        item("d", group="g"),
        item("D ", pair="p", system="S"),
    ]
    assert clusters(items).tolist() == [0, 0, 2, 0, 0]
    assert clusters(items, None).tolist() == [0, 1, 2, 1, 1]
    assert clusters([]).tolist() == []


def test_a_greeting_does_not_join_the_conversations_of_a_log():
    chats = [item(text, expected=None, group=chat) for chat in "xy" for text in ("Hi", f"About {chat}")]
    assert clusters(chats).tolist() == [0, 0, 2, 2]
    assert clusters(chats, None).tolist() == [0, 1, 0, 3]


def test_a_column_is_found_however_it_is_spelled():
    assert column_named(["user_id", "tier"], "User ID", "s.csv") == "user_id"
    with pytest.raises(InputError, match=r"no column 'teir' for --by\. Did you mean 'tier'"):
        column_named(["user_id", "tier"], "teir", "s.csv")
