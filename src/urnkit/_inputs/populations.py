# cython: boundscheck=True
"""The `population` argument: validation, size, and lookup of the items at sampled indices."""

import operator
from collections import deque
from collections.abc import Mapping, MappingView
from typing import Any, Protocol, TypeVar

import numpy as np

from urnkit._core.arrays import IndexArray, IntView
from urnkit._core.errors import format_value
from urnkit._core.scratch import as_view
from urnkit._inputs.arrow_take import take_rows
from urnkit._inputs.interop import (
    ARROW,
    has_index,
    is_array_like,
    is_instance_by_name,
    to_numeric_array,
)
from urnkit._inputs.items import check_aligned, check_ordered
from urnkit._inputs.scalars import as_count
from urnkit._inputs.weights import MAX_INT64

T = TypeVar("T")
Scalar = TypeVar("Scalar", bound=np.generic)
_ndarray = np.ndarray


class ArrayLike(Protocol):
    """A pandas object, or any other object that NumPy can convert to an array."""

    def __array__(self) -> Any: ...


def is_common_type(population: Any) -> bool:
    """Whether the type of `population` allows skipping the slower checks."""
    population_type = type(population)
    return (
        population_type is list
        or population_type is int
        or population_type is _ndarray
        or population_type is tuple
    )


def is_integer_scalar(population: Any) -> bool:
    """Whether `population` is a NumPy integer or a 0-d tensor."""
    return getattr(population, "ndim", None) == 0 and hasattr(population, "__index__")


def is_opaque_array(population: Any) -> bool:
    """Whether `population` can be read only through an array protocol."""
    return not hasattr(population, "__getitem__") and is_array_like(population)


def is_mapping(population: Any) -> bool:
    return type(population) is dict or (
        not is_common_type(population) and isinstance(population, Mapping)
    )


def get_population_size(population: Any, weights: Any) -> int:
    if not is_common_type(population):
        check_ordered(population)
        check_aligned(population, weights)
        if hasattr(population, "drawable"):
            raise TypeError("population must not be an IndexUrn; call its sample() method instead")
        if isinstance(population, MappingView):
            raise TypeError(
                f"population must be indexable, not {type(population).__name__}; "
                "pass the mapping or list(view)"
            )
        if is_integer_scalar(population):
            population = operator.index(population)
        elif is_opaque_array(population) and not np.isscalar(population):
            population = to_numeric_array(population)
        elif not (hasattr(population, "__len__") and hasattr(population, "__getitem__")):
            raise TypeError(
                "population must be a sequence, an array, a mapping or an integer, "
                f"not {type(population).__name__}; for an iterator, use sample_stream"
            )
    if type(population) is int:
        size = as_count(population, "population")
    else:
        size = len(population) if type(population) is not range else get_range_length(population)
    if size > MAX_INT64:
        raise ValueError(f"population must have fewer than 2**63 items, not {format_value(size)}")
    return size


def get_range_length(values: range) -> int:
    return values.index(next(reversed(values))) + 1 if values else 0  # len() may overflow


def gather_list(population: Any, indices: IntView, k: int) -> list[Any]:
    items: list[Any] = [None] * k
    for i in range(k):
        items[i] = population[indices[i]]
    return items


def gather_items(population: Any, indices: IndexArray) -> Any:
    if type(population) is int:
        return indices
    # Use each library's own indexing: NumPy would round large integers in a column with nulls.
    if type(population) is not _ndarray:
        if is_integer_scalar(population):
            return indices
        if is_opaque_array(population):
            return to_numeric_array(population)[indices]
        if isinstance(population, deque) and len(indices) > 64:
            population = list(population)  # a deque lookup is O(n), in blocks of 64 items
        if not hasattr(population, "__array__"):
            return gather_list(population, as_view(indices), len(indices))
        if has_index(population):
            return population.iloc[indices]
        if is_instance_by_name(population, ARROW):
            return take_rows(population, indices)
    return population[indices]
