# cython: boundscheck=True
"""`SlotMappedUrn`: the two-way mapping between the items of an `Urn` and its sampler's slots.

`_items[slot]` is an item or `EMPTY_SLOT`, and `_sequence_numbers[slot]` gives its insertion order.
`_slot_by_item`, `_boxed_slots` and `_free_slots` are derived from those two, so `_roll_back` can
rebuild them. `_sequence_numbers` is None while insertion order is slot order, as in a new urn.

During a transaction, the items that it inserted have sequence numbers above
`_committed_sequence_number`. The items that it removed are in `_removed_item` or `_removed_items`,
and their slots are in the sampler's undo log.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from urnkit._containers.state_dict import make_state_error
from urnkit._containers.weighted_urn import WeightedUrn
from urnkit._core.arrays import BATCH_SIZE, IndexArray, IntView
from urnkit._core.errors import format_value
from urnkit._core.scratch import ScratchBuffer, as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.indices import as_excluded_row, check_not_integer_mask, is_boolean
from urnkit._inputs.items import as_item
from urnkit._samplers.base import Sampler

EMPTY_SLOT = sentinel("EMPTY_SLOT")
PREFETCH_THRESHOLD = 2**17  # with more slots than this, lookups usually miss the CPU cache


class SlotMappedUrn(WeightedUrn):
    __slots__ = (
        "_boxed_slots",  # for each slot, the same int object that `_slot_by_item` holds
        "_committed_sequence_number",
        "_free_slots",
        "_items",
        "_last_sequence_number",
        "_removed_item",
        "_removed_items",
        "_sequence_numbers",
        "_slot_by_item",
    )

    def _assign_slots(
        self, sampler: Sampler, items: list[Any], slots: Any, free_slots: list[int]
    ) -> None:
        """Atomically replace the contents with `items`, in insertion order, stored in `slots`.

        `slots` is a list, or None for consecutive slots from 0.
        """
        slot_by_item: dict[Any, int] = {}
        item_by_slot: list[Any] = [EMPTY_SLOT] * sampler.size
        boxed_slots = item_by_slot[:]
        sequence_numbers: Any = None
        if slots is not None:
            sequence_numbers = np.zeros(sampler.capacity, np.int64)
            sequence_numbers[slots] = np.arange(1, len(items) + 1)
            sequence_numbers = as_view(sequence_numbers)
        step_count = 0
        for i in range(len(items)):
            item, boxed_slot = items[i], i if slots is None else slots[i]
            slot = slot_by_item[item] = boxed_slot
            if len(slot_by_item) <= i:
                raise make_duplicate_item_error(item)
            item_by_slot[slot], boxed_slots[slot] = item, boxed_slot
            step_count = poll_signals(step_count + 1)
        self._sampler, self._slot_by_item, self._free_slots = sampler, slot_by_item, free_slots
        self._items, self._boxed_slots = item_by_slot, boxed_slots
        self._sequence_numbers: IntView = sequence_numbers
        self._last_sequence_number = self._committed_sequence_number = len(items)
        self._removed_item: Any = EMPTY_SLOT
        self._removed_items: list[Any] | None = None

    def _reassign_slots(
        self, sampler: Sampler, items: list[Any], slots: Any, free_slots: list[int]
    ) -> None:
        old_slot_by_item = self._slot_by_item
        self._assign_slots(sampler, items, slots, free_slots)
        old_slot_by_item.clear()  # existing iterators then raise instead of yielding stale items

    def _get_sequence_numbers(self) -> IndexArray:
        if self._sequence_numbers is None:
            return np.arange(1, self._sampler.capacity + 1, dtype=np.int64)
        return np.asarray(self._sequence_numbers)

    def _begin(self) -> None:
        self._committed_sequence_number = self._last_sequence_number
        # These are still set if KeyboardInterrupt was raised part way through `_commit`.
        if self._removed_item is not EMPTY_SLOT or self._removed_items is not None:
            self._removed_item, self._removed_items = EMPTY_SLOT, None
        WeightedUrn._begin(self)

    def _commit(self) -> None:
        WeightedUrn._commit(self)
        self._removed_item, self._removed_items = EMPTY_SLOT, None

    def _roll_back(self) -> None:
        sampler = self._sampler
        if self._removed_item is not EMPTY_SLOT:
            self._items[sampler.previous_slot] = self._removed_item
        for i, item in enumerate(self._removed_items or ()):
            self._items[sampler.log_slots[i]] = item
        sampler.roll_back()
        items = self._items[: sampler.size]
        sequence_numbers = self._get_sequence_numbers()[: sampler.size]
        is_occupied = np.array([item is not EMPTY_SLOT for item in items], bool) & (
            sequence_numbers <= self._committed_sequence_number
        )
        slots, free_slots = np.flatnonzero(is_occupied), np.flatnonzero(~is_occupied)
        ordered_slots = slots[sequence_numbers[slots].argsort()].tolist()
        ordered_items = [items[slot] for slot in ordered_slots]
        self._reassign_slots(sampler, ordered_items, ordered_slots, free_slots.tolist())

    def _check_invariants(self) -> None:
        WeightedUrn._check_invariants(self)
        slots = list(self._slot_by_item.values())
        assert sorted(slots + self._free_slots) == list(range(self._sampler.size))
        assert len(self._items) == len(self._boxed_slots) == self._sampler.size
        assert (np.diff(self._get_sequence_numbers()[slots]) > 0).all()
        for item, slot in self._slot_by_item.items():
            assert self._items[slot] is item
            assert self._boxed_slots[slot] is slot
        for slot in self._free_slots:
            assert self._items[slot] is EMPTY_SLOT
            assert not self._sampler.weights[slot]

    def _find_slot(self, item: Any) -> int:
        """Return the slot of `item`, or -1 if it is absent."""
        boxed_slot = self._slot_by_item.get(item)
        if boxed_slot is None and as_item(item) is not item:
            boxed_slot = self._slot_by_item.get(as_item(item))
        return -1 if boxed_slot is None else boxed_slot

    def _get_slot(self, item: Any) -> int:
        slot = self._find_slot(item)
        if slot < 0:
            raise KeyError(item)
        return slot

    def _find_slots(self, exclude: Any, slots: ScratchBuffer) -> int:
        if isinstance(exclude, (tuple, frozenset)) and exclude in self._slot_by_item:
            raise TypeError(
                f"exclude={format_value(exclude)} is ambiguous because it is itself an item; "
                "pass exclude as a list"
            )
        row = as_excluded_row(exclude)
        items: list[Any] = row if type(row) is list else row.tolist()
        slots.reserve(len(items))
        slot_count, has_booleans = 0, False
        for item in items:
            has_booleans |= is_boolean(item)
            slot = self._find_slot(item)
            if slot >= 0:
                slots.ints[slot_count] = slot
                slot_count += 1
        if has_booleans:
            self._check_boolean_items()
        elif len(items) == len(self._slot_by_item) or len(items) == len(self._items):
            # A mask may also have an element for each item that has been removed.
            check_not_integer_mask(items, len(items))
        return slot_count

    def _check_boolean_items(self) -> None:
        """Booleans in `exclude` are a mask, unless the urn has a boolean item or is empty."""
        for value in (False, True):
            slot = self._find_slot(value)
            if slot >= 0 and is_boolean(self._items[slot]):
                return
        if self._slot_by_item:
            raise TypeError(
                "exclude has booleans, but an Urn excludes items and does not accept a mask; "
                "pass the items that the mask selects, such as items[mask]"
            )

    def _get_item(self, slot: int) -> Any:
        return self._items[slot]

    def _get_items(self, slots: ScratchBuffer, start: int, stop: int) -> Any:
        items = self._items
        return [items[slots.ints[i]] for i in range(start, stop)]

    def _iterate_slots(self) -> Iterator[int]:
        self._acquire()
        try:
            return iter(self._slot_by_item.values())
        finally:
            self._release()

    def _read_next_entry(self, slots: Iterator[int], include_item: bool) -> Any:
        """Advance a result of `_iterate_slots`, and return the weight or (item, weight)."""
        self._acquire()
        try:
            slot = next(slots)
            weight = self._sampler.weights[slot]
            return (self._items[slot], weight) if include_item else weight
        finally:
            self._release()

    def _get_first_items(self, max_count: int) -> tuple[int, list[tuple[Any, float]]]:
        entries = islice(self._slot_by_item.items(), max_count)
        first_items = [(item, self._sampler.weights[slot]) for item, slot in entries]
        return len(self._slot_by_item), first_items

    def _convert_tally(self, counts: ScratchBuffer) -> Any:
        count_by_item = {}
        for item, boxed_slot in self._slot_by_item.items():
            slot = boxed_slot
            if counts.ints[slot]:
                count_by_item[item] = counts.ints[slot]
        counter: Counter[Any] = Counter.__new__(Counter)  # __init__ costs more than a small tally
        dict.update(counter, count_by_item)
        return counter

    def _allocate_slot(self, item: Any) -> int:
        """Store a new item in a slot of zero weight, and return the slot."""
        if self._sequence_numbers is None:
            self._sequence_numbers = as_view(self._get_sequence_numbers())
        if not self._free_slots:
            self._free_slots.append(self._sampler.add_slot())
            if len(self._sequence_numbers) < self._sampler.size:
                added_count = self._sampler.capacity - len(self._sequence_numbers)
                self._sequence_numbers = np.append(
                    self._sequence_numbers, np.zeros(added_count, np.int64)
                ).data
            self._items.append(EMPTY_SLOT)
            self._boxed_slots.append(None)
        slot = boxed_slot = self._free_slots.pop()
        self._last_sequence_number += 1
        self._sequence_numbers[slot] = self._last_sequence_number
        self._items[slot], self._boxed_slots[slot] = item, boxed_slot
        self._slot_by_item[item] = boxed_slot
        return slot

    def _remove_slot(self, slot: int) -> Any:
        """Outside a batch, this also saves the item in `_removed_item` for rollback."""
        # Loading the dict's int object from `_boxed_slots` first overlaps its cache miss with the
        # item's. That is a sixth of the time of a draw from a large urn.
        boxed_slot, item = self._boxed_slots[slot], self._items[slot]
        if self._removed_items is None:
            self._removed_item = item
        if self._slot_by_item.pop(item, None) is not boxed_slot:
            raise RuntimeError(f"the hash of item {format_value(item)} changed after insertion")
        self._free_slots.append(boxed_slot)  # type: ignore[arg-type]
        self._items[slot] = EMPTY_SLOT
        return item

    def _remove_slots(self, items: Any) -> None:
        slot_view = self._sampler.log_slots
        self._removed_items, step_count, start = items, 0, 0
        while start < len(items):
            stop = min(len(items), start + BATCH_SIZE)
            if len(self._items) > PREFETCH_THRESHOLD:
                self._prefetch_slots(slot_view, start, stop)
            for i in range(start, stop):
                self._remove_slot(slot_view[i])
            step_count, start = poll_signals(step_count + stop - start), stop

    def _prefetch_slots(self, slots: IntView, start: int, stop: int) -> None:
        """Load the data that `_remove_slot` reads, in tight loops whose cache misses overlap."""
        for i in range(start, stop):
            _ = self._boxed_slots[slots[i]]
        for i in range(start, stop):
            _ = self._items[slots[i]] in self._slot_by_item

    def _export_state(self) -> dict[str, Any]:
        state = WeightedUrn._export_state(self)
        items, slots = list(self._slot_by_item), list(self._slot_by_item.values())
        return {**state, "items": items, "slots": slots, "free": list(self._free_slots)}

    def _import_state(self, state: dict[str, Any]) -> None:
        WeightedUrn._import_state(self, state)
        slots, free_slots = list(state["slots"]), list(state["free"])
        for key, values in (("slots", slots), ("free", free_slots)):
            if not set(map(type, values)) <= {int}:
                raise make_state_error(key, "contain only integers", values)
        if not np.array_equal(np.sort(slots + free_slots), np.arange(self._sampler.size)):
            raise ValueError(
                f"state['slots'] and state['free'] must partition range({self._sampler.size}), "
                f"got {format_value(slots)} and {format_value(free_slots)}"
            )
        if self._sampler.weight_array[free_slots].any():
            raise make_state_error("free", "contain only slots of zero weight", free_slots)
        if len(state["items"]) != len(slots):
            raise make_state_error("items", f"have length {len(slots)}", state["items"])
        self._assign_slots(self._sampler, list(state["items"]), slots, free_slots)

    def _copy_state_from(self, original: Any) -> None:
        """Use `dict.copy`, which does not hash the items again."""
        urn: SlotMappedUrn = original
        WeightedUrn._copy_state_from(self, urn)
        self._slot_by_item, self._items = urn._slot_by_item.copy(), urn._items[:]
        self._free_slots, self._boxed_slots = urn._free_slots[:], urn._boxed_slots[:]
        self._sequence_numbers = urn._sequence_numbers
        if urn._sequence_numbers is not None:
            self._sequence_numbers = as_view(np.array(urn._sequence_numbers))
        self._last_sequence_number = urn._last_sequence_number
        self._removed_item, self._removed_items = EMPTY_SLOT, None


def make_duplicate_item_error(item: object) -> ValueError:
    return ValueError(
        f"duplicate item {format_value(item)}; "
        "use urn[item] += weight to increase its weight, or a Deck for copies"
    )
