"""Sample a block of rows, each from its own weights. Blocks can run in parallel without the GIL.

Rows of up to `max_simd_width` weights are queued by padded width, and sampled in SIMD lanes once
their queue is full. Layout of the `queues` buffer:

    region        length                         contents
    lookup table  max_simd_width + 1             for each row length, the offset of its queue
    queues        max_simd_width * queue length  each has a width, a row count and a row per lane
"""

import math

from urnkit._core.arrays import IntView
from urnkit._core.errors import make_total_overflow_error
from urnkit._core.random_source import RandomSource
from urnkit._core.scratch import COMPILED, acquire_scratch
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.index_lists import IndexLists
from urnkit._inputs.weight_matrix import WeightMatrix
from urnkit._inputs.weight_vector import wrap_float64_view
from urnkit._kernels import INVALID_WEIGHTS, PADDING_INDEX
from urnkit._kernels.dispatch import sample_weighted_range
from urnkit._kernels.simd_rows import get_lane_count, sample_rows_in_lanes

INFINITY = math.inf
MIN_ACTIVE_LANE_COUNT = 12  # an idle lane costs much of what an active one does
# Sparse columns are validated this many rows ahead, so that they are still cached when sampled.
VALIDATION_INTERVAL = 64  # a power of two

# The fields of a queue.
WIDTH_OFFSET = 0
ROW_COUNT_OFFSET = 1
ROWS_OFFSET = 2


def get_queue_offset(max_simd_width: int, min_length: int) -> int:
    """Return the offset of the queue whose shortest rows have `min_length` weights."""
    return max_simd_width + 1 + (min_length - 1) * (ROWS_OFFSET + get_lane_count())


def compute_queue_width(max_simd_width: int, min_length: int) -> int:
    """Return the width of that queue, which pads a row by at most a third of its length."""
    return min(max_simd_width, min_length + min_length // 3)


class NonCanonicalSparseError(Exception):
    """A sparse matrix has column indices that are out of range, unsorted or duplicated."""


class RowBlockSampler:
    """A single-use sampler for one block of rows."""

    def __init__(
        self,
        matrix: WeightMatrix,
        k: int,
        max_simd_width: int,
        excluded: IndexLists | None,
        source: RandomSource,
        out: IntView,
    ) -> None:
        self.matrix, self.k, self.max_simd_width = matrix, k, max_simd_width
        self.source, self.out = source, out
        self.scratch = acquire_scratch(0)
        self.masked_row = None if excluded is None else MaskedRowBuffer(matrix, excluded)

    def sample_rows(self, start_row: int, stop_row: int, release_gil: bool) -> None:
        """Fill the rows in range(start_row, stop_row). `release_gil` requires a private source."""
        queues = acquire_scratch(get_queue_offset(self.max_simd_width, self.max_simd_width + 1))
        self.first_invalid_row = stop_row
        if COMPILED and release_gil:
            from cython import nogil  # type: ignore[import-untyped]  # only Cython reads this

            with nogil:
                is_canonical = self.try_fill_rows(start_row, stop_row, queues.ints)
        else:
            is_canonical = self.try_fill_rows(start_row, stop_row, queues.ints)
        queues.release()
        self.scratch.release()
        if self.masked_row is not None:
            self.masked_row.release()
        if not is_canonical:
            raise NonCanonicalSparseError
        if self.first_invalid_row < stop_row:
            self.matrix.count_drawable(self.first_invalid_row)  # raises if a weight is invalid
            raise make_total_overflow_error()

    def try_fill_rows(self, start_row: int, stop_row: int, queues: IntView) -> bool:
        """Fill the rows, or return False on finding that a sparse matrix is not canonical."""
        initialize_queues(queues, self.max_simd_width)
        lane_count, row, work = get_lane_count(), start_row, 0
        while row < min(stop_row, self.first_invalid_row):
            if (row - start_row) & (VALIDATION_INTERVAL - 1) == 0:
                work = poll_signals(work)
                validated_stop = min(stop_row, row + VALIDATION_INTERVAL)
                if not self.matrix.are_rows_canonical(row, validated_stop):
                    return False
            length = (
                self.matrix.size if self.matrix.columns is None else self.matrix.get_row_length(row)
            )
            if 0 < length <= self.max_simd_width:
                queue_offset = queues[length]
                queued_count = queues[queue_offset + ROW_COUNT_OFFSET]
                queues[queue_offset + ROW_COUNT_OFFSET] = queued_count + 1
                queues[queue_offset + ROWS_OFFSET + queued_count] = row
                if queued_count + 1 == lane_count:
                    self.flush_queue(queues, queue_offset)
            else:
                self.finish_row(row, False)
            row, work = row + 1, work + length + self.k + 1
        for length in range(1, self.max_simd_width + 1):
            self.flush_queue(queues, queues[length])
        return True

    def flush_queue(self, queues: IntView, queue_offset: int) -> None:
        width, k = queues[queue_offset + WIDTH_OFFSET], self.k
        row_count, rows_offset = queues[queue_offset + ROW_COUNT_OFFSET], queue_offset + ROWS_OFFSET
        use_lanes = row_count >= MIN_ACTIVE_LANE_COUNT
        if use_lanes:
            sample_rows_in_lanes(
                self.matrix,
                queues,
                rows_offset,
                row_count,
                width,
                k,
                self.source,
                self.scratch,
                self.out,
            )
        may_be_complete = use_lanes and self.matrix.columns is None and k <= width
        for i in range(rows_offset, rows_offset + row_count):
            if not (may_be_complete and self.out[queues[i] * k + k - 1] != PADDING_INDEX):
                self.finish_row(queues[i], use_lanes)
        queues[queue_offset + ROW_COUNT_OFFSET] = 0

    def finish_row(self, row: int, is_sampled_in_lane: bool) -> None:
        """Sample `row` unless its lane succeeded, convert its offsets to indices, and pad it."""
        start, length = self.matrix.get_row_start(row), self.matrix.get_row_length(row)
        out_offset, count = row * self.k, min(self.k, length)
        if self.masked_row is not None:
            self.masked_row.load_row(row)
            count = sample_weighted_range(
                self.masked_row.weights,
                0,
                length,
                count,
                self.source,
                self.scratch,
                self.out,
                out_offset,
            )
        elif not is_sampled_in_lane or self.out[out_offset + count - 1] == PADDING_INDEX:
            count = sample_weighted_range(
                self.matrix.values,
                start,
                start + length,
                count,
                self.source,
                self.scratch,
                self.out,
                out_offset,
            )
        if count == INVALID_WEIGHTS:
            self.first_invalid_row, count = min(row, self.first_invalid_row), 0
        if self.matrix.columns is not None:
            self.matrix.columns.offsets_to_indices(start, self.out, out_offset, count)
        fill_padding(self.out, out_offset + count, out_offset + self.k)


def initialize_queues(queues: IntView, max_simd_width: int) -> None:
    width = queue_offset = 0
    for length in range(1, max_simd_width + 1):
        if length > width:
            width = compute_queue_width(max_simd_width, length)
            queue_offset = get_queue_offset(max_simd_width, length)
            queues[queue_offset + WIDTH_OFFSET] = width
            queues[queue_offset + ROW_COUNT_OFFSET] = 0
        queues[length] = queue_offset


def fill_padding(out: IntView, start: int, stop: int) -> None:
    padding = PADDING_INDEX
    for i in range(start, stop):
        out[i] = padding


class MaskedRowBuffer:
    """A copy of one row's weights at a time, in which the excluded items have zero weight."""

    def __init__(self, matrix: WeightMatrix, excluded: IndexLists) -> None:
        self.matrix, self.excluded = matrix, excluded
        columns = self.matrix.columns
        self.buffer = acquire_scratch(matrix.size if columns is None else columns.max_row_length)
        self.excluded_indices = acquire_scratch(excluded.max_row_length)
        self.weights = wrap_float64_view(self.buffer.floats, self.matrix.values.is_log)

    def load_row(self, row: int) -> None:
        start = self.matrix.get_row_start(row)
        zero_weight = -INFINITY if self.weights.is_log else 0.0
        self.matrix.values.read(start, start + self.matrix.get_row_length(row), self.buffer.floats)
        for i in range(self.excluded.read(row, self.excluded_indices.ints)):
            offset = self.excluded_indices.ints[i]
            if self.matrix.columns is not None:
                offset = self.matrix.columns.find_offset(
                    0 if self.matrix.is_shared else row, offset
                )
            # An invalid weight is kept, so that the kernel reports it.
            if offset >= 0 and zero_weight <= self.buffer.floats[offset] < INFINITY:
                self.buffer.floats[offset] = zero_weight

    def release(self) -> None:
        self.buffer.release()
        self.excluded_indices.release()
