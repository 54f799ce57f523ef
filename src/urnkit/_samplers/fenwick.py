"""Fenwick tree, or binary indexed tree (Fenwick, 1994).

Nodes are numbered from 1. With b = n & -n, the lowest set bit of n, `nodes[n]` is the sum of
weights[n - b : n]. Sampling, updating and appending visit O(log N) nodes. Building is O(N).

An update adds a difference to each node that covers the slot, so rounding error accumulates.
To limit it, the error of `nodes[n]` is tracked: it is at most `error_bounds[n] * 2**-43`. When
`error_bounds[n]` reaches `nodes[n]`, the node is recomputed from its O(log N) children. The
relative error of every node therefore stays within about 2**-43, or 1e-13.
"""

import math

import numpy as np

from urnkit._core.arrays import FloatArray, FloatView
from urnkit._core.scratch import as_view
from urnkit._samplers.base import Sampler
from urnkit._samplers.diagram import (
    DiagramCell,
    DiagramRow,
    SearchPath,
    SearchStep,
    find_overlapping_blocks,
)

SCALED_ROUNDOFF = 2.0**-10  # the relative error of one operation, 2**-53, in units of 2**-43


class FenwickSampler(Sampler):
    def rebuild(self) -> None:
        self.allocate_nodes(np.zeros(0), np.zeros(0))
        for node in range(1, self.size + 1):
            self.recompute_node(node)

    def allocate_nodes(self, nodes: FloatArray, error_bounds: FloatArray) -> None:
        """Copy both arrays to new zero-padded storage for `capacity` slots."""
        storage = np.zeros((2, self.capacity + 1))
        storage[:, : len(nodes)] = nodes, error_bounds
        self.nodes: FloatView = as_view(storage[0])
        self.error_bounds: FloatView = as_view(storage[1])

    def recompute_node(self, node: int) -> None:
        """Sum the node's own weight and its children: node - 1, node - 2, node - 4 and so on."""
        node_sum = self.weights[node - 1]
        error_bound = 0.0
        step = 1
        while step < node & -node:
            node_sum += self.nodes[node - step]
            error_bound += self.error_bounds[node - step] + node_sum * SCALED_ROUNDOFF
            step *= 2
        self.nodes[node] = node_sum
        self.error_bounds[node] = error_bound

    def on_weight_changed(self, slot: int, old_weight: float) -> None:
        delta = self.weights[slot] - old_weight
        node = slot + 1
        while node <= self.size:
            node_sum = self.nodes[node] + delta
            error_bound = self.error_bounds[node] + (abs(node_sum) + abs(delta)) * SCALED_ROUNDOFF
            if error_bound < node_sum:
                self.nodes[node] = node_sum
                self.error_bounds[node] = error_bound
            else:
                self.recompute_node(node)
            node += node & -node  # the next node that covers the slot

    def on_slot_added(self) -> None:
        if len(self.nodes) <= self.size:
            self.allocate_nodes(np.asarray(self.nodes), np.asarray(self.error_bounds))
        self.recompute_node(self.size)

    def get_total(self) -> float:
        total = 0.0
        node = self.size
        while node:
            total += self.nodes[node]
            node &= node - 1  # the node that ends where this one starts
        return total

    def find_slot(self, target: float) -> int:
        """Find the longest prefix whose sum is at most `target`, from its highest bit down."""
        step = 1
        while 2 * step <= self.size:
            step *= 2
        prefix_length = 0
        while step:
            if prefix_length + step <= self.size and self.nodes[prefix_length + step] <= target:
                prefix_length += step
                target -= self.nodes[prefix_length]
            step >>= 1
        return self.find_nearest_drawable(prefix_length)

    def estimate_cost(self) -> int:
        return 1

    def build_diagram_rows(self, columns: range) -> list[DiagramRow]:
        rows = []
        for level in reversed(range(int.bit_length(self.size))):
            span = 1 << level
            blocks = find_overlapping_blocks(columns, span)
            nodes = [(block + 1) * span for block in blocks if block % 2 == 0]
            cells = [
                DiagramCell(node - span, node, self.nodes[node])
                for node in nodes
                if node <= self.size
            ]
            rows.append(DiagramRow(f"sum of {span:,}", cells))
        return rows + Sampler.build_diagram_rows(self, columns)

    def trace_search(self, target: float) -> SearchPath:
        slot = node = self.find_slot(target)
        skipped_sums = []
        while node:
            skipped_sums.append(self.nodes[node])
            node &= node - 1
        return SearchPath(slot, slot, [SearchStep(skipped_sums[::-1], self.weights[slot])])

    def _check_invariants(self) -> None:
        Sampler._check_invariants(self)
        for node in range(1, self.size + 1):
            expected = math.fsum(self.weight_array[node & (node - 1) : node])
            assert math.isclose(self.nodes[node], expected, rel_tol=1e-12)

    def get_history(self) -> FloatArray:
        """Return the nodes and their error bounds: a rebuilt tree would round differently."""
        stop = self.size + 1
        return np.concatenate([np.asarray(self.nodes)[:stop], np.asarray(self.error_bounds)[:stop]])

    def restore_history(self, history: FloatArray) -> None:
        nodes, error_bounds = history.reshape(2, self.size + 1)
        expected = np.asarray(self.nodes)[: self.size + 1]
        with np.errstate(all="ignore"):
            is_valid = np.isclose(nodes, expected, rtol=1e-12, atol=0) & (error_bounds >= 0)
        if not is_valid.all():
            node = is_valid.argmin()
            raise ValueError(
                f"history requires sum={expected[node]} and error_bound >= 0 for Fenwick node "
                f"{node}, got sum={nodes[node]}, error_bound={error_bounds[node]}"
            )
        self.allocate_nodes(nodes, error_bounds)
