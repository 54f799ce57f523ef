"""Reading and validation of weight and key columns, for any backend.

Error messages identify row i as `label_prefix` followed by `row_labels[i]`, as in "row 5".
"""

from collections.abc import Hashable
from decimal import Decimal
from typing import Any
lazy from uuid import UUID

import numpy as np

from urnkit._core.arrays import FloatArray
from urnkit._core.errors import format_value
from urnkit._inputs.interop import is_instance_by_name
from urnkit._inputs.items import check_aligned
from urnkit._inputs.weights import as_float64_array, as_weights
from urnkit._tables.backends.protocol import Column, Frame, FrameBackend, StringBuffers
from urnkit._tables.grouped_top_k import WordArray
from urnkit._tables.key_hash import UUID_SIZE, format_uuids
from urnkit._tables.request import COMPUTED_WEIGHTS, PANDAS_EXPRESSION_TYPE, is_column_name
from urnkit._tables.sources import format_frame_type


def read_weights(
    backend: FrameBackend, frame: Frame, weights: Any, label_prefix: str, row_labels: Any
) -> FloatArray:
    """Convert a column name, array or expression to float64, without checking the values' range."""
    if is_instance_by_name(weights, "polars.Expr"):
        if not is_instance_by_name(frame, "polars.DataFrame"):
            raise make_expression_error("Polars", frame)
        frame, weights = frame.with_columns(weights.alias(COMPUTED_WEIGHTS)), COMPUTED_WEIGHTS
    if is_instance_by_name(weights, PANDAS_EXPRESSION_TYPE):
        if not is_instance_by_name(frame, "pandas.DataFrame"):
            raise make_expression_error("pandas", frame)
        column = frame.assign(**{COMPUTED_WEIGHTS: weights})[COMPUTED_WEIGHTS].array
        return convert_weight_column(backend, column, COMPUTED_WEIGHTS, label_prefix, row_labels)
    if is_column_name(weights):
        column = backend.get_column(frame, weights)
        return convert_weight_column(backend, column, weights, label_prefix, row_labels)
    check_aligned(frame, weights)
    return as_float64_array(weights, len(frame), label_prefix, row_labels)


def make_expression_error(library_name: str, frame: Frame) -> TypeError:
    return TypeError(
        f"weights is a {library_name} expression, which requires a {library_name} frame, "
        f"got {format_frame_type(frame)}"
    )


def read_validated_weights(backend: FrameBackend, frame: Frame, weights: Any) -> FloatArray:
    row_labels = backend.get_row_labels(frame)
    weight_array = read_weights(backend, frame, weights, "row", row_labels)
    return as_weights(weight_array, -1, "row", row_labels)


def convert_weight_column(
    backend: FrameBackend, column: Column, name: Hashable, label_prefix: str, row_labels: Any
) -> FloatArray:
    """Convert a column, or a block of one, to float64, without checking the values' range."""
    check_no_nulls(backend, column, "weight", name, label_prefix, row_labels)
    return as_float64_array(backend.as_numeric_array(column), len(column), label_prefix, row_labels)


def check_no_nulls(
    backend: FrameBackend,
    column: Column,
    quantity: str,
    name: Hashable,
    label_prefix: str,
    row_labels: Any,
) -> None:
    row_index = backend.find_first_null(column)
    if row_index is not None:
        suffix = "" if name == COMPUTED_WEIGHTS else f", in column {format_value(name)}"
        label = format_value(row_labels[row_index])
        raise ValueError(f"the {quantity} of {label_prefix} {label} is null{suffix}")


def read_keys(
    backend: FrameBackend, column: Column, name: Hashable, label_prefix: str, row_labels: Any
) -> WordArray | StringBuffers:
    """Return a column of keys as strings, or as integers modulo 2**64."""
    check_no_nulls(backend, column, "key", name, label_prefix, row_labels)
    keys = backend.extract_keys(column)
    if keys is None:
        key_objects = backend.take_values(column, np.arange(len(column)))
        keys = convert_object_keys(key_objects, label_prefix, row_labels)
    if isinstance(keys, tuple):
        return keys
    return np.require(keys, np.int64, ["C", "A"]).view(np.uint64)


def convert_object_keys(
    keys: list[Any], label_prefix: str, row_labels: Any
) -> WordArray | StringBuffers:
    """Convert Python objects, which must be all strings, UUIDs or integers, to arrays to hash."""
    if all(isinstance(key, str) for key in keys):
        encoded_keys = [key.encode("utf-8", "surrogatepass") for key in keys]
        offsets = np.cumsum([0, *map(len, encoded_keys)], dtype=np.int64)
        return np.frombuffer(b"".join(encoded_keys), np.uint8), offsets
    if isinstance(keys[0], bytes | UUID):
        # Polars reads a UUID column as binary.
        binary_keys = [key.bytes if isinstance(key, UUID) else key for key in keys]
        if all(isinstance(key, bytes) and len(key) == UUID_SIZE for key in binary_keys):
            return format_uuids(b"".join(binary_keys))
    for key, label in zip(keys, row_labels, strict=True):
        # SQL engines return integer types such as NUMBER(38) as decimals.
        is_integer_decimal = isinstance(key, Decimal) and key.as_tuple().exponent == 0
        if isinstance(key, bool) or not (is_integer_decimal or isinstance(key, int | np.integer)):
            raise TypeError(
                f"the key of {label_prefix} {format_value(label)} is {format_value(key)}; "
                "keys must be all integers, all strings or all UUIDs"
            )
        if not -(2**63) <= key < 2**64:
            raise ValueError(
                f"the key of {label_prefix} {format_value(label)} is {format_value(key)}, "
                "which does not fit in 64 bits; convert the keys to strings"
            )
    return np.array([int(key) % 2**64 for key in keys], np.uint64)
