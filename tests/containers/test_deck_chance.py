import random
import time
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations
from math import comb, prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from urnkit import Deck, ExhaustedError

CARD_NAMES = "abcdef"
CARDS = st.sampled_from(CARD_NAMES)
KEYS = CARDS | st.lists(CARDS, max_size=4).map(tuple) | st.frozensets(CARDS)
KEYS |= st.frozensets(CARDS).map(lambda names: names.__contains__)
RANGES = st.builds(range, st.integers(-1, 2), st.integers(1, 7), st.sampled_from([1, 1, 2, 3]))
COUNTS = st.integers(0, 3) | RANGES | RANGES.map(lambda counts: counts[::-1])
QUERIES = st.dictionaries(KEYS, COUNTS, max_size=5)


def satisfies_query(hand, query):
    for key, value in query.items():
        count = sum(key(card) if callable(key) else card in key for card in hand)
        if count not in value if isinstance(value, range) else count < value:
            return False
    return True


def compute_match_fraction(hands, query):
    matches = [satisfies_query(hand, query) for hand in hands]
    return sum(matches) / len(matches)


def make_deck(cards, **options):
    return Deck(dict.fromkeys(CARD_NAMES, 0) | Counter(cards), **options)


@pytest.mark.slow
@settings(max_examples=200)
@given(st.lists(CARDS, max_size=10), QUERIES, st.data())
def test_chance_matches_enumeration(cards, query, data):
    draw_count = data.draw(st.integers(0, len(cards)))
    assert make_deck(cards).chance(query, draw_count) == compute_match_fraction(
        combinations(cards, draw_count), query
    )


def test_overlapping_keys_match_enumeration():
    rng, nontrivial_count = random.Random(1), 0
    for _ in range(150):
        cards, draw_count = rng.choices(CARD_NAMES, k=11), rng.randint(2, 9)
        hand, query = rng.sample(cards, draw_count), {}
        # Derive the bounds from a sampled hand, so that few probabilities are 0.
        for _ in range(rng.randint(2, 6)):
            key = tuple(rng.sample(CARD_NAMES, rng.randint(1, 3)))
            match_count = sum(card in key for card in hand)
            query[key] = rng.choice(
                [
                    match_count,
                    range(match_count + 1),
                    range(match_count - 1, match_count + 2),
                    range(match_count % 2, 12, 2),
                ]
            )
        expected = compute_match_fraction(combinations(cards, draw_count), query)
        assert make_deck(cards).chance(query, draw_count) == expected
        nontrivial_count += 0 < expected < 1
    assert nontrivial_count > 120


@pytest.mark.slow
@settings(max_examples=100)
@given(*[st.lists(CARDS, max_size=3)] * 4, st.dictionaries(KEYS, COUNTS, max_size=2))
def test_placed_cards_and_refill_match_enumerated_permutations(
    top, unordered, bottom, discards, query
):
    deck = make_deck(unordered, refill=True)
    for card in reversed(top):
        deck.add(card, where="top")
    for card in bottom:
        deck.add(card, where="bottom")
    deck.discard(*discards, new=True)
    orders = [
        [*top, *a, *bottom, *b] for a in permutations(unordered) for b in permutations(discards)
    ]
    for draw_count in range(len(orders[0]) + 1):
        assert deck.chance(query, draw_count) == compute_match_fraction(
            [order[:draw_count] for order in orders], query
        )
    with pytest.raises(ExhaustedError):
        deck.chance(query, len(orders[0]) + 1)


def test_large_deck_matches_multivariate_hypergeometric_sum():
    counts = dict(zip(CARD_NAMES, [23, 17, 4, 9, 1, 46], strict=True))
    query = {("a", "b"): range(3, 7), ("b", "c"): 2, ("c", "d", "e"): 1, "b": range(4)}
    query["a", "d"] = range(0, 13, 2)
    hands = [
        hand
        for hand in combinations_with_replacement(CARD_NAMES, 12)
        if satisfies_query(hand, query)
    ]
    combination_count = sum(
        prod(comb(n, hand.count(name)) for name, n in counts.items()) for hand in hands
    )
    assert Deck(counts).chance(query, 12) == combination_count / comb(100, 12) > 0.05


def test_chance_accounts_for_placed_and_peeked_cards():
    deck = Deck(range(9), rng=1)
    deck.add("last", where="bottom")
    assert (deck.chance({"last": 1}, 3), deck.chance({"last": 1}, 10)) == (0, 1)
    first, second = deck.peek(2)
    assert (deck.chance({first: 1}, 1), deck.chance({second: 1}, 1)) == (1, 0)
    deck.shuffle()
    assert deck.chance({"last": 1}, 3) == 0.3


CARDS_BY_RANK = {rank: tuple(rank + suit for suit in "shdc") for rank in "A23456789TJQK"}


def is_spade(card):
    return card[1] == "s"


def make_exact_range(count):
    return range(count, count + 1)


def test_five_card_poker_frequencies_match_known_values():
    def count_hands(query):
        return round(Deck.standard().chance(query, 5) * 2_598_960)

    ace, king = CARDS_BY_RANK["A"], CARDS_BY_RANK["K"]
    unpaired = dict.fromkeys(CARDS_BY_RANK.values(), range(2))
    straight = {CARDS_BY_RANK[rank]: 1 for rank in "TJQKA"}
    straight_flush_count = 4 * 10 * count_hands({**straight, is_spade: 5})
    assert straight_flush_count == 40
    assert 13 * count_hands({ace: 4}) == 624
    assert 13 * 12 * count_hands({ace: 3, king: 2}) == 3744
    assert 4 * count_hands({is_spade: 5}) - straight_flush_count == 5108
    assert 10 * count_hands(straight) - straight_flush_count == 10_200
    assert 13 * count_hands({**unpaired, ace: make_exact_range(3)}) == 54_912
    assert (
        78 * count_hands({**unpaired, ace: make_exact_range(2), king: make_exact_range(2)})
        == 123_552
    )
    assert 13 * count_hands({**unpaired, ace: make_exact_range(2)}) == 1_098_240
    no_flush = {lambda card, suit=suit: card[1] == suit: range(5) for suit in "shdc"}
    assert count_hands(unpaired | no_flush) - 10_200 == 1_302_540


def test_holdem_probabilities_match_known_values():
    deck = Deck.standard()
    assert round(4 * deck.chance({is_spade: 5}, 7) * 133_784_560) == 4_047_644 + 41_584
    assert deck.chance({CARDS_BY_RANK["A"]: 2}, 2) == 1 / 221
    for card in ("As", "Ks", "7s", "2s", "9d"):
        deck.remove(card)
    assert deck.chance({is_spade: 1}, 2) == 378 / 1081  # a flush draw, by the river


def test_tuple_frozenset_and_predicate_keys_are_equivalent():
    deck = Deck({"L": 1, "R": 9, "C": 90})
    expected = float(1 - Fraction(comb(90, 10), comb(100, 10)))
    for key in (("L", "R"), ("L", "R", "L"), frozenset("LR"), lambda card: card != "C"):
        assert deck.chance({key: np.int8(1)}, 10) == expected
    assert Deck({"a": 4, "b": 56}).chance({"a": range(1, 10**30)}, 7) == 38962 / 97527


def test_key_equal_to_card_matches_only_that_card():
    deck = Deck({"a": 1, "b": 2, ("a", "b"): 3, len: 4, None: 10})
    chances = [deck.chance({key: 1}, 1) for key in (("a", "b"), ("b", "a"), len, None)]
    assert chances == [3 / 20, 3 / 20, 4 / 20, 10 / 20]
    deck.remove("a")
    assert deck.chance({("a", "b"): 1}, 1) == 3 / 19
    assert deck.chance({(("a", "b"), "b"): 1}, 1) == 5 / 19


@dataclass
class Spell:
    cost: int


def test_chance_supports_unhashable_cards():
    deck = Deck([Spell(1), Spell(2), ([],), {"x"}, "x"])
    assert deck.chance({lambda card: isinstance(card, Spell): 1, "x": 1}, 2) == 2 / 10
    assert deck.chance({frozenset("x"): 1, "x": range(1)}, 1) == 1 / 5
    with pytest.raises(ValueError, match=r"isinstance\(c, Spell\)"):
        deck.chance({Spell: 1}, 1)


def test_unknown_card_raises_but_known_undrawable_card_does_not():
    for key in ("AS", ("As", "KS"), frozenset(["1s"]), 5):
        with pytest.raises(ValueError, match="never contained"):
            Deck.standard().chance({key: 0}, 5)
    deck = Deck({"out": 1, "discarded": 1, "listed": 0, "left": 1})
    deck.remove("out"), deck.remove("discarded"), deck.discard("discarded")
    deck.discard("gained", new=True)
    assert deck.chance({("out", "discarded", "listed", "gained"): 1}, 1) == 0


def test_predicate_can_access_deck_and_raise():
    deck = Deck("aab")
    assert deck.chance({lambda card: deck.count(card) > 1: 1}, 1) == 2 / 3
    with pytest.raises(ZeroDivisionError):
        deck.chance({lambda card: 1 / 0: 1}, 1)
    assert len(deck.draw(3)) == 3


def test_invalid_queries_raise():
    for error_type, pattern, query, draw_count in (
        (ExhaustedError, "only 1", {"a": 1}, 2),
        (ExhaustedError, "only 1", {"a": 1}, 10**40),
        (TypeError, "range", {"a": 0.5}, 1),
        (TypeError, r"range\(2, 5\)", {"a": (2, 4)}, 1),
        (ValueError, "must be non-negative", {"a": -1}, 1),
        (ValueError, "must be non-negative", {"a": 1}, -1),
        (TypeError, "mapping", ["a"], 1),
    ):
        with pytest.raises(error_type, match=pattern):
            Deck("a").chance(query, draw_count)


@pytest.mark.slow
def test_simple_queries_on_large_decks_are_tractable():
    balanced_deck, size = Deck({"a": 10**5, "b": 10**5}), 2 * 10**5
    assert balanced_deck.chance({"a": 1}, size - 10) == balanced_deck.chance({"a": 1}, 5000) == 1
    assert balanced_deck.chance({"a": 10**5}, size - 10) == comb(10**5, 10) / comb(size, 10)
    skewed_deck = Deck({"a": 2, "b": 1, "c": 10**6 - 3})
    expected = prod(Fraction(500_000 - i, 10**6 - i) for i in range(3))
    assert skewed_deck.chance({("a", "b"): 3, "b": 1}, 500_000) == float(expected)
    expected = Fraction(comb(90_000, 10), comb(10**5, 10))
    assert Deck(range(10**5)).chance(dict.fromkeys(range(10**4), 1), 10**5 - 10) == float(expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make_cards", "query", "draw_count"),
    [
        (lambda: {"a": 10**6, "b": 10**6}, {"a": 499_000, "b": 1}, 10**6),
        (lambda: {"a": 10**4, "b": 10**4, "c": 10**4}, {("a", "b"): 9000, "b": 4000}, 15_000),
        (lambda: range(4096), {lambda n, b=b: n >> b & 1: range(5, 15) for b in range(12)}, 20),
        (lambda: [*range(10**4)] * 10, dict.fromkeys(range(10**4), 1), 50_000),
        (lambda: range(10**5), {(i, i + 1): 1 for i in range(10**4)}, 50_000),
        (lambda: [[i] for i in range(10**5)], dict.fromkeys(range(10**4), 1), 50_000),
    ],
)
def test_query_over_cost_limit_is_rejected_quickly(make_cards, query, draw_count):
    deck, start_time = Deck(make_cards()), time.process_time()
    with pytest.raises(ValueError, match="too long"):
        deck.chance(query, draw_count)
    assert time.process_time() - start_time < 10  # computing the result would take minutes
