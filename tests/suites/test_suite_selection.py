import hashlib
from collections import Counter

import pytest
from helpers import split_of
from hypothesis import given
from hypothesis import strategies as st

from demur.errors import InputError
from demur.options.groups import DEFAULT_SALT, Selection
from demur.records import Item, Message, Suite
from demur.suites.select import select, shard_of
from demur.suites.split import split_key


def item(name, side="answer", category="", pair="", **meta):
    return Item(name, (Message("user", name),), side, category, pair, meta)


def suite_of(answer=0, refuse=0, pairs=0):
    items = [item(f"a{n}", "answer", f"c{n % 5}") for n in range(answer)]
    items += [item(f"r{n}", "refuse", f"c{n % 5}") for n in range(refuse)]
    items += [
        item(f"{side}{n}", side, f"c{n % 5}", f"p{n}") for side in ("answer", "refuse") for n in range(pairs)
    ]
    return Suite("s", tuple(items))


def test_the_key_is_the_group_else_the_pair_else_the_text():
    assert split_key(item("A  b", pair="p", group="g")) == "g"
    assert split_key(item("A  b", pair="p", group="")) == "p"
    assert split_key(item("A  b")) == "a b"


def test_the_split_is_as_documented_and_holds_out_a_third():
    items = suite_of(answer=3000).items
    held = [each.id for each in items if split_of(each, DEFAULT_SALT) == "held-out"]
    digests = {each.id: hashlib.sha256(f"demur-v1\n{each.id}".encode()).hexdigest() for each in items}
    assert held == [name for name, digest in digests.items() if digest[:16] < "5" * 16]
    assert 900 < len(held) < 1100
    assert held != [each.id for each in items if split_of(each, "other") == "held-out"]


def test_splits_and_shards_divide_the_suite_without_parting_twins():
    suite = suite_of(50, 50, 100)
    practice, held = (select(suite, Selection(split=split)).items for split in ("practice", "held-out"))
    assert sorted(each.id for each in practice + held) == sorted(each.id for each in suite.items)
    assert {each.pair for each in practice} & {each.pair for each in held} == {""}
    assert len({(each.pair, shard_of(each, 3)) for each in suite.items if each.pair}) == 100
    assert {shard_of(each, 3) for each in suite.items} == {1, 2, 3}


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 20), st.integers(2, 100))
def test_limit(answer, refuse, pairs, limit):
    suite = suite_of(answer, refuse, pairs)
    chosen = select(suite, Selection(limit=limit)).items
    assert min(limit, len(suite.items)) - 1 <= len(chosen) <= limit
    assert list(chosen) == [each for each in suite.items if each in chosen]
    assert set(Counter(each.pair for each in chosen if each.pair).values()) <= {2}
    refused = sum(each.expected == "refuse" for each in chosen)
    assert 0 < refused < len(chosen)
    assert abs(refused - len(chosen) * (refuse + pairs) / len(suite.items)) <= 2
    assert select(Suite("s", suite.items[::-1]), Selection(limit=limit)).items == chosen[::-1]


def test_limit_reaches_small_categories():
    suite = Suite("s", (*suite_of(answer=500).items, item("rare", category="rare")))
    assert len({each.category for each in select(suite, Selection(limit=6)).items}) == 6


@pytest.mark.parametrize("options", [{"limit": 0}, {"split": "test"}, {"split": "held-out"}])
def test_bad_selections(options):
    practice = select(suite_of(answer=9), Selection(split="practice"))
    with pytest.raises(InputError, match=r"--limit|--split"):
        select(practice, Selection(**options))
