"""Stable counting sort of rows by group code, and uniform sampling from the sorted groups.

Both take O(n + g) time for n rows and g groups.
"""

import numpy as np

from urnkit._core.arrays import IndexArray, IntView
from urnkit._core.bulk_source import derive_bulk_source
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._kernels.dispatch import sample_uniform

MAX_INT32_ROWS = 2**31


def count_codes(group_codes: IndexArray, group_count: int) -> IndexArray:
    """Like `np.bincount`, but without its pass to find the range. Codes must be in range."""
    group_sizes = np.zeros(group_count, np.int64)
    codes, sizes, work_count = as_view(group_codes), as_view(group_sizes), 0
    for i in range(len(codes)):
        sizes[codes[i]] += 1
        if i & 0xFFF == 0xFFF:
            work_count = poll_signals(work_count + 0x1000)
    return group_sizes


def argsort_by_group(group_codes: IndexArray, group_sizes: IndexArray) -> IndexArray:
    """Return the row indices ordered by group. `group_sizes` must be the counts of the codes."""
    order = np.empty(len(group_codes), np.int64)
    order_view: IntView = as_view(order)
    scatter_row_indices(group_codes, group_sizes, order_view)
    return order


def scatter_row_indices(group_codes: IndexArray, group_sizes: IndexArray, order: IntView) -> None:
    codes, work_count = as_view(group_codes), 0
    write_offsets = as_view(group_sizes.cumsum(dtype=np.int64) - group_sizes)
    for i in range(len(codes)):
        offset = write_offsets[codes[i]]
        write_offsets[codes[i]] = offset + 1
        order[offset] = i
        if i & 0xFFF == 0xFFF:
            work_count = poll_signals(work_count + 0x1000)


def sample_per_group(
    group_codes: IndexArray, group_sizes: IndexArray, sample_sizes: IndexArray, source: RandomSource
) -> IndexArray:
    """Return `sample_sizes[g]` row indices of each group g, by group and then in draw order."""
    if len(group_codes) <= MAX_INT32_ROWS:  # the sort waits for memory, so int32 is faster
        int32_order: IntView = as_view(np.empty(len(group_codes), np.int32))
        scatter_row_indices(group_codes, group_sizes, int32_order)
        return sample_sorted_groups(int32_order, group_sizes, sample_sizes, source)
    order: IntView = as_view(argsort_by_group(group_codes, group_sizes))
    return sample_sorted_groups(order, group_sizes, sample_sizes, source)


def sample_sorted_groups(
    order: IntView, group_sizes: IndexArray, sample_sizes: IndexArray, source: RandomSource
) -> IndexArray:
    row_indices = np.empty(sample_sizes.sum(), np.int64)
    source = derive_bulk_source(source, len(row_indices))
    output, sizes, counts = as_view(row_indices), as_view(group_sizes), as_view(sample_sizes)
    group_offset = output_offset = work_count = 0
    for code in range(len(sizes)):
        if counts[code]:
            sample_uniform(sizes[code], counts[code], source, output, output_offset)
        for i in range(output_offset, output_offset + counts[code]):
            output[i] = order[group_offset + output[i]]
        group_offset += sizes[code]
        output_offset += counts[code]
        work_count = poll_signals(work_count + 1 + counts[code])
    return row_indices


def take_first_per_group(
    indices: IndexArray, group_codes: IndexArray, limits: IndexArray
) -> IndexArray:
    """Return the first `limits[g]` of the `indices` in each group g, ordered by group code."""
    counts = np.minimum(count_codes(group_codes, len(limits)), limits)
    end_offsets = counts.cumsum(dtype=np.int64)
    output = np.empty(counts.sum(), np.int64)
    scatter_by_group(
        as_view(indices),
        as_view(group_codes),
        as_view(end_offsets - counts),
        as_view(end_offsets),
        as_view(output),
    )
    return output


def scatter_by_group(
    indices: IntView,
    group_codes: IntView,
    write_offsets: IntView,
    end_offsets: IntView,
    output: IntView,
) -> None:
    """Run the scatter pass of a counting sort, skipping indices whose group's range is full."""
    work_count = 0
    for i in range(len(indices)):
        code = group_codes[i]
        if write_offsets[code] < end_offsets[code]:
            output[write_offsets[code]] = indices[i]
            write_offsets[code] += 1
        work_count = poll_signals(work_count + 1)
