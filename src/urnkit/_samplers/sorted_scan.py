"""Sorted scan: a linear scan in descending order of weight.

`entries` is a sorted list of (-weight, slot), one for each positive weight. An update is
O(log N). Sampling is O(N), but ends early when a few weights make up most of the total.
"""

import math

from sortedcontainers import SortedList

from urnkit._core.arrays import FloatView
from urnkit._core.scratch import as_view
from urnkit._samplers.base import Sampler
from urnkit._samplers.diagram import DiagramRow, SearchPath, SearchStep, build_weight_rows
from urnkit._samplers.summation import compute_rounding_error

FIXED_POINT_SCALE = 2**1074  # every float64 is an integer multiple of 2**-1074
MAX_RUN_LENGTH = 1024  # the sum of this many 53-bit significands fits in int64


class SortedScanSampler(Sampler):
    def rebuild(self) -> None:
        negated_weights = -self.weight_array[: self.size]
        slots = negated_weights.argsort(kind="stable")[: self.drawable_count]
        entries = zip(negated_weights[slots].tolist(), slots.tolist(), strict=True)
        self.entries: SortedList[tuple[float, int]] = SortedList(entries)
        # An integer total stays exact under any number of incremental updates.
        self.fixed_point_total = sum_descending(as_view(self.weight_array[slots]))

    def on_weight_changed(self, slot: int, old_weight: float) -> None:
        weight = self.weights[slot]
        if old_weight:
            self.entries.remove((-old_weight, slot))
        if weight:
            self.entries.add((-weight, slot))
        self.fixed_point_total += to_fixed_point(weight) - to_fixed_point(old_weight)

    def get_total(self) -> float:
        try:
            return self.fixed_point_total / FIXED_POINT_SCALE
        except OverflowError:
            return math.inf

    def find_slot(self, target: float) -> int:
        prefix_sum = compensation = 0.0
        for negated_weight, slot in self.entries:
            compensation += compute_rounding_error(prefix_sum, -negated_weight)
            prefix_sum -= negated_weight
            if prefix_sum + compensation > target:
                return slot
        return next(reversed(self.entries))[1]

    def get_diagram_extent(self) -> tuple[int, float]:
        return len(self.entries), self.get_total()

    def build_diagram_rows(self, columns: range) -> list[DiagramRow]:
        negated_weights, slots = zip(*self.entries[columns.start : columns.stop], strict=True)
        return build_weight_rows(columns, slots, list(map(abs, negated_weights)))

    def trace_search(self, target: float) -> SearchPath:
        slot = self.find_slot(target)
        column = self.entries.index((-self.weights[slot], slot))
        skipped_weights = [-negated_weight for negated_weight, _ in self.entries[:column]]
        return SearchPath(column, slot, [SearchStep(skipped_weights, self.weights[slot])])

    def _check_invariants(self) -> None:
        Sampler._check_invariants(self)
        weights = self.weight_array[: self.size].tolist()
        expected = sorted([(-weight, slot) for slot, weight in enumerate(weights) if weight])
        assert list(self.entries) == expected
        assert self.fixed_point_total == sum(map(to_fixed_point, weights))


def sum_descending(weights: FloatView) -> int:
    """Return the sum of `to_fixed_point` over positive weights in descending order.

    Weights with the same exponent are summed as multiples of their ulp, in 64-bit integers.
    """
    total, index = 0, 0
    while index < len(weights):
        ulp = math.ulp(weights[index])
        significand_sum = int(weights[index] / ulp)
        index += 1
        while index < len(weights) and weights[index] >= ulp * 2.0**52 and index % MAX_RUN_LENGTH:
            significand_sum += int(weights[index] / ulp)
            index += 1
        total += significand_sum * to_fixed_point(ulp)
    return total


def to_fixed_point(weight: float) -> int:
    """Return weight * FIXED_POINT_SCALE exactly."""
    numerator, denominator = weight.as_integer_ratio()
    return numerator << (1075 - denominator.bit_length())
