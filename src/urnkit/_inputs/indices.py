# cython: boundscheck=True
"""The parser for collections of indices or items: every `exclude`, and the keys of an `IndexUrn`.

`as_row` normalizes the container. `concatenate_rows` decides between indices and a boolean mask.
"""

import operator
from collections.abc import Iterable, Mapping, Set
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from urnkit._core.errors import format_value
from urnkit._inputs.index_lists import concatenate_int_lists
from urnkit._inputs.interop import has_columns, is_array_like, to_numeric_array, to_python_scalars
from urnkit._inputs.items import as_item, as_item_list
from urnkit._inputs.weight_matrix import format_row_name
from urnkit._inputs.weights import check_allocatable, has_rows

_ndarray, _bool, _integer = np.ndarray, np.bool_, np.integer


def as_row(values: Any) -> Any:
    """Return a collection as a list, or as an integer or boolean array. Otherwise return None."""
    if type(values) is list:
        return values
    if type(values) is set or type(values) is tuple:
        return list(values)
    if isinstance(values, (str, bytes)) or getattr(values, "ndim", 1) == 0 or has_columns(values):
        return None
    if type(values) is _ndarray or is_array_like(values):
        array = values if type(values) is _ndarray else to_numeric_array(values)
        if type(array) is _ndarray and array.dtype.kind in "iub":
            return array
        # Other dtypes are read from `values`, since NumPy may change the type of an item.
        values = to_python_scalars(values)
    if not isinstance(values, (Set, Mapping)):
        if not isinstance(values, Iterable):
            return None
        check_allocatable(values, -1)
    return list(values)


def as_excluded_row(exclude: Any) -> Any:
    """Apply `as_row` to the `exclude` argument of an urn."""
    row = as_row(exclude)
    if row is not None:
        return row
    if has_columns(exclude):
        raise TypeError("exclude must not be a data frame; pass one of its columns")
    raise TypeError(
        f"exclude must be a collection of items, got {format_value(exclude)}; "
        f"to exclude one item, pass [{format_value(exclude)}]"
    )


def as_indices(row: Any, name: str) -> Any:
    """Convert a result of `as_row` to a list of ints, or to an array as `concatenate_rows` does."""
    if type(row) is not list or is_int_list(row):
        return row
    return (
        stack_index_rows(row, name)
        if has_rows(row)
        else concatenate_rows([row], len(row), (), name)
    )


def stack_index_rows(rows: list[Any], name: str) -> Any:
    sublists = [as_row(row) for row in rows]
    if any(sublist is None or len(sublist) != len(sublists[0]) for sublist in sublists):
        raise ValueError(f"{name} is ragged: got {format_value(rows)}")
    return np.array([as_indices(sublist, name) for sublist in sublists])


def is_int_list(values: list[Any]) -> bool:
    for value in values:  # noqa: SIM110 (a generator is slow when compiled)
        if type(value) is not int:
            return False
    return True


def concatenate_rows(rows: list[Any], count: int, shape: tuple[int, ...], name: str) -> Any:
    """Concatenate `count` values into an integer array, or a boolean array if all are boolean.

    The dtype is object if an index overflows int64. `shape` and `name` identify a row in errors.
    """
    concatenated = concatenate_int_lists(rows, count)
    if concatenated is not None:
        return concatenated
    nonempty_rows = [row for row in rows if len(row)]
    dtype_kinds = {row.dtype.kind if getattr(row, "ndim", 0) == 1 else "" for row in nonempty_rows}
    if dtype_kinds in ({"i"}, {"u"}, {"b"}):
        return np.concatenate(nonempty_rows)
    if nonempty_rows and all(map(is_boolean, chain.from_iterable(nonempty_rows))):
        return np.fromiter(map(as_item, chain.from_iterable(nonempty_rows)), bool, count)
    indices = [as_index(value, i, shape, name) for i, row in enumerate(rows) for value in row]
    concatenated = concatenate_int_lists([indices], count)
    return np.array(indices, object) if concatenated is None else concatenated


def is_boolean(value: Any) -> bool:
    if type(value) is int or type(value) is str:
        return False
    value = as_item(value)
    return type(value) is bool or type(value) is _bool


def as_index(value: Any, row: int, shape: tuple[int, ...], name: str) -> int:
    if isinstance(value, _integer) or (getattr(value, "ndim", 0) == 0 and not is_boolean(value)):
        try:
            return operator.index(value)
        except TypeError:
            pass
    location = f"{format_row_name(row, shape)} of {name}" if shape else name
    raise TypeError(f"{location} has {format_value(value)}, which is not an index")


def check_not_integer_mask(values: Any, size: int) -> None:
    """Reject consecutive rows of `size` zeros and ones that have duplicates: they resemble a mask.

    Without duplicates, `size` is 1 or 2, and the rows are indices that exclude every item.
    """
    if type(values) is list:
        values = as_item_list(values)
        if not all(isinstance(value, Real) for value in values):
            return
    if size < 2:
        return
    rows = np.reshape(values, (-1, size))
    if ((rows == 0) | (rows == 1)).all() and (size > 2 or not np.diff(rows).all()):
        raise TypeError(
            "exclude is ambiguous: it could be the values to exclude or a mask of 0 and 1; "
            "pass the values as a set, or the mask with dtype bool (for an Urn, items[mask == 1])"
        )
