"""The sampler interface, and the weight storage and undo log that all samplers share.

A sampler holds one weight for each slot, an index in range(size). To sample, it partitions
[0, total) into one interval per slot, as long as the slot's weight, and finds the interval that
contains a uniform variate, called the target. Callers validate slots, weights and counts.

The weights are the only primary state: trees, tables and totals are derived from them. A change
therefore logs only the weights that it overwrites. If it is interrupted, `roll_back` restores those
and recomputes everything else.

To add a sampling method:

1. Subclass `Sampler` in a new module of this package, and implement `find_slot`. An algorithm that
   does not search for a target overrides `sample_slot` and the diagram hooks instead.
2. If it has a data structure, build that in `rebuild`, maintain it in `on_weight_changed` and
   `on_slot_added`, and verify it in `_check_invariants`. The other hooks are optional.
   `prefix_sums` is a short example.
3. Add its name to `MethodName` and `SAMPLER_CLASSES` in `__init__`. Every test that uses the
   `method` fixture then runs on it.
4. To compile it, declare its C types in a `.pxd` file beside the module.
"""

import math
from typing import Any

import numpy as np

from urnkit._core.arrays import MAX_FLOAT, FloatArray, FloatView, IntView
from urnkit._core.errors import make_total_overflow_error
from urnkit._core.random_source import RandomSource, word_to_target
from urnkit._core.scratch import ScratchBuffer, acquire_scratch, allocate_aligned, as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._samplers.diagram import DiagramRow, SearchPath, SearchStep, build_weight_rows
from urnkit._samplers.min_max_tree import MAXIMUM, MINIMUM, MinMaxTree
from urnkit._samplers.summation import sum_compensated

# Allocation dominates the cost of a small sampler, so its buffer has space for a sum tree too.
MAX_SMALL_CAPACITY, SMALL_SPARE_LENGTH = 64, 24
NO_HISTORY = np.empty(0)
FULL_DECREMENT = math.inf  # the decrement that sets any weight to zero
# A weight this close to a positive integer counts as that many units. The relative tolerance is at
# least 256 ulps. The absolute tolerance preserves the fractional part of a large weight.
UNIT_RELATIVE_TOLERANCE = 2.0**-44
UNIT_ABSOLUTE_TOLERANCE = 2.0**-20


class Sampler:
    """Base class of the sampling methods.

    `weight_array` (an ndarray) and `weights` (a typed view) share one buffer of `capacity`
    elements, which is zero from index `size` on. `drawable_count` counts the positive weights.
    """

    weights: FloatView
    spare: FloatView  # the buffer beyond `capacity`, which a subclass may use until it grows
    # For a batch, undo_log.floats[i] is the old weight of log_slots[i], i < logged_count.
    undo_log: ScratchBuffer
    log_slots: IntView
    min_max_tree: MinMaxTree | None  # built on first use

    def __init__(self, weights: FloatArray) -> None:
        """Copy `weights`. The caller validates the copy, and then calls `recompute_state`."""
        self.initialize(len(weights))
        self.weight_array[: self.size] = weights

    def initialize(self, size: int) -> None:
        """Allocate `size` uninitialized weights, for a caller that writes them in place."""
        self.size = size
        self.cached_total = -1.0  # negative means not computed
        self.undo_log = None  # type: ignore[assignment]
        self.allocate_weights(size, 0)
        self.begin_change()

    def copy(self) -> "Sampler":
        """Return an independent sampler that makes the same draws."""
        clone = allocate_sampler(type(self), self.size)
        clone.weights[: self.size] = self.weights[: self.size]
        clone.recompute_state()
        history = self.get_history()
        if len(history):
            clone.restore_history(history)
        return clone

    # Hooks for subclasses

    def find_slot(self, target: float) -> int:
        """Return the slot whose interval contains `target`. Its weight must be positive."""
        raise NotImplementedError

    def rebuild(self) -> None:
        """Build the data structure from the weights, either now or on its next use."""

    def on_weight_changed(self, slot: int, old_weight: float) -> None:
        """Update the data structure. `weights[slot]` already has its new value."""

    def on_slot_added(self) -> None:
        """Update the data structure for a new last slot of zero weight. `capacity` may be new."""

    def get_total(self) -> float:
        if self.cached_total < 0:
            self.cached_total = sum_compensated(self.weights, self.size)
        return self.cached_total

    def sample_slot(self, source: RandomSource) -> int:
        """Return a random slot, with probability proportional to its weight."""
        return self.find_slot(word_to_target(source.next_word(), self.get_total()))

    def sample_slots(self, source: RandomSource, slots: IntView, start: int, stop: int) -> None:
        """Fill slots[start:stop] by sampling with replacement; stop - start <= BATCH_SIZE."""
        work_count = 0
        for i in range(start, stop):
            slots[i] = self.sample_slot(source)
            work_count = poll_signals(work_count + self.estimate_cost())

    def estimate_cost(self) -> int:
        """Return the worst-case cost of one sample or update, in the units of `poll_signals`."""
        return self.size

    def grow_capacity(self) -> None:
        self.allocate_weights(compute_grown_capacity(self.size), self.size)

    def get_history(self) -> FloatArray:
        """Return any state besides the weights that affects later draws, for serialization."""
        return NO_HISTORY

    def restore_history(self, history: FloatArray) -> None:
        """Validate and load the result of `get_history`, just after `recompute_state`."""
        if len(history):
            raise ValueError(f"history must be empty for this method, got length {len(history)}")

    def _check_invariants(self) -> None:
        """Assert that derived state agrees with the weights, without affecting later draws."""
        total, weights = self.get_total(), self.weight_array[: self.size]
        assert self.size <= self.capacity == len(self.weights)
        assert (weights >= 0).all()
        assert not self.weight_array[self.size : self.capacity].any()
        assert self.drawable_count == np.count_nonzero(weights)
        assert math.isclose(total, math.fsum(weights), rel_tol=1e-12)
        assert self.total_upper_bound >= total * (1 - 1e-9)
        if self.min_max_tree is not None and self.drawable_count:
            assert self.get_extreme_weight(MAXIMUM) == weights.max()
            assert self.get_extreme_weight(MINIMUM) == weights[weights > 0].min()

    # Diagram hooks. `explain` calls them on a copy. The defaults describe a linear scan.

    def get_diagram_extent(self) -> tuple[int, float]:
        """Return the column count, and the exclusive upper bound of a target."""
        return self.size, self.get_total()

    def build_diagram_rows(self, columns: range) -> list[DiagramRow]:
        """Return the rows from top to bottom, with only the cells that overlap `columns`."""
        weights = self.weight_array[columns.start : columns.stop].tolist()
        return build_weight_rows(columns, columns, weights)

    def trace_search(self, target: float) -> SearchPath:
        slot = self.find_slot(target)
        return SearchPath(
            slot, slot, [SearchStep(self.weight_array[:slot].tolist(), self.weights[slot])]
        )

    # Weight storage

    def allocate_weights(self, capacity: int, copy_count: int) -> None:
        """Move `copy_count` weights to a new zero-padded buffer of over `capacity` elements."""
        capacity = (capacity + 4) & ~3  # a sum tree reads the weights in groups of four
        spare_length = SMALL_SPARE_LENGTH if capacity <= MAX_SMALL_CAPACITY else 0
        array = allocate_aligned(capacity + spare_length)
        view: FloatView = as_view(array)
        if copy_count:
            view[:copy_count] = self.weights[:copy_count]
        for slot in range(self.size, capacity):
            view[slot] = 0.0
        self.spare = view[capacity:]
        self.weight_array, self.weights, self.capacity = array, view[:capacity], capacity
        self.min_max_tree = None

    def recompute_state(self) -> None:
        """Recompute all derived state from the weights."""
        self.drawable_count = count_positive(self.weights, self.size)
        self.cached_total, self.min_max_tree = -1.0, None
        self.rebuild()
        self.check_total()

    def check_total(self) -> None:
        """Raise if the total overflows. Updates skip this while `total_upper_bound` is small."""
        self.total_upper_bound = self.get_total()
        if not self.total_upper_bound <= MAX_FLOAT:
            raise make_total_overflow_error()

    def get_extreme_weight(self, extreme: int) -> float:
        """Return the MAXIMUM or MINIMUM positive weight. At least one must be positive."""
        if self.min_max_tree is None:
            self.min_max_tree = MinMaxTree(self.weights, self.capacity)
        return self.min_max_tree.find_extreme(extreme)

    def write_weight(self, slot: int, weight: float) -> None:
        """Change a weight without logging its old value."""
        update_weight(self, slot, weight)

    def write_weights(self, slots: IntView, weights: FloatView, count: int) -> None:
        work_count, cost = 0, self.estimate_cost()
        for i in range(count):
            self.write_weight(slots[i], weights[i])
            work_count = poll_signals(work_count + cost)

    # The undo log. After each `begin_change`, it covers one logged change (of one weight or of
    # a batch) and any number of calls to `add_slot`.

    def begin_change(self) -> None:
        self.previous_size, self.previous_slot, self.logged_count = self.size, -1, 0

    def open_log(self, slots: IntView, count: int) -> None:
        """Prepare to log up to `count` weights. `slots` may be filled in as the batch proceeds."""
        self.undo_log, self.log_slots, self.logged_count = acquire_scratch(count), slots, 0

    def log_next_weight(self) -> None:
        self.undo_log.floats[self.logged_count] = self.weights[self.log_slots[self.logged_count]]
        self.logged_count += 1

    def close_log(self) -> None:
        """Release the log's buffer. Call this only after the change is committed."""
        log, self.undo_log, self.log_slots, self.logged_count = self.undo_log, None, None, 0  # type: ignore[assignment]
        log.release()

    def roll_back(self) -> None:
        """Restore the size and the weights to their values at `begin_change`."""
        if self.previous_slot >= 0:
            self.weights[self.previous_slot] = self.previous_weight
        for i in range(self.logged_count - 1, -1, -1):  # in reverse, since slots may repeat
            self.weights[self.log_slots[i]] = self.undo_log.floats[i]
        for slot in range(self.previous_size, self.size):
            self.weights[slot] = 0.0
        self.size = self.previous_size
        self.recompute_state()

    # Logged changes

    def add_slot(self) -> int:
        """Append a slot of zero weight, and return its index."""
        if self.size == self.capacity:
            self.grow_capacity()
        self.size += 1
        self.on_slot_added()
        return self.size - 1

    def set_weight(self, slot: int, weight: float) -> None:
        self.previous_slot, self.previous_weight = slot, self.weights[slot]
        update_weight(self, slot, weight)
        if self.total_upper_bound > MAX_FLOAT / 2:
            self.check_total()

    def set_weights(self, slots: IntView, weights: FloatView, count: int) -> None:
        self.open_log(slots, count)
        for _ in range(count):
            self.log_next_weight()
        self.write_weights(slots, weights, count)
        if self.total_upper_bound > MAX_FLOAT / 2:
            self.check_total()

    def decrement_random_slot(self, source: RandomSource, decrement: float) -> int:
        """Sample a slot, subtract `decrement` from its weight (clamped at zero), and return it."""
        slot = self.sample_slot(source)
        self.set_weight(slot, decrement_weight(self.weights[slot], decrement))
        return slot

    def decrement_random_slots(self, source: RandomSource, decrement: float, count: int) -> None:
        """Extend the open undo log to `count` slots, by calls to `decrement_random_slot`."""
        work_count, cost = 0, self.estimate_cost()
        for i in range(self.logged_count, count):
            self.log_slots[i] = self.decrement_random_slot(source, decrement)
            self.undo_log.floats[i] = self.previous_weight
            self.logged_count = i + 1
            work_count = poll_signals(work_count + cost)

    # Helper for implementations of `find_slot`

    def find_nearest_drawable(self, slot: int) -> int:
        """Return the last slot of positive weight up to `slot`, or else the first after it.

        Rounding error can end a search on a zero weight, or past the last slot.
        """
        for candidate in range(min(slot, self.size - 1), -1, -1):
            if self.weights[candidate] > 0:
                return candidate
        while not self.weights[slot] > 0:
            slot += 1
        return slot


def allocate_sampler(sampler_class: Any, size: int) -> Sampler:
    """Return a sampler whose weights the caller must write, before calling `recompute_state`."""
    sampler: Sampler = sampler_class.__new__(sampler_class)
    sampler.initialize(size)
    return sampler


def count_positive(weights: FloatView, size: int) -> int:
    count = 0
    for slot in range(size):
        count += weights[slot] > 0
    return count


def round_unit_count(weight: float) -> float:
    """Round `weight` <= 2**53 to a positive integer if they differ only by rounding error."""
    nearest = int(weight + 0.5)
    tolerance = min(nearest * UNIT_RELATIVE_TOLERANCE, UNIT_ABSOLUTE_TOLERANCE)
    return float(nearest) if abs(weight - nearest) <= tolerance else weight


def decrement_weight(weight: float, decrement: float) -> float:
    """Subtract 1 or FULL_DECREMENT, clamping at zero.

    Rounding error is removed at the first decrement, while the weight still shows its magnitude.
    """
    return round_unit_count(weight) - decrement if weight > decrement else 0.0


def compute_grown_capacity(size: int) -> int:
    """Grow by only 1/12, which keeps a sum tree within 12 bytes per item."""
    return size + max(size // 12, 128)


# These are functions because compiled methods are not inlined.


def update_weight(sampler: Sampler, slot: int, weight: float) -> None:
    old_weight = sampler.weights[slot]
    store_weight(sampler, slot, weight)
    sampler.on_weight_changed(slot, old_weight)


def store_weight(sampler: Sampler, slot: int, weight: float) -> None:
    """Change a weight and the base class's derived state, but not the subclass's."""
    sampler.drawable_count += (weight > 0) - (sampler.weights[slot] > 0)
    sampler.weights[slot] = weight
    sampler.total_upper_bound += weight
    sampler.cached_total = -1.0
    if sampler.min_max_tree is not None and weight > 0:
        sampler.min_max_tree.widen_bounds(slot, weight)


def store_weights(
    sampler: Sampler, slots: IntView, weights: FloatView, start: int, stop: int
) -> None:
    for i in range(start, stop):
        store_weight(sampler, slots[i], weights[i])
