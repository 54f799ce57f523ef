"""The `FrameBackend` for Polars, and batch reading of a LazyFrame. Neither requires PyArrow."""

from collections.abc import Generator, Hashable, Sequence
from operator import getitem
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from urnkit._core.arrays import FloatArray, IndexArray
from urnkit._tables.backends.protocol import Column, Frame, HashedColumn, StringBuffers

MIN_GROUPS_FOR_HASHING = 0
INDEX_DTYPE = np.uint32 if pl.get_index_type() == pl.UInt32 else np.uint64
# Limits on the size of the source frame, because converting it to a struct may copy all of it.
MAX_STRUCT_FIELDS, MAX_STRUCT_CELLS = 16, 2**14


def iter_batches(query: pl.LazyFrame) -> Generator[pl.DataFrame]:
    """Yield an empty frame with the query's schema, and then each batch."""
    yield pl.DataFrame(schema=query.collect_schema())
    yield from query.collect_batches()


def select_columns(query: pl.LazyFrame, column_indices: list[int]) -> pl.LazyFrame:
    return query.select(pl.nth(column_indices))


def get_column_names(frame: Frame) -> list[Any]:
    return list(frame.columns)


def get_column(frame: Frame, name: Hashable) -> Column:
    return frame.get_column(name)


def get_row_labels(frame: Frame) -> Any:
    return range(len(frame))


def take_rows(frame: Frame, row_indices: IndexArray) -> Frame:
    if not len(row_indices):
        return frame.clear()
    # Polars scans and converts any other type of indices, which doubles the time for a small frame.
    indices = pl.Series("", row_indices.astype(INDEX_DTYPE))
    if should_gather_as_struct(frame):
        return frame.to_struct()[indices].struct.unnest()
    return frame[indices]


def should_gather_as_struct(frame: Frame) -> bool:
    """A struct is gathered without the thread pool, whose latency dominates for a small frame.

    It cannot contain Python objects, and does not preserve a subclass of `DataFrame`.
    """
    row_count, column_count = frame.shape
    return (
        column_count <= MAX_STRUCT_FIELDS
        and row_count * column_count <= MAX_STRUCT_CELLS
        and type(frame) is pl.DataFrame
        and pl.Object not in map(type, frame.dtypes)
    )


def slice_rows(frame: Frame, start: int, stop: int) -> Frame:
    return frame.slice(start, stop - start)


def concat_frames(frames: Sequence[Frame]) -> Frame:
    return pl.concat(frames, rechunk=True)


def get_column_types(frame: Frame, compared_names: list[Hashable]) -> dict[Hashable, object]:
    return dict(zip(frame.columns, frame.dtypes, strict=True))


def append_column(frame: Frame, name: str, values: FloatArray) -> Frame:
    return frame.hstack([pl.Series(name, values)])  # `with_columns` would plan a query


def find_first_null(column: Column) -> int | None:
    return column.is_null().arg_max() if column.null_count() else None


def is_null(value: object) -> bool:
    return value is None


def as_numeric_array(column: Column) -> Any:
    # NumPy has no dtype for decimals or 128-bit integers.
    if column.dtype.is_integer() or column.dtype.is_decimal():
        column = column.cast(pl.Float64)
    return column.to_numpy()


def as_physical_column(column: Column) -> Column:
    """Cast temporal types to integers, because Python's types lose nanoseconds.

    Categoricals are left unchanged, so that they are compared as strings.
    """
    dtype = column.dtype
    return column if dtype.is_integer() or dtype == pl.Categorical else column.to_physical()


def as_integer_array(column: Column) -> NDArray[np.integer[Any]] | None:
    column = as_physical_column(column)
    if not column.dtype.is_integer() or column.null_count() or "128" in str(column.dtype):
        return None
    array: NDArray[np.integer[Any]] = column.to_numpy()
    return array


def hash_column(column: Column) -> HashedColumn | None:
    column = as_physical_column(column)
    hashes = column.hash().to_numpy().view(np.int64)
    return HashedColumn(column, column.dtype, hashes, getitem, concat_frames, pl.Series.to_list)


def factorize_column(column: Column) -> tuple[Any, list[Any]]:
    return np.arange(len(column)), as_physical_column(column).to_list()


def take_values(column: Column, row_indices: IndexArray) -> list[Any]:
    column = column.gather(row_indices)
    values: list[Any] = column.to_list()
    if getattr(column.dtype, "time_unit", None) == "ns":
        exact_values = column.to_numpy()  # `to_list` truncates to microseconds
        for index in (column.to_physical() % 1000 != 0).arg_true():
            values[index] = exact_values[index]
    return values


def extract_keys(column: Column) -> NDArray[np.integer[Any]] | StringBuffers | None:
    if column.dtype.is_integer():
        return as_integer_array(column)
    if column.dtype != pl.String:
        return None
    offsets = np.zeros(len(column) + 1, np.int64)
    np.cumsum(column.str.len_bytes().to_numpy(), out=offsets[1:])
    return np.frombuffer(column.str.join("").cast(pl.Binary).item(), np.uint8), offsets
