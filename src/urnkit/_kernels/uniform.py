"""Uniform sampling of distinct indices: rejection of duplicates, or a partial Fisher-Yates shuffle.

These kernels take a population size instead of weights.
"""

import numpy as np

from urnkit._core.arrays import CHUNK_SIZE, MAX_POOLED_LENGTH, IntView
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import acquire_bitset, acquire_index_set, acquire_scratch, as_view
from urnkit._core.signal_polling import poll_signals

# Up to 2**8 indices per draw, a bitset of all indices is no larger than a hash set of k indices.
LOG2_MAX_BITS_PER_DRAW = 8


def sample_by_rejection(
    size: int, k: int, source: RandomSource, out: IntView, out_offset: int
) -> int:
    """Draw with replacement and reject duplicates. O(k) time and memory for k <= size / 2."""
    use_bitset = size >> LOG2_MAX_BITS_PER_DRAW <= k
    seen = acquire_bitset(size) if use_bitset else acquire_index_set(k)
    end_offset, work = out_offset + k, 0
    while out_offset < end_offset:
        start, stop = out_offset, min(end_offset, out_offset + CHUNK_SIZE)
        source.fill_below(out, start, stop, size, 0)
        if use_bitset:
            out_offset = remove_duplicates(out, start, stop, seen.words)
        else:
            for i in range(start, stop):
                out[out_offset] = out[i]
                out_offset += seen.add(out[i])
        work = poll_signals(work + stop - start)
    seen.release()
    return k


def remove_duplicates(out: IntView, start: int, stop: int, bitset: IntView) -> int:
    """Compact out[start:stop] to the indices that are new to `bitset`. Return the new `stop`."""
    write_offset, low_bit = start, 1  # a literal 1 would be shifted as a 32-bit integer
    for i in range(start, stop):
        index = out[write_offset] = out[i]
        word, bit = bitset[index >> 6], low_bit << (index & 63)
        bitset[index >> 6] = word | bit
        write_offset += word & bit == 0
    return write_offset


def sample_by_fisher_yates(
    size: int, k: int, source: RandomSource, out: IntView, out_offset: int
) -> int:
    """Run the first `k` steps of a Fisher-Yates shuffle. O(size)."""
    if MAX_POOLED_LENGTH < size < 2**31:  # the swaps wait for memory, so narrow indices are faster
        narrow_indices: IntView = as_view(np.arange(size, dtype=np.int32))
        swap_indices(narrow_indices, size, k, source, out, out_offset)
        return k
    scratch = acquire_scratch(size)
    indices = scratch.ints
    for i in range(size):
        indices[i] = i
    swap_indices(indices, size, k, source, out, out_offset)
    scratch.release()
    return k


def swap_indices(
    remaining_indices: IntView,
    size: int,
    k: int,
    source: RandomSource,
    out: IntView,
    out_offset: int,
) -> None:
    start = work = 0
    while start < k:
        stop = min(k, start + CHUNK_SIZE)
        source.fill_below(out, out_offset + start, out_offset + stop, size - start, 1)
        for i in range(start, stop):
            swap_position = i + out[out_offset + i]
            out[out_offset + i] = remaining_indices[swap_position]
            remaining_indices[swap_position] = remaining_indices[i]
        work = poll_signals(work + stop - start)
        start = stop
