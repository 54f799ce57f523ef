"""A zero-copy view of float64 or float32 weights or log-weights."""

import math
from typing import Any

import numpy as np

from urnkit._core.arrays import FloatView
from urnkit._core.errors import format_value, make_invalid_weight_error, make_total_overflow_error
from urnkit._core.scratch import as_view
from urnkit._inputs.interop import is_extension_number
from urnkit._inputs.weights import Labels, as_array_or_list, as_float64_array, check_length

INFINITY = math.inf
FLOAT32, FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_ndarray = np.ndarray


class WeightVector:
    """A 1-D array of unvalidated values, possibly the user's. See `as_weight_vector`."""

    float32_values: FloatView  # set only if is_float32
    float64_values: FloatView  # set only if not is_float32
    is_float32: bool
    is_log: bool

    def get_value(self, index: int) -> float:
        return self.float32_values[index] if self.is_float32 else self.float64_values[index]

    def read(self, start: int, stop: int, out: FloatView) -> None:
        """Copy the values in [start, stop) to the beginning of `out`, as float64."""
        if self.is_float32:
            copy_as_float64(self.float32_values, start, stop, out)
        else:
            copy_as_float64(self.float64_values, start, stop, out)

    def count_drawable(self, start: int, stop: int, label_prefix: str, labels: Labels) -> int:
        """Count the positive weights in [start, stop), raising for the first invalid value."""
        zero_weight = -INFINITY if self.is_log else 0.0
        count, total = 0, 0.0
        for i in range(stop - start):
            value = self.get_value(start + i)
            if not zero_weight <= value < INFINITY:
                raise make_invalid_value_error(
                    value, self.is_log, label_prefix, i if labels is None else labels[i]
                )
            count += value > zero_weight
            total += value
        if not (self.is_log or total < INFINITY):
            raise make_total_overflow_error()
        return count


def copy_as_float64(values: FloatView, start: int, stop: int, out: FloatView) -> None:
    for i in range(stop - start):
        out[i] = values[start + i]


def make_invalid_value_error(
    value: float, is_log: bool, label_prefix: str, label: object
) -> ValueError:
    if not is_log:
        return make_invalid_weight_error(value, label_prefix, label)
    return ValueError(
        f"the log-weight of {label_prefix} {format_value(label)} is {value}; "
        "log-weights must be finite or -inf"
    )


def wrap_float64_view(float64_values: FloatView, is_log: bool) -> WeightVector:
    weight_vector = WeightVector.__new__(WeightVector)
    weight_vector.float64_values, weight_vector.is_float32, weight_vector.is_log = (
        float64_values,
        False,
        is_log,
    )
    return weight_vector


def as_weight_vector(
    values: Any, size: int, is_log: bool, label_prefix: str, labels: Labels
) -> WeightVector:
    """Like `as_float64_array`, but floats of up to 32 bits are not copied to float64."""
    if type(values) is not _ndarray and type(values) is not list:
        values = as_array_or_list(values, size)
    if type(values) is _ndarray:
        dtype = values.dtype
        if dtype is FLOAT32 or (
            dtype is not FLOAT64 and (dtype.char in "ef" or is_extension_number(dtype))
        ):
            check_length(values, size, "weights")
            flags = values.flags
            if not (dtype is FLOAT32 and flags.c_contiguous and flags.aligned):
                values = np.require(values, FLOAT32, ["C", "A"])
            weight_vector = WeightVector.__new__(WeightVector)
            weight_vector.float32_values, weight_vector.is_float32, weight_vector.is_log = (
                as_view(values),
                True,
                is_log,
            )
            return weight_vector
    return wrap_float64_view(as_view(as_float64_array(values, size, label_prefix, labels)), is_log)
