# cython: boundscheck=True
"""`Urn`: a mapping from item to weight. `slot_map.py` describes how it stores items."""

from collections import Counter
from collections.abc import (
    Hashable,
    ItemsView,
    Iterable,
    Iterator,
    Mapping,
    MutableMapping,
    ValuesView,
)
from typing import TYPE_CHECKING, Any, SupportsFloat, SupportsIndex, TypeVar, overload

import numpy as np

from urnkit._containers.sampler_container import build_sampler
from urnkit._containers.slot_map import SlotMappedUrn, make_duplicate_item_error
from urnkit._containers.transaction import synchronized
from urnkit._containers.urn_views import UrnItemsView, UrnValuesView
from urnkit._core.arrays import FloatView
from urnkit._core.random_source import Rng, as_owned_source
from urnkit._core.scratch import acquire_scratch
from urnkit._inputs.arithmetic import Arithmetic
from urnkit._inputs.items import (
    as_item,
    as_item_list,
    check_aligned,
    check_items,
    check_not_pairs,
    normalize_items,
    split_mapping,
)
from urnkit._inputs.populations import is_mapping
from urnkit._inputs.scalars import as_weight
from urnkit._inputs.weights import Weights, check_each_weight, read_weights
from urnkit._samplers import MethodName

T = TypeVar("T", bound=Hashable)


class UrnCore(SlotMappedUrn):
    __slots__ = ()

    def _initialize(self, items: Any, weights: Any, method: str, rng: Rng) -> None:
        self._check_uninitialized()
        source = as_owned_source(rng)
        if type(items) is not dict:
            items = normalize_items(items, weights)
            check_items(items)
            check_aligned(items, weights)
        if is_mapping(items):
            items, weights = split_mapping(items, weights)
        items = as_item_list(items)
        if weights is None:
            check_not_pairs(items)
            weights = np.ones(len(items))
        self._init_sampler(method, weights, len(items), "item", items)
        self._assign_slots(self._sampler, items, None, [])
        self._finish_init(source)

    def _set_weight(self, item: Any, value: Any, allow_existing: bool) -> None:
        """Insert `item`, or update its weight if `allow_existing` is true."""
        self._acquire()
        try:
            weight = as_weight(value, "item", item)
            slot = self._find_slot(item)
            if slot >= 0 and not allow_existing:
                raise make_duplicate_item_error(item)
            self._begin()
            self._sampler.set_weight(
                self._allocate_slot(as_item(item)) if slot < 0 else slot, weight
            )
            self._commit()
        finally:
            self._release()

    def _set_weights(self, items: list[Any], weights: FloatView) -> None:
        """Insert or update several items in one transaction."""
        self._acquire()
        try:
            slots = acquire_scratch(len(items))
            self._begin()
            for i in range(len(items)):
                slot = self._find_slot(items[i])
                slots.ints[i] = self._allocate_slot(as_item(items[i])) if slot < 0 else slot
            self._sampler.set_weights(slots.ints, weights, len(items))
            self._commit()
            slots.release()
        finally:
            self._release()

    def _pop_item(self, item: Any, pop_last: bool) -> tuple[Any, float]:
        """Remove `item`, or the last inserted item if `pop_last` is true.

        Returning the item delays its `__del__` until the lock has been released.
        """
        self._acquire()
        try:
            if pop_last and not self._slot_by_item:
                raise KeyError("the urn is empty")
            slot = -1 if pop_last else self._get_slot(item)
            self._begin()
            if pop_last:
                # Unlike reversed(), popitem() also trims deleted entries from the dict's end.
                item, boxed_slot = self._slot_by_item.popitem()
                slot = self._slot_by_item[item] = boxed_slot
            removed_pair = self._items[slot], self._sampler.weights[slot]
            self._sampler.set_weight(slot, 0.0)
            self._remove_slot(slot)
            self._commit()
            return removed_pair
        finally:
            self._release()

    @synchronized
    def _clear_items(self) -> list[Any]:
        """Return the old items, which delays their `__del__` until the lock has been released."""
        items = self._items
        self._reassign_slots(build_sampler(self._method_name, [], 0, "item", None), [], None, [])
        return items

    # Public methods

    def add(self, item: Any, weight: SupportsFloat = 1) -> None:
        """Add a new item.

        Parameters
        ----------
        item : hashable
            The item.
        weight : float, default 1
            A finite, non-negative weight.

        Raises
        ------
        ValueError
            If `item` is already present, or `weight` is negative, infinite or NaN.

        Notes
        -----
        With the default method, the cost is O(log N), amortized. ``urn[item] = weight`` adds an
        item or changes its weight.

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn()
        >>> urn.add("ann", 3)
        >>> dict(urn)
        {'ann': 3.0}
        """
        self._set_weight(item, weight, False)

    def remove(self, item: Any) -> None:
        """Remove an item.

        Parameters
        ----------
        item : hashable
            The item.

        Raises
        ------
        KeyError
            If `item` is not present.

        Notes
        -----
        With the default method, the cost is O(log N).

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn({"ann": 3, "bo": 1})
        >>> urn.remove("ann")
        >>> list(urn)
        ['bo']
        """
        self._pop_item(item, False)

    def popitem(self) -> tuple[Any, float]:
        """Remove and return the most recently added item, with its weight.

        Returns
        -------
        tuple
            The pair (item, weight).

        Raises
        ------
        KeyError
            If the urn is empty.

        Notes
        -----
        The item is not random; use `draw` for that. The cost is that of `remove`.

        Examples
        --------
        >>> from urnkit import Urn
        >>> Urn({"ann": 3, "bo": 1}).popitem()
        ('bo', 1.0)
        """
        return self._pop_item(None, True)

    def update(self, other: Any = (), /, **kwargs: SupportsFloat) -> None:
        """Set the weights of several new or existing items.

        Parameters
        ----------
        other : mapping or iterable of pairs, optional
            Items and their new weights.
        **kwargs : float
            The weights of items that are strings.

        Raises
        ------
        ValueError
            If a weight is negative, infinite or NaN, or the total overflows. Nothing is changed.

        Notes
        -----
        With the default method, each item costs O(log N), amortized.

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn({"ann": 3})
        >>> urn.update({"ann": 1, "bo": 2})
        >>> dict(urn)
        {'ann': 1.0, 'bo': 2.0}
        """
        if kwargs or type(other) is not dict:
            other = dict(other, **kwargs)
        items, values = split_mapping(other, None)
        weights = acquire_scratch(len(items))
        read_weights(values, weights.floats, len(items), "item", items)
        check_each_weight(weights.floats[: len(items)], "item", items)
        self._set_weights(items, weights.floats)
        weights.release()

    def clear(self) -> None:
        """Remove every item, and release the memory.

        Notes
        -----
        The cost is O(N). Any other removal keeps its memory for reuse.

        Examples
        --------
        >>> from urnkit import Urn
        >>> urn = Urn({"ann": 3, "bo": 1})
        >>> urn.clear()
        >>> len(urn)
        0
        """
        self._clear_items()

    def __getitem__(self, item: Any) -> float:
        """Return the weight of `item`."""
        self._acquire()
        try:
            return self._sampler.weights[self._get_slot(item)]
        finally:
            self._release()

    def __setitem__(self, item: Any, weight: SupportsFloat) -> None:
        self._set_weight(item, weight, True)

    def __delitem__(self, item: Any) -> None:
        self._pop_item(item, False)

    def __contains__(self, item: object) -> bool:
        """Return whether `item` is present, even with zero weight."""
        self._acquire()
        try:
            return self._find_slot(item) >= 0
        finally:
            self._release()

    def __len__(self) -> int:
        """Return the number of items, including those with zero weight."""
        self._acquire()
        try:
            return len(self._slot_by_item)
        finally:
            self._release()

    def __iter__(self) -> Iterator[Any]:
        """Iterate over the items in insertion order."""
        self._acquire()
        try:
            return iter(self._slot_by_item)
        finally:
            self._release()


class Urn(UrnCore, MutableMapping[T, float]):
    """Distinct hashable items with weights, to draw from without replacement.

    An urn is a mutable mapping from item to weight, in insertion order. An item with zero weight is
    present, but is never drawn.

    Parameters
    ----------
    items : mapping or iterable, optional
        A mapping from item to weight, the ``items()`` of one, or distinct items. A scalar tensor or
        an Arrow scalar is stored as its Python value, unless it requires a gradient.
    weights : iterable of float or Arithmetic, optional
        A finite, non-negative weight for each of `items`, if that is not a mapping. By default,
        every weight is 1.
    method : {"sumtree", "linear", "sorted", "cumulative", "fenwick", "alias"}, default "sumtree"
        The data structure. It changes the cost of each call, but not the distribution.
    rng : int, numpy.random.Generator or random.Random, optional
        Seeds the container's own random stream. By default, it is unseeded.

    Raises
    ------
    ValueError
        If an item is repeated, a weight is invalid, the total overflows, or the lengths differ.
    TypeError
        If `items` is a set, which has no fixed order, or if it could be read as either items or
        (item, weight) pairs: a numeric pandas Series with labels, or a list of (distinct string,
        number) or (distinct integer, float) pairs.

    See Also
    --------
    IndexUrn : An urn of the integers 0 to N - 1, which is smaller and faster.
    Deck : A container that can hold equal items.

    Notes
    -----
    Construction costs O(N), or O(N log N) with ``method="sorted"``. Threads may share an urn,
    but ``urn[item] += weight`` is two calls, so it is not atomic.

    Examples
    --------
    >>> from urnkit import Urn
    >>> urn = Urn({"ann": 3, "bo": 1}, rng=7)
    >>> urn.add("cy", 2)
    >>> urn.draw()
    'bo'
    >>> urn["ann"] += 1
    >>> dict(urn)
    {'ann': 4.0, 'cy': 2.0}
    """

    __module__ = "urnkit"
    __slots__ = ()

    @overload
    def __init__(
        self, items: ItemsView[T, SupportsFloat], *, method: MethodName = "sumtree", rng: Rng = None
    ) -> None: ...
    @overload
    def __init__(
        self,
        items: Mapping[T, SupportsFloat] | Iterable[T] = (),
        weights: Weights | Arithmetic | None = None,
        *,
        method: MethodName = "sumtree",
        rng: Rng = None,
    ) -> None: ...
    def __init__(
        self,
        items: Any = (),
        weights: Any = None,
        *,
        method: MethodName = "sumtree",
        rng: Rng = None,
    ) -> None:
        self._initialize(items, weights, method, rng)

    def items(self) -> ItemsView[T, float]:
        """Return a view of the (item, weight) pairs, in insertion order.

        Returns
        -------
        collections.abc.ItemsView
            A view that reflects later changes, as that of a dict does.

        Notes
        -----
        Iterating costs O(1) for each item.

        Examples
        --------
        >>> from urnkit import Urn
        >>> list(Urn({"ann": 3, "bo": 1}).items())
        [('ann', 3.0), ('bo', 1.0)]
        """
        return UrnItemsView(self)

    def values(self) -> ValuesView[float]:
        """Return a view of the weights, in insertion order.

        Returns
        -------
        collections.abc.ValuesView
            A view that reflects later changes, as that of a dict does.

        Notes
        -----
        Iterating costs O(1) for each item.

        Examples
        --------
        >>> from urnkit import Urn
        >>> list(Urn({"ann": 3, "bo": 1}).values())
        [3.0, 1.0]
        """
        return UrnValuesView(self)

    if TYPE_CHECKING:

        @overload  # type: ignore[no-overload-impl, override]
        def draw(self, *, exclude: Iterable[T] | None = None) -> T: ...
        @overload
        def draw(self, k: SupportsIndex, *, exclude: Iterable[T] | None = None) -> list[T]: ...
        @overload  # type: ignore[no-overload-impl, override]
        def take(self, *, exclude: Iterable[T] | None = None) -> T: ...
        @overload
        def take(self, k: SupportsIndex, *, exclude: Iterable[T] | None = None) -> list[T]: ...
        def add(self, item: T, weight: SupportsFloat = 1) -> None: ...
        def remove(self, item: T) -> None: ...
        def popitem(self) -> tuple[T, float]: ...
        def sample(self, k: SupportsIndex, *, exclude: Iterable[T] | None = None) -> list[T]: ...
        def drain(self) -> Iterator[T]: ...
        def choice(self, *, exclude: Iterable[T] | None = None) -> T: ...
        def choices(
            self, k: SupportsIndex, *, exclude: Iterable[T] | None = None, stratified: bool = False
        ) -> list[T]: ...
        def tally(
            self, n: SupportsIndex, *, replace: bool = True, exclude: Iterable[T] | None = None
        ) -> Counter[T]: ...
        def probability(self, item: T) -> float: ...
        def __getitem__(self, item: T) -> float: ...
        def __setitem__(self, item: T, weight: SupportsFloat) -> None: ...
        def __iter__(self) -> Iterator[T]: ...
