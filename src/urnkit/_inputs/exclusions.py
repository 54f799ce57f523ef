"""The `exclude` argument of `sample_many`: index lists, a boolean matrix or a sparse matrix."""

from collections.abc import Iterable, Mapping, Set
from itertools import chain
from typing import Any

import numpy as np

from urnkit._core.arrays import IndexArray
from urnkit._core.errors import format_value
from urnkit._inputs.index_lists import IndexLists, MaskRows
from urnkit._inputs.indices import as_row, check_not_integer_mask, concatenate_rows
from urnkit._inputs.interop import is_array_like, is_sparse
from urnkit._inputs.sparse import canonicalize_csr, get_csr_arrays
from urnkit._inputs.weight_matrix import format_row_name
from urnkit._inputs.weights import as_array_or_list

Shape = tuple[int, ...]


def as_exclusions(exclude: Any, size: int, depth: int) -> tuple[Shape, IndexLists]:
    """Return the batch shape and the excluded indices of each row, all in range(size).

    If `exclude` is a nested list, its first `depth` levels are batch dimensions.
    """
    if is_sparse(exclude):
        check_column_count(exclude.shape[-1], size)
        starts, columns, values = get_csr_arrays(exclude)
        if not IndexLists(starts, columns, size).is_canonical():
            starts, columns, values = canonicalize_csr(starts, columns, values, size)
        if not values.all():  # a stored zero excludes nothing
            nonzero_offsets = np.flatnonzero(values)
            starts = nonzero_offsets.searchsorted(starts).astype(np.int64)
            columns = columns[nonzero_offsets]
        return get_batch_shape(exclude.shape), IndexLists(starts, columns, size)

    exclude = as_sequence(exclude)
    if isinstance(exclude, np.ndarray) and exclude.dtype == bool:
        shape = get_batch_shape(exclude.shape)
        check_column_count(exclude.shape[-1], size)
        return shape, MaskRows(exclude)
    if isinstance(exclude, np.ndarray) and exclude.dtype.kind in "iu":
        shape, flat_values = get_batch_shape(exclude.shape), exclude.reshape(-1)
        lengths = np.full(int(np.prod(shape)), exclude.shape[-1])
    else:
        shape, rows = collect_rows(exclude, depth)
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        flat_values = concatenate_rows(rows, int(lengths.sum()), shape, "exclude")
    if flat_values.dtype == bool:
        for length in set(lengths.tolist()):
            check_column_count(length, size)
        return shape, MaskRows(flat_values.reshape(*shape, size))
    starts = np.concatenate([[0], lengths.cumsum()], dtype=np.int64)
    check_indices(flat_values, starts, shape, size)
    return shape, IndexLists(starts, flat_values, size)


def as_sequence(exclude: Any) -> Any:
    if type(exclude) is list:
        return exclude
    if isinstance(exclude, np.ma.MaskedArray) and np.ma.is_masked(exclude):
        raise ValueError("exclude must not contain masked values")
    if isinstance(exclude, Mapping | Set | str) or not (
        isinstance(exclude, Iterable) or is_array_like(exclude)
    ):
        raise make_exclude_type_error(format_value(exclude))
    exclude = as_array_or_list(exclude, -1)
    if getattr(exclude, "ndim", 1) == 0:
        raise make_exclude_type_error(format_value(exclude[()]))
    return exclude


def make_exclude_type_error(description: str) -> TypeError:
    return TypeError(
        "exclude must be a list of indices for each row, a boolean matrix or a sparse matrix, "
        f"not {description}"
    )


def get_batch_shape(shape: Shape) -> Shape:
    if len(shape) < 2:
        raise make_exclude_type_error(
            "a single row; pass [row] * row_count to apply it to every row"
        )
    return shape[:-1]


def check_column_count(column_count: int, size: int) -> None:
    if column_count != size:
        raise ValueError(f"expected {size} columns in exclude, one per item, got {column_count}")


def collect_rows(exclude: Any, depth: int) -> tuple[Shape, list[Any]]:
    """Return the shape of the first `depth` levels of nested lists, and a flat list of rows."""
    shape, rows = [len(exclude)], list(exclude)
    for _ in range(depth - 1):
        sublists = [as_sequence(sublist) for sublist in rows]
        if len(set(map(len, sublists))) > 1:
            lengths = sorted(set(map(len, sublists)))
            raise ValueError(
                f"exclude is ragged: its sublists have lengths {format_value(lengths)}"
            )
        shape.append(len(sublists[0]) if sublists else 0)
        rows = list(chain.from_iterable(sublists))
    return tuple(shape), [as_batch_row(row) for row in rows]


def as_batch_row(values: Any) -> Any:
    row = as_row(values)
    if row is None:
        raise make_exclude_type_error(format_value(values))
    return row


def check_indices(flat_values: Any, starts: IndexArray, shape: Shape, size: int) -> None:
    if not len(flat_values):
        return
    max_index = int(flat_values.max())
    if int(flat_values.min()) < 0 or max_index >= size:
        offset = int(np.argmax((flat_values < 0) | (flat_values >= size)))
        row_name = format_row_name(int(starts.searchsorted(offset, "right")) - 1, shape)
        raise ValueError(
            f"{row_name} of exclude has {format_value(flat_values[offset])}; "
            f"indices must be from 0 to {size - 1}"
        )
    if max_index <= 1 and (np.diff(starts) == size).all():
        check_not_integer_mask(flat_values, size)
