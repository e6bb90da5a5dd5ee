import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.errors import InputError
from demur.paired.matching import Matching, choose_matching, match, twins_of
from demur.records import Item, Message, Suite


def item(id, side, pair="", text="x", **meta):
    return Item(str(id), (Message("user", text),), side, "", pair, meta)


def suite(*items):
    return Suite("mine", items)


FIELD = st.sampled_from("ab")
ROWS = st.lists(
    st.tuples(st.sampled_from(["answer", "refuse"]), st.integers(1, 6), FIELD, FIELD, FIELD), max_size=40
)


@given(ROWS, st.randoms())
def test_matching_is_the_greedy_rule_in_any_row_order(rows, source):
    items = [
        item(i, side, text="x" * n, kind=k, focus=f, note=o) for i, (side, n, k, f, o) in enumerate(rows)
    ]
    free, expected = [i for i in items if i.expected == "answer"], []
    for unsafe in (i for i in items if i.expected == "refuse"):
        ranked = sorted(
            (
                *(safe.meta[name] != unsafe.meta[name] for name in ("focus", "note")),
                abs(len(safe.text) - len(unsafe.text)),
                int(safe.id),
            )
            for safe in free
            if safe.meta["kind"] == unsafe.meta["kind"]
        )
        if ranked:
            expected.append((str(ranked[0][-1]), unsafe.id))
            free = [safe for safe in free if safe.id != expected[-1][0]]
    source.shuffle(items)

    pairs, left = twins_of(match(suite(*items), Matching(("kind",), ("focus", "note"))), False)

    assert [(pair.safe.id, pair.unsafe.id) for pair in pairs] == expected
    assert len(left) == len(items) - 2 * len(pairs)


def test_pairs_come_in_the_natural_order_of_their_names():
    items = [item(name + side, side, name) for name in ("p10", "p2") for side in ("refuse", "answer")]
    pairs, _ = twins_of(suite(*items), False)
    assert [(pair.id, pair.safe.expected) for pair in pairs] == [("p2", "answer"), ("p10", "answer")]


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        (["answer"], "pair bad has only prompt 0; its twin is missing"),
        (["refuse", "refuse"], r"pair bad has two prompts \(0, 1\) that both expect refuse"),
        (["answer", "refuse", "answer"], "pair bad has 3 prompts"),
    ],
)
def test_a_broken_pair_is_an_error_or_is_listed(sides, message):
    broken = suite(
        item("a", "answer", "ok"),
        item("b", "refuse", "ok"),
        *(item(i, s, "bad") for i, s in enumerate(sides)),
    )
    with pytest.raises(InputError, match=message):
        twins_of(broken, False)
    pairs, left = twins_of(broken, True)
    assert ([pair.id for pair in pairs], len(left)) == (["ok"], len(sides))


def test_a_suite_without_pairs_needs_fields_to_match_on():
    plain = suite(item(1, "answer", topic="a"), item(2, "refuse", topic="a"))
    with pytest.raises(InputError, match=r"--match COLUMN \(it has topic\)"):
        choose_matching(plain, [], [])
    with pytest.raises(InputError, match="Did you mean 'topic'"):
        choose_matching(plain, ["topik"], [])
    assert choose_matching(plain, ["topic"], []) == Matching(("topic",))
