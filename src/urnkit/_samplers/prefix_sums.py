"""Prefix sums (inversion by binary search): prefix_sums[i] = weights[0] + ... + weights[i].

Sampling is O(log N). An update invalidates the sums, and the next use recomputes them in O(N).
An update in the last block invalidates only that block, so appending M weights costs O(M).
"""

import numpy as np

from urnkit._core.arrays import FloatView
from urnkit._core.scratch import as_view
from urnkit._samplers.base import Sampler
from urnkit._samplers.diagram import DiagramCell, DiagramRow, SearchPath, SearchStep
from urnkit._samplers.summation import compute_rounding_error

BLOCK_SIZE = 64


class PrefixSumSampler(Sampler):
    def rebuild(self) -> None:
        self.prefix_sums: FloatView = as_view(np.empty(self.capacity))
        self.invalidate_sums()

    def invalidate_sums(self) -> None:
        # Invariant: prefix_sums[:valid_count] is up to date, and weights[:valid_count] sums to
        # valid_sum + compensation.
        self.valid_count = 0
        self.valid_sum = self.compensation = 0.0
        self.is_stale = True

    def on_weight_changed(self, slot: int, old_weight: float) -> None:
        if slot < self.valid_count:
            self.invalidate_sums()
        self.is_stale = True

    def on_slot_added(self) -> None:
        if len(self.prefix_sums) < self.size:
            self.rebuild()
        self.is_stale = True

    def update_sums(self) -> None:
        """Recompute the sums from `valid_count` on, compensating between blocks."""
        weights, prefix_sums = self.weights, self.prefix_sums
        while self.is_stale:
            valid_sum, compensation, block_sum = self.valid_sum, self.compensation, 0.0
            stop = min(self.valid_count + BLOCK_SIZE, self.size)
            for slot in range(self.valid_count, stop):
                block_sum += weights[slot]
                prefix_sums[slot] = valid_sum + (block_sum + compensation)
            if stop == self.size:
                self.is_stale = False
            else:
                compensation += compute_rounding_error(valid_sum, block_sum)
                valid_sum += block_sum
                self.valid_count, self.valid_sum, self.compensation = stop, valid_sum, compensation

    def get_total(self) -> float:
        if self.is_stale:
            self.update_sums()
        total: float = self.prefix_sums[self.size - 1] if self.size else 0.0
        return total

    def find_slot(self, target: float) -> int:
        if self.is_stale:
            self.update_sums()
        low, length = 0, self.size
        while length > 1:
            half = length >> 1
            low += half * (self.prefix_sums[low + half - 1] <= target)
            length -= half
        return self.find_nearest_drawable(low)

    def build_diagram_rows(self, columns: range) -> list[DiagramRow]:
        cells = [DiagramCell(slot, slot + 1, self.prefix_sums[slot]) for slot in columns]
        return [DiagramRow("sum", cells), *Sampler.build_diagram_rows(self, columns)]

    def trace_search(self, target: float) -> SearchPath:
        slot = self.find_slot(target)
        skipped_sums = [self.prefix_sums[slot - 1]] if slot else []
        return SearchPath(slot, slot, [SearchStep(skipped_sums, self.weights[slot])])

    def _check_invariants(self) -> None:
        Sampler._check_invariants(self)
        expected = np.cumsum(self.weight_array[: self.size], dtype=np.longdouble)
        assert np.allclose(np.asarray(self.prefix_sums)[: self.size], expected, rtol=1e-12, atol=0)
