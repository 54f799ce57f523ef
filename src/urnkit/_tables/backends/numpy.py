"""The `ColumnBackend` for one-dimensional NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from urnkit._core.arrays import IndexArray
from urnkit._tables.backends.protocol import Column, HashedColumn

MIN_GROUPS_FOR_HASHING = 0


def as_integer_array(column: Column) -> NDArray[np.integer[Any]] | None:
    return column if column.dtype.kind in "iub" else None


def hash_column(column: Column) -> HashedColumn | None:
    return None


def factorize_column(column: Column) -> tuple[Any, list[Any]]:
    return np.arange(len(column)), column.tolist()


def take_values(column: Column, row_indices: IndexArray) -> list[Any]:
    values: list[Any] = column[row_indices].tolist()
    return values
