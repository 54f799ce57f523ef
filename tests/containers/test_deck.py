import json
import pickle
import tracemalloc
import weakref
from collections import Counter
from fractions import Fraction
from itertools import chain, permutations

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from support.distributions import assert_distribution, compute_ordered_distribution
from support.helpers import TRIAL_COUNT, HookedItem

from urnkit import Deck, ExhaustedError

CARDS = st.sampled_from("abcdez")


class DeckStateMachine(RuleBasedStateMachine):
    """Compare a deck with a model of its three piles and its known top and bottom cards."""

    @initialize(refill=st.booleans())
    def build_deck(self, refill):
        self.deck, self.refill = Deck("aabcde", refill=refill, rng=1), refill
        self.reset()

    @rule()
    def reset(self):
        self.deck.reset()
        self.draw_pile, self.out, self.discards = Counter("aabcde"), [], []
        self.top_cards, self.bottom_cards = [], []

    def check_next_cards(self, card_count, operation):
        """Check that `operation` returns the next `card_count` cards, and model any refill.

        Return the cards, or None if the deck correctly raises ExhaustedError.
        """
        remaining_count = self.draw_pile.total()
        if card_count > remaining_count + len(self.discards) * self.refill:
            with pytest.raises(ExhaustedError):
                operation()
            return None
        probabilities = {card: self.deck.chance({card: 1}, card_count) for card in self.draw_pile}
        next_cards = operation()
        assert all(
            probability != (card not in next_cards) for card, probability in probabilities.items()
        )
        assert len(next_cards) == card_count
        assert next_cards[: len(self.top_cards)] == self.top_cards[:card_count]
        if card_count > remaining_count:
            assert Counter(next_cards[:remaining_count]) == self.draw_pile
            assert next_cards[:remaining_count][::-1][: len(self.bottom_cards)] == self.bottom_cards
            self.draw_pile.update(self.discards)
            self.discards, self.bottom_cards = [], []
        return next_cards

    def check_draw(self, card_count, operation):
        drawn = self.check_next_cards(card_count, operation) or []
        self.draw_pile.subtract(drawn)
        self.out += drawn
        self.top_cards = self.top_cards[len(drawn) :]
        self.bottom_cards = self.bottom_cards[: self.draw_pile.total()]

    @rule()
    def draw_one(self):
        self.check_draw(1, lambda: [self.deck.draw()])

    @rule(k=st.integers(0, 7))
    def draw(self, k):
        self.check_draw(k, lambda: self.deck.draw(k))

    @rule(k=st.integers(0, 7))
    def draw_from_bottom(self, k):
        remaining_count = self.draw_pile.total()
        if k > remaining_count + len(self.discards) * self.refill:
            with pytest.raises(ExhaustedError):
                self.deck.draw(k, where="bottom")
            return
        drawn = self.deck.draw(k, where="bottom")
        assert len(drawn) == k
        assert drawn[: len(self.bottom_cards)] == self.bottom_cards[:k]
        if k >= remaining_count:
            assert drawn[:remaining_count][::-1][: len(self.top_cards)] == self.top_cards
        if k > remaining_count:
            self.draw_pile.update(self.discards)
            self.discards = []
        self.draw_pile.subtract(drawn)
        self.out += drawn
        self.top_cards, self.bottom_cards = (
            self.top_cards[: max(remaining_count - k, 0)],
            self.bottom_cards[k:],
        )

    @rule(hands=st.integers(0, 3), cards=st.integers(0, 3))
    def deal(self, hands, cards):
        self.check_draw(
            hands * cards, lambda: [*chain(*zip(*self.deck.deal(hands, cards), strict=True))]
        )

    @rule(k=st.integers(0, 7))
    def peek(self, k):
        self.top_cards = max(
            self.top_cards, self.check_next_cards(k, lambda: self.deck.peek(k)) or [], key=len
        )

    @rule(card=CARDS, where=st.sampled_from(["top", "bottom", "random"]), new=st.booleans())
    def add(self, card, where, new):
        self.deck.add(card, where=where, new=new)
        self.draw_pile[card] += 1
        if not new:
            self.out = copy_without_last(self.out, card)
        self.top_cards = {"top": [card, *self.top_cards], "bottom": self.top_cards, "random": []}[
            where
        ]
        self.bottom_cards = {
            "top": self.bottom_cards,
            "bottom": [card, *self.bottom_cards],
            "random": [],
        }[where]

    @rule(cards=st.lists(CARDS, max_size=3))
    def remove(self, cards):
        if not Counter(cards) <= self.draw_pile:
            with pytest.raises(ValueError, match=r"not in the deck|too many copies"):
                self.deck.remove(*cards)
            return
        self.deck.remove(*cards)
        self.draw_pile.subtract(cards)
        self.out += cards
        for card in cards:
            if card in self.top_cards:
                self.top_cards.remove(card)
            if card in self.bottom_cards:
                self.bottom_cards = []

    @rule(cards=st.lists(CARDS, max_size=3))
    def discard(self, cards):
        if Counter(cards) <= Counter(self.out):
            self.deck.discard(*cards)
            for card in cards:
                self.out.remove(card)
            self.discards += cards
        else:
            with pytest.raises(ValueError, match=r"not out.*new=True"):
                self.deck.discard(*cards)

    @rule(data=st.data())
    def discard_subset_of_out_cards(self, data):
        self.discard(data.draw(st.permutations(self.out))[: data.draw(st.integers(1, 5))])

    @rule(cards=st.lists(CARDS, max_size=3))
    def gain_cards(self, cards):
        self.deck.discard(*cards, new=True)
        self.discards += cards

    @rule(card=CARDS)
    def recover(self, card):
        if card in self.discards:
            self.deck.recover(card)
            self.discards = copy_without_last(self.discards, card)
            self.out.append(card)
        else:
            with pytest.raises(ValueError, match="not in the discard pile"):
                self.deck.recover(card)

    @rule()
    def shuffle(self):
        self.deck.shuffle()
        self.top_cards, self.bottom_cards = [], []

    @rule()
    def reshuffle(self):
        self.deck.reshuffle()
        self.draw_pile.update(self.discards)
        self.discards, self.top_cards, self.bottom_cards = [], [], []

    @rule()
    def round_trip_pickle(self):
        self.deck = pickle.loads(pickle.dumps(self.deck))

    @rule()
    def round_trip_json(self):
        self.deck = Deck.from_state_dict(json.loads(json.dumps(self.deck.state_dict())))

    @invariant()
    def check_matches_model(self):
        self.deck._check_invariants()
        order = self.deck.copy().draw(len(self.deck))
        assert Counter(order) == self.draw_pile
        assert order[: len(self.top_cards)] == self.top_cards
        assert order[::-1][: len(self.bottom_cards)] == self.bottom_cards
        assert list(self.deck) == sorted(order)
        assert (self.deck.out, self.deck.discards) == (self.out, self.discards)
        assert (self.deck.count("a"), "z" in self.deck) == (
            self.draw_pile["a"],
            self.draw_pile["z"] > 0,
        )


def copy_without_last(cards, card):
    reversed_cards = cards[::-1]
    if card in reversed_cards:
        reversed_cards.remove(card)
    return reversed_cards[::-1]


TestDeckStateMachine = DeckStateMachine.TestCase


def test_refill_shuffles_discards_below_remaining_cards():
    deck, outcomes = Deck("abxyzq", refill=True, rng=1), []
    for card in "xyzq":
        deck.remove(card)
    deck.discard(*"xyz")
    for _ in range(TRIAL_COUNT):
        clone = deck.copy()
        clone.peek(3)
        outcomes.append("".join(clone.draw(5)))
    orders = ["".join(a + b) for a in permutations("ab") for b in permutations("xyz")]
    assert_distribution(outcomes, dict.fromkeys(orders, Fraction(1, 12)))


def test_refill_occurs_only_when_needed_and_sufficient():
    deck = Deck.standard(refill=True)
    deck.discard(*deck.draw(50)[:10])
    with pytest.raises(ExhaustedError, match="only 12"):
        deck.deal(13, 1)
    deck.draw(2)
    assert (len(deck), len(deck.discards)) == (0, 10)
    deck.draw()
    assert (len(deck), deck.discards, len(deck.out)) == (9, [], 43)


def test_shuffle_randomizes_placed_cards_and_preserves_discards():
    deck, outcomes = Deck([0], rng=1), []
    deck.add(1, where="top"), deck.add(2, where="bottom"), deck.discard(9, new=True)
    for _ in range(TRIAL_COUNT):
        deck.shuffle()
        outcomes.append(tuple(deck.peek(3)))
    assert_distribution(outcomes, compute_ordered_distribution([1] * 3, 3))
    assert deck.discards == [9]


@pytest.mark.parametrize("make_card", [str, lambda i: object(), lambda i: {"id": i}])
def test_iteration_neither_reveals_nor_changes_draw_order(make_card):
    cards, listings = [make_card(i) for i in range(12)], []
    for seed in range(5):
        deck = Deck(cards[:8] * 2, rng=seed)
        for card in cards[8:]:
            deck.add(card)
        reference_deck = Deck(cards[:8] * 2, rng=seed)
        for card in cards[8:]:
            reference_deck.add(card)
        deck.peek(9), reference_deck.peek(9)
        listings.append(list(deck))
        assert deck.draw(20) == reference_deck.draw(20)
    assert all(listing == listings[0] for listing in listings)
    if not isinstance(cards[0], dict):
        assert listings[0] == [card for card in cards[:8] for _ in "12"] + cards[8:]


def test_deck_can_be_modified_during_iteration():
    deck = Deck.standard()
    for card in deck:
        if card[0] in "23456":
            deck.remove(card)
    assert (len(deck), deck.out[:2]) == (32, ["2s", "3s"])


def test_short_and_long_moves_preserve_order_in_large_deck():
    deck = Deck(range(2000), rng=1)
    deck.discard(*deck.draw(1500)[:1000])
    order, out, discards = deck.peek(500), deck.out, deck.discards
    for index in (0, 1, 5, 400):
        deck.remove(order[index]), out.append(order.pop(index))
        deck.recover(discards[index]), out.append(discards.pop(index))
        deck.add(out[~index], where="top"), order.insert(0, out.pop(~index))
        deck.add(out[index], where="bottom"), order.append(out.pop(index))
        assert (deck.peek(len(deck)), deck.out, deck.discards) == (order, out, discards)


def test_reset_releases_references_to_gained_cards():
    deck, card = Deck("ab", refill=True), HookedItem(1, int)
    deck.discard(card, new=True), deck.peek(3)
    card_ref = weakref.ref(card)
    del card
    deck.reset()
    assert (card_ref(), list(deck)) == (None, ["a", "b"])


def test_draw_order_is_uniform_over_permutations():
    deck, outcomes = Deck(range(4), rng=1), []
    for _ in range(TRIAL_COUNT):
        deck.reset()
        deck.peek()
        outcomes.append((deck.draw(), *deck.draw(3)))
    assert_distribution(outcomes, compute_ordered_distribution([1] * 4, 4))


def test_random_insertion_is_uniform_across_ordered_regions():
    deck, outcomes = Deck("xy", rng=1), []
    for card, where in zip("batu", ["bottom", "bottom", "top", "top"], strict=True):
        deck.add(card, where=where)
    for _ in range(TRIAL_COUNT):
        clone = deck.copy()
        clone.add("!")
        outcomes.append("".join(clone.draw(7)))
    orders = [f"ut{x}{y}ba" for x, y in permutations("xy")]
    expected = {order[:i] + "!" + order[i:]: Fraction(1, 14) for order in orders for i in range(7)}
    assert_distribution(outcomes, expected)


def test_failed_draw_and_reshuffle_conserve_cards():
    deck = Deck("abc")
    with pytest.raises(ExhaustedError):
        deck.draw(5)
    assert len(deck) == 3
    deck.discard(deck.draw(2)[0])
    deck.reshuffle()
    assert len(deck) == 2


def test_construction_from_standard_deck_mapping_and_unhashable_cards():
    shoe = Deck.standard(6, 2)
    assert (len(shoe), shoe.count("As"), shoe.count("Td"), shoe.count("Joker")) == (314, 6, 6, 2)
    assert Counter(Deck({"a": 2, "b": 0, "c": 1}, copies=2).draw(6)) == {"a": 4, "c": 2}
    list_deck = Deck([[1], [1], [2]])
    hand = list_deck.draw(3)
    list_deck.discard(*hand)
    assert list(map(id, list_deck.discards)) == list(map(id, hand))


def test_constructor_accepts_items_view_and_rejects_ambiguous_series():
    assert list(Deck({"a": 2, "b": 0, "c": 1}.items())) == ["a", "a", "c"]
    pd = pytest.importorskip("pandas")
    with pytest.raises(TypeError, match=r"to_dict.*tolist"):
        Deck(pd.Series({"a": 3, "b": 1}))
    assert list(Deck(pd.Series([3, 1]))) == [3, 1]


def test_remove_prefers_ordered_top_copy_over_identical_object():
    lower_copy, upper_copy = [1], [1]
    deck = Deck([lower_copy])
    deck.add([2], where="top"), deck.add(upper_copy, where="top")
    deck.remove(lower_copy)
    assert deck.draw(2) == [[2], [1]]


def test_discard_of_list_suggests_unpacking():
    deck = Deck("abc")
    with pytest.raises(ValueError, match=r"\*hand"):
        deck.discard(deck.draw(2))


@pytest.mark.parametrize(
    "cards", ["abcdefgh", np.arange(8), [(i, "s") for i in range(8)], [[1]] * 8]
)
@pytest.mark.parametrize("hand_size", [1, 7])
def test_hand_is_rejected_as_new_card(cards, hand_size):
    deck = Deck(cards, rng=1)
    hand = deck.draw(hand_size)
    original_state = deck.state_dict()
    for hand_argument in (hand, tuple(hand), [hand[:1], hand[1:]][:hand_size], hand[::-1]):
        with pytest.raises(TypeError, match=r"for card in hand: deck.add\(card\)"):
            deck.add(hand_argument)
        with pytest.raises(TypeError, match=r"discard\(\*hand, new=True\)"):
            deck.discard(hand_argument, new=True)
        with pytest.raises(TypeError, match=r"discard\(\*hand, new=True\)"):
            deck.discard("a gain", hand_argument, new=True)
    assert deck.state_dict() == original_state


def test_empty_and_large_hands_are_rejected_as_new_cards():
    deck = Deck(range(50_000))
    for hand in (deck.draw(0), deck.draw(40_000), set(deck.out)):
        with pytest.raises(
            TypeError, match=r"expected a card, got .*collection of this deck's cards"
        ):
            deck.add(hand)


def test_sequences_that_are_not_hands_are_accepted_as_cards():
    deck = Deck({"a": 1, "b": 1, ("a", "b"): 1, ("b", "a"): 0})
    new_cards = [("a", "b"), ("b", "a"), ("a", "new"), ["new"], (), (np.arange(3), "a")]
    for card in new_cards:
        deck.add(card, where="top")
    assert list(map(id, deck.draw(6))) == list(map(id, new_cards[::-1]))


@pytest.mark.parametrize("batch_sizes", [[5], [1] * 5, [2, 3]])
def test_bottom_draw_visits_bottom_then_unordered_then_top_region(batch_sizes):
    deck, outcomes = Deck("xyz", rng=1), []
    deck.add("b", where="bottom"), deck.add("t", where="top"), deck.add("u", where="top")
    for _ in range(TRIAL_COUNT // 2):
        clone = deck.copy()
        drawn = [card for k in batch_sizes for card in clone.draw(k, where="bottom")]
        outcomes.append("".join([*drawn, clone.draw(where="bottom")]))
    expected = {f"b{''.join(unordered)}tu": Fraction(1, 6) for unordered in permutations("xyz")}
    assert_distribution(outcomes, expected)


def test_draws_from_both_ends_are_uniform_with_refilled_cards_last():
    deck, outcomes = Deck("abc", refill=True, rng=1), []
    deck.discard(*"xy", new=True)
    for _ in range(TRIAL_COUNT):
        clone = deck.copy()
        drawn = [clone.draw(where="bottom"), clone.draw(), *clone.draw(2, where="bottom")]
        outcomes.append("".join(drawn))
    orders = ["".join(prefix) + refilled for prefix in permutations("abc") for refilled in "xy"]
    assert_distribution(outcomes, dict.fromkeys(orders, Fraction(1, 12)))


def test_incremental_reset_avoids_copy_and_matches_new_deck():
    cards = list(range(20_000))
    deck = Deck(cards)
    for seed in range(5):
        reference_deck = Deck(cards, rng=seed)
        deck.reseed(seed)
        for current_deck in (deck, reference_deck):
            (
                current_deck.discard(*current_deck.draw(5)[:2]),
                current_deck.add("gain", where="top"),
                current_deck.peek(4),
            )
            current_deck.draw(2, where="bottom"), current_deck.reshuffle(), current_deck.draw(3)
        assert deck.state_dict() == reference_deck.state_dict()
        tracemalloc.start()
        try:
            deck.reset()
            assert tracemalloc.get_traced_memory()[1] < len(cards)
        finally:
            tracemalloc.stop()


def test_repr_shows_counts_but_no_cards():
    deck = Deck.standard(20)
    deck.discard(*deck.draw(7)[:2]), deck.peek(3)
    assert repr(deck) == "<Deck: 1,033 to draw, 5 out, 2 discarded>"


def test_invalid_arguments_raise():
    for error_type, operation in (
        (ValueError, lambda: Deck({"a": -1})),
        (TypeError, lambda: Deck({"a": 1.5})),
        (TypeError, lambda: Deck({"a"})),
        (ValueError, lambda: Deck("a", copies=-1)),
        (ValueError, lambda: Deck({"a": 10**12})),
        (ValueError, lambda: Deck(range(10**12))),
        (ValueError, lambda: Deck.standard(10**30)),
        (ValueError, lambda: Deck("a").add("b", where="middle")),
        (ValueError, lambda: Deck("a").draw(where="random")),
        (ExhaustedError, lambda: Deck().draw(where="bottom")),
        (ExhaustedError, lambda: Deck("a").draw(10**30, where="bottom")),
        (ValueError, lambda: Deck("a").deal(10**30, 0)),
        (ExhaustedError, lambda: Deck("a").peek(10**30)),
    ):
        with pytest.raises(error_type):
            operation()
