"""Row selection for Arrow data.

PyArrow's `take` does not support every type, and concatenates all chunks before selecting.
"""

from contextlib import suppress
from typing import Any

import numpy as np
lazy import pyarrow as pa  # type: ignore[import-untyped]

from urnkit._core.arrays import IndexArray


def take_rows(data: Any, rows: IndexArray) -> Any:
    """Return `rows` of a table, record batch, array or chunked array, preserving its types."""
    if isinstance(data, pa.Table) and data.num_columns and len(data.to_batches()) == 1:
        with suppress(pa.ArrowNotImplementedError):
            return data.take(rows)
    if isinstance(data, pa.Table | pa.RecordBatch):
        columns = [take_rows(column, rows) for column in data.columns]
        return type(data).from_arrays(columns, schema=data.schema) if columns else data[: len(rows)]
    if isinstance(data, pa.ChunkedArray) and data.num_chunks > 1 and 16 * len(rows) < len(data):
        data, rows = take_from_chunks(data, rows)
    try:
        takeable_type = replace_view_types(data.type)
        if takeable_type == data.type:
            return data.take(rows)
        return data.cast(takeable_type).take(rows).cast(data.type)
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:
        # Slow fallback for other types, such as run-end encoding and views in an extension type.
        slices = [data.slice(row, 1) for row in rows.tolist()] or [data.slice(0, 0)]
        if isinstance(data, pa.Array):
            return pa.concat_arrays(slices)
        copies = [pa.concat_arrays([chunk]) for row_slice in slices for chunk in row_slice.chunks]
        return pa.chunked_array(copies, data.type)


def take_from_chunks(column: Any, rows: IndexArray) -> tuple[Any, IndexArray]:
    """Select the distinct `rows` chunk by chunk. Return that column and the new row indices."""
    unique_rows, inverse = np.unique(rows, return_inverse=True)
    chunks = column.chunks
    chunk_starts = np.cumsum([0, *map(len, chunks)], dtype=np.int64)
    boundaries = unique_rows.searchsorted(chunk_starts)
    selected_chunks = [
        take_rows(chunks[i], unique_rows[boundaries[i] : boundaries[i + 1]] - chunk_starts[i])
        for i in np.flatnonzero(np.diff(boundaries))
    ]
    return pa.chunked_array(selected_chunks, column.type), inverse.astype(np.int64)


def replace_view_types(data_type: Any) -> Any:
    """Recursively replace the view types that Polars exports with large_string and large_binary."""

    def convert_field(field: Any) -> Any:
        return field.with_type(replace_view_types(field.type))

    if pa.types.is_string_view(data_type):
        return pa.large_string()
    if pa.types.is_binary_view(data_type):
        return pa.large_binary()
    if pa.types.is_struct(data_type):
        return pa.struct(map(convert_field, data_type))
    if pa.types.is_map(data_type):
        return pa.map_(
            convert_field(data_type.key_field),
            convert_field(data_type.item_field),
            data_type.keys_sorted,
        )
    if pa.types.is_list(data_type):
        return pa.list_(convert_field(data_type.value_field))
    if pa.types.is_large_list(data_type):
        return pa.large_list(convert_field(data_type.value_field))
    if pa.types.is_fixed_size_list(data_type):
        return pa.list_(convert_field(data_type.value_field), data_type.list_size)
    return data_type
