# cython: boundscheck=True
"""`DeckStorage`: a deck's cards in one list, shuffled by a lazy Fisher-Yates shuffle.

`_cards` has the draw pile from the bottom up, then the cards that are out, then the discards. The
last two regions are in newest-first order:

    [ ordered bottom  | unordered | ordered top  | out | discards ]
      `_bottom_count`               `_top_count` ^     ^
                                `_remaining_count`     `_discard_offset`

A card in the unordered region gets its position only when it is peeked at or drawn, by one O(1)
Fisher-Yates step. Swaps within that region do not change the deck's distribution. An operation is
therefore atomic if it does everything that can fail first, and updates the boundaries last. Only
a refill, a reset and the removal of several cards need an undo log.

`_cards[:_clean_count]` matches `_original_cards`, except at `_swapped_indices`. A reset restores
only those indices and the tail. When a full copy would be cheaper, `_clean_count` is set to 0.
"""

from itertools import islice
from typing import Any

from urnkit._containers.base import Container
from urnkit._containers.card_lists import check_saved_cards, expand_cards, has_stable_equality
from urnkit._containers.state_dict import make_state_error
from urnkit._containers.transaction import begin_transaction, commit_transaction
from urnkit._core.errors import format_value, make_exhausted_error
from urnkit._core.random_source import Rng, as_owned_source
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.items import as_item
from urnkit._inputs.scalars import as_count

CARD_LIST_KEYS = ("cards", "out", "discards", "original", "gained", "absent")
MIN_INCREMENTAL_RESET_SIZE = 512  # a deck with fewer cards is reset by a full copy
SWAP_COST = 64  # the cost of logging and undoing one swap, relative to copying one card


class DeckStorage(Container):
    __slots__ = (
        "_auto_refill",
        "_bottom_count",
        "_cards",
        "_clean_count",
        "_discard_offset",
        # In insertion order. Entries from `_get_gained_count()` onward are from failed calls.
        "_gained_cards",
        "_old_layout",
        "_original_cards",
        "_remaining_count",
        "_swapped_indices",
        "_top_count",
        "_undo_log",
        "_zero_count_cards",
    )

    def _initialize(self, cards: Any, copies: int, refill: bool, rng: Rng) -> None:
        self._check_uninitialized()
        source = as_owned_source(rng)
        self._original_cards, self._zero_count_cards = expand_cards(
            cards, as_count(copies, "copies")
        )
        self._gained_cards: list[Any] = []
        self._auto_refill = bool(refill)
        self._set_initial_layout(self._original_cards[:])
        self._finish_init(source)

    def _set_layout(self, cards: list[Any], remaining_count: int, discard_offset: int) -> None:
        """Replace the card list. The whole draw pile becomes unordered."""
        self._cards = cards
        self._remaining_count, self._discard_offset = remaining_count, discard_offset
        self._top_count = self._bottom_count = self._clean_count = 0

    def _set_initial_layout(self, cards: list[Any]) -> None:
        """`cards` must have the same elements as `_original_cards`, in the same order."""
        size = len(cards)
        swapped_indices: Any = [] if size >= MIN_INCREMENTAL_RESET_SIZE else None
        self._set_layout(cards, size, size)
        self._swapped_indices = swapped_indices
        self._clean_count = size if size >= MIN_INCREMENTAL_RESET_SIZE else 0

    def _restore_original_cards(self) -> list[Any]:
        """Reset the deck, and return a list that keeps the replaced cards alive."""
        cards, original_cards = self._cards, self._original_cards
        gained_cards = [] if self._gained_cards else self._gained_cards
        if not self._clean_count:
            replaced_cards = cards
            self._set_initial_layout(original_cards[:])
        else:
            dirty_indices = [*self._swapped_indices, slice(self._clean_count, None)]
            replaced_cards = [cards[index] for index in dirty_indices]
            self._begin((dirty_indices, replaced_cards))
            for index in dirty_indices:
                cards[index] = original_cards[index]
            self._set_initial_layout(cards)
            self._commit()
        self._gained_cards = gained_cards
        return replaced_cards

    def _get_discards(self) -> list[Any]:
        """Return the discards, oldest first."""
        return reverse_in_place(self._cards[self._discard_offset :])

    def _get_gained_count(self) -> int:
        return len(self._cards) - len(self._original_cards)

    def _export_state(self) -> dict[str, Any]:
        gained_cards = self._gained_cards[: self._get_gained_count()]
        return {
            "original": self._original_cards[:],
            "gained": gained_cards,
            "recorded": len(self._original_cards) + len(gained_cards),
            "absent": self._zero_count_cards[:],
            "cards": self._cards[: self._remaining_count],
            "out": self._cards[self._remaining_count : self._discard_offset],
            "discards": self._get_discards(),
            "size": len(self._cards),
            "top": self._top_count,
            "bottom": self._bottom_count,
            "refill": self._auto_refill,
        }

    def _import_state(self, state: dict[str, Any]) -> None:
        if state.get("version") == 1:
            size = len(state["cards"]) + len(state["out"]) + len(state["discards"])
            state = {"gained": [], "absent": [], "size": size, "refill": False, **state}
        for key in CARD_LIST_KEYS:
            if type(state[key]) is not list:
                raise make_state_error(key, "be a list", state[key])
        if type(state["refill"]) is not bool:
            raise make_state_error("refill", "be a bool", state["refill"])
        draw_pile, out_cards = state["cards"], state["out"]
        all_cards = draw_pile + out_cards + state["discards"][::-1]
        top_count = as_count(state["top"], "state['top']")
        bottom_count = as_count(state["bottom"], "state['bottom']")
        if top_count + bottom_count > len(draw_pile):
            raise ValueError(
                "state['top'] + state['bottom'] must be at most len(state['cards']) = "
                f"{len(draw_pile)}, got {format_value(top_count)} + {format_value(bottom_count)}"
            )
        self._original_cards, self._gained_cards = state["original"][:], state["gained"][:]
        check_saved_cards(state, all_cards, self._original_cards + self._gained_cards)
        self._zero_count_cards, self._auto_refill = state["absent"][:], state["refill"]
        self._set_layout(all_cards, len(draw_pile), len(draw_pile) + len(out_cards))
        self._top_count, self._bottom_count = top_count, bottom_count

    def _copy_state_from(self, original: Any) -> None:
        """Share the lists that are never mutated: game-tree search copies a deck at every node."""
        deck: DeckStorage = original
        self._original_cards, self._zero_count_cards = deck._original_cards, deck._zero_count_cards
        self._auto_refill = deck._auto_refill
        self._gained_cards = deck._gained_cards[:]
        self._set_layout(deck._cards[:], deck._remaining_count, deck._discard_offset)
        self._top_count, self._bottom_count = deck._top_count, deck._bottom_count

    def _is_shallow_copy_exact(self) -> bool:
        for cards in (
            self._cards,
            self._original_cards,
            self._gained_cards,
            self._zero_count_cards,
        ):
            for card in cards:
                if type(card) is not str and not has_stable_equality(card):
                    return False
        return True

    def _begin(self, undo_log: Any) -> None:
        """`undo_log` is (the indices or slices of `_cards` to be overwritten, their values)."""
        self._old_layout: Any = (
            self._cards,
            self._remaining_count,
            self._discard_offset,
            self._top_count,
            self._bottom_count,
        )
        self._undo_log = undo_log
        begin_transaction(self)

    def _commit(self) -> None:
        commit_transaction(self)
        self._old_layout = self._undo_log = None

    def _roll_back(self) -> None:
        (
            self._cards,
            self._remaining_count,
            self._discard_offset,
            self._top_count,
            self._bottom_count,
        ) = self._old_layout
        self._clean_count = 0
        for index, old_value in zip(*self._undo_log, strict=True):
            self._cards[index] = old_value

    def _check_invariants(self) -> None:
        assert min(self._top_count, self._bottom_count, self._get_gained_count()) >= 0
        assert self._top_count + self._bottom_count <= self._remaining_count
        assert self._remaining_count <= self._discard_offset <= len(self._cards)
        assert self._clean_count <= self._remaining_count
        dirty_indices = [
            i for i in range(self._clean_count) if self._cards[i] is not self._original_cards[i]
        ]
        assert not dirty_indices or set(dirty_indices) <= set(self._swapped_indices)

    def _check_drawable(self, k: int) -> None:
        drawable_count = self._remaining_count + (
            len(self._cards) - self._discard_offset if self._auto_refill else 0
        )
        if k > drawable_count:
            raise make_exhausted_error(k, drawable_count)

    def _refill_from_discards(self) -> None:
        """Order the remaining cards, and put the discards below them. `_finish_draw` commits."""
        cards = self._cards
        remaining_count, discard_offset = self._remaining_count, self._discard_offset
        self._order_top_cards(remaining_count)
        self._begin(((), ()))
        self._set_layout(
            self._get_discards() + cards[:discard_offset],
            remaining_count + len(cards) - discard_offset,
            len(cards),
        )
        self._top_count = remaining_count

    def _order_top_cards(self, card_count: int) -> None:
        """Shuffle the top `card_count` cards into position. `_finish_draw` records their order."""
        if card_count > self._remaining_count:
            self._check_drawable(card_count)
            self._refill_from_discards()
        cards, bottom_count, step_count = self._cards, self._bottom_count, 0
        first_index = self._remaining_count - self._top_count - 1
        last_index = max(self._remaining_count - card_count, bottom_count)
        if self._clean_count:
            should_log_swaps = SWAP_COST * (len(self._swapped_indices) + card_count) < len(cards)
            self._clean_count = min(self._clean_count, last_index) if should_log_swaps else 0
        for index in range(first_index, last_index - 1, -1):
            random_index = bottom_count + self._source.next_below(index - bottom_count + 1)
            if random_index < self._clean_count:
                self._swapped_indices.append(random_index)
            cards[index], cards[random_index] = cards[random_index], cards[index]
            if (first_index - index) & 7 == 7:
                step_count = poll_signals(step_count + 8)

    def _peek_top_cards(self, k: int) -> list[Any]:
        """Return the next `k` cards in draw order. The caller must then call `_finish_draw`."""
        if k > 2**62:  # raise ExhaustedError before the conversion to a C integer overflows
            self._check_drawable(k)
        card_count = k
        self._order_top_cards(card_count)
        return reverse_in_place(
            self._cards[self._remaining_count - card_count : self._remaining_count]
        )

    def _draw_from_bottom(self, k: int) -> list[Any]:
        """Draw the lowest card first. Refilled cards come last, as in a draw from the top."""
        cards, remaining_count = self._cards, self._remaining_count
        top_count, bottom_count = self._top_count, self._bottom_count
        if k > remaining_count:
            drawn = self._peek_top_cards(k)
            drawn[:remaining_count] = reverse_in_place(drawn[:remaining_count])
            self._cards[self._remaining_count - len(drawn) : self._remaining_count] = drawn[::-1]
            self._finish_draw(len(drawn), len(drawn))
            return drawn
        card_count, top_offset = k, remaining_count - top_count
        # The number of cards to draw from each region of the draw pile.
        from_bottom = min(card_count, bottom_count)
        from_unordered = min(card_count - from_bottom, top_offset - bottom_count)
        from_top = card_count - from_bottom - from_unordered
        # Unordered cards are exchangeable, so they can be sampled at the top of their region.
        self._order_top_cards(top_count + from_unordered)
        sampled_offset = top_offset - from_unordered
        drawn = (
            cards[:from_bottom]
            + reverse_in_place(cards[sampled_offset:top_offset])
            + cards[top_offset : top_offset + from_top]
        )
        start = 0 if from_bottom else sampled_offset
        rearranged_cards = (
            cards[start + from_bottom : sampled_offset]
            + cards[top_offset + from_top : remaining_count]
            + drawn[::-1]
        )
        boundaries = remaining_count - card_count, top_count - from_top, bottom_count - from_bottom
        cards[start:remaining_count] = rearranged_cards
        self._remaining_count, self._top_count, self._bottom_count = boundaries
        return drawn

    def _finish_draw(self, ordered_count: int, drawn_count: int) -> None:
        """Mark the top `ordered_count` cards as ordered, and move `drawn_count` of them out."""
        remaining_count = self._remaining_count - drawn_count
        top_count, bottom_count = self._top_count, self._bottom_count
        # In the uncompiled build, a conditional expression is faster than `max`.
        top_count = (ordered_count if ordered_count > top_count else top_count) - drawn_count
        if top_count + bottom_count > remaining_count:  # the draw reached the ordered bottom
            bottom_count = min(bottom_count, remaining_count)
            top_count = remaining_count - bottom_count
        self._remaining_count = remaining_count
        self._top_count, self._bottom_count = top_count, bottom_count
        if not self._is_consistent:  # a refill began a transaction
            self._commit()

    def _as_card(self, value: Any) -> Any:
        """Unwrap a 0-d tensor or an Arrow scalar, unless the deck has cards of that type."""
        if self._original_cards and type(value) is type(self._original_cards[0]):  # the common case
            return value
        item = as_item(value)
        return value if item is value or type(value) in map(type, self._cards) else item

    def _as_card_list(self, values: tuple[Any, ...]) -> list[Any]:
        return [self._as_card(value) for value in values]

    def _find_card(self, card: Any, start: int, stop: int, step: int) -> int:
        """Return the first index in `range(start, stop, step)` of a card equal to `card`, or -1."""
        cards = self._cards
        while start != stop:
            if cards[start] is card or cards[start] == card:
                return start
            start += step
        return -1

    def _is_known_card(self, card: Any) -> bool:
        """Compare only cards of the same type: a NumPy scalar would broadcast over a sequence."""
        for cards in (self._cards, self._zero_count_cards):
            for other in cards:
                if type(other) is type(card) and (other is card or other == card):
                    return True
        return False

    def _is_hand(self, value: Any, max_depth: int) -> bool:
        """Return whether `value` is not a card of this deck, but a collection of its cards.

        The collection may contain other collections, nested up to `max_depth` levels.
        """
        if type(value) is not list and type(value) is not tuple and type(value) is not set:
            return False
        for index in range(self._remaining_count, self._discard_offset):  # the common case
            if self._cards[index] is value:
                return False
        if not value:  # the result of `draw(0)`, unless the deck has cards of this type
            return len(self._cards) > 0 and type(value) not in map(type, self._cards)
        for element in islice(value, 100):  # each element costs O(N), so check only a prefix
            if not (
                self._is_known_card(element)
                or (max_depth and self._is_hand(element, max_depth - 1))
            ):
                return False
        return not self._is_known_card(value)

    def _move_card(
        self, card: Any, old_index: int, new_index: int, boundaries: tuple[int, int, int, int]
    ) -> None:
        """Remove the card at `old_index` (-1 for none), and insert `card` at `new_index`.

        `boundaries` has the new values of (`_remaining_count`, `_discard_offset`, `_top_count`,
        `_bottom_count`).
        """
        cards = self._cards
        # Keep a reference, so that no `__del__` runs while the layout is inconsistent.
        replaced_card = cards[old_index] if old_index >= 0 else None
        remaining_count, discard_offset, top_count, bottom_count = boundaries
        self._clean_count = min(
            self._clean_count, new_index, new_index if old_index < 0 else old_index
        )
        if old_index == new_index:
            cards[new_index] = card
        elif old_index < 0:
            self._gained_cards[self._get_gained_count() :] = [card]
            cards[new_index:new_index] = [card]
        elif 32 * abs(new_index - old_index) < len(cards) - old_index:
            rotated_cards = (
                [card, *cards[new_index:old_index]]
                if new_index < old_index
                else [*cards[old_index + 1 : new_index + 1], card]
            )
            cards[min(old_index, new_index) : max(old_index, new_index) + 1] = rotated_cards
        else:
            # For distant indices, shifting the tail twice is cheaper. The deletion leaves the
            # capacity that the insertion needs.
            insertion_slice, inserted_cards = slice(new_index, new_index), [card]
            del cards[old_index]
            cards[insertion_slice] = inserted_cards
        self._remaining_count, self._discard_offset = remaining_count, discard_offset
        self._top_count, self._bottom_count = top_count, bottom_count
        del replaced_card

    def _remove_card(self, card: Any, removed_count: int) -> None:
        """Move the highest copy of `card` out. The call has removed `removed_count` cards."""
        remaining_count = self._remaining_count
        index = self._find_card(card, remaining_count - 1, -1, -1)
        if index < 0:
            copy_count = self._cards[remaining_count : remaining_count + removed_count].count(card)
            if copy_count:
                raise ValueError(
                    f"too many copies of card {format_value(card)} to remove; "
                    f"the draw pile has only {copy_count}"
                )
            hint = "; did you mean remove(*hand)?" if self._is_hand(card, 0) else ""
            raise ValueError(f"card {format_value(card)} is not in the deck{hint}")
        top_count = self._top_count - (index >= remaining_count - self._top_count)
        bottom_count = self._bottom_count - (index < self._bottom_count)
        self._move_card(
            self._cards[index],
            index,
            remaining_count - 1,
            (remaining_count - 1, self._discard_offset, top_count, bottom_count),
        )

    def _remove_cards(self, cards: list[Any]) -> None:
        """Remove `cards` from a copy of `_cards`. A rollback restores the original list."""
        self._begin(((), ()))
        self._cards, step_count = self._cards[:], 0
        for removed_count, card in enumerate(cards):
            self._remove_card(card, removed_count)
            step_count = poll_signals(step_count + len(self._cards))
        self._commit()

    def _discard_cards(self, cards: list[Any]) -> None:
        """Scan the cards that are out, oldest first, and stop once all of `cards` are matched."""
        scan_offset, step_count = self._discard_offset, 0
        skipped_cards: list[Any] = []
        for card in cards:
            step_count = poll_signals(step_count + 1 + len(skipped_cards))
            if card in skipped_cards:
                skipped_cards.remove(card)
                continue
            index = self._find_card(card, scan_offset - 1, self._remaining_count - 1, -1)
            if index < 0:
                hint = (
                    "did you mean discard(*hand)?"
                    if type(card) is list
                    else "pass new=True to add it as a new card"
                )
                raise ValueError(
                    f"card {format_value(card)} is not out, so it cannot be discarded; {hint}"
                )
            if index + 1 < scan_offset:
                skipped_cards += reverse_in_place(self._cards[index + 1 : scan_offset])
            scan_offset = index
        discard_offset = self._discard_offset - len(cards)
        # Store the caller's objects, not the equal cards that they matched.
        self._cards[scan_offset : self._discard_offset] = reverse_in_place(cards + skipped_cards)
        self._discard_offset = discard_offset


def reverse_in_place(cards: list[Any]) -> list[Any]:
    cards.reverse()
    return cards
