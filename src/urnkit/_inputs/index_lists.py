"""Per-row index lists in CSR layout: the columns of a sparse matrix, or excluded indices."""

from typing import Any

import numpy as np

from urnkit._core.arrays import IndexArray, IntView
from urnkit._core.scratch import as_view


class IndexLists:
    """Row r is `indices[starts[r] : starts[r + 1]]`, whose valid range is [0, bound).

    `starts` must be a private copy. `indices` (int32 or int64) may be the user's array, which
    another thread can modify, so `read` checks the range of every index that it copies.
    """

    def __init__(self, starts: IndexArray, indices: Any, bound: int) -> None:
        self.starts: IntView = as_view(starts)
        self.bound = bound
        self.max_row_length = int(np.diff(starts).max(initial=0))
        self.is_int32 = indices.dtype == np.int32
        if self.is_int32:
            self.int32_indices: IntView = as_view(np.require(indices, None, ["C", "A"]))
        else:
            self.int64_indices: IntView = as_view(np.require(indices, np.int64, ["C", "A"]))

    def get_max_row_length(self, row: int) -> int:
        """Return the number of elements that `read` may write for `row`."""
        return self.starts[row + 1] - self.starts[row]

    def read(self, row: int, out: IntView) -> int:
        """Copy the indices of `row` to `out`, check their range, and return their count."""
        start, count = self.starts[row], self.starts[row + 1] - self.starts[row]
        if self.is_int32:
            range_check = copy_indices(self.int32_indices, start, count, self.bound, out)
        else:
            range_check = copy_indices(self.int64_indices, start, count, self.bound, out)
        if range_check < 0:
            raise RuntimeError("the indices changed while they were being read")
        return count

    def are_rows_canonical(self, start_row: int, stop_row: int) -> bool:
        """Whether each row in range(start_row, stop_row) is strictly increasing and in range."""
        block_start, block_stop = self.starts[start_row], self.starts[stop_row]
        # One loop over all rows is fastest. Descents at row boundaries are subtracted afterwards.
        if self.is_int32:
            descent_count = count_descents(self.int32_indices, block_start, block_stop)
        else:
            descent_count = count_descents(self.int64_indices, block_start, block_stop)
        for row in range(start_row, stop_row):
            start, stop = self.starts[row], self.starts[row + 1]
            if start < stop:
                first_index = get_index(self, start)
                if first_index < 0 or get_index(self, stop - 1) >= self.bound:
                    return False
                if start > block_start:
                    descent_count -= first_index <= get_index(self, start - 1)
        return not descent_count

    def is_canonical(self) -> bool:
        return self.are_rows_canonical(0, len(self.starts) - 1)

    def offsets_to_indices(self, start: int, out: IntView, out_offset: int, count: int) -> None:
        """Replace each offset in `out[out_offset:][:count]` with `indices[start + offset]`."""
        for i in range(out_offset, out_offset + count):
            out[i] = get_index(self, start + out[i])

    def find_offset(self, row: int, index: int) -> int:
        """Return the offset of `index` within a sorted row by binary search, or -1 if absent."""
        low, high = self.starts[row], self.starts[row + 1]
        while low < high:
            middle = (low + high) >> 1
            middle_index = get_index(self, middle)
            if middle_index == index:
                return middle - self.starts[row]
            if middle_index < index:
                low = middle + 1
            else:
                high = middle
        return -1


def get_index(lists: IndexLists, offset: int) -> int:
    return lists.int32_indices[offset] if lists.is_int32 else lists.int64_indices[offset]


def copy_indices(indices: IntView, start: int, count: int, bound: int, out: IntView) -> int:
    """Copy `count` indices to `out`. Return a negative value if any is outside [0, bound)."""
    range_check = 0
    for i in range(count):
        index = out[i] = indices[start + i]
        range_check |= index | (bound - 1 - index)
    return range_check


def count_descents(indices: IntView, start: int, stop: int) -> int:
    """Count the elements of `indices[start:stop]` that do not exceed their predecessor."""
    descent_count = 0
    for i in range(start + 1, stop):
        descent_count += indices[i] <= indices[i - 1]
    return descent_count


def concatenate_int_lists(rows: list[Any], count: int) -> IndexArray | None:
    """Concatenate lists of `count` Python ints in total, all within int64, or return None."""
    result = np.empty(count, np.int64)
    view: IntView = as_view(result)
    offset = 0
    for row in rows:
        if type(row) is not list:
            return None
        row_list = row
        for value in row_list:
            if type(value) is not int or offset == count:
                return None
            try:
                view[offset] = value
            except (OverflowError, ValueError):  # the exception type depends on the build
                return None
            offset += 1
    return result if offset == count else None


class MaskRows(IndexLists):
    """The indices of the true elements in each row of a boolean matrix. Only supports `read`."""

    def __init__(self, mask: Any) -> None:
        self.flags: IntView = as_view(np.ascontiguousarray(mask).reshape(-1).view(np.uint8))
        self.bound = self.max_row_length = mask.shape[mask.ndim - 1]

    def get_max_row_length(self, row: int) -> int:
        return self.bound

    def read(self, row: int, out: IntView) -> int:
        size, count = self.bound, 0
        for i in range(size):
            out[count] = i
            count += self.flags[row * size + i] != 0
        return count
