"""The views that `Urn.items` and `Urn.values` return.

Those of `collections.abc` would hash each item again to look up its weight.
"""

from collections.abc import ItemsView, Iterator, ValuesView
from typing import Any

from urnkit._containers.slot_map import SlotMappedUrn


class EntryIterator:
    """Yields (item, weight) pairs, or only weights. As in a dict, it sees weight updates."""

    def __init__(self, urn: SlotMappedUrn, include_items: bool) -> None:
        self.urn, self.include_items = urn, include_items
        self.slots = self.urn._iterate_slots()

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return self.urn._read_next_entry(self.slots, self.include_items)


class UrnItemsView(ItemsView[Any, float]):
    __slots__ = ()
    _mapping: Any

    def __iter__(self) -> Iterator[tuple[Any, float]]:
        return EntryIterator(self._mapping, True)


class UrnValuesView(ValuesView[float]):
    __slots__ = ()
    _mapping: Any

    def __iter__(self) -> Iterator[float]:
        return EntryIterator(self._mapping, False)
