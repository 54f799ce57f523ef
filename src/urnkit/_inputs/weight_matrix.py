"""The weights of a batch: one dense or sparse row per sample, or one row shared by all."""

from typing import Any

import numpy as np

from urnkit._core.arrays import FloatArray, IndexArray
from urnkit._core.errors import format_value
from urnkit._inputs.index_lists import IndexLists
from urnkit._inputs.interop import is_sparse
from urnkit._inputs.sparse import canonicalize_csr, get_csr_arrays
from urnkit._inputs.weight_vector import WeightVector, as_weight_vector
from urnkit._inputs.weights import as_array_or_list, as_float64_array, has_rows, is_float64_castable

_ndarray = np.ndarray


class WeightMatrix:
    """Rows of `size` weights, stored consecutively in `values` and not yet validated.

    `shape` is the batch shape; if it is (), every sample shares one row. The column indices of a
    sparse matrix are not validated either, unless its row is shared.
    """

    values: WeightVector

    def __init__(self, shape: tuple[int, ...], size: int) -> None:
        self.shape, self.size, self.is_shared = shape, size, not shape
        self.columns: IndexLists | None = None  # None for a dense matrix

    def set_csr_arrays(self, csr_arrays: tuple[IndexArray, Any, Any]) -> None:
        starts, columns, values = self.csr_arrays = csr_arrays
        if values.dtype.kind == "c":
            raise TypeError(f"weights must be real numbers, not {values.dtype}")
        self.values = as_weight_vector(values, -1, False, "stored value", None)
        self.columns = IndexLists(starts, columns, self.size)

    def are_rows_canonical(self, start_row: int, stop_row: int) -> bool:
        return (
            self.columns is None
            or self.is_shared
            or self.columns.are_rows_canonical(start_row, stop_row)
        )

    def canonicalize(self) -> None:
        """Replace the CSR arrays with copies that have sorted columns and no duplicates."""
        self.set_csr_arrays(canonicalize_csr(*self.csr_arrays, self.size))

    def get_row_start(self, row: int) -> int:
        if self.is_shared:
            return 0
        return row * self.size if self.columns is None else self.columns.starts[row]

    def get_row_length(self, row: int) -> int:
        """Return the number of stored values in `row`."""
        if self.columns is None:
            return self.size
        row = 0 if self.is_shared else row
        return self.columns.starts[row + 1] - self.columns.starts[row]

    def count_drawable(self, row: int) -> int:
        """Count the positive weights in `row`, raising for the first invalid value."""
        start, size, labels = self.get_row_start(row), self.get_row_length(row), None
        if self.columns is not None:
            labels = np.empty(size, np.int64)
            self.columns.read(0 if self.is_shared else row, labels.data)
        label_prefix = "index" if self.is_shared else f"{format_row_name(row, self.shape)}, index"
        return self.values.count_drawable(start, start + size, label_prefix, labels)


def format_row_name(row: int, shape: tuple[int, ...]) -> str:
    return f"row {row if len(shape) < 2 else tuple(map(int, np.unravel_index(row, shape)))}"


def as_weight_matrix(weights: Any, size: int, is_log: bool) -> WeightMatrix:
    """Convert weights or log-weights of shape (..., size)."""
    if type(weights) is not _ndarray:
        if is_sparse(weights):
            return wrap_sparse_matrix(weights, size, is_log)
        weights = as_array_or_list(weights, -1)
    if has_rows(weights):
        weights = weights if is_float64_castable(weights) else stack_rows(weights, size, ())
        matrix = WeightMatrix(get_batch_shape(weights, size), size)
        matrix.values = as_weight_vector(weights.ravel(), -1, is_log, "index", None)
    else:
        matrix = WeightMatrix((), size)
        matrix.values = as_weight_vector(weights, size, is_log, "index", None)
    return matrix


def wrap_sparse_matrix(weights: Any, size: int, is_log: bool) -> WeightMatrix:
    if is_log:
        raise TypeError("log-weights cannot be sparse: a missing value would mean a weight of 1")
    matrix = WeightMatrix(get_batch_shape(weights, size), size)
    matrix.set_csr_arrays(get_csr_arrays(weights))
    if matrix.is_shared:
        matrix.canonicalize()
    return matrix


def get_batch_shape(array: Any, size: int) -> tuple[int, ...]:
    shape: tuple[int, ...] = array.shape
    last_axis = len(shape) - 1
    if shape[last_axis] != size:
        raise ValueError(f"expected {size} weights per row, one per item, got {shape[last_axis]}")
    return shape[:last_axis]


def stack_rows(rows: Any, size: int, batch_index: tuple[int, ...]) -> FloatArray:
    """Convert nested sequences row by row, so that an error can report `batch_index`."""
    if type(rows) is not list:
        rows = as_array_or_list(rows, -1)
    if not has_rows(rows):
        row_label = batch_index[0] if len(batch_index) == 1 else batch_index
        return as_float64_array(rows, size, f"row {row_label}, index")
    if isinstance(rows, _ndarray) and not rows.size:
        return np.empty(rows.shape)
    subarrays = [stack_rows(row, size, (*batch_index, i)) for i, row in enumerate(rows)]
    shapes = {subarray.shape for subarray in subarrays}
    if len(shapes) > 1:
        raise ValueError(f"weights is ragged: its subarrays have shapes {format_value(shapes)}")
    return np.array(subarrays)
