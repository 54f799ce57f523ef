"""Conversion and validation of scalar arguments: counts, real numbers and weights.

`label_prefix` and `label` identify the value in error messages, as in "index 3" or "item 'ann'".
"""

import math
import operator
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from urnkit._core.errors import format_value, make_invalid_weight_error
from urnkit._inputs.interop import (
    ARROW_SCALAR,
    is_array_like,
    is_instance_by_name,
    to_numeric_array,
)

Count: TypeAlias = int | np.integer[Any]

INFINITY = math.inf
# Unlike longdouble, these convert to float without overflow or underflow.
NUMPY_NUMBER_TYPES = {np.dtype(code).type for code in "?efd" + np.typecodes["AllInteger"]}


def as_count(value: Any, name: str) -> int:
    """Return `value` as a non-negative int. `name` is the parameter name for error messages."""
    if type(value) is not int:
        try:
            value = operator.index(value)
        except TypeError:
            raise TypeError(f"{name} must be an integer, not {format_value(value)}") from None
    if value < 0:
        raise ValueError(f"{name} must be non-negative, not {format_value(value)}")
    count: int = value
    return count


def is_native_number(value: Any) -> bool:
    """Whether `value` is a small int or a NumPy number, which `float` converts safely."""
    if type(value) is int:
        return -(2**62) < value < 2**62
    return type(value) in NUMPY_NUMBER_TYPES


def as_real(value: Any, quantity: str, label_prefix: str, label: object) -> Any:
    """Return `value` unrounded if it is real. float() also accepts strings and NumPy complex."""
    if getattr(value, "ndim", None) == 0 and is_array_like(value):
        value = to_numeric_array(value)[()]
    elif is_instance_by_name(value, ARROW_SCALAR):
        value = value.as_py()
    if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
        raise ValueError(f"the {quantity} of {label_prefix} {format_value(label)} is masked")
    if not isinstance(value, Real | Decimal | np.bool_) or isinstance(value, np.timedelta64):
        raise TypeError(
            f"the {quantity} of {label_prefix} {format_value(label)} is {format_value(value)}, "
            "not a number"
        )
    return value


def as_float(value: Any, label_prefix: str, label: object) -> float:
    """Convert a weight to float. Raise ValueError if it overflows or underflows to zero."""
    if not isinstance(value, (int, float)):
        value = as_real(value, "weight", label_prefix, label)
    try:
        number = float(value)
    except (OverflowError, ValueError):
        pass
    else:
        if 0 < abs(number) < INFINITY or number != number or number == value:
            return number
    raise ValueError(
        f"the weight of {label_prefix} {format_value(label)} is {format_value(value)}, "
        "which is not representable as float64"
    )


def as_weight(value: Any, label_prefix: str, label: object) -> float:
    """Return `value` as a finite, non-negative float."""
    if type(value) is float or is_native_number(value):
        weight = float(value)
    else:
        weight = as_float(value, label_prefix, label)
    if not 0 <= weight < INFINITY:
        raise make_invalid_weight_error(weight, label_prefix, label)
    return weight + 0.0  # -0.0 becomes 0.0
