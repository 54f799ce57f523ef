"""`ExhaustedError`, factories for common exceptions, and value formatting for error messages.

A message identifies a value by `label_prefix` and `label`: "index 3", "item 'ann'", "row 7".
"""

import reprlib
from decimal import Decimal

import numpy as np

_truncating_repr = reprlib.Repr()
_truncating_repr.maxstring = _truncating_repr.maxother = 80


class ExhaustedError(ValueError, IndexError):
    """Raised when the sample size exceeds the number of items that can be drawn.

    It is a subclass of both ``ValueError``, which ``random.sample`` raises for a sample that is too
    large, and ``IndexError``, which ``random.choice`` raises for an empty sequence. An item of
    weight 0 cannot be drawn. A sample of size 0 never raises this error.

    Examples
    --------
    >>> from urnkit import ExhaustedError, sample
    >>> try:
    ...     sample("abc", 3, [1, 0, 2])
    ... except ExhaustedError as error:
    ...     print(error)
    cannot draw 3: only 2 can be drawn
    """

    __module__ = "urnkit"


def format_value(value: object) -> str:
    """Return a `repr` of bounded length, with NumPy scalars shown as Python scalars."""
    if isinstance(value, int) and value.bit_length() > 128:
        return f"{Decimal(value):.3e}"  # repr raises above sys.get_int_max_str_digits()
    return _truncating_repr.repr(value.item() if isinstance(value, np.number | np.str_) else value)


def make_exhausted_error(
    sample_size: int, drawable_count: int, context: str = ""
) -> ExhaustedError:
    """`context` follows the sample size in the message, for example " from row 3"."""
    requested = format_value(sample_size) if sample_size > 10**30 else sample_size
    return ExhaustedError(f"cannot draw {requested}{context}: only {drawable_count} can be drawn")


def make_invalid_weight_error(weight: float, label_prefix: str, label: object) -> ValueError:
    return ValueError(
        f"the weight of {label_prefix} {format_value(label)} is {weight}; "
        "weights must be finite and non-negative"
    )


def make_total_overflow_error() -> ValueError:
    return ValueError("the sum of the weights overflows float64; scale the weights down")


def make_concurrent_change_error() -> RuntimeError:
    return RuntimeError("the weights changed while they were being read")
