"""Sum tree (a 4-ary segment tree): the leaves are the weights, and each node sums its children.

Sampling descends from the root. An update recomputes the slot's ancestors from their children,
so rounding error does not accumulate. Both are O(log N), and building is O(N). Four siblings
share a cache line.

`sums` stores the levels consecutively from the bottom up, each zero-padded to a multiple of four.
Node n of level 0 is the sum of weights[4 * n : 4 * n + 4], which are called group n.
"""

import numpy as np

from urnkit._core.arrays import BATCH_SIZE, CHUNK_SIZE, FloatArray, FloatView, IntView
from urnkit._core.random_source import RandomSource, word_to_target, words_to_targets
from urnkit._core.scratch import COMPILED, acquire_scratch, allocate_aligned, as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._samplers.base import Sampler, decrement_weight, store_weights
from urnkit._samplers.diagram import (
    DiagramCell,
    DiagramRow,
    SearchPath,
    SearchStep,
    find_overlapping_blocks,
)

PREFETCH_THRESHOLD = 2**15  # a level with more nodes does not fit in the inner CPU caches


class SumTreeSampler(Sampler):
    sums: FloatView
    level_offsets: list[int]  # in `sums`
    level_sizes: list[int]  # node counts, without padding
    root_level: int
    root_offset: int
    prefetch_sink: float  # never read: it stops the C compiler from eliminating prefetch loads

    def rebuild(self) -> None:
        if not COMPILED:  # compiled, these are zero-initialized C arrays
            self.level_offsets, self.level_sizes = [0] * 32, [0] * 32
        level_count, level_size = 0, self.capacity
        while level_size > 1:
            level_size = self.level_sizes[level_count] = (level_size + 3) >> 2
            padded_size = (level_size + 3) & ~3
            self.level_offsets[level_count + 1] = self.level_offsets[level_count] + padded_size
            level_count += 1
        self.root_level, self.root_offset = level_count - 1, self.level_offsets[level_count - 1]
        if self.level_offsets[level_count] <= len(self.spare):
            self.sums = self.spare
        else:
            self.sums = as_view(allocate_aligned(self.level_offsets[level_count]))
        for level in range(level_count):
            self.recompute_level(level)

    def grow_capacity(self) -> None:
        Sampler.grow_capacity(self)
        self.rebuild()

    def estimate_cost(self) -> int:
        return 1

    def get_total(self) -> float:
        return self.sums[self.root_offset]

    # Updates

    def on_weight_changed(self, slot: int, old_weight: float) -> None:
        update_ancestors(self, slot)

    def write_weights(self, slots: IntView, weights: FloatView, count: int) -> None:
        start = work_count = 0
        while start < count:
            stop = min(start + CHUNK_SIZE, count)
            store_weights(self, slots, weights, start, stop)
            self.update_batch_ancestors(slots, start, stop)
            work_count, start = poll_signals(work_count + stop - start), stop

    def update_batch_ancestors(self, slots: IntView, start: int, stop: int) -> None:
        """Recompute the ancestors of slots[start:stop].

        A large batch proceeds level by level, so that shared upper levels are summed only once.
        """
        if stop - start <= 4:
            for i in range(start, stop):
                update_ancestors(self, slots[i])
            return
        for level in range(self.root_level + 1):
            if self.level_sizes[level] <= 2 * (stop - start):
                self.recompute_level(level)
            else:
                for i in range(start, stop):
                    node = slots[i] >> 2 * (level + 1)
                    self.sums[self.level_offsets[level] + node] = sum_children(self, level, node)

    def recompute_level(self, level: int) -> None:
        level_offset, level_size = self.level_offsets[level], self.level_sizes[level]
        for node in range(level_size):
            self.sums[level_offset + node] = sum_children(self, level, node)
        for padding_offset in range(level_offset + level_size, self.level_offsets[level + 1]):
            self.sums[padding_offset] = 0.0

    # Sampling

    def find_slot(self, target: float) -> int:
        if target >= self.sums[self.root_offset]:
            return self.find_nearest_drawable(self.size)
        group, target = find_group(self, target)
        return find_nearest_leaf(self, group, target)

    def sample_slot(self, source: RandomSource) -> int:
        return word_to_slot(self, source.next_word())

    def sample_slots(self, source: RandomSource, slots: IntView, start: int, stop: int) -> None:
        words = acquire_scratch(BATCH_SIZE)
        groups = acquire_scratch(BATCH_SIZE)
        targets = acquire_scratch(BATCH_SIZE)
        source.fill_words(words.words, stop - start)
        words_to_targets(words.words, 0, stop - start, self.sums[self.root_offset], targets.floats)
        find_groups(self, targets.floats, groups.ints, stop - start)
        for i in range(stop - start):
            slots[start + i] = find_nearest_leaf(self, groups.ints[i], targets.floats[i])
        words.release()
        groups.release()
        targets.release()

    def decrement_random_slots(self, source: RandomSource, decrement: float, count: int) -> None:
        """In a large tree, search for each batch of targets in advance, only to warm the cache.

        A decrement seldom shifts later targets far, so the real searches read the same nodes.
        """
        if self.size <= PREFETCH_THRESHOLD:
            return Sampler.decrement_random_slots(self, source, decrement, count)
        words = acquire_scratch(BATCH_SIZE)
        groups = acquire_scratch(BATCH_SIZE)
        targets = acquire_scratch(BATCH_SIZE)
        work_count = 0
        while self.logged_count < count:
            word_count = min(BATCH_SIZE, count - self.logged_count)
            source.fill_words(words.words, word_count)
            root_sum = self.sums[self.root_offset]
            words_to_targets(words.words, 0, word_count, root_sum, targets.floats)
            find_groups(self, targets.floats, groups.ints, word_count)
            for i in range(word_count):
                slot = self.log_slots[self.logged_count] = word_to_slot(self, words.words[i])
                self.log_next_weight()
                self.write_weight(slot, decrement_weight(self.weights[slot], decrement))
            work_count = poll_signals(work_count + word_count)
        words.release()
        groups.release()
        targets.release()

    # Diagrams

    def get_levels(self) -> list[tuple[int, FloatArray]]:
        """Return (slots per node, node sums) for each level, from the root down to the weights."""
        levels = [(1, self.weight_array[: self.size])]
        for level in range(self.root_level + 1):
            span = levels[level][0]
            if span < self.size:  # higher levels add only padding
                levels.append((4 * span, np.asarray(self.sums)[self.level_offsets[level] :]))
        return levels[::-1]

    def get_diagram_extent(self) -> tuple[int, float]:
        return self.size, self.sums[self.root_offset]

    def build_diagram_rows(self, columns: range) -> list[DiagramRow]:
        rows = []
        *internal_levels, _ = self.get_levels()
        for span, node_sums in internal_levels:
            cells = [
                DiagramCell(node * span, (node + 1) * span, node_sums[node])
                for node in find_overlapping_blocks(columns, span)
            ]
            rows.append(DiagramRow(f"sum of {span:,}" if span < self.size else "root", cells))
        return rows + Sampler.build_diagram_rows(self, columns)

    def trace_search(self, target: float) -> SearchPath:
        group, residual = find_group(self, target)
        has_stale_weight = self.get_total() < self.sums[self.root_offset]  # only in a lazy tree
        slot = find_leaf(self, group, residual) if has_stale_weight else self.find_slot(target)
        column = slot if slot >= 0 else min(4 * group + 4, self.size) - 1
        steps = []
        for span, node_sums in self.get_levels()[1:] or self.get_levels():
            node = column // span
            steps.append(SearchStep(node_sums[node & ~3 : node].tolist(), node_sums[node]))
        if slot < 0:
            steps[len(steps) - 1] = SearchStep(
                self.weight_array[4 * group : column + 1].tolist(), 0.0
            )
        return SearchPath(column, slot, steps)

    def _check_invariants(self) -> None:
        Sampler._check_invariants(self)
        self.check_sums(set())

    def check_sums(self, stale_groups: set[int]) -> None:
        """Assert that each node is the sum of its children, except for `stale_groups`."""
        for level in range(self.root_level + 1):
            for node in range(self.level_sizes[level]):
                if level or node not in stale_groups:
                    expected = sum_children(self, level, node)
                    assert self.sums[self.level_offsets[level] + node] == expected


# The steps of inner loops are functions because compiled methods are not inlined.


def update_ancestors(tree: SumTreeSampler, slot: int) -> None:
    node_sum, node = sum_with_siblings(tree.weights, slot, tree.weights[slot]), slot >> 2
    for level in range(tree.root_level):
        offset = tree.level_offsets[level] + node
        tree.sums[offset] = node_sum
        node_sum, node = sum_with_siblings(tree.sums, offset, node_sum), node >> 2
    tree.sums[tree.root_offset] = node_sum


def descend_level(
    sums: FloatView, level_offset: int, level_size: int, parent: int, target: float
) -> tuple[int, float]:
    """Return the child node of `parent` that contains `target`, and the target relative to it."""
    child = find_child(sums, level_offset + 4 * parent, target)
    # Rounding error can select a padding node, which has no children.
    node = min(4 * parent + child, level_size - 1)
    return node, target - sum_preceding_siblings(sums, level_offset + 4 * parent, child)


def find_group(tree: SumTreeSampler, target: float) -> tuple[int, float]:
    """Return the group that contains `target`, and the target relative to that group."""
    node = 0
    for level in range(tree.root_level - 1, -1, -1):
        node, target = descend_level(
            tree.sums, tree.level_offsets[level], tree.level_sizes[level], node, target
        )
    return node, target


def find_groups(tree: SumTreeSampler, targets: FloatView, groups: IntView, count: int) -> None:
    """Apply `find_group` to targets[:count] in place, level by level to overlap cache misses."""
    sums = tree.sums
    for i in range(count):
        groups[i] = 0
    for level in range(tree.root_level - 1, -1, -1):
        level_offset, level_size = tree.level_offsets[level], tree.level_sizes[level]
        if level_size > PREFETCH_THRESHOLD:
            tree.prefetch_sink = prefetch_children(sums, level_offset, groups, count)
        for i in range(count):
            groups[i], targets[i] = descend_level(
                sums, level_offset, level_size, groups[i], targets[i]
            )
    if tree.size > PREFETCH_THRESHOLD:
        tree.prefetch_sink = prefetch_children(tree.weights, 0, groups, count)


def prefetch_children(values: FloatView, level_offset: int, parents: IntView, count: int) -> float:
    """Load the children of parents[:count] into the cache. The result is meaningless."""
    total = 0.0
    for i in range(count):
        total += values[level_offset + 4 * parents[i]]
    return total


def word_to_slot(tree: SumTreeSampler, word: int) -> int:
    group, target = find_group(tree, word_to_target(word, tree.sums[tree.root_offset]))
    return find_nearest_leaf(tree, group, target)


def find_leaf(tree: SumTreeSampler, group: int, target: float) -> int:
    """Return the slot in `group` that contains `target`, or -1 if no positive weight does."""
    slot = 4 * group + find_child(tree.weights, 4 * group, target)
    return slot if (target < sum_children(tree, 0, group)) & (tree.weights[slot] > 0) else -1


def find_nearest_leaf(tree: SumTreeSampler, group: int, target: float) -> int:
    """Like `find_leaf`, but never -1. For up-to-date sums, where only rounding can cause that."""
    slot = 4 * group + find_child(tree.weights, 4 * group, target)
    return slot if tree.weights[slot] > 0 else tree.find_nearest_drawable(slot)


def sum_children(tree: SumTreeSampler, level: int, node: int) -> float:
    if level:
        return sum_siblings(tree.sums, tree.level_offsets[level - 1] + 4 * node)
    return sum_siblings(tree.weights, 4 * node)


def sum_siblings(values: FloatView, start: int) -> float:
    return (values[start] + values[start + 1]) + (values[start + 2] + values[start + 3])


def sum_with_siblings(values: FloatView, offset: int, value: float) -> float:
    """Like `sum_siblings`, but avoids the latency of reloading `value`, just stored at `offset`."""
    return (value + values[offset ^ 1]) + (values[offset ^ 2] + values[offset ^ 3])


def find_child(values: FloatView, start: int, target: float) -> int:
    """Return which of the four siblings from `start` contains `target`, without branching."""
    first = values[start]
    first_two = first + values[start + 1]
    return (target >= first) + (target >= first_two) + (target - values[start + 2] >= first_two)


def sum_preceding_siblings(values: FloatView, start: int, child: int) -> float:
    first = values[start]
    first_two = first + values[start + 1]
    prefix_sums: list[float] = [0.0, first, first_two, first_two + values[start + 2]]
    return prefix_sums[child]
