"""Conversion of weight sequences to float64 arrays, and validation of their values.

An error identifies element i by `label_prefix` and `labels[i]`, or by i if `labels` is None:
"index 3", "item 'ann'", "row 7". A `size` of -1 accepts any length.
"""

import math
import operator
from collections.abc import Iterable, Mapping, Sequence, Set, Sized
from itertools import islice
from typing import Any, SupportsFloat, TypeAlias

import numpy as np

from urnkit._core.arrays import FloatArray, FloatView
from urnkit._core.errors import (
    format_value,
    make_concurrent_change_error,
    make_invalid_weight_error,
    make_total_overflow_error,
)
from urnkit._core.scratch import as_view
from urnkit._core.signal_polling import poll_signals
from urnkit._inputs.interop import is_array_like, is_extension_number, to_numeric_array
from urnkit._inputs.scalars import as_float, is_native_number

Weights: TypeAlias = Iterable[SupportsFloat]
Labels: TypeAlias = Sequence[Any] | np.ndarray[Any, Any] | None

INFINITY = math.inf
MAX_INT64 = 2**63 - 1
FLOAT64 = np.dtype(np.float64)
CONTIGUOUS_ALIGNED = 0x101  # NPY_ARRAY_C_CONTIGUOUS | NPY_ARRAY_ALIGNED
MATRIX_HINT = "; to draw one sample from each row of a matrix, use sample_many"
_ndarray = np.ndarray
_ascontiguousarray = np.ascontiguousarray


def as_float64_array(
    values: Any, size: int = -1, label_prefix: str = "index", labels: Labels = None
) -> FloatArray:
    """Return `values` as a contiguous float64 array, without copying if possible.

    This validates the length and the element types. `check_weights` validates the values.
    """
    if type(values) is not _ndarray and type(values) is not list:
        values = as_array_or_list(values, size)
    check_length(values, size, "weights")
    if type(values) is list:
        return convert_list(values, label_prefix, labels)
    floats: FloatArray = values
    if floats.dtype is FLOAT64 and floats.flags.num & CONTIGUOUS_ALIGNED == CONTIGUOUS_ALIGNED:
        return floats
    if is_float64_castable(floats):
        floats = _ascontiguousarray(floats, FLOAT64)
        return floats if floats.flags.aligned else floats.copy()
    return convert_list(list(values), label_prefix, labels)


def check_length(values: Any, size: int, name: str) -> None:
    if type(values) is not list and getattr(values, "ndim", 1) != 1:
        hint = format_matrix_hint(values, name)
        raise ValueError(f"{name} must have one dimension, got shape {values.shape}{hint}")
    if size >= 0 and len(values) != size:
        # `as_array_or_list` stops after size + 1 values, so a greater length may be inexact.
        actual = f"more than {size}" if len(values) > size else len(values)
        hint = format_matrix_hint(values, name)
        raise ValueError(f"expected {size} {name}, one per item, got {actual}{hint}")
    poll_signals(len(values))  # accounts for the caller's pass over the values


def format_matrix_hint(values: Any, name: str) -> str:
    is_matrix = name == "weights" and isinstance(values, (list, _ndarray)) and has_rows(values)
    return MATRIX_HINT if is_matrix else ""


def has_rows(values: Any) -> bool:
    """Whether an array has several dimensions, or a list starts with a sequence or an array."""
    if isinstance(values, _ndarray) and (values.ndim != 1 or values.dtype.kind != "O"):
        return bool(values.ndim > 1)
    first_value = values[0] if len(values) else None
    if type(first_value) is float or isinstance(first_value, (str, bytes)):
        return False
    if not (isinstance(first_value, Sized) or is_array_like(first_value)):
        return False
    return bool(getattr(first_value, "ndim", 1) > 0)


def check_number_sequence(values: object) -> None:
    if hasattr(values, "drawable") and not isinstance(values, Mapping):
        raise TypeError("an IndexUrn iterates over its indices; pass urn[:] for its weights")
    if isinstance(values, (Mapping, Set, str)) or not isinstance(values, Iterable):
        raise TypeError(f"expected a sequence of numbers, not {type(values).__name__}")


def is_float64_castable(array: Any) -> bool:
    """Whether NumPy's cast to float64 is safe for every value of this array's dtype."""
    return type(array) is _ndarray and (
        (array.dtype.kind in "fiub" and array.itemsize <= 8) or is_extension_number(array.dtype)
    )


def as_array_or_list(values: Any, size: int) -> Any:
    """Materialize `values`. An iterable may be infinite, so read at most `size` + 1 elements."""
    if is_array_like(values):
        return to_numeric_array(values)
    if size >= 0 and hasattr(values, "_to_array"):  # an Arithmetic
        return values._to_array(size)
    check_number_sequence(values)
    if type(values) is not tuple and type(values) is not list:
        check_allocatable(values, size)
    return list(islice(values, size + 1 if size >= 0 else None))


def check_allocatable(values: Any, size: int) -> None:
    """Fail early with a trial allocation: a list could grow for minutes before MemoryError."""
    try:
        count = operator.length_hint(values, max(size, 0))
    except OverflowError:
        count = MAX_INT64
    if size >= 0:
        count = min(count, size)
    try:
        np.empty(count)
    except (MemoryError, ValueError):
        raise MemoryError(f"not enough memory for an array of {count} numbers") from None


def convert_list(values: list[Any], label_prefix: str, labels: Labels) -> FloatArray:
    array = np.empty(len(values))
    read_list(values, as_view(array), len(array), label_prefix, labels)
    return array


def read_weights(values: Any, out: FloatView, size: int, label_prefix: str, labels: Labels) -> None:
    """Like `as_float64_array`, but write to `out[:size]`. A list needs no temporary array."""
    if type(values) is list:
        check_length(values, size, "weights")
        read_list(values, out, size, label_prefix, labels)
    else:
        floats: FloatView = as_view(as_float64_array(values, size, label_prefix, labels))
        out[:size] = floats


def read_list(
    values: list[Any], out: FloatView, size: int, label_prefix: str, labels: Labels
) -> None:
    index = 0
    for value in values:
        if index == size:
            break
        if type(value) is float:
            out[index] = value
        elif is_native_number(value):
            out[index] = float(value)
        elif not index and labels is None and has_rows(values):
            raise TypeError(
                f"the weight of {label_prefix} 0 is {format_value(value)}, "
                f"not a number{MATRIX_HINT}"
            )
        else:
            out[index] = as_float(value, label_prefix, index if labels is None else labels[index])
        index += 1
    if index != size or len(values) != size:
        raise make_concurrent_change_error()


def sum_or_inf(weights: FloatView, start: int, stop: int) -> float:
    """Return the sum of `weights[start:stop]`, or inf or NaN if any weight is invalid."""
    # Independent accumulators allow instruction-level parallelism.
    sum0 = sum1 = sum2 = sum3 = min0 = min1 = 0.0
    while start + 4 <= stop:
        sum0 += weights[start]
        sum1 += weights[start + 1]
        sum2 += weights[start + 2]
        sum3 += weights[start + 3]
        min0 = min(min(weights[start], weights[start + 1]), min0)
        min1 = min(min(weights[start + 2], weights[start + 3]), min1)
        start += 4
    while start < stop:
        sum0 += weights[start]
        min0 = min(weights[start], min0)
        start += 1
    return INFINITY if min0 < 0 or min1 < 0 else (sum0 + sum1) + (sum2 + sum3)


def check_each_weight(weights: FloatView, label_prefix: str, labels: Labels) -> float:
    """Raise for the first invalid weight. Return the approximate total, which may be inf."""
    total = sum_or_inf(weights, 0, len(weights))
    if not total < INFINITY:
        for i in range(len(weights)):
            if not 0 <= weights[i] < INFINITY:
                raise make_invalid_weight_error(
                    weights[i], label_prefix, i if labels is None else labels[i]
                )
    return total


def check_weights(weights: FloatView, label_prefix: str = "index", labels: Labels = None) -> float:
    """Raise if a weight is invalid or the total overflows. Return the approximate total."""
    total = check_each_weight(weights, label_prefix, labels)
    if not total < INFINITY:
        raise make_total_overflow_error()
    return total


def as_weights(
    values: Any, size: int = -1, label_prefix: str = "index", labels: Labels = None
) -> FloatArray:
    """Return fully validated weights as a float64 array, without copying if possible."""
    weights = as_float64_array(values, size, label_prefix, labels)
    check_weights(as_view(weights), label_prefix, labels)
    return weights
