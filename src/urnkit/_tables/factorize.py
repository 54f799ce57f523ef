"""Incremental factorization: map integers to the codes 0, 1, 2, ... in order of first appearance.

The hash table uses Fibonacci hashing and linear probing (Knuth, TAOCP vol. 3, section 6.4). Its
load factor is at most 1/4, so a lookup takes expected O(1) time. The data frame libraries can
factorize one block, but they do not keep their table between blocks.
"""

import numpy as np

from urnkit._core.arrays import IndexArray, IntView
from urnkit._core.scratch import as_view

WORD_MASK = 2**64 - 1
# 2**64 divided by the golden ratio. The high bits of a product with it separate nearby integers.
FIBONACCI_MULTIPLIER = 0x9E3779B97F4A7C15


class IntegerFactorizer:
    """An open-addressing hash table. Each slot contains a code, or -1 if it is empty."""

    def __init__(self) -> None:
        self.reset_table(64)

    def reset_table(self, capacity: int) -> None:
        # A collision costs a branch misprediction, so the table is sparser while it fits in cache.
        slot_count = max(4 * capacity, min(32 * capacity, 2**16))
        self.unique_count, self.slot_bits = 0, slot_count.bit_length() - 1
        self.unique_values = np.empty(capacity, np.int64)  # the first `unique_count` are in use
        self.slots = np.full(slot_count, -1, np.int64)

    def encode_values(self, values: IndexArray) -> IndexArray:
        """Return the code of each element of `values`, which must be contiguous."""
        codes = np.empty(len(values), np.int64)
        encoded_count = self.encode_until_full(values, codes)
        while encoded_count < len(values):
            self.grow_table()
            encoded_count += self.encode_until_full(values[encoded_count:], codes[encoded_count:])
        return codes

    def encode_until_full(self, values: IndexArray, codes: IndexArray) -> int:
        encoded_count, self.unique_count = look_up_or_insert_values(
            as_view(values.view(np.uint64)),
            as_view(codes),
            as_view(self.slots),
            64 - self.slot_bits,
            as_view(self.unique_values.view(np.uint64)),
            self.unique_count,
        )
        return encoded_count

    def grow_table(self) -> None:
        unique_values = self.unique_values
        self.reset_table(2 * len(unique_values))
        self.encode_values(unique_values)


def look_up_or_insert_values(
    values: IntView,
    codes: IntView,
    slots: IntView,
    hash_shift: int,
    unique_values: IntView,
    unique_count: int,
) -> tuple[int, int]:
    """Fill `codes`, stopping at a new value that does not fit in `unique_values`.

    Return the number of values encoded, and the new `unique_count`.
    """
    slot_mask, multiplier = len(slots) - 1, FIBONACCI_MULTIPLIER
    for i in range(len(values)):
        value = values[i]
        slot = (value * multiplier & WORD_MASK) >> hash_shift
        code = slots[slot]
        while code >= 0 and unique_values[code] != value:
            slot = (slot + 1) & slot_mask
            code = slots[slot]
        if code < 0:
            if unique_count == len(unique_values):
                return i, unique_count
            code = slots[slot] = unique_count
            unique_values[code] = value
            unique_count += 1
        codes[i] = code
    return len(values), unique_count
