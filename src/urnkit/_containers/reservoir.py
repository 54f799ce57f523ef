# cython: boundscheck=True
"""`Reservoir`: weighted reservoir sampling with exponential jumps (algorithm A-ExpJ).

Source: Efraimidis and Spirakis, "Weighted random sampling with a reservoir", 2006.

Each item has the exponential key E / weight, where E is a standard exponential variate. `_heap`
holds the k items with the smallest keys, as (-log(key), stream position, item), so its root has
the largest of those keys. One exponential variate, the jump, gives the total weight to skip before
an item replaces the root. A skipped item costs one subtraction, and an insertion O(log k).

Only offering an item consumes random numbers. The jump is memoryless, so a copy, a merge or a
rollback can discard it, and the next offer samples a new one.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from heapq import heapify, heappush, heapreplace
from reprlib import recursive_repr
from typing import TYPE_CHECKING, Any, Generic, SupportsFloat, TypeVar

import numpy as np

from urnkit._containers import display
from urnkit._containers.base import MAX_REPR_ITEMS, Container, join_truncated
from urnkit._containers.state_dict import make_state_error
from urnkit._containers.stream_ids import (
    StreamIds,
    have_common_stream,
    make_stream_ids,
    merge_stream_ids,
    sort_stream_ids,
)
from urnkit._containers.transaction import begin_transaction, commit_transaction, synchronized
from urnkit._core.errors import format_value, make_total_overflow_error
from urnkit._core.random_source import Rng, as_owned_source
from urnkit._core.scratch import as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.interop import is_array_like, to_numeric_array
from urnkit._inputs.items import check_aligned, check_items, iterate_weights, supports_fast_indexing
from urnkit._inputs.populations import is_mapping
from urnkit._inputs.scalars import Count, as_count, as_weight
from urnkit._inputs.weights import (
    Weights,
    as_float64_array,
    check_each_weight,
    check_length,
    is_float64_castable,
)
from urnkit._kernels.conditional_keys import sample_with_log_keys
from urnkit._kernels.thresholds import should_use_conditional_keys

T = TypeVar("T")
INFINITY = math.inf
MIN_CHUNK_SIZE = 2**20  # the minimum chunk size, in weights, of `_consume_array`
_END = sentinel("_END")


class ReservoirCore(Container):
    __slots__ = (
        "_evicted_entries",
        "_first_word",
        "_gap",  # the rest of the jump: an item is inserted when weight * `_rate` reaches it
        "_gap_compensation",  # the accumulated rounding error of `_gap`
        "_heap",
        "_is_stream_registered",  # whether `_stream_ids` has the ID of the current generator
        "_k",
        "_old_seen_count",
        "_old_stream_state",
        "_old_total_weight",
        "_rate",  # a power of two that keeps `_gap` from overflowing or underflowing
        "_seen_count",
        "_skipped_count",
        "_stream_ids",
        "_total_weight",
    )

    def _initialize(self, k: Count, rng: Rng) -> None:
        self._check_uninitialized()
        source = as_owned_source(rng)
        self._k = as_count(k, "k")
        self._heap: list[tuple[float, int, Any]] = []
        self._seen_count, self._total_weight = 0, 0.0
        self._gap, self._gap_compensation, self._rate = 0.0, 0.0, 1.0
        self._stream_ids: StreamIds = ()
        self._is_stream_registered = False
        self._first_word: int | None = None
        self._evicted_entries: Any = None
        self._finish_init(source)

    def _export_state(self) -> dict[str, Any]:
        state = {
            "k": self._k,
            "times": [-entry[0] for entry in self._heap],
            "items": [entry[2] for entry in self._heap],
            "seen": self._seen_count,
            "total": self._total_weight,
            "streams": sort_stream_ids(self._stream_ids),
            "jump": [self._gap, self._gap_compensation, self._rate],
        }
        if self._stream_ids and not self._is_stream_registered:
            state["unmarked"] = True
        return state

    def _import_state(self, state: dict[str, Any]) -> None:
        k = as_count(state["k"], "k")
        heap = build_heap(state["times"], state["items"])
        gap, compensation, rate = map(float, state["jump"])
        seen_count = as_count(state["seen"], "state['seen']")
        if len(heap) > k:
            raise make_state_error("items", f"have at most k={k} items", state["items"])
        if not len(heap) <= seen_count < 2**63:
            raise make_state_error("seen", f"be from {len(heap)} to 2**63 - 1", seen_count)
        if not (gap + compensation >= 0 if 0 < k == len(heap) else gap == compensation == 0):
            raise ValueError(
                "state['jump'] requires gap + compensation >= 0, and both to be 0 unless the "
                f"reservoir is full, got gap={gap}, compensation={compensation}"
            )
        if not (0 < rate < INFINITY and gap < INFINITY):
            raise ValueError(
                "state['jump'] requires a finite gap and 0 < rate < inf, "
                f"got gap={gap}, rate={rate}"
            )
        if set(map(type, state["streams"])) != ({int} if heap else set()):
            requirement = "contain one or more integers" if heap else "be empty if 'items' is"
            raise make_state_error("streams", requirement, state["streams"])
        self._total_weight = as_weight(state["total"], "state key", "total")
        self._stream_ids = make_stream_ids(state["streams"])
        self._is_stream_registered = bool(heap) and "unmarked" not in state
        self._first_word = self._evicted_entries = None
        self._k, self._heap, self._seen_count = k, heap, seen_count
        self._gap, self._gap_compensation, self._rate = gap, compensation, rate

    def _begin(self) -> None:
        """`_evicted_entries` logs old entries. New ones have positions >= `_old_seen_count`."""
        self._old_seen_count, self._old_total_weight = self._seen_count, self._total_weight
        self._evicted_entries = []
        self._old_stream_state = self._stream_ids, self._is_stream_registered
        begin_transaction(self)

    def _commit(self) -> None:
        commit_transaction(self)
        self._evicted_entries = None

    def _roll_back(self) -> None:
        entries = {entry[1]: entry for entry in self._heap + self._evicted_entries}
        heap = sorted([entry for entry in entries.values() if entry[1] < self._old_seen_count])
        self._heap = heap
        self._seen_count, self._total_weight = self._old_seen_count, self._old_total_weight
        self._stream_ids, self._is_stream_registered = self._old_stream_state
        self._gap = self._gap_compensation = 0.0

    def _discard_cached_variates(self, is_reseeded: bool) -> None:
        self._gap = self._gap_compensation = 0.0
        self._first_word = None
        if is_reseeded:
            self._is_stream_registered = False

    def _check_invariants(self) -> None:
        heap = self._heap
        positions = {entry[1] for entry in heap if entry[1] < self._seen_count}
        assert len(positions) == len(heap) <= self._k
        assert all(heap[(i - 1) // 2] < heap[i] for i in range(1, len(heap)))
        if self._gap + self._gap_compensation != 0:
            assert self._is_stream_registered
            assert 0 < self._k == len(heap)
        assert bool(self._stream_ids) == bool(heap)

    def _register_stream(self) -> None:
        """Use the generator's first word as its stream ID, so that equal seeds give equal IDs."""
        while not self._is_stream_registered:
            word = self._source.next_word()
            # A call that was rolled back may have consumed the first word.
            self._first_word = self._first_word or word
            new_ids = make_stream_ids([self._first_word])
            if self._stream_ids and have_common_stream(self._stream_ids, new_ids):
                # The sample already depends on this stream, so derive an independent one.
                self._set_source(as_owned_source([word, *sort_stream_ids(self._stream_ids)]))
                self._first_word = None
            else:
                self._stream_ids = merge_stream_ids(self._stream_ids, new_ids)
                self._is_stream_registered = True

    def _sample_jump(self) -> None:
        variate = self._source.next_exponential() if self._heap else 0.0
        self._gap = self._gap_compensation = 0.0
        if self._heap and len(self._heap) == self._k:
            max_log_key: float = -self._heap[0][0]
            self._rate = 2.0**500 if max_log_key > 300 else 2.0**-500 if max_log_key < -300 else 1.0
            self._gap = variate * math.exp(math.log(self._rate) - max_log_key)

    def _offer_item(self, item: Any, weight: float) -> None:
        total_weight, seen_count = self._total_weight + weight, self._seen_count + 1
        if total_weight == INFINITY:
            raise make_total_overflow_error()
        owns_transaction = False
        if not self._try_skip_weight(weight) and weight and self._k:
            owns_transaction = self._is_consistent  # false within a transaction of `extend`
            if owns_transaction:
                self._begin()
            self._register_stream()
            if len(self._heap) == self._k and self._gap + self._gap_compensation == 0:
                self._sample_jump()
            if not self._try_skip_weight(weight):
                self._insert_item(item, weight)
        self._total_weight, self._seen_count = total_weight, seen_count
        if owns_transaction:
            self._commit()

    def _try_skip_weight(self, weight: float) -> bool:
        """If the scaled `weight` is less than the gap, subtract it and return True."""
        scaled_weight = weight * self._rate
        if scaled_weight >= self._gap + self._gap_compensation:
            return False
        new_gap = self._gap - scaled_weight
        self._gap_compensation += (self._gap - new_gap) - scaled_weight
        self._gap = new_gap
        return True

    def _insert_item(self, item: Any, weight: float) -> None:
        if len(self._heap) == self._k:  # the remaining gap determines this item's variate
            remaining_gap = max(self._gap + self._gap_compensation, 5e-324)
            log_variate = math.log(remaining_gap) - math.log(self._rate) - self._heap[0][0]
        else:
            log_variate = math.log(self._source.next_exponential())
        self._push_entry((math.log(weight) - log_variate, self._seen_count, item))
        self._sample_jump()

    def _push_entry(self, entry: tuple[float, int, Any]) -> None:
        """Add `entry` to the heap if its key is among the k smallest."""
        if len(self._heap) < self._k:
            heappush(self._heap, entry)
        elif entry[0] >= self._heap[0][0]:
            if self._heap[0][1] < self._old_seen_count:
                self._evicted_entries.append(self._heap[0])
            heapreplace(self._heap, entry)

    def _get_skippable_count(self) -> int:
        """Return a lower bound on the number of items of weight 1 that the jump will skip."""
        if self._rate != 1:
            return 0
        whole_gap = int(min(self._gap + self._gap_compensation, 2.0**20))
        return max(0, whole_gap - 1)

    def _record_skipped_items(self, item_count: int) -> None:
        gap, total_weight = self._gap - item_count, self._total_weight + item_count
        seen_count = self._seen_count + item_count
        self._gap, self._total_weight, self._seen_count = gap, total_weight, seen_count

    def _consume_unweighted(self, items: Any) -> None:
        step_count = 0
        if supports_fast_indexing(items):
            index = 0
            while index < len(items):
                self._offer_item(items[index], 1.0)
                skip_count = min(self._get_skippable_count(), max(0, len(items) - index - 1))
                self._record_skipped_items(skip_count)
                index += skip_count + 1
                step_count = poll_signals(step_count + 1)
            return
        iterator = iter(items)
        for item in iterator:
            self._offer_item(item, 1.0)
            skip_count, self._skipped_count = self._get_skippable_count(), 0
            try:
                self._skip_items(iterator, skip_count)
            finally:
                self._record_skipped_items(self._skipped_count)
            if self._skipped_count < skip_count:
                break
            step_count = poll_signals(step_count + 1 + skip_count)

    def _skip_items(self, iterator: Iterator[Any], item_count: int) -> None:
        """Count in `_skipped_count`, so that the count is available even if `iterator` raises."""
        if item_count:
            for _ in iterator:
                self._skipped_count += 1
                if self._skipped_count == item_count:
                    break

    def _consume_weighted(self, items: Any, weights: Any) -> None:
        is_callable, step_count = callable(weights), 0
        weight_iterator = None if is_callable else iterate_weights(weights)
        for item in items:
            value = weights(item) if is_callable else next(weight_iterator, _END)  # type: ignore[arg-type]
            if value is _END:
                raise ValueError(
                    f"weights is shorter than items: no weight at position {self._seen_count}"
                )
            # Skip `as_weight` for a valid float: boxing its label would dominate the iteration.
            weight = value if type(value) is float else -1.0
            if not 0 <= weight < INFINITY:
                weight = as_weight(value, "position", self._seen_count)
            self._offer_item(item, weight)
            step_count = poll_signals(step_count + 1)
        if weight_iterator is not None and next(weight_iterator, _END) is not _END:
            raise ValueError(
                f"weights is longer than items: no item at position {self._seen_count}"
            )

    def _consume_array(self, items: Any, weights: Any) -> None:
        """Push only the top k of each chunk, which a kernel selects from the weights alone."""
        chunk_size, step_count = max(MIN_CHUNK_SIZE, 16 * self._k), 0
        for start in range(0, len(weights), chunk_size):
            chunk = as_float64_array(weights[start : start + chunk_size])
            if not (self._heap or chunk[0] or chunk.any()):
                self._seen_count += len(chunk)
                continue
            self._register_stream()
            indices, log_keys, chunk_weight = sample_with_log_keys(chunk, self._k, self._source)
            seen_count = self._seen_count + len(chunk)
            total_weight = self._total_weight + chunk_weight
            if not total_weight < INFINITY:
                check_each_weight(as_view(chunk), "position", range(self._seen_count, seen_count))
                raise make_total_overflow_error()
            for index, log_key in zip(indices.tolist(), log_keys.tolist(), strict=True):
                self._push_entry((-log_key, self._seen_count + index, items[start + index]))
            self._total_weight, self._seen_count = total_weight, seen_count
            step_count = poll_signals(step_count + len(chunk))
        self._sample_jump()

    def add(self, item: Any, weight: SupportsFloat = 1) -> None:
        """Offer one item to the sample.

        Parameters
        ----------
        item : object
            The item. It need not be hashable or distinct from earlier items.
        weight : float, default 1
            Its finite, non-negative weight. An item of weight 0 is never sampled.

        Raises
        ------
        TypeError
            If `weight` is not a real number.
        ValueError
            If `weight` is negative or not finite, or the total weight overflows float64.

        Notes
        -----
        The cost is O(log k) if the item enters the sample, and otherwise O(1).

        Examples
        --------
        >>> from urnkit import Reservoir
        >>> reservoir = Reservoir(2)
        >>> reservoir.add("a", 2.5)
        >>> reservoir.add("b", 0)
        >>> reservoir.result()
        ['a']
        """
        self._acquire()
        try:
            self._offer_item(item, as_weight(weight, "position", self._seen_count))
        finally:
            self._release()

    @synchronized
    def extend(self, items: Any, weights: Any = None) -> None:
        """Offer each item of an iterable to the sample.

        The call is atomic if `items` is a collection. An iterator cannot be read twice, so if
        the call fails, the items before the failure remain offered.

        Parameters
        ----------
        items : iterable
            The items, which are read once.
        weights : iterable of float or callable, optional
            One finite, non-negative weight per item, or a function from item to weight. By
            default, the weights are the values if `items` is a mapping, and otherwise 1.

        Raises
        ------
        TypeError
            If a weight is not a real number, or `items` is a set or a data frame.
        ValueError
            If a weight is negative or not finite, the total weight overflows float64, or
            `items` and `weights` have different lengths or pandas indexes.

        Notes
        -----
        The cost is that of `add` for each item. A long list, tuple, range or array of items
        with an array of weights is read in bulk, which is many times faster. The distribution
        is the same, but a seed then gives different items than with `add`.

        Examples
        --------
        >>> from urnkit import Reservoir
        >>> reservoir = Reservoir(1)
        >>> reservoir.extend(iter(["", "word", ""]), len)
        >>> reservoir.result()
        ['word']
        """
        check_items(items)
        check_aligned(items, weights)
        if hasattr(items, "__len__") and not hasattr(items, "__next__"):  # a collection
            if weights is None:
                weights = items.values() if is_mapping(items) else None
            elif hasattr(weights, "__len__") and not callable(weights):
                check_length(weights, len(items), "weights")
            self._begin()
        if weights is not None and is_array_like(weights) and not isinstance(weights, np.ndarray):
            weights = to_numeric_array(weights)
        if weights is None:
            self._consume_unweighted(items)
        elif (
            is_float64_castable(weights)
            and supports_fast_indexing(items)
            and should_use_conditional_keys(len(weights), self._k)
        ):
            self._consume_array(items, weights)
        else:
            self._consume_weighted(items, weights)
        self._commit()

    @synchronized
    def _get_contents(self) -> tuple[Any, ...]:
        """Return a snapshot of the arguments for `_merge_contents`."""
        return self._k, self._heap[:], self._seen_count, self._total_weight, self._stream_ids

    @synchronized
    def _merge_contents(
        self, k: int, heap: list[Any], seen_count: int, total_weight: float, stream_ids: StreamIds
    ) -> None:
        if k != self._k:
            raise ValueError(f"cannot merge a reservoir with k={k} into one with k={self._k}")
        if have_common_stream(self._stream_ids, stream_ids):
            raise ValueError(
                "the merge would be biased: other has the same seed as this reservoir, or both "
                "include the same random stream; give each reservoir a different seed"
            )
        total_weight, seen_count = self._total_weight + total_weight, self._seen_count + seen_count
        stream_ids = merge_stream_ids(self._stream_ids, stream_ids)
        if total_weight == INFINITY:
            raise make_total_overflow_error()
        if seen_count >= 2**63:
            raise ValueError(
                f"the number of items offered must be below 2**63, got {seen_count} after the merge"
            )
        self._begin()
        for position, entry in enumerate(heap, self._seen_count):
            self._push_entry((entry[0], position, entry[2]))
        self._gap = self._gap_compensation = 0.0
        self._total_weight, self._seen_count = total_weight, seen_count
        self._stream_ids = stream_ids
        self._commit()

    def merge(self, other: "ReservoirCore") -> None:
        """Update the sample as if the items offered to `other` had also been offered here.

        Parameters
        ----------
        other : Reservoir
            A reservoir with the same `k`, and either a different seed or none. It is unchanged.

        Raises
        ------
        TypeError
            If `other` is not a `Reservoir`.
        ValueError
            If the merge would be biased: `other` is this reservoir, has a different `k`, used
            the same seed, or includes a stream that was already merged. Also if the total
            weight overflows float64.

        Notes
        -----
        The cost is O(k log k).

        Examples
        --------
        >>> from urnkit import Reservoir
        >>> east, west = Reservoir(2, rng=1), Reservoir(2, rng=2)
        >>> east.extend("abc", [0, 1, 0])
        >>> west.add("z", 5)
        >>> east.merge(west)
        >>> sorted(east.result())
        ['b', 'z']
        """
        if not isinstance(other, ReservoirCore):
            raise TypeError(f"other must be a Reservoir to merge, got {type(other).__name__}")
        if other is self:
            raise ValueError("cannot merge a reservoir with itself")
        k, heap, seen_count, total_weight, stream_ids = other._get_contents()
        self._merge_contents(k, heap, seen_count, total_weight, stream_ids)

    @synchronized
    def result(self) -> list[Any]:
        """Return the current sample.

        Returns
        -------
        list
            The items in draw order. There are fewer than `k` until `k` items with positive
            weight have been offered.

        Notes
        -----
        The cost is O(k log k). The reservoir is unchanged, and can receive more items.

        Examples
        --------
        >>> from urnkit import Reservoir
        >>> reservoir = Reservoir(3)
        >>> reservoir.extend({"a": 1, "b": 0})
        >>> reservoir.result()
        ['a']
        """
        return [entry[2] for entry in sorted(self._heap, reverse=True)]

    @synchronized
    def _get_summary(self) -> tuple[str, list[Any]]:
        """Return the counts and total weight as text, and a subset of the sample in draw order."""
        statistics = (
            f"{len(self._heap):,} of {format_value(self._k)} kept, {self._seen_count:,} offered, "
            f"total {display.format_number(self._total_weight)}"
        )
        entries = sorted(self._heap[: MAX_REPR_ITEMS + 1], reverse=True)
        return statistics, [entry[2] for entry in entries]


def build_heap(log_keys: list[float], items: list[Any]) -> list[tuple[float, int, Any]]:
    """Put the largest key at the root. Distinct positions prevent comparisons between items."""
    if not set(map(type, log_keys)) <= {float, int}:
        raise make_state_error("times", "contain only floats", log_keys)
    if not all(abs(log_key) < 1000 for log_key in log_keys):
        raise make_state_error("times", "contain only values between -1000 and 1000", log_keys)
    priorities = [-log_key for log_key in log_keys]
    heap = list(zip(priorities, range(-len(log_keys), 0), items, strict=True))
    heapify(heap)
    return heap


class Reservoir(ReservoirCore, Generic[T]):
    """Create a weighted sample of `k` items from a stream, without replacement.

    At any time, `result` has the same distribution as ``sample`` applied to all the items
    offered so far. Reservoirs can be saved, or filled separately and then merged.

    Parameters
    ----------
    k : int
        The sample size.
    rng : int, numpy.random.Generator or random.Random, optional
        Seeds the container's own random stream. By default, it is unseeded.

    Raises
    ------
    TypeError
        If `k` is not an integer.
    ValueError
        If `k` is negative.

    Notes
    -----
    Memory is O(k), plus one integer for each reservoir merged. An item that enters the sample
    costs O(log k), and any other item O(1). The algorithm is A-ExpJ, from Efraimidis and
    Spirakis, "Weighted random sampling with a reservoir" (2006).

    Examples
    --------
    >>> from urnkit import Reservoir
    >>> reservoir = Reservoir(2)
    >>> reservoir.extend("abc", [0, 1e-30, 1])
    >>> reservoir.result()
    ['c', 'b']
    """

    __module__ = "urnkit"
    __slots__ = ()

    def __init__(self, k: Count, *, rng: Rng = None) -> None:
        self._initialize(k, rng)

    @recursive_repr()
    def __repr__(self) -> str:
        statistics, items = self._get_summary()
        items_text = join_truncated([display.format_item(item) for item in items])
        return f"<{type(self).__name__}: {statistics}, [{items_text}]>"

    if TYPE_CHECKING:

        def add(self, item: T, weight: SupportsFloat = 1) -> None: ...
        def extend(
            self,
            items: Iterable[T],
            weights: Weights | Callable[[T], SupportsFloat] | None = None,
        ) -> None: ...
        def result(self) -> list[T]: ...
