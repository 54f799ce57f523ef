# cython: boundscheck=True
"""`Deck`: a lazily shuffled multiset of cards. `deck_storage.py` describes the layout."""

from collections.abc import ItemsView, Iterable, Iterator, Mapping
from operator import is_not
from typing import TYPE_CHECKING, Any, Generic, Literal, SupportsIndex, TypeVar, overload

from urnkit._containers.card_lists import (
    MAX_CARD_COUNT,
    STANDARD_CARDS,
    check_card_count,
    sort_by_insertion_order,
)
from urnkit._containers.deck_storage import DeckStorage, reverse_in_place
from urnkit._containers.transaction import synchronized
from urnkit._core.errors import format_value
from urnkit._core.random_source import Rng
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.populations import is_mapping
from urnkit._inputs.scalars import as_count
from urnkit._probability.hand_query import compute_hand_probability

T = TypeVar("T")
DeckEnd = Literal["top", "bottom"]
DeckPosition = Literal["random", "top", "bottom"]
NO_CARD = sentinel("NO_CARD")  # `remove` names its first card, which is faster than only `*cards`


class DeckCore(DeckStorage):
    __slots__ = ()

    def draw(self, k: SupportsIndex | None = None, *, where: DeckEnd = "top") -> Any:
        """Draw one card, or a list of `k` cards. The cards are then out.

        Parameters
        ----------
        k : int, optional
            The number of cards. By default, one card is returned, not in a list.
        where : {"top", "bottom"}, default "top"
            The end of the draw pile to draw from. Cards from a refill come last in both cases.

        Returns
        -------
        object or list
            The card, or the `k` cards in draw order.

        Raises
        ------
        ExhaustedError
            If too few cards can be drawn, counting the discards if the deck refills.
        TypeError
            If `k` is not an integer.
        ValueError
            If `k` is negative, or `where` is invalid.

        Notes
        -----
        The cost is O(1) per card. A refill is O(N), and so is a draw from the bottom if any
        cards were peeked at or placed.

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck.standard()
        >>> deck.add("Joker", where="bottom")
        >>> len(deck.draw(5)), deck.draw(where="bottom")
        (5, 'Joker')
        """
        self._acquire()
        try:
            if where != "top":
                if where != "bottom":
                    raise ValueError(f"where must be 'top' or 'bottom', got {format_value(where)}")
                drawn = self._draw_from_bottom(1 if k is None else as_count(k, "k"))
                return drawn[0] if k is None else drawn
            if k is None:
                self._order_top_cards(1)
                card = self._cards[self._remaining_count - 1]
                self._finish_draw(1, 1)
                return card
            drawn = self._peek_top_cards(as_count(k, "k"))
            self._finish_draw(len(drawn), len(drawn))
            return drawn
        finally:
            self._release()

    def deal(self, hands: SupportsIndex, cards: SupportsIndex) -> list[list[Any]]:
        """Deal cards from the top to several hands, in round-robin order.

        Parameters
        ----------
        hands : int
            The number of hands.
        cards : int
            The number of cards in each hand.

        Returns
        -------
        list of list
            The hands, whose cards are now out.

        Raises
        ------
        ExhaustedError
            If too few cards can be drawn, counting the discards if the deck refills.
        TypeError
            If `hands` or `cards` is not an integer.
        ValueError
            If either is negative, or `hands` is more than 100 million.

        Notes
        -----
        The cost is O(1) per card and per hand. A refill is O(N).

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck.standard()
        >>> [len(hand) for hand in deck.deal(3, 5)], len(deck)
        ([5, 5, 5], 37)
        """
        self._acquire()
        try:
            hands, cards = as_count(hands, "hands"), as_count(cards, "cards")
            if hands > MAX_CARD_COUNT and not cards:
                raise ValueError(
                    f"hands must be at most {MAX_CARD_COUNT:,}, got {format_value(hands)}"
                )
            drawn = self._peek_top_cards(hands * cards)
            dealt_hands = [drawn[hand_index::hands] for hand_index in range(hands)]
            self._finish_draw(len(drawn), len(drawn))
            return dealt_hands
        finally:
            self._release()

    def peek(self, k: SupportsIndex = 1) -> list[Any]:
        """Return the next `k` cards without drawing them. They stay on top, in that order.

        Parameters
        ----------
        k : int, default 1
            The number of cards.

        Returns
        -------
        list
            The cards that ``draw(k)`` would return.

        Raises
        ------
        ExhaustedError
            If too few cards can be drawn, counting the discards if the deck refills.
        TypeError
            If `k` is not an integer.
        ValueError
            If `k` is negative.

        Notes
        -----
        The cost is O(1) per card. Like `draw`, it can cause a refill, which is O(N).

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck.standard()
        >>> deck.peek(3) == deck.draw(3)
        True
        """
        self._acquire()
        try:
            top_cards = self._peek_top_cards(as_count(k, "k"))
            self._finish_draw(len(top_cards), 0)
            return top_cards
        finally:
            self._release()

    def add(self, card: Any, *, where: DeckPosition = "random", new: bool = False) -> None:
        """Insert a card into the draw pile.

        If an equal card is out, that card returns to the draw pile. Otherwise the deck gains
        a card.

        Parameters
        ----------
        card : object
            The card to insert.
        where : {"random", "top", "bottom"}, default "random"
            The position of the card. With "random", every position is equally likely.
        new : bool, default False
            If true, the deck always gains `card`, and an equal card that is out stays out.

        Raises
        ------
        TypeError
            If `card` is a list, tuple or set of this deck's cards, such as a hand. To use such
            a tuple as a card, give it a count of 0 in the constructor.
        ValueError
            If `where` is invalid.

        Notes
        -----
        The cost is O(N).

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck({"copper": 3})
        >>> hand = deck.draw(2)
        >>> deck.add("copper", where="top", new=True)
        >>> deck
        <Deck: 2 to draw, 2 out, 0 discarded>
        >>> deck.add(hand.pop())
        >>> deck
        <Deck: 3 to draw, 1 out, 0 discarded>
        """
        self._acquire()
        try:
            if where not in ("random", "top", "bottom"):
                raise ValueError(
                    f"where must be 'random', 'top' or 'bottom', got {format_value(where)}"
                )
            card = self._as_card(card)
            if self._is_hand(card, 1):
                raise make_hand_as_card_error(card, "for card in hand: deck.add(card)")
            remaining_count = self._remaining_count
            top_count, bottom_count = self._top_count, self._bottom_count
            out_index = (
                -1 if new else self._find_card(card, remaining_count, self._discard_offset, 1)
            )
            if where == "top":
                index, top_count = remaining_count, top_count + 1
            elif where == "bottom":
                index, bottom_count = 0, bottom_count + 1
            else:
                index = self._source.next_below(remaining_count + 1)
                if index < bottom_count:
                    bottom_count += 1
                elif index > remaining_count - top_count:
                    top_count += 1
                else:
                    # All unordered positions are equivalent, and this one shifts the fewest cards.
                    index = remaining_count - top_count
            discard_offset = self._discard_offset + (out_index < 0)
            self._move_card(
                card,
                out_index,
                index,
                (remaining_count + 1, discard_offset, top_count, bottom_count),
            )
        finally:
            self._release()

    def remove(self, card: Any = NO_CARD, *cards: Any) -> None:
        """Take any number of specific cards from the draw pile. They are then out.

        Each argument removes one copy. Copies that were peeked at or placed on top are
        removed first.

        Parameters
        ----------
        card : object, optional
            The first card. Without arguments, the call does nothing.
        *cards : object
            The other cards.

        Raises
        ------
        ValueError
            If the draw pile has too few copies of a card. No card is removed.

        Notes
        -----
        The cost is O(N) per card.

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck.standard()
        >>> deck.remove("As", "Kd")
        >>> len(deck), deck.out
        (50, ['As', 'Kd'])
        """
        self._acquire()
        try:
            if cards:
                self._remove_cards(self._as_card_list((card, *cards)))
            elif card is not NO_CARD:  # a single move is atomic without a transaction
                self._remove_card(self._as_card(card), 0)
        finally:
            self._release()

    def discard(self, *cards: Any, new: bool = False) -> None:
        """Move cards that are out to the discard pile.

        Parameters
        ----------
        *cards : object
            The cards, in the order in which they are discarded.
        new : bool, default False
            If true, the deck gains `cards` instead, and equal cards that are out stay out.

        Raises
        ------
        TypeError
            If `new` is true and an argument is a list, tuple or set of this deck's cards.
        ValueError
            If `new` is false and a card is not out. No card is discarded.

        Notes
        -----
        The cost is O(M) per card, where M cards are out. With `new`, the call is O(N), plus
        O(N) for each card that is a list, tuple or set.

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck({"copper": 3})
        >>> deck.discard(*deck.draw(2))
        >>> deck.discard("silver", new=True)
        >>> deck.discards
        ['copper', 'copper', 'silver']
        """
        self._acquire()
        try:
            card_list = self._as_card_list(cards)
            if new:
                step_count = 0
                for card in card_list:
                    if self._is_hand(card, 1):
                        raise make_hand_as_card_error(card, "deck.discard(*hand, new=True)")
                    step_count = poll_signals(step_count + 64)
                self._gained_cards[self._get_gained_count() :] = card_list
                self._cards[self._discard_offset : self._discard_offset] = card_list[::-1]
            else:
                self._discard_cards(card_list)
        finally:
            self._release()

    def recover(self, card: Any) -> None:
        """Take the most recently discarded copy of a card from the discard pile. It is then out.

        Parameters
        ----------
        card : object
            The card to take.

        Raises
        ------
        ValueError
            If the discard pile has no copy of `card`.

        Notes
        -----
        The cost is O(N).

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck.standard()
        >>> deck.remove("As", "Kd")
        >>> deck.discard("As", "Kd")
        >>> deck.recover("As")
        >>> deck.out, deck.discards
        (['As'], ['Kd'])
        """
        self._acquire()
        try:
            card = self._as_card(card)
            index = self._find_card(card, self._discard_offset, len(self._cards), 1)
            if index < 0:
                raise ValueError(f"card {format_value(card)} is not in the discard pile")
            boundaries = (
                self._remaining_count,
                self._discard_offset + 1,
                self._top_count,
                self._bottom_count,
            )
            self._move_card(self._cards[index], index, self._remaining_count, boundaries)
        finally:
            self._release()

    @property
    def discards(self) -> list[Any]:
        """A new list of the cards in the discard pile, oldest first."""
        self._acquire()
        try:
            return self._get_discards()
        finally:
            self._release()

    @property
    def out(self) -> list[Any]:
        """A new list of the cards in neither the draw pile nor the discard pile, oldest first."""
        self._acquire()
        try:
            return reverse_in_place(self._cards[self._remaining_count : self._discard_offset])
        finally:
            self._release()

    def shuffle(self) -> None:
        """Shuffle the draw pile, including the cards that were peeked at or placed.

        Notes
        -----
        The cost is O(1). The discard pile is unchanged.

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck(["a", "b", "c"])
        >>> deck.add("joker", where="top")
        >>> deck.shuffle()
        >>> deck.chance({"joker": 1}, 1)
        0.25
        """
        self._acquire()
        try:
            self._top_count = self._bottom_count = 0
        finally:
            self._release()

    def reshuffle(self) -> None:
        """Move the discards to the draw pile, and shuffle it. Cards that are out stay out.

        Notes
        -----
        The cost is proportional to the number of cards that are out or discarded.

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck.standard()
        >>> deck.discard(*deck.draw(5)[:3])
        >>> deck.reshuffle()
        >>> deck
        <Deck: 50 to draw, 2 out, 0 discarded>
        """
        self._acquire()
        try:
            tail = self._get_discards()
            remaining_count = self._remaining_count + len(tail)
            tail += self._cards[self._remaining_count : self._discard_offset]
            self._cards[self._remaining_count :] = tail
            self._remaining_count, self._discard_offset = remaining_count, len(self._cards)
            self._top_count = self._bottom_count = 0
        finally:
            self._release()

    def _reset_cards(self) -> list[Any]:
        """Return the old cards, which delays their `__del__` until the lock has been released."""
        self._acquire()
        try:
            return self._restore_original_cards()
        finally:
            self._release()

    def reset(self) -> None:
        """Restore the cards that the deck was constructed with, and shuffle them.

        Cards that the deck has gained are dropped. The random stream is not rewound.

        Notes
        -----
        The cost is at most O(N). After a few draws from a large deck, it is proportional to
        the number of cards moved.

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck.standard()
        >>> deck.discard(*deck.draw(5))
        >>> deck.add("Joker")
        >>> deck.reset()
        >>> deck
        <Deck: 52 to draw, 0 out, 0 discarded>
        """
        self._reset_cards()

    def count(self, card: Any) -> int:
        """Count the copies of a card in the draw pile.

        Parameters
        ----------
        card : object
            The card to count.

        Returns
        -------
        int
            The number of cards in the draw pile that equal `card`.

        Notes
        -----
        The cost is O(N).

        Examples
        --------
        >>> from urnkit import Deck
        >>> Deck({"copper": 7, "estate": 3}).count("estate")
        3
        """
        self._acquire()
        try:
            card = self._as_card(card)
            copy_count, index = 0, self._find_card(card, 0, self._remaining_count, 1)
            while index >= 0:
                copy_count += 1
                index = self._find_card(card, index + 1, self._remaining_count, 1)
            return copy_count
        finally:
            self._release()

    @synchronized
    def _partition_for_draw(self, k: int) -> tuple[list[Any], list[Any], int, list[Any]]:
        """Describe the distribution of `draw(k)`.

        Return the cards that are certain to be drawn, the unordered cards, the number of
        unordered cards that will be drawn, and the other cards known to the deck.
        """
        self._check_drawable(k)
        cards, remaining_count = self._cards, self._remaining_count
        if k > remaining_count:
            other_cards = cards[remaining_count : self._discard_offset] + self._zero_count_cards
            discards = cards[self._discard_offset :]
            return cards[:remaining_count], discards, k - remaining_count, other_cards
        draw_offset = remaining_count - k
        unordered_offset, top_offset = self._bottom_count, remaining_count - self._top_count
        certain_cards = (
            cards[max(draw_offset, top_offset) : remaining_count]
            + cards[draw_offset:unordered_offset]
        )
        unordered_cards = cards[unordered_offset:top_offset]
        other_cards = cards[:unordered_offset] + cards[top_offset:] + self._zero_count_cards
        return certain_cards, unordered_cards, k - len(certain_cards), other_cards

    @synchronized
    def _as_query(self, conditions: list[tuple[Any, Any]]) -> dict[Any, Any]:
        """Return `conditions` as a dict, with `_as_card` applied to each card that a key names."""
        query = {}
        for key, allowed_counts in conditions:
            if type(key) is tuple or type(key) is frozenset:
                cards = self._as_card_list(tuple(key))
                if any(map(is_not, cards, key)) and not self._is_known_card(key):
                    key = type(key)(cards)
            else:
                key = self._as_card(key)
            if key in query:
                raise ValueError(f"wanted has two keys that equal {format_value(key)}")
            query[key] = allowed_counts
        return query

    def chance(self, wanted: Mapping[Any, int | range], draws: SupportsIndex) -> float:
        """Compute the probability that the next cards satisfy every condition in `wanted`.

        The result accounts for peeked cards, placed cards and a refill. The deck is unchanged.

        Parameters
        ----------
        wanted : mapping
            The conditions. A key is a card, a tuple or frozenset of cards, or a predicate on a
            card. A card counts toward every key that it matches. A value is a minimum count or
            a range of counts: ``range(2, 5)`` is two to four, and ``range(1)`` is none.
        draws : int
            The number of cards, as in ``draw(draws)``.

        Returns
        -------
        float
            The probability, computed in exact integers and rounded once.

        Raises
        ------
        ExhaustedError
            If too few cards can be drawn, counting the discards if the deck refills.
        TypeError
            If `wanted` is not a mapping, or a count is neither an integer nor a range.
        ValueError
            If a count is negative, if the computation would take more than a few seconds, or
            if a key names a card that the deck has not had since the last `reset`. To name a
            card that may be gained later, give it a count of 0 in the constructor.

        Notes
        -----
        After an O(N) pass over the cards, the cost grows with the product of the counts of
        overlapping keys, and with the square of `draws` when keys match many cards.

        Examples
        --------
        >>> from urnkit import Deck
        >>> deck = Deck.standard()
        >>> round(deck.chance({"As": 1, lambda card: card[1] == "h": range(2, 4)}, 5), 4)
        0.0253
        """
        partition = self._partition_for_draw(as_count(draws, "draws"))
        query = self._as_query(list(wanted.items())) if is_mapping(wanted) else wanted
        return compute_hand_probability(query, *partition)

    @synchronized
    def _get_card_lists(self) -> tuple[list[Any], list[Any]]:
        """Return the draw pile, and all of the deck's cards in insertion order."""
        return self._cards[: self._remaining_count], self._original_cards + self._gained_cards

    def __iter__(self) -> Iterator[Any]:
        """Iterate over a snapshot of the draw pile, in an order independent of the draw order."""
        return iter(sort_by_insertion_order(*self._get_card_lists()))

    def __contains__(self, card: object) -> bool:
        """Return whether the draw pile has a copy of `card`."""
        self._acquire()
        try:
            return self._find_card(self._as_card(card), 0, self._remaining_count, 1) >= 0
        finally:
            self._release()

    def __len__(self) -> int:
        """Return the number of cards in the draw pile."""
        self._acquire()
        try:
            return self._remaining_count
        finally:
            self._release()

    @synchronized
    def _get_pile_sizes(self) -> tuple[int, int, int]:
        return (
            self._remaining_count,
            self._discard_offset - self._remaining_count,
            len(self._cards) - self._discard_offset,
        )


def make_hand_as_card_error(hand: Any, suggested_code: str) -> TypeError:
    return TypeError(
        f"expected a card, got {format_value(hand)}, which is a collection of this deck's cards; "
        f"use `{suggested_code}`"
    )


class Deck(DeckCore, Generic[T]):
    """Create a shuffled deck of cards, with a draw pile and a discard pile.

    Cards are any objects, compared with ``==``, and may repeat. Each card is in the draw pile,
    on the discard pile, or *out* (in a hand or on the table). ``len(deck)``, ``card in deck``
    and iteration refer to the draw pile. Every method is atomic.

    Parameters
    ----------
    cards : iterable or mapping, optional
        The cards, or a mapping from card to count (or its ``items()``). A card with a count of
        0 is known to the deck, so `chance` accepts it. By default, the deck is empty.
    copies : int, default 1
        The number of times that `cards` is repeated.
    refill : bool, default False
        Whether a call that needs more cards than the draw pile has shuffles the discards and
        puts them below the draw pile.
    rng : int, numpy.random.Generator or random.Random, optional
        Seeds the container's own random stream. By default, it is unseeded.

    Raises
    ------
    TypeError
        If a count is not an integer, or if `cards` is a set, a data frame, or a numeric pandas
        Series with labels.
    ValueError
        If a count is negative, or the deck would have more than 100 million cards.

    Notes
    -----
    Construction is O(N) for N cards. The shuffle is lazy: a card gets its position only when
    it is drawn or peeked at.

    Iteration does not reveal the draw order. It yields the cards in the order in which they
    were first added, or sorted by ``repr`` if any is unhashable. In a `copy`, cards that were
    peeked at or placed keep their positions, and the others are shuffled independently.

    The methods convert an Arrow scalar or a 0-d tensor to its Python value, unless the deck
    has cards of that type.

    Examples
    --------
    >>> from urnkit import Deck
    >>> deck = Deck({"ace": 4, "other": 56})
    >>> round(deck.chance({"ace": 1}, 7), 4)
    0.3995
    >>> hand = deck.draw(7)
    >>> deck.discard(*hand[:2])
    >>> deck
    <Deck: 53 to draw, 5 out, 2 discarded>
    """

    __module__ = "urnkit"
    __slots__ = ()

    @overload
    def __init__(
        self,
        cards: ItemsView[T, SupportsIndex],
        *,
        copies: SupportsIndex = 1,
        refill: bool = False,
        rng: Rng = None,
    ) -> None: ...
    @overload
    def __init__(
        self,
        cards: Mapping[T, SupportsIndex] | Iterable[T] = (),
        *,
        copies: SupportsIndex = 1,
        refill: bool = False,
        rng: Rng = None,
    ) -> None: ...
    def __init__(
        self, cards: Any = (), *, copies: Any = 1, refill: bool = False, rng: Rng = None
    ) -> None:
        self._initialize(cards, copies, refill, rng)

    @classmethod
    def standard(
        cls,
        decks: SupportsIndex = 1,
        jokers: SupportsIndex = 0,
        *,
        refill: bool = False,
        rng: Rng = None,
    ) -> "Deck[str]":
        """Create a deck of standard playing cards.

        A card is a string of a rank from ``"A23456789TJQK"`` and a suit from ``"shdc"``, such
        as ``"As"``, ``"Td"`` or ``"2c"``.

        Parameters
        ----------
        decks : int, default 1
            The number of copies of the 52 cards.
        jokers : int, default 0
            The total number of ``"Joker"`` cards.
        refill : bool, default False
            Whether the discards refill the draw pile when it has too few cards.
        rng : int, numpy.random.Generator or random.Random, optional
            Seeds the container's own random stream. By default, it is unseeded.

        Returns
        -------
        Deck of str
            The shuffled deck.

        Raises
        ------
        TypeError
            If `decks` or `jokers` is not an integer.
        ValueError
            If either is negative, or the deck would have more than 100 million cards.

        Notes
        -----
        The cost is O(N) for N cards.

        Examples
        --------
        >>> from urnkit import Deck
        >>> shoe = Deck.standard(6, jokers=2)
        >>> len(shoe), shoe.count("As"), shoe.count("Joker")
        (314, 6, 2)
        """
        decks, jokers = as_count(decks, "decks"), as_count(jokers, "jokers")
        check_card_count(52 * decks + jokers)
        cards: list[Any] = STANDARD_CARDS * decks + ["Joker"] * jokers
        return cls(cards, refill=refill, rng=rng)

    def __repr__(self) -> str:
        """Show only counts, since the cards may be hidden information."""
        remaining_count, out_count, discard_count = self._get_pile_sizes()
        return (
            f"<{type(self).__name__}: {remaining_count:,} to draw, {out_count:,} out, "
            f"{discard_count:,} discarded>"
        )

    if TYPE_CHECKING:

        @overload  # type: ignore[no-overload-impl, override]
        def draw(self, *, where: DeckEnd = "top") -> T: ...
        @overload
        def draw(self, k: SupportsIndex, *, where: DeckEnd = "top") -> list[T]: ...
        def deal(self, hands: SupportsIndex, cards: SupportsIndex) -> list[list[T]]: ...
        def peek(self, k: SupportsIndex = 1) -> list[T]: ...
        def add(self, card: T, *, where: DeckPosition = "random", new: bool = False) -> None: ...
        def remove(self, card: T = ..., *cards: T) -> None: ...
        def discard(self, *cards: T, new: bool = False) -> None: ...
        def recover(self, card: T) -> None: ...
        def __iter__(self) -> Iterator[T]: ...
        @property
        def out(self) -> list[T]: ...
        @property
        def discards(self) -> list[T]: ...
