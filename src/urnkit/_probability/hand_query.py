"""Parse the query of `Deck.chance` into card categories and their allowed counts.

Each key of the query defines one category: a card, a tuple or frozenset of cards, or a predicate.
Cards that the keys name explicitly get a positive integer ID, so each deck card is looked up once.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import chain, compress
from typing import Any

from urnkit._core.errors import format_value
from urnkit._inputs.scalars import as_count
from urnkit._probability.hypergeometric import compute_hypergeometric_probability
from urnkit._probability.overlap_counts import GroupSizes

type Predicates = dict[int, Callable[[Any], object]]  # keyed by category
type CardIds = list[int | None]  # one per card; None if no key names the card

MAX_COMPARISONS = 2 * 10**6  # `==` calls between named cards and one list with unhashable cards


def compute_hand_probability(
    query: Mapping[Any, int | range],
    certain_cards: list[Any],
    unordered_cards: list[Any],
    draw_count: int,
    other_cards: list[Any],
) -> float:
    """Return the probability that a hand satisfies `query`.

    The hand is all of `certain_cards` plus a uniform sample of `draw_count` of `unordered_cards`.
    `other_cards` cannot be drawn, but a key may name them without raising an error.
    """
    if not isinstance(query, Mapping):
        raise TypeError(f"wanted must be a mapping from card to count, not {type(query).__name__}")
    hand_size = len(certain_cards) + draw_count
    allowed_counts = [as_count_range(key, value, hand_size) for key, value in query.items()]
    member_cards = [card for key in query if is_card_collection(key) for card in key]
    id_by_card = {card: card_id for card_id, card in enumerate(chain(query, member_cards), 1)}
    certain_ids = find_card_ids(certain_cards, id_by_card)
    unordered_ids = find_card_ids(unordered_cards, id_by_card)
    other_ids = find_card_ids(other_cards, id_by_card)
    known_ids = set(filter(None, chain(certain_ids, unordered_ids, other_ids)))

    categories_by_id: dict[int | None, list[int]] = {}
    predicates: Predicates = {}
    for category, key in enumerate(query):
        is_card = id_by_card[key] in known_ids
        if callable(key) and not is_card and not isinstance(key, type):
            predicates[category] = key
            continue
        for card in dict.fromkeys(key) if is_card_collection(key) and not is_card else [key]:
            if id_by_card[card] not in known_ids:
                raise make_unknown_card_error(card, key)
            categories_by_id.setdefault(id_by_card[card], []).append(category)

    certain_groups = count_groups(certain_cards, certain_ids, categories_by_id, predicates)
    for categories, size in certain_groups.items():
        for category in categories:
            counts = allowed_counts[category]
            allowed_counts[category] = range(counts.start - size, counts.stop - size, counts.step)
    group_sizes = count_groups(unordered_cards, unordered_ids, categories_by_id, predicates)
    return compute_hypergeometric_probability(
        group_sizes, allowed_counts, len(unordered_cards), draw_count
    )


def is_card_collection(key: object) -> bool:
    return isinstance(key, tuple | frozenset)


def as_count_range(key: object, value: Any, hand_size: int) -> range:
    """Convert a value of the query to its allowed counts. An integer is a minimum."""
    if isinstance(value, range):
        return value
    if type(value) is not int or value < 0:
        if not hasattr(value, "__index__"):
            raise TypeError(
                f"the count of {format_value(key)} must be an integer minimum or a range, such as "
                f"range(2, 5) for two to four, not {format_value(value)}"
            )
        value = as_count(value, f"the count of {format_value(key)}")
    return range(value, hand_size + 1)


def make_unknown_card_error(card: object, key: object) -> ValueError:
    message = f"the deck has never contained {format_value(card)}"
    if card is not key:
        message += f", which is in the key {format_value(key)}"
    if isinstance(card, type):
        message += (
            f"; to match instances of that class, use lambda c: isinstance(c, {card.__name__})"
        )
    return ValueError(message)


def find_card_ids(cards: list[Any], id_by_card: dict[Any, int]) -> CardIds:
    """Look up each card by hash, or by linear search with `==` if it is unhashable."""
    with suppress(TypeError):
        return list(map(id_by_card.get, cards))
    candidates = [(key, card_id) for key, card_id in id_by_card.items() if not callable(key)]
    if len(cards) * len(candidates) > MAX_COMPARISONS:
        raise ValueError(
            f"comparing {len(cards):,} cards, some unhashable, with {len(candidates):,} named "
            "cards would take too long; use a function as the key"
        )
    card_ids: CardIds = []
    for card in cards:
        try:
            card_ids.append(id_by_card.get(card))
        except TypeError:
            card_ids.append(next((card_id for key, card_id in candidates if key == card), None))
    return card_ids


def count_groups(
    cards: list[Any],
    card_ids: CardIds,
    categories_by_id: dict[int | None, list[int]],
    predicates: Predicates,
) -> GroupSizes:
    """Count the cards that belong to each combination of categories."""
    results = [map(bool, map(predicate, cards)) for predicate in predicates.values()]
    signatures = zip(card_ids, *results, strict=True) if predicates else zip(filter(None, card_ids))
    group_sizes: GroupSizes = {}
    for (card_id, *matches), card_count in Counter(signatures).items():
        categories = (*categories_by_id.get(card_id, ()), *compress(predicates, matches))
        group_sizes[categories] = group_sizes.get(categories, 0) + card_count
    return group_sizes
