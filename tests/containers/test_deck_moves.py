"""`Deck.add(new=True)`, `Deck.remove` of several cards, and wrapped scalars as cards."""

from fractions import Fraction
from itertools import permutations

import pytest
from support.distributions import assert_distribution
from support.helpers import TRIAL_COUNT, import_or_skip

from urnkit import Deck


def test_new_card_leaves_an_equal_card_out():
    deck = Deck("aa")
    hand = deck.draw(1)
    deck.add("a", where="top", new=True)
    assert (len(deck), deck.out) == (2, hand)
    deck.discard(*hand)
    assert repr(Deck.from_state_dict(deck.state_dict())) == "<Deck: 2 to draw, 0 out, 1 discarded>"
    deck.reset()
    assert list(deck) == ["a", "a"]


def test_new_card_is_inserted_uniformly():
    deck, outcomes = Deck("xy!", rng=1), []
    deck.remove("!"), deck.add("t", where="top"), deck.add("b", where="bottom")
    for _ in range(TRIAL_COUNT // 2):
        clone = deck.copy()
        clone.add("!", new=True)
        outcomes.append("".join(clone.draw(5)))
    orders = [order[:i] + "!" + order[i:] for order in ("txyb", "tyxb") for i in range(5)]
    assert_distribution(outcomes, dict.fromkeys(orders, Fraction(1, 10)))


def test_cards_that_remain_after_removal_are_uniformly_shuffled():
    deck, outcomes = Deck("aaabcd", rng=1), []
    deck.add("t", where="top"), deck.add("u", where="bottom"), deck.add("v", where="bottom")
    for _ in range(TRIAL_COUNT // 2):
        clone = deck.copy()
        clone.remove(*"avca")
        outcomes.append("".join(clone.draw(5)))
    orders = [f"t{''.join(unordered)}u" for unordered in permutations("abd")]
    assert_distribution(outcomes, dict.fromkeys(orders, Fraction(1, 6)))


def test_remove_accepts_no_cards_none_as_a_card_and_a_keyword():
    deck = Deck([None, "a", "b"])
    deck.remove(), deck.remove(card="a"), deck.remove(None)
    assert deck.out == ["a", None]


@pytest.mark.parametrize("size", [9, 2000])
def test_removing_several_cards_equals_removing_each(size):
    deck, reference_deck = Deck(range(size), copies=3, rng=1), Deck(range(size), copies=3, rng=1)
    cards = [deck.peek(3)[1], size - 1, size - 2, size - 2]
    reference_deck.peek(3)
    deck.remove(*cards)
    for card in cards:
        reference_deck.remove(card)
    assert deck.state_dict() == reference_deck.state_dict()
    deck.reset(), reference_deck.reset()
    assert deck.draw(3 * size) == reference_deck.draw(3 * size)


@pytest.mark.parametrize(
    ("operation", "error_type", "message"),
    [
        (lambda deck: deck.remove("a", "z"), ValueError, "card 'z' is not in the deck$"),
        (lambda deck: deck.remove(*"abaa"), ValueError, "too many copies of card 'a'.* has only 2"),
        (lambda deck: deck.remove(["a", "b"]), ValueError, r"remove\(\*hand\)"),
        (lambda deck: deck.add(["a", "b"], new=True), TypeError, "expected a card"),
        (lambda deck: deck.add("a", where="middle", new=True), ValueError, "where must be"),
    ],
)
def test_invalid_move_leaves_the_deck_unchanged(operation, error_type, message):
    deck = Deck("aabc", rng=1)
    deck.peek(2)
    original_state = deck.state_dict()
    with pytest.raises(error_type, match=message):
        operation(deck)
    assert deck.state_dict() == original_state


@pytest.fixture(params=["pyarrow.array", "torch.tensor"])
def column(request):
    module_name, function_name = request.param.split(".")
    return getattr(import_or_skip(module_name), function_name)([0, 1, 2, 3, 4])


@pytest.mark.slow
def test_wrapped_scalars_are_converted_to_python_values(column):
    deck = Deck(column[:3])
    assert (column[0] in deck, column[3] in deck, deck.count(column[0])) == (True, False, 1)
    assert deck.chance({column[0]: 1, tuple(column[1:3]): 1}, 2) == 2 / 3
    with pytest.raises(ValueError, match="two keys that equal 0"):
        deck.chance({column[0]: 1, 0: range(2)}, 2)
    deck.remove(column[0]), deck.remove(*column[1:3])
    deck.discard(*column[:2]), deck.recover(column[0]), deck.add(column[2])
    deck.add(column[3]), deck.discard(column[4], new=True)
    assert repr((list(deck), deck.out, deck.discards)) == "([2, 3], [0], [1, 4])"


@pytest.mark.slow
def test_wrapped_scalars_are_kept_in_a_deck_that_has_them_as_cards(column):
    cards = list(column)
    deck = Deck([None, *cards])
    deck.remove(*cards[:2]), deck.discard(cards[0]), deck.add(cards[1], where="top")
    assert deck.draw() is cards[1]
    assert deck.discards[0] is cards[0]
