"""Sum tree with deferred updates and rejection sampling: the default method.

A draw zeroes its leaf and records the slot as a pending update, but leaves the ancestors
unchanged, so that many draws can descend the same tree in one batch. The removed weight, called
stale weight, then lies at the end of its group's interval. A trial whose target falls there is
rejected and repeated. A flush applies all pending updates at once: when `needs_flush` is true,
and before any other search or update. A draw costs O(log N), amortized.

Between calls, either `needs_rebuild` is true and `sums` is invalid, or:

- each node is the sum of its children, except for the groups of the pending slots;
- those groups exceed the sums of their weights by `stale_weight` in total;
- no flush is needed. This depends only on the weights and pending updates, not on stored limits.
"""

import math

import numpy as np

from urnkit._core.arrays import BATCH_SIZE, FloatArray, FloatView, IntView
from urnkit._core.random_source import RandomSource, word_to_target, words_to_targets
from urnkit._core.scratch import ScratchBuffer, acquire_scratch, as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._samplers.base import FULL_DECREMENT, NO_HISTORY, Sampler, compute_grown_capacity
from urnkit._samplers.sum_tree import (
    SumTreeSampler,
    find_group,
    find_groups,
    find_leaf,
    find_nearest_leaf,
    sum_children,
    update_ancestors,
)

MAX_EAGER_SIZE = 512  # up to this size, updating the ancestors costs less than rejections would


class LazySumTreeSampler(SumTreeSampler):
    pending_slots: IntView  # one per trial since the last flush: its slot, or 0 if rejected
    pending_count: int
    stale_weight: float  # the total weight drawn since the last flush
    needs_rebuild: bool

    # Searches and updates other than draws flush first

    def rebuild(self) -> None:
        self.needs_rebuild = True
        if self.capacity > compute_grown_capacity(self.size) + 4:
            Sampler.grow_capacity(self)  # shrinks the weights, to free memory for the sums
        SumTreeSampler.rebuild(self)
        if self.capacity > MAX_EAGER_SIZE:
            self.pending_slots = as_view(np.empty(compute_pending_limit(self.capacity), np.int64))
        self.pending_count, self.stale_weight, self.needs_rebuild = 0, 0.0, False

    def grow_capacity(self) -> None:
        """Drop the sums until their next use. Consecutive appends use that memory for weights."""
        capacity = compute_grown_capacity(
            self.size + self.size // 3 if self.needs_rebuild else self.size
        )
        self.needs_rebuild = True
        self.sums = None  # type: ignore[assignment]
        self.allocate_weights(capacity, self.size)

    def on_weight_changed(self, slot: int, old_weight: float) -> None:
        if self.needs_rebuild:
            return
        if self.pending_count == 1 and self.pending_slots[0] == slot:  # just drawn, now reinserted
            self.pending_count, self.stale_weight = 0, 0.0
        flush_updates(self)
        update_ancestors(self, slot)

    def write_weights(self, slots: IntView, weights: FloatView, count: int) -> None:
        flush_updates(self)
        SumTreeSampler.write_weights(self, slots, weights, count)

    def find_slot(self, target: float) -> int:
        flush_updates(self)
        return SumTreeSampler.find_slot(self, target)

    def sample_slot(self, source: RandomSource) -> int:
        flush_updates(self)
        return SumTreeSampler.sample_slot(self, source)

    def sample_slots(self, source: RandomSource, slots: IntView, start: int, stop: int) -> None:
        flush_updates(self)
        SumTreeSampler.sample_slots(self, source, slots, start, stop)

    def get_total(self) -> float:
        """Return the total without flushing, since a read must not affect later draws."""
        if self.needs_rebuild:
            self.rebuild()
        return self.sums[self.root_offset] - self.stale_weight

    # Draws

    def decrement_random_slot(self, source: RandomSource, decrement: float) -> int:
        if decrement < FULL_DECREMENT:
            return Sampler.decrement_random_slot(self, source, decrement)
        if self.needs_rebuild:
            self.rebuild()
        if self.size <= MAX_EAGER_SIZE:
            slot = SumTreeSampler.sample_slot(self, source)
            zero_leaf(self, slot)
            update_ancestors(self, slot)
            return slot
        slot = -1
        while slot < 0:
            target = word_to_target(source.next_word(), self.sums[self.root_offset])
            group, target = find_group(self, target)
            slot = run_trial(self, group, target)
            if needs_flush(self, compute_stale_limit(self), compute_pending_limit(self.size)):
                flush_updates(self)
        return slot

    def decrement_random_slots(self, source: RandomSource, decrement: float, count: int) -> None:
        """Run the same trials as single draws would, and consume the same random words.

        Each draw needs at least one word, so no more are fetched than there are draws remaining.
        """
        if decrement < FULL_DECREMENT:
            flush_updates(self)
            return SumTreeSampler.decrement_random_slots(self, source, decrement, count)
        if self.size <= MAX_EAGER_SIZE:
            return Sampler.decrement_random_slots(self, source, decrement, count)
        if self.needs_rebuild:
            self.rebuild()
        words = acquire_scratch(BATCH_SIZE)
        groups = acquire_scratch(BATCH_SIZE)
        targets = acquire_scratch(BATCH_SIZE)
        word_offset = word_count = work_count = 0
        flush_interval = 16  # the number of trials between the last two flushes
        while self.logged_count < count:
            if word_offset == word_count:
                word_offset, word_count = 0, min(BATCH_SIZE, count - self.logged_count)
                source.fill_words(words.words, word_count)
                work_count = poll_signals(work_count + word_count)
            # A flush invalidates the remaining searches, so run only as many as are likely needed.
            pending_count = self.pending_count
            trial_count = min(
                word_count - word_offset,
                compute_pending_limit(self.size) - pending_count,
                1 + max(flush_interval, pending_count) // 2,
            )
            root_sum = self.sums[self.root_offset]
            words_to_targets(words.words, word_offset, trial_count, root_sum, targets.floats)
            find_groups(self, targets.floats, groups.ints, trial_count)
            trial_count = self.run_trials(groups, targets, trial_count)
            word_offset += trial_count
            if not self.pending_count:
                flush_interval = pending_count + trial_count
        words.release()
        groups.release()
        targets.release()

    def run_trials(self, groups: ScratchBuffer, targets: ScratchBuffer, count: int) -> int:
        """Log each accepted trial, and stop after a flush. Return the number of trials run."""
        stale_limit, pending_limit = compute_stale_limit(self), compute_pending_limit(self.size)
        for i in range(count):
            slot = run_trial(self, groups.ints[i], targets.floats[i])
            if slot >= 0:
                self.log_slots[self.logged_count] = slot
                self.undo_log.floats[self.logged_count] = self.previous_weight
                self.logged_count += 1
            if needs_flush(self, stale_limit, pending_limit):
                flush_updates(self)
                return i + 1
        return count

    # Pending updates affect later draws, so they are serialized

    def get_history(self) -> FloatArray:
        """Return `stale_weight`, the pending slots, and the stored sums of their groups."""
        if self.needs_rebuild or not self.pending_count:
            return NO_HISTORY
        slots = np.asarray(self.pending_slots)[: self.pending_count]
        return np.concatenate([[self.stale_weight], slots, np.asarray(self.sums)[slots // 4]])

    def restore_history(self, history: FloatArray) -> None:
        if not len(history):
            return
        self.check_history(history)
        slots, group_sums = history[1:].reshape(2, -1)
        np.asarray(self.sums)[slots.astype(np.int64) // 4] = group_sums
        for level in range(1, self.root_level + 1):
            self.recompute_level(level)
        self.pending_count, self.stale_weight = len(slots), float(history[0])
        if self.size <= MAX_EAGER_SIZE or needs_flush(
            self, compute_stale_limit(self), compute_pending_limit(self.size)
        ):
            self.rebuild()  # version 0.2.0 saved some grown trees that exceed the flush limits
        else:
            np.asarray(self.pending_slots)[: len(slots)] = slots

    def check_history(self, history: FloatArray) -> None:
        slots, group_sums = history[1:].reshape(2, -1)
        is_valid_slot = (slots >= 0) & (slots < self.size) & (slots == slots.round())
        if not len(slots):
            raise ValueError(f"history has stale weight {history[0]}, but no pending slots")
        if not is_valid_slot.all():
            raise ValueError(
                f"history requires pending slots in range({self.size}), "
                f"got {slots[is_valid_slot.argmin()]}"
            )
        total = self.get_total()
        groups = (slots // 4).astype(np.int64).tolist()
        stored_sums = dict(zip(groups, group_sums.tolist(), strict=True))
        stale_weights = []
        for group, stored_sum in stored_sums.items():
            stale_weight = stored_sum - sum_children(self, 0, group)
            if not 0 <= stale_weight <= total:
                raise ValueError(
                    f"history requires a stale weight between 0 and the total, {total}, "
                    f"got {stale_weight} for group {group}"
                )
            stale_weights.append(stale_weight)
        expected = math.fsum(stale_weights)
        if not abs(expected - history[0]) <= total * 3e-13:
            raise ValueError(
                f"history has stale weight {history[0]}, but its group sums imply {expected}"
            )

    def _check_invariants(self) -> None:
        Sampler._check_invariants(self)
        self.check_sums({self.pending_slots[i] >> 2 for i in range(self.pending_count)})
        if self.pending_count:
            pending_limit = compute_pending_limit(self.size)
            assert not needs_flush(self, compute_stale_limit(self), pending_limit)
            self.check_history(self.get_history())
        else:
            assert not self.stale_weight


def flush_updates(tree: LazySumTreeSampler) -> None:
    if tree.needs_rebuild:
        tree.rebuild()
    elif tree.pending_count:
        tree.needs_rebuild = True  # in case the update is interrupted
        tree.update_batch_ancestors(tree.pending_slots, 0, tree.pending_count)
        tree.pending_count, tree.stale_weight, tree.needs_rebuild = 0, 0.0, False


def run_trial(tree: LazySumTreeSampler, group: int, target: float) -> int:
    """Zero and return the slot in `group` that contains `target`, or return -1 to reject it."""
    if tree.pending_count:
        slot = find_leaf(tree, group, target)
    else:
        slot = find_nearest_leaf(tree, group, target)
    if slot >= 0:
        zero_leaf(tree, slot)
        tree.stale_weight += tree.previous_weight
    # Rejections count as pending too, so that a run of them always ends in a flush.
    tree.pending_slots[tree.pending_count] = max(slot, 0)
    tree.pending_count += 1
    return slot


def zero_leaf(tree: LazySumTreeSampler, slot: int) -> None:
    """Log a weight and set it to zero, without updating its ancestors."""
    tree.previous_slot, tree.previous_weight = slot, tree.weights[slot]
    tree.weights[slot] = 0.0
    tree.drawable_count -= 1


def needs_flush(tree: LazySumTreeSampler, stale_limit: float, pending_limit: int) -> bool:
    # The last positive weight gets exact sums too, so that its probability is exactly 1.
    return (
        tree.stale_weight > stale_limit
        or tree.pending_count >= pending_limit
        or tree.drawable_count <= 1
    )


def compute_stale_limit(tree: LazySumTreeSampler) -> float:
    """Return the maximum `stale_weight`, between 1/32 and 1/4 of the root.

    A higher limit causes more rejections. A lower one causes more flushes, which matters most in
    a small tree.
    """
    return tree.sums[tree.root_offset] * max(0.03125, min(1024.0 / (tree.size + 1), 0.25))


def compute_pending_limit(size: int) -> int:
    """Return the `pending_count` that forces a flush.

    It is large enough for the updates to share the upper levels, at 1/4 byte per item. The cap of
    4,096 keeps them in the cache.
    """
    return min(4096, 32 + (size >> 5))
