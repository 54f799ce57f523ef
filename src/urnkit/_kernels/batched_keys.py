# cython: cdivision=True
"""Efraimidis-Spirakis sampling of many short rows at once, to amortize the calls to NumPy.

O(N log N) per row. See `exponential_keys` for the algorithm.
"""

import math

from urnkit._core.arrays import MAX_POOLED_LENGTH, FloatView, IntView
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import ScratchBuffer, acquire_scratch
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.weight_vector import WeightVector
from urnkit._inputs.weights import sum_or_inf
from urnkit._kernels import PADDING_INDEX
from urnkit._kernels.exponential_keys import (
    compute_index_mask,
    compute_rate_scale,
    convert_logs_to_keys,
    count_keys_below,
    get_max_key,
    sample_remaining,
    unpack_indices,
)
from urnkit._kernels.log1p import apply_log1p

INFINITY = math.inf


def sample_rows_by_keys(
    weights: WeightVector,
    size: int,
    stride: int,
    k: int,
    row_count: int,
    source: RandomSource,
    out: IntView,
) -> int:
    """Fill `out` from rows of weights that are `stride` apart. Return the number of rows filled.

    Rows are processed in groups, and this stops before a group that has an invalid row.
    Requires 1 <= size <= MAX_POOLED_LENGTH.
    """
    keys, weight_buffer = acquire_scratch(MAX_POOLED_LENGTH), acquire_scratch(MAX_POOLED_LENGTH)
    group_weights, index_mask = weight_buffer.floats, compute_index_mask(size)
    first_row = work = 0
    while first_row < row_count:
        group_size = min(row_count - first_row, MAX_POOLED_LENGTH // size)
        last_row = first_row + group_size - 1
        weights.read(first_row * stride, last_row * stride + size, group_weights)
        source.fill_negative_uniforms(keys.floats, group_size * size)
        apply_log1p(keys, group_size * size)
        for row in range(group_size):
            if not pack_row_keys(keys, row * size, group_weights, row * stride, size):
                return first_row
        keys.get_float_prefix(group_size * size).reshape(group_size, size).sort()
        for row in range(group_size):
            start, keys_offset, out_offset = row * stride, row * size, (first_row + row) * k
            key_count = count_keys_below(keys, keys_offset, size, get_max_key())
            sampled_count = unpack_indices(
                keys.ints, keys_offset, key_count, index_mask, k, source, out, out_offset
            )
            if sampled_count < min(k, size):
                sampled_count = sample_remaining(
                    group_weights, start, start + size, k, source, out, out_offset, sampled_count
                )
            for i in range(out_offset + sampled_count, out_offset + k):
                out[i] = PADDING_INDEX
        first_row += group_size
        work = poll_signals(work + group_size * size)
    keys.release()
    weight_buffer.release()
    return row_count


def pack_row_keys(
    keys: ScratchBuffer, offset: int, weights: FloatView, start: int, size: int
) -> bool:
    """Convert a row's output of `apply_log1p` to packed keys. Return whether the row is valid."""
    total, index_mask = sum_or_inf(weights, start, start + size), compute_index_mask(size)
    if not total < INFINITY:
        return False
    convert_logs_to_keys(keys, offset, weights, start, size, compute_rate_scale(total))
    for i in range(size):
        keys.ints[offset + i] = keys.ints[offset + i] & ~index_mask | i
    return True
