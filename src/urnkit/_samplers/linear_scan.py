"""Linear scan (inversion by sequential search): add weights until their sum exceeds the target.

There is no data structure to maintain. Sampling is O(N), and an update is O(1).
"""

from urnkit._inputs.weights import sum_or_inf
from urnkit._samplers.base import Sampler
from urnkit._samplers.summation import compute_rounding_error

BLOCK_SIZE = 64


class LinearScanSampler(Sampler):
    def find_slot(self, target: float) -> int:
        # Skip whole blocks first: that is faster, and makes compensated summation cheap.
        prefix_sum = compensation = 0.0
        slot = 0
        while slot + BLOCK_SIZE < self.size:
            block_sum = sum_or_inf(self.weights, slot, slot + BLOCK_SIZE)
            if prefix_sum + (block_sum + compensation) > target:
                break
            compensation += compute_rounding_error(prefix_sum, block_sum)
            prefix_sum += block_sum
            slot += BLOCK_SIZE

        # Add the last block to the small term, so that `prefix_sum` does not absorb its weights.
        stop = min(slot + BLOCK_SIZE, self.size)
        while slot < stop:
            compensation += self.weights[slot]
            if prefix_sum + compensation > target:
                break
            slot += 1
        return self.find_nearest_drawable(slot)
