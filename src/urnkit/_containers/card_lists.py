"""Build, sort and validate the lists of cards that a `Deck` uses."""

from collections import Counter
from collections.abc import Collection
from enum import Enum
from itertools import count, islice
from typing import Any

from urnkit._containers.state_dict import make_state_error
from urnkit._core.errors import format_value
from urnkit._inputs.items import check_items, normalize_items
from urnkit._inputs.populations import is_mapping
from urnkit._inputs.scalars import as_count

MAX_CARD_COUNT = 10**8
STANDARD_CARDS = [rank + suit for suit in "shdc" for rank in "A23456789TJQK"]
STABLE_EQUALITY_TYPES = {str, int, bool, bytes, type(None)}


def expand_cards(cards: Any, copies: int) -> tuple[list[Any], list[Any]]:
    """Return a list with every copy of every card, and a list of the cards with zero copies."""
    all_cards: list[Any] = []
    zero_count_cards: list[Any] = []
    if type(cards) is not list:
        check_items(cards)
        cards = normalize_items(cards, None)
    if is_mapping(cards):
        copy_counts = [
            value if type(value) is int and value >= 0 else as_copy_count(card, value)
            for card, value in cards.items()
        ]
        check_card_count(sum(copy_counts) * max(copies, 1))
        for card, copy_count in zip(cards, copy_counts, strict=True):
            all_cards += [card] * copy_count
            if not copy_count:
                zero_count_cards.append(card)
    elif isinstance(cards, (list, Collection)):  # testing for `list` first skips the slow ABC check
        check_card_count(len(cards))
        all_cards = list(cards)
    else:
        all_cards = list(islice(cards, MAX_CARD_COUNT + 1))
    check_card_count(max(len(all_cards), 1) * copies)
    if not copies:
        return [], zero_count_cards + all_cards
    return all_cards if copies == 1 else all_cards * copies, zero_count_cards


def as_copy_count(card: object, value: object) -> int:
    return as_count(value, f"the count of {format_value(card)}")


def check_card_count(card_count: int) -> None:
    if card_count > MAX_CARD_COUNT:
        raise ValueError(
            f"a deck can have at most {MAX_CARD_COUNT:,} cards, got {format_value(card_count)}; "
            "use sample(counts=) for more"
        )


def sort_by_insertion_order(cards: list[Any], inserted_cards: list[Any]) -> list[Any]:
    """Sort `cards` by first occurrence in `inserted_cards`, which is independent of draw order."""
    try:
        ranks = dict(zip(reversed(inserted_cards), count(len(inserted_cards), -1)))
        return sorted(cards, key=ranks.__getitem__)
    except TypeError, KeyError:  # an unhashable card, or a gain that format 1 did not record
        return sorted(cards, key=repr)


def check_saved_cards(state: dict[str, Any], cards: list[Any], recorded_cards: list[Any]) -> None:
    """Check the `cards` of all three piles against the original and gained `recorded_cards`."""
    if len(cards) != state["size"]:
        raise make_state_error(
            "size", f"equal the {len(cards)} cards in 'cards', 'out' and 'discards'", state["size"]
        )
    # Format 1 did not record gained cards, and such a deck may have been saved again as format 2.
    may_lack_gains = not (state["refill"] or state["absent"])
    expected_count = state.get("recorded", len(recorded_cards) if may_lack_gains else len(cards))
    if not expected_count == len(recorded_cards) <= len(cards):
        raise ValueError(
            "the card count of state['original'] and state['gained'] must equal the recorded count "
            f"{format_value(expected_count)} and be at most state['size'] = {len(cards)}, "
            f"got {len(recorded_cards)}"
        )
    if not is_consistent_with_record(cards, recorded_cards):
        raise ValueError(
            "state['cards'], state['out'] and state['discards'] must contain the cards of "
            f"state['original'] and state['gained'], {format_value(recorded_cards)}, "
            f"got {format_value(cards)}"
        )


def is_consistent_with_record(cards: list[Any], recorded_cards: list[Any]) -> bool:
    """Return whether `cards` can include all of `recorded_cards`.

    A card without stable equality can match any recorded card: it may have been mutated, or have
    replaced a card that it compared equal to.
    """
    stable_cards = filter_stable_cards(cards)
    expected_counts = Counter(filter_stable_cards(recorded_cards))
    actual_counts = Counter(stable_cards)
    if expected_counts.items() <= actual_counts.items():  # fast path for the common case
        return True
    return (expected_counts - actual_counts).total() <= len(cards) - len(stable_cards)


def filter_stable_cards(cards: list[Any]) -> list[Any]:
    if set(map(type, cards)) <= STABLE_EQUALITY_TYPES:
        return cards
    return list(filter(has_stable_equality, cards))


def has_stable_equality(card: Any) -> bool:
    """Return whether the set of values that `card` equals can never change.

    Floats do not qualify, because a restored float may originally have been a float32.
    """
    card_type: Any = type(card)
    if card_type is tuple or card_type is frozenset:
        return all(map(has_stable_equality, card))
    return card_type in STABLE_EQUALITY_TYPES or (
        isinstance(card, Enum) and card_type.__eq__ is object.__eq__
    )
