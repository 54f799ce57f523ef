"""Encode values in the types that strict JSON and `torch.load(weights_only=True)` both preserve.

None, booleans, strings, lists, finite floats and integers up to 2**53 in magnitude are unchanged.
Any other built-in value becomes a dict with one type tag as its key, such as {"tuple": [1, 2]}.
"""

import math
import operator
from base64 import b64decode, b64encode
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from urnkit._core.errors import format_value

MAX_EXACT_INTEGER = 2**53  # JSON parsers that use float64, such as JavaScript's, round larger ones


def encode_value(value: Any) -> Any:
    """Instances of other classes are returned unchanged, for the serializer to handle or reject."""
    value_type = type(value)
    if value_type is str or value_type is bool or value is None:
        return value
    if value_type is int:
        return value if abs(value) <= MAX_EXACT_INTEGER else {"int": hex(value)}
    if value_type is float:
        return value if math.isfinite(value) else {"float": repr(value)}
    if value_type is list:
        return value[:] if is_json_compatible_list(value) else list(map(encode_value, value))
    if value_type in (tuple, set, frozenset):
        return {value_type.__name__: list(map(encode_value, value))}
    if value_type is dict:
        return {"dict": [[encode_value(key), encode_value(entry)] for key, entry in value.items()]}
    if value_type is bytes:
        return {"bytes": b64encode(value).decode()}
    if value_type is Fraction:
        return {"fraction": encode_value([value.numerator, value.denominator])}
    if value_type is Decimal:
        return {"decimal": str(value)}
    if isinstance(value, np.generic) and value.dtype.kind in "biufSU":
        scalar = value.item()  # for np.longdouble, this is still a NumPy scalar
        return value if isinstance(scalar, np.generic) else encode_value(scalar)
    if isinstance(value, str | int | float | list | tuple | dict):
        raise TypeError(
            f"JSON would restore {format_value(value)} without its class, {value_type.__name__}; "
            "use items of built-in types, or pickle the container"
        )
    return value


def is_json_compatible_list(values: list[Any]) -> bool:
    """A fast path for long lists of only integers or only strings. Other lists give False."""
    value_types = set(map(type, values))
    if value_types == {int}:
        return bool(max(map(abs, values)) <= MAX_EXACT_INTEGER)
    return value_types <= {str}


def decode_value(data: Any) -> Any:
    """The inverse of `encode_value`. A tag can select only a function in `DECODERS`."""
    if isinstance(data, list):
        is_flat = set(map(type, data)) <= {str, int, float}
        return data[:] if is_flat else list(map(decode_value, data))
    if not isinstance(data, dict):
        return data
    [(tag, payload)] = data.items()
    expected_type, decoder = DECODERS[tag]
    if not isinstance(payload, expected_type):
        raise TypeError(
            f"the value of tag {tag!r} must be a {expected_type.__name__}, "
            f"got {format_value(payload)}"
        )
    return decoder(decode_value(payload))


def decode_fraction(pair: Any) -> Fraction:
    # Accept only integers: Fraction("1e999999999") would hang.
    numerator, denominator = map(operator.index, pair)
    return Fraction(numerator, denominator)


DECODERS: dict[str, tuple[type, Callable[[Any], Any]]] = {
    "int": (str, lambda text: int(text, 16)),
    "float": (str, float),
    "decimal": (str, Decimal),
    "bytes": (str, lambda text: b64decode(text, validate=True)),
    "fraction": (list, decode_fraction),
    "tuple": (list, tuple),
    "set": (list, set),
    "frozenset": (list, frozenset),
    "dict": (list, dict),
}
