"""Maximum and minimum positive weight, from a tournament tree of lazily tightened bounds.

Each leaf covers BLOCK_SIZE slots. A new weight widens the bounds of its ancestors, which usually
takes one comparison. Removing a weight costs nothing: the loose bound is tightened only when a
query reaches it. Each update therefore causes at most O(log N) work, amortized over queries.

For every positive weight w under node n, bounds[2 * n + MAXIMUM] >= w and
bounds[2 * n + MINIMUM] >= -w. The negation makes both queries a search for a maximum. Node 0 is
the root, the children of node n start at FANOUT * n + 1, and the leaves start at `first_leaf`.
"""

import math

import numpy as np

from urnkit._core.arrays import FloatView
from urnkit._core.scratch import as_view
from urnkit._core.signal_polling import poll_signals

MAXIMUM, MINIMUM = 0, 1
BLOCK_SHIFT, FANOUT_SHIFT = 5, 3
BLOCK_SIZE, FANOUT = 1 << BLOCK_SHIFT, 1 << FANOUT_SHIFT  # about half a byte per item
EMPTY_BOUND = -math.inf  # for a node with no positive weight


class MinMaxTree:
    def __init__(self, weights: FloatView, capacity: int) -> None:
        self.weights, self.capacity = weights, capacity
        self.build_bounds()

    def build_bounds(self) -> None:
        leaf_count = (self.capacity + BLOCK_SIZE - 1) // BLOCK_SIZE
        self.first_leaf = (leaf_count + FANOUT - 3) // (FANOUT - 1)
        self.bounds: FloatView = as_view(np.full(2 * (FANOUT * self.first_leaf + 1), EMPTY_BOUND))
        for node in range(self.first_leaf + leaf_count - 1, -1, -1):
            self.tighten_bound(node, MAXIMUM)
            self.tighten_bound(node, MINIMUM)

    def widen_bounds(self, slot: int, weight: float) -> None:
        """Make the bounds of the slot's ancestors include its new `weight`, which is positive."""
        node = self.first_leaf + (slot >> BLOCK_SHIFT)
        while weight > self.bounds[2 * node] or -weight > self.bounds[2 * node + 1]:
            self.bounds[2 * node] = max(self.bounds[2 * node], weight)
            self.bounds[2 * node + 1] = max(self.bounds[2 * node + 1], -weight)
            node = max(node - 1, 0) >> FANOUT_SHIFT

    def find_extreme(self, extreme: int) -> float:
        """Return the MAXIMUM or MINIMUM positive weight. At least one must be positive."""
        work_count = 0
        while True:
            node = 0
            while node < self.first_leaf:
                node = self.find_max_child(node, extreme)
            self.tighten_bound(node, extreme)
            if self.bounds[2 * node + extreme] == self.bounds[extreme]:
                return abs(self.bounds[extreme])
            while node:
                node = (node - 1) >> FANOUT_SHIFT
                self.tighten_bound(node, extreme)
            work_count = poll_signals(work_count + BLOCK_SIZE)

    def find_max_child(self, node: int, extreme: int) -> int:
        max_child = FANOUT * node + 1
        for child in range(max_child + 1, max_child + FANOUT):
            if self.bounds[2 * child + extreme] > self.bounds[2 * max_child + extreme]:
                max_child = child
        return max_child

    def tighten_bound(self, node: int, extreme: int) -> None:
        """Recompute one bound from the node's children or, for a leaf, from its weights."""
        bound = EMPTY_BOUND
        if node < self.first_leaf:
            for child in range(FANOUT * node + 1, FANOUT * node + FANOUT + 1):
                bound = max(self.bounds[2 * child + extreme], bound)
        else:
            start = (node - self.first_leaf) * BLOCK_SIZE
            for slot in range(start, min(start + BLOCK_SIZE, self.capacity)):
                if self.weights[slot] > 0:
                    bound = max(self.weights[slot] * (1 - 2 * extreme), bound)  # MINIMUM negates
        self.bounds[2 * node + extreme] = bound
