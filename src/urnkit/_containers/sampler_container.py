# cython: boundscheck=True
"""`SamplerContainer`: a container whose weights are in a `Sampler`, with operations on its slots.

Subclasses map items to slots. `WeightedUrn` builds the public methods from these operations.
"""

import math
from typing import Any

import numpy as np

from urnkit._containers.base import Container
from urnkit._containers.transaction import begin_transaction, commit_transaction, synchronized
from urnkit._core.arrays import FloatView
from urnkit._core.errors import ExhaustedError, format_value, make_exhausted_error
from urnkit._core.scratch import ScratchBuffer, acquire_scratch, as_view
from urnkit._inputs.weights import Labels, check_weights, read_weights
from urnkit._kernels.dispatch import sample_distinct_slots
from urnkit._kernels.multinomial import MAX_DRAW_COUNT
from urnkit._kernels.rejection import restore_logged_weights, zero_logged_weights
from urnkit._samplers import SAMPLER_CLASSES, MethodName, make_unknown_method_error
from urnkit._samplers.base import FULL_DECREMENT, Sampler, allocate_sampler, round_unit_count
from urnkit._samplers.min_max_tree import MAXIMUM

MAX_UNIT_COUNT = 2.0**53  # above this, subtracting 1 from a float64 weight is not exact
MAX_INSERTION_SORT_LENGTH = 64  # above this, NumPy's sort is worth its call overhead


class SamplerContainer(Container):
    __slots__ = ("_method_name", "_sampler")

    # Subclass hooks

    def _get_slot(self, item: Any) -> int:
        raise NotImplementedError

    def _find_slots(self, exclude: Any, slots: ScratchBuffer) -> int:
        """Write the slots of the items of `exclude` that are in the urn, and return their count."""
        raise NotImplementedError

    def _compute_probability(self, item: Any) -> Any:
        weight: float = self._sampler.weights[self._get_slot(item)]
        return min(weight / self._sampler.get_total(), 1.0) if weight else 0.0

    def _get_item(self, slot: int) -> Any:
        return slot

    def _get_items(self, slots: ScratchBuffer, start: int, stop: int) -> Any:
        """Return the items of slots[start:stop], in an object that outlives the buffer."""
        return detach_range(slots, start, stop)

    def _convert_tally(self, counts: ScratchBuffer) -> Any:
        """Convert per-slot counts to the return type of `tally`."""
        return detach_range(counts, 0, self._sampler.size)

    def _remove_slot(self, slot: int) -> Any:
        """Remove and return the item in `slot`, whose weight the sampler has just zeroed."""
        return slot

    def _remove_slots(self, items: Any) -> None:
        """Remove `items`, whose slots are those in the sampler's undo log."""

    def _get_first_items(self, max_count: int) -> tuple[int, list[tuple[Any, float]]]:
        """Return the item count, and the first `max_count` (item, weight) pairs."""
        size = self._sampler.size
        return size, list(enumerate(self._sampler.weight_array[: min(size, max_count)].tolist()))

    def _begin(self) -> None:
        self._sampler.begin_change()
        begin_transaction(self)

    def _commit(self) -> None:
        commit_transaction(self)
        if self._sampler.undo_log is not None:
            self._sampler.close_log()

    def _roll_back(self) -> None:
        self._sampler.roll_back()

    def _check_invariants(self) -> None:
        self._sampler._check_invariants()

    # Shared implementation

    def _init_sampler(
        self, method: str, weights: Any, size: int, label_prefix: str, labels: Labels
    ) -> None:
        self._method_name = as_method_name(method)
        self._sampler = build_sampler(self._method_name, weights, size, label_prefix, labels)

    def _copy_state_from(self, original: Any) -> None:
        urn: SamplerContainer = original
        self._method_name, self._sampler = urn._method_name, urn._sampler.copy()

    def _export_state(self) -> dict[str, Any]:
        sampler = self._sampler
        return {
            "method": self._method_name,
            "weights": sampler.weight_array[: sampler.size].astype("<f8", copy=False).tobytes(),
            "history": sampler.get_history().astype("<f8", copy=False).tobytes(),
        }

    def _import_state(self, state: dict[str, Any]) -> None:
        self._method_name, self._sampler = as_method_name(state["method"]), restore_sampler(state)

    def _check_drawable(self, k: int, distinct_count: int, excluded_count: int) -> None:
        """Raise ExhaustedError for `k` draws unless `distinct_count` items are drawable."""
        if distinct_count > self._sampler.drawable_count - excluded_count:
            raise make_exhausted_error(k, self._sampler.drawable_count - excluded_count)

    def _begin_excluding(self, slots: ScratchBuffer, excluded_count: int, k: int) -> None:
        """Begin a transaction that zeroes the excluded weights, and can log `k` more slots."""
        self._begin()
        self._sampler.open_log(slots.ints, excluded_count + k)
        zero_logged_weights(self._sampler, excluded_count)

    def _commit_excluding(self, excluded_count: int) -> None:
        restore_logged_weights(self._sampler, excluded_count)
        self._commit()

    def _copy_weights(self, excluded: ScratchBuffer | None, excluded_count: int) -> ScratchBuffer:
        """Return a copy of the weights, in which the excluded slots are zero."""
        weights = acquire_scratch(self._sampler.size)
        weights.floats[: self._sampler.size] = self._sampler.weights[: self._sampler.size]
        if excluded is not None:
            for i in range(excluded_count):
                weights.floats[excluded.ints[i]] = 0.0
        return weights

    def _check_unit_count(
        self, k: int, excluded: ScratchBuffer | None, excluded_count: int
    ) -> None:
        """Check that `k` units remain, and that every weight can be decremented exactly."""
        sampler = self._sampler
        if (
            sampler.get_total() > MAX_UNIT_COUNT
            and sampler.get_extreme_weight(MAXIMUM) > MAX_UNIT_COUNT
        ):
            raise ValueError(
                "take() decrements weights by 1, so each must be at most 2**53, "
                f"got a weight of {sampler.get_extreme_weight(MAXIMUM)}"
            )
        # Both `drawable` and the total are lower bounds, which usually make the O(N) sum needless.
        if k <= sampler.drawable_count - excluded_count:
            return
        lower_bound = sampler.get_total() * (1 - 1e-9)
        if excluded is not None:
            for i in range(excluded_count):
                lower_bound -= sampler.weights[excluded.ints[i]]
        if k > lower_bound:
            weights = self._copy_weights(excluded, excluded_count).float_array[: sampler.size]
            unit_count = sum([math.ceil(round_unit_count(weight)) for weight in weights.tolist()])
            if k > unit_count:
                raise make_exhausted_error(k, unit_count)

    def _take_batch(self, k: int, exclude: Any, is_single: bool) -> Any:
        slots = acquire_scratch(0)
        offset = self._resolve_exclusions(exclude, slots)
        self._check_unit_count(k, slots, offset)
        reserve_after_prefix(slots, offset, k)
        self._begin_excluding(slots, offset, k)
        self._sampler.decrement_random_slots(self._source, 1.0, offset + k)
        if is_single:
            result = self._get_item(slots.ints[offset])
        else:
            result = self._get_items(slots, offset, offset + k)
        self._commit_excluding(offset)
        slots.release()
        return result

    def _round_to_units(self, weights: FloatView, n: int) -> None:
        """Round `weights` to integers in place, for a tally of `n` draws without replacement."""
        unit_count, max_unit_count = 0.0, float(MAX_DRAW_COUNT)
        for slot in range(len(weights)):
            if unit_count + weights[slot] > max_unit_count:
                raise ValueError(
                    "tally(n, replace=False) requires a total weight of at most 10**15, "
                    f"got {self._sampler.get_total()}; use take(n)"
                )
            weight = weights[slot] = round_unit_count(weights[slot])
            if weight != int(weight):
                raise ValueError(
                    "tally(replace=False) requires integer weights, but the weight of "
                    f"{format_value(self._get_item(slot))} is {weight}"
                )
            unit_count += weight
        if n > unit_count:
            raise make_exhausted_error(n, int(unit_count))

    def _resolve_exclusions(self, exclude: Any, slots: ScratchBuffer) -> int:
        """Write the distinct drawable slots in `exclude`, ascending, and return their count."""
        if exclude is None:
            return 0
        slot_count = self._find_slots(exclude, slots)
        sort_slots(slots, slot_count)
        excluded_count, previous_slot = 0, -1
        for i in range(slot_count):
            slot = slots.ints[i]
            if slot != previous_slot and self._sampler.weights[slot] > 0:
                slots.ints[excluded_count] = previous_slot = slot
                excluded_count += 1
        return excluded_count

    def _sample_excluding(self, k: int, exclude: Any, slots: ScratchBuffer) -> int:
        """Write `k` distinct slots, and return their offset.

        The excluded slots come first, where they count as already sampled.
        """
        offset = self._resolve_exclusions(exclude, slots)
        self._check_drawable(k, k, offset)
        reserve_after_prefix(slots, offset, k)
        self._begin()
        sample_distinct_slots(self._sampler, offset, offset + k, self._source, slots.ints)
        self._commit()
        return offset

    def _sample_slot_excluding(self, exclude: Any) -> int:
        scratch = acquire_scratch(0)
        offset = self._sample_excluding(1, exclude, scratch)
        slot = scratch.ints[offset]
        scratch.release()
        return slot

    def _draw_batch(self, k: int, exclude: Any) -> Any:
        slots = acquire_scratch(0)
        if exclude is None:
            if k > self._sampler.drawable_count:
                raise self._make_draw_error(k)
            offset = 0
            slots.reserve(k)
            self._begin_excluding(slots, 0, k)
            self._sampler.decrement_random_slots(self._source, FULL_DECREMENT, k)
        else:
            offset = self._sample_excluding(k, exclude, slots)
            self._begin()
            self._sampler.set_weights(slots.ints[offset:], as_view(np.zeros(k)), k)
        items = self._get_items(slots, offset, offset + k)
        self._remove_slots(items)
        self._commit()
        slots.release()
        return items

    def _make_draw_error(self, k: int) -> ExhaustedError:
        error = make_exhausted_error(k, self._sampler.drawable_count)
        if k > self._sampler.get_total():
            return error
        return ExhaustedError(
            f"{error}; draw() removes whole items, so if the weights are counts, "
            f"use take({format_value(k)})"
        )

    def _get_extreme_weight(self, extremum: int) -> float:
        """Return the largest or smallest positive weight. `extremum` is MAXIMUM or MINIMUM."""
        self._acquire()
        try:
            if not self._sampler.drawable_count:
                raise ExhaustedError("no item has a positive weight")
            return self._sampler.get_extreme_weight(extremum)
        finally:
            self._release()

    @synchronized
    def _get_summary(self, max_count: int) -> tuple[int, list[tuple[Any, float]], float]:
        """Return the results of `_get_first_items`, and the total weight."""
        item_count, first_items = self._get_first_items(max_count)
        return item_count, first_items, self._sampler.get_total()


def detach_range(buffer: ScratchBuffer, start: int, stop: int) -> Any:
    """Return buffer.ints[start:stop] as an array that the pool will not reuse."""
    if not buffer.is_pooled and stop - start == len(buffer.ints):
        return buffer.int_array
    return buffer.int_array[start:stop].copy()


def reserve_after_prefix(slots: ScratchBuffer, prefix_length: int, k: int) -> None:
    if prefix_length + k > len(slots.ints):
        array = np.empty(prefix_length + k, np.int64)
        array[:prefix_length] = slots.int_array[:prefix_length]
        slots.set_array(array, False)


def sort_slots(slots: ScratchBuffer, count: int) -> None:
    if count > MAX_INSERTION_SORT_LENGTH:
        slots.int_array[:count].sort()
        return
    for i in range(1, count):
        slot, j = slots.ints[i], i
        while j and slots.ints[j - 1] > slot:
            slots.ints[j] = slots.ints[j - 1]
            j -= 1
        slots.ints[j] = slot


def as_method_name(name: Any) -> MethodName:
    """Validate a `method` argument, and return it as an exact `str`, not a subclass."""
    if not isinstance(name, str) or name not in SAMPLER_CLASSES:
        raise make_unknown_method_error(name)
    return name if type(name) is str else str.__str__(name)  # type: ignore[return-value]


def restore_sampler(state: dict[str, Any]) -> Sampler:
    weights = np.frombuffer(state["weights"], "<f8")
    sampler = build_sampler(state["method"], weights, len(weights), "slot", None)
    sampler.restore_history(np.frombuffer(state["history"], "<f8").astype(float))
    return sampler


def build_sampler(
    method: str, weights: Any, size: int, label_prefix: str, labels: Labels
) -> Sampler:
    """`label_prefix` and `labels` identify an invalid weight in the error message."""
    sampler = allocate_sampler(SAMPLER_CLASSES[method], size)
    read_weights(weights, sampler.weights, size, label_prefix, labels)
    # Validate the sampler's copy, since another thread could modify the caller's array.
    check_weights(sampler.weights[: sampler.size], label_prefix, labels)
    sampler.recompute_state()
    return sampler
