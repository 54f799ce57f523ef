# cython: cdivision=True
"""Efraimidis-Spirakis sampling (2006): sort an exponential key for every item.

Item i gets an exponential key with rate weights[i], and ascending key order is distributed as the
order of successive draws. O(N log N), for a `k` that is a large fraction of N.

A packed key has its item's index in its low bits, so that one sort of floats orders both. Items
whose keys reach the key threshold are left to a further pass. `filtered_keys` and `batched_keys`
share these functions.
"""

import math

import numpy as np

from urnkit._core.arrays import CHUNK_SIZE, MAX_POOLED_LENGTH, FloatView, IntView
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import ScratchBuffer, acquire_scratch, as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.weights import sum_or_inf
from urnkit._kernels import INVALID_WEIGHTS
from urnkit._kernels.log1p import apply_log1p

INFINITY = math.inf
TOTAL_RATE = 2.0**900  # rates that sum to this keep the most keys within the range of float64
MIN_SCALED_TOTAL = 2.0**-100  # keeps TOTAL_RATE / total finite
MIN_RATE = 2.0**-1000  # replaces a zero rate: its key always reaches MAX_KEY
MAX_KEY = 2.0**900  # among positive weights, only those below 1e-540 of the total can reach this


def sample_by_exponential_keys(
    weights: FloatView,
    start: int,
    stop: int,
    k: int,
    source: RandomSource,
    out: IntView,
    out_offset: int,
) -> int:
    size, total = stop - start, sum_or_inf(weights, start, stop)
    if not 0 < total < INFINITY:
        return 0 if total == 0 else INVALID_WEIGHTS
    # The keys of a large full shuffle are sorted in place in `out`.
    keys = (
        ScratchBuffer(np.asarray(out)[out_offset : out_offset + k])
        if k == size > MAX_POOLED_LENGTH
        else acquire_scratch(size)
    )
    key_count = compute_sorted_keys(weights, start, stop, compute_rate_scale(total), source, keys)
    index_mask = compute_index_mask(size)
    sampled_count = unpack_indices(keys.ints, 0, key_count, index_mask, k, source, out, out_offset)
    keys.release()
    return sample_remaining(weights, start, stop, k, source, out, out_offset, sampled_count)


def compute_sorted_keys(
    weights: FloatView,
    start: int,
    stop: int,
    rate_scale: float,
    source: RandomSource,
    keys: ScratchBuffer,
) -> int:
    """Fill `keys` with every item's packed key, sorted. Return the number below MAX_KEY."""
    chunk, packed_keys = acquire_scratch(CHUNK_SIZE), keys.ints
    key_bits, size, index_mask = chunk.ints, stop - start, compute_index_mask(stop - start)
    chunk_start = work = 0
    while chunk_start < size:
        count = min(CHUNK_SIZE, size - chunk_start)
        source.fill_negative_uniforms(chunk.floats, count)
        apply_log1p(chunk, count)
        convert_logs_to_keys(chunk, 0, weights, start + chunk_start, count, rate_scale)
        for i in range(count):
            packed_keys[chunk_start + i] = key_bits[i] & ~index_mask | (chunk_start + i)
        chunk_start += count
        work = poll_signals(work + count)
    chunk.release()
    keys.get_float_prefix(size).sort()
    return count_keys_below(keys, 0, size, MAX_KEY)


def sample_remaining(
    weights: FloatView,
    start: int,
    stop: int,
    k: int,
    source: RandomSource,
    out: IntView,
    out_offset: int,
    sampled_count: int,
) -> int:
    """Extend `sampled_count` draws to `k` with new keys. This is exact by memorylessness."""
    if sampled_count == k:
        return sampled_count
    remaining_weights = np.array(weights[start:stop])
    remaining_weights[np.asarray(out)[out_offset : out_offset + sampled_count]] = 0
    k, out_offset = k - sampled_count, out_offset + sampled_count
    added_count = sample_by_exponential_keys(
        as_view(remaining_weights), 0, stop - start, k, source, out, out_offset
    )
    return INVALID_WEIGHTS if added_count == INVALID_WEIGHTS else sampled_count + added_count


def get_max_key() -> float:
    """Return MAX_KEY, which other modules cannot import once it is a C variable."""
    return MAX_KEY


def compute_rate_scale(total: float) -> float:
    """Return the factor that converts a weight to a rate."""
    return TOTAL_RATE / max(total, MIN_SCALED_TOTAL)


def compute_index_mask(size: int) -> int:
    """Return the mask of the low bits of a packed key, which hold an index below `size`."""
    index_mask = 0
    while index_mask < size - 1:
        index_mask = 2 * index_mask + 1
    return index_mask


def convert_logs_to_keys(
    logs: ScratchBuffer, offset: int, weights: FloatView, start: int, count: int, rate_scale: float
) -> None:
    """Replace logs[offset:][:count], from `apply_log1p`, with keys for weights[start:][:count]."""
    keys = logs.floats
    min_rate, max_key = MIN_RATE, MAX_KEY
    for i in range(count):
        rate = max(weights[start + i] * rate_scale, min_rate)
        keys[offset + i] = min(max_key, -keys[offset + i] / rate)


def count_keys_below(keys: ScratchBuffer, offset: int, count: int, key_threshold: float) -> int:
    """Return how many of the sorted keys[offset:][:count] are below `key_threshold`."""
    while count and not keys.floats[offset + count - 1] < key_threshold:
        count -= 1
    return count


def unpack_indices(
    packed_keys: IntView,
    offset: int,
    count: int,
    index_mask: int,
    k: int,
    source: RandomSource,
    out: IntView,
    out_offset: int,
) -> int:
    """Write the indices of the first `k` sorted packed_keys[offset:][:count]. Return their number.

    Keys that are equal outside `index_mask` are shuffled. This is fair, because on so short an
    interval the density of each key is uniform to within one part in 2**24.
    """
    tie_start = previous_key = i = 0
    while i < count:
        key = packed_keys[offset + i]
        if (key ^ previous_key) > index_mask:
            if i >= k:
                break
            tie_start = i
            out[out_offset + i] = key & index_mask
        else:
            swap_position = tie_start + source.next_below(i - tie_start + 1)
            if swap_position < i < k:
                out[out_offset + i] = out[out_offset + swap_position]
            if swap_position < k:
                out[out_offset + swap_position] = key & index_mask
        previous_key = key
        i += 1
    return min(k, count)
