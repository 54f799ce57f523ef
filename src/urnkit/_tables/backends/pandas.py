"""The `FrameBackend` for pandas. A column is an extension array, and NaN counts as null."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped]
from numpy.typing import NDArray

from urnkit._core.arrays import FloatArray, IndexArray
from urnkit._tables.backends.protocol import MIXED_TYPES, Column, Frame, HashedColumn, StringBuffers
lazy from urnkit._tables.backends import arrow as arrow_backend

MIN_GROUPS_FOR_HASHING = 500
MAX_EXACT_INTEGER = 2**53  # in float64


def get_column_names(frame: Frame) -> list[Any]:
    names: list[Any] = frame.columns.tolist()
    return names + [name for name in frame.index.names if name not in (None, *names)]


def get_column(frame: Frame, name: Hashable) -> Column:
    if name not in frame.columns:
        return frame.index.get_level_values(name).array
    if frame.columns.is_unique:
        return frame[name].array
    return frame.iloc[:, frame.columns.tolist().index(name)].array


def get_row_labels(frame: Frame) -> Any:
    return frame.index


def take_rows(frame: Frame, row_indices: IndexArray) -> Frame:
    try:
        rows = frame.take(row_indices)
    except NotImplementedError:  # PyArrow's `take` does not support every type
        arrays = [take_elements(column.array, row_indices) for _, column in frame.items()]
        rows = pd.DataFrame(dict(enumerate(arrays)), frame.index.take(row_indices))
        return rows.set_axis(frame.columns, axis=1)
    # When every row is taken, pandas may skip the copy.
    return rows.copy() if len(row_indices) == len(frame) else rows


def take_elements(column: Column, row_indices: IndexArray) -> Column:
    if not is_arrow_only(column):
        return column.take(row_indices)
    return type(column)(arrow_backend.take_rows(column.__arrow_array__(), row_indices))


def is_arrow_only(column: Column) -> bool:
    """Return whether `column` has an Arrow type that pandas stores, but cannot compute with."""
    return isinstance(column.dtype, pd.ArrowDtype) and arrow_backend.is_encoded_type(
        column.dtype.pyarrow_dtype
    )


def slice_rows(frame: Frame, start: int, stop: int) -> Frame:
    return frame.iloc[start:stop]


def concat_frames(frames: Sequence[Frame]) -> Frame:
    """Concatenate without changing a value. `read_csv` infers each chunk's dtypes separately."""
    result = pd.concat(frames)
    for position, dtypes in enumerate(zip(*[frame.dtypes for frame in frames], strict=True)):
        if len({*dtypes}) > 1:
            columns = [frame.iloc[:, position] for frame in frames]
            dtype = find_lossless_dtype(columns, result.dtypes.iloc[position])
            if dtype is not None:
                values = pd.concat([column.astype(dtype) for column in columns], ignore_index=True)
                result.isetitem(position, values.set_axis(result.index))
    if all(frame.index.nlevels == result.index.nlevels for frame in frames):
        result.index = concat_indexes([frame.index for frame in frames], result.index)
    return result


def concat_indexes(indexes: list[Any], default_result: Any) -> Any:
    """Return `default_result`, which pandas concatenated, with each lossy level replaced."""
    levels, is_lossless = [], True
    for position in range(default_result.nlevels):
        level = default_result.get_level_values(position)
        chunks = [index.get_level_values(position) for index in indexes]
        if has_rounded_integers(chunks, level.dtype):
            values = np.concatenate([chunk.astype(object) for chunk in chunks])
            level, is_lossless = pd.Index(values, object, name=level.name), False
        levels.append(level)
    if is_lossless:
        return default_result
    return pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]


def find_lossless_dtype(columns: list[Any], default_dtype: Any) -> Any:
    """Return the dtype in which to concatenate `columns`, or None if pandas' default is right."""
    dtypes = [column.dtype for column in columns]
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        # `pd.concat` drops the categorical dtype if the categories differ.
        indexes = [dtype.categories for dtype in dtypes if len(dtype.categories)]
        categories = indexes[0].append(indexes[1:]).unique() if indexes else None
        return pd.CategoricalDtype(categories, dtypes[0].ordered)
    return object if has_rounded_integers(columns, default_dtype) else None


def has_rounded_integers(chunks: list[Any], dtype: Any) -> bool:
    """Return whether casting the series or indexes `chunks` to `dtype` could round an integer."""
    return dtype.kind == "f" and any(
        ((chunk > MAX_EXACT_INTEGER) | (chunk < -MAX_EXACT_INTEGER)).any()
        for chunk in chunks
        if chunk.dtype.kind in "iu"
    )


def get_column_types(frame: Frame, compared_names: list[Hashable]) -> dict[Hashable, object]:
    """Distinguish only strings from other values, and only in `compared_names`.

    `read_csv` infers dtypes per chunk. That is harmless if 1 becomes 1.0, but "1" does not equal 1.
    """
    types = {name: infer_value_type(get_column(frame, name)) for name in compared_names}
    return {name: value_type for name, value_type in types.items() if value_type is not None}


def infer_value_type(column: Column) -> object:
    """Return "string", "non-string" or `MIXED_TYPES`, or None if every value is null.

    An Arrow type that pandas cannot inspect is returned as it is.
    """
    if is_arrow_only(column):
        return column.dtype
    if column.isna().all():
        return None
    if isinstance(column, pd.Categorical):
        return infer_value_type(column.remove_unused_categories().categories.array)
    value_types = {column.dtype.type}
    if value_types == {np.object_}:
        value_types = set(map(type, np.asarray(column)[~column.isna()]))
    is_string = [issubclass(value_type, str) for value_type in value_types]
    if any(is_string):
        return "string" if all(is_string) else MIXED_TYPES
    return "non-string"


def append_column(frame: Frame, name: str, values: FloatArray) -> Frame:
    result = frame.copy(deep=False)
    level_padding = [""] * (frame.columns.nlevels - 1)
    result.insert(frame.shape[1], (name, *level_padding) if level_padding else name, values)
    return result


def find_first_null(column: Column) -> int | None:
    null_mask = column.isna()
    return int(null_mask.argmax()) if null_mask.any() else None


def is_null(value: object) -> bool:
    return pd.isna(value) is True


def as_numeric_array(column: Column) -> Any:
    return np.asarray(column)


def as_integer_array(column: Column) -> NDArray[np.integer[Any]] | None:
    if column.dtype.kind not in "iu":
        return None
    array = np.asarray(column)
    return array if array.dtype.kind in "iu" else None  # a null makes the dtype float or object


def hash_column(column: Column) -> HashedColumn | None:
    if is_arrow_only(column) or (
        isinstance(column, pd.arrays.ArrowExtensionArray) and column.dtype.type is str
    ):
        return arrow_backend.hash_column(column.__arrow_array__())
    if isinstance(column, pd.Categorical):
        hashes = column.codes.astype(np.int64)
        return HashedColumn(
            column, column.dtype, hashes, pd.Categorical.take, concat_categoricals, as_python_values
        )
    if isinstance(column, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray):
        hashes = column.asi8
    elif column.dtype.kind in "iufb":
        hashes = column.to_numpy(np.float64, na_value=np.nan).view(np.int64)
    else:
        return None
    array_type = type(column)
    take, concat = array_type.take, array_type._concat_same_type
    return HashedColumn(column, column.dtype, hashes, take, concat, as_python_values)


def concat_categoricals(columns: list[Column]) -> Column:
    """Concatenate the codes directly, because pandas would rehash all the categories."""
    codes = np.concatenate([column.codes for column in columns])
    return pd.Categorical.from_codes(codes, dtype=columns[0].dtype)


def factorize_column(column: Column) -> tuple[Any, list[Any]]:
    if is_arrow_only(column):
        return arrow_backend.factorize_column(column.__arrow_array__())
    codes, unique_values = column.factorize(use_na_sentinel=False)
    return codes, as_python_values(unique_values)


def take_values(column: Column, row_indices: IndexArray) -> list[Any]:
    if is_arrow_only(column):
        return arrow_backend.take_values(column.__arrow_array__(), row_indices)
    return as_python_values(column.take(row_indices))


def as_python_values(column: Column) -> list[Any]:
    if isinstance(column, pd.Categorical):
        column = column.remove_unused_categories()  # `astype` converts unused categories too
    elif isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.tz_convert("UTC")  # faster than converting each group's value later
    objects = np.array(column.astype(object))
    objects[column.isna()] = None
    values: list[Any] = objects.tolist()
    return values


def extract_keys(column: Column) -> NDArray[np.integer[Any]] | StringBuffers | None:
    if isinstance(column, pd.arrays.ArrowExtensionArray):
        return arrow_backend.extract_keys(column.__arrow_array__())
    return as_integer_array(column)
