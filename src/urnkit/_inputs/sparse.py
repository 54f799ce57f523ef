"""Validation of SciPy sparse matrices and conversion to CSR arrays.

SciPy's format conversions do not validate their input, and can crash on a malformed matrix.
"""

import copy
import math
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_matrix  # type: ignore[import-untyped]

from urnkit._core.arrays import IndexArray


def get_csr_arrays(matrix: Any) -> tuple[IndexArray, Any, Any]:
    """Return (row starts, column indices, values). The last two are not copied from a CSR matrix.

    Column indices may be out of range, unsorted or duplicated; see `canonicalize_csr`.
    """
    if matrix.format != "csr" or matrix.ndim != 2:
        check_structure(matrix)
        matrix = copy.copy(matrix)  # shallow: the shared arrays are not modified
        if matrix.ndim != 2:
            matrix = matrix.tocoo().reshape((math.prod(matrix.shape[:-1]), matrix.shape[-1]))
        if matrix.format == "coo":  # both `tocsr` and the matrix's `astype` sum duplicates
            matrix.data = promote_for_summation(matrix.data)
        matrix = matrix.tocsr()
    starts = copy_validated_indptr(matrix, matrix.shape[0])
    return starts, matrix.indices[: starts[-1]], matrix.data[: starts[-1]]


def canonicalize_csr(
    starts: IndexArray, columns: Any, values: Any, bound: int
) -> tuple[IndexArray, Any, Any]:
    """Return copies of the CSR arrays with each row's columns sorted and duplicates summed."""
    columns = columns.copy()
    check_range(columns, bound)
    matrix = csr_matrix(
        (promote_for_summation(values), columns, starts.copy()), (len(starts) - 1, bound)
    )
    matrix.sum_duplicates()
    return matrix.indptr.astype(np.int64), matrix.indices, matrix.data


def promote_for_summation(values: Any) -> Any:
    """Copy `values` to a dtype whose sums cannot wrap around. Booleans stay, and sum as OR."""
    return values.astype(bool if values.dtype == bool else np.result_type(values, np.float64))


def check_structure(matrix: Any) -> None:
    """Raise ValueError for a matrix that SciPy could not convert safely."""
    shape, sparse_format = matrix.shape, matrix.format
    if sparse_format == "csr":
        check_compressed(matrix, 1, *shape)
    elif sparse_format == "csc":
        check_compressed(matrix, shape[1], shape[0])
    elif sparse_format == "bsr":
        block_height, block_width = matrix.blocksize
        is_divisible = not (shape[0] % block_height or shape[1] % block_width)
        check_invariant(is_divisible, f"blocksize {matrix.blocksize} does not divide shape {shape}")
        check_compressed(matrix, shape[0] // block_height, shape[1] // block_width)
    elif sparse_format == "coo":
        for indices, bound in zip(matrix.coords, shape, strict=True):
            check_invariant(indices.shape == matrix.data.shape, "coords and data differ in length")
            check_range(indices, bound)
    elif sparse_format == "lil":
        lengths = [len(row) for row in matrix.rows]
        lengths_match = len(lengths) == shape[0] and lengths == [len(row) for row in matrix.data]
        check_invariant(
            lengths_match, "the lengths of rows and data do not match each other or the shape"
        )
    elif sparse_format == "dia":
        check_invariant(
            len(matrix.offsets) == len(matrix.data), "offsets and data differ in length"
        )
        check_invariant(
            len(set(matrix.offsets.tolist())) == len(matrix.offsets), "offsets has duplicates"
        )


def check_compressed(matrix: Any, major_size: int, bound: int) -> None:
    check_range(matrix.indices[: copy_validated_indptr(matrix, major_size)[-1]], bound)


def copy_validated_indptr(matrix: Any, major_size: int) -> IndexArray:
    """Return a copy of `indptr`, for a CSR, CSC or BSR matrix with `major_size` rows or columns."""
    for array in (matrix.indptr, matrix.indices):
        is_integer_vector = array.ndim == 1 and array.dtype.kind == "i"
        check_invariant(is_integer_vector, "indptr and indices must be 1-D signed integer arrays")
    starts: IndexArray = matrix.indptr.astype(np.int64)
    check_invariant(
        starts.shape == (major_size + 1,), f"indptr has length {len(starts)}, not {major_size + 1}"
    )
    is_monotonic = starts[0] == 0 and (starts[:-1] <= starts[1:]).all()
    check_invariant(is_monotonic, "indptr must start at 0 and be non-decreasing")
    stored_count = min(len(matrix.indices), len(matrix.data))
    check_invariant(
        starts[-1] <= stored_count, f"indptr[-1] exceeds the {stored_count} stored values"
    )
    expected_ndim = 3 if matrix.format == "bsr" else 1
    check_invariant(matrix.data.ndim == expected_ndim, f"data.ndim must be {expected_ndim}")
    return starts


def check_range(indices: Any, bound: int) -> None:
    is_in_range = not len(indices) or 0 <= indices.min() <= int(indices.max()) < bound
    check_invariant(is_in_range, f"an index is outside range({bound})")


def check_invariant(condition: object, reason: str) -> None:
    if not condition:
        raise ValueError(f"the sparse matrix is malformed: {reason}")
