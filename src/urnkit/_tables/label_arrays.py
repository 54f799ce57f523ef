"""Grouping by labels that the caller passes as an array, instead of naming a column of a frame."""

from collections.abc import Collection, Mapping, Set
from itertools import combinations
from typing import Any

import numpy as np
lazy import pyarrow as pa  # type: ignore[import-untyped]

from urnkit._core.errors import format_value
from urnkit._inputs.interop import (
    ARROW_COLUMN,
    has_index,
    is_array_like,
    is_instance_by_name,
    to_numeric_array,
)
from urnkit._tables.backends import numpy as numpy_backend
from urnkit._tables.backends.protocol import Column, ColumnBackend
from urnkit._tables.groups import Grouping
lazy from urnkit._tables.backends import arrow as arrow_backend
lazy from urnkit._tables.backends import pandas as pandas_backend
lazy from urnkit._tables.backends import polars as polars_backend


def check_row_arrays(**arrays: Any) -> None:
    """Raise if an argument is not an array, or if two pandas objects have different indexes."""
    for name, array in arrays.items():
        if isinstance(array, str | bytes | Mapping | Set) or not (
            isinstance(array, Collection | None) or is_array_like(array)
        ):
            raise TypeError(
                f"if frame is an integer, {name} must be an array, a list or a series with one "
                f"element per row, got {format_value(array)}"
            )
    indexes = [(name, array.index) for name, array in arrays.items() if has_index(array)]
    for (first_name, first_index), (second_name, second_index) in combinations(indexes, 2):
        if not first_index.equals(second_index):
            raise ValueError(
                f"{first_name} and {second_name} have different indexes; align them first"
            )


def group_by_labels(labels: Any, row_count: int, parameter_name: str) -> Grouping:
    backend, columns = read_label_columns(labels, parameter_name)
    if not columns:
        raise ValueError(f"{parameter_name} has no columns")
    if len(columns[0]) != row_count:
        raise ValueError(
            f"{parameter_name} must have one label for each of the {row_count} rows, "
            f"got {len(columns[0])}"
        )
    return Grouping(backend, columns)


def read_label_columns(labels: Any, parameter_name: str) -> tuple[ColumnBackend, list[Column]]:
    """Leave each column in its own library, because NumPy rounds integers that are beside nulls."""
    if is_instance_by_name(labels, "pandas.Series"):
        return pandas_backend, [labels.array]
    if is_instance_by_name(labels, "pandas.api.extensions.ExtensionArray"):
        return pandas_backend, [labels]
    if is_instance_by_name(labels, "polars.Series"):
        return polars_backend, [labels]
    if is_instance_by_name(labels, ARROW_COLUMN):
        return arrow_backend, [pa.chunked_array(labels)]
    if is_instance_by_name(labels, "pandas.DataFrame"):
        return pandas_backend, [series.array for _, series in labels.items()]
    if is_instance_by_name(labels, "polars.DataFrame"):
        return polars_backend, labels.get_columns()
    if is_instance_by_name(labels, "pyarrow.Table"):
        return arrow_backend, labels.columns
    array = to_numeric_array(labels) if is_array_like(labels) else labels
    if not isinstance(array, np.ndarray):
        array = np.fromiter(array, object, len(array))  # `np.array` would convert 1 to "1"
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{parameter_name} must have one or two dimensions, got shape {array.shape}"
        )
    return numpy_backend, [array] if array.ndim == 1 else list(array.T)
