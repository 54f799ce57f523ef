"""Detection and conversion of objects from optional libraries.

Classes are detected with `is_instance_by_name`, which imports nothing. Duck typing is used only for
interfaces that any library may implement: array protocols, `iloc` and a data frame's `columns`.
"""

import math
import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
lazy import pyarrow as pa  # type: ignore[import-untyped]

TENSOR = "torch.Tensor"
DASK_ARRAY = "dask.array.Array"
SPARSE = ("scipy.sparse.sparray", "scipy.sparse.spmatrix")
ARROW_SCALAR = "pyarrow.Scalar"
ARROW_COLUMN = ("pyarrow.Array", "pyarrow.ChunkedArray")
ARROW_FRAME = ("pyarrow.Table", "pyarrow.RecordBatch")
ARROW = ARROW_COLUMN + ARROW_FRAME


def is_instance_by_name(value: Any, names: str | tuple[str, ...]) -> bool:
    """Like `isinstance`, but classes are given by name, such as "pandas.DataFrame"."""
    return is_subclass_by_name(value.__class__, names)


@lru_cache(1024)
def is_subclass_by_name(cls: type, names: str | tuple[str, ...]) -> bool:
    # Caching is safe: an existing class cannot inherit from a module that is imported later.
    if isinstance(names, tuple):
        return any(is_subclass_by_name(cls, name) for name in names)
    module, _, name = names.rpartition(".")
    return issubclass(cls, getattr(sys.modules.get(module), name, ()))


def is_sparse(value: object) -> bool:
    return is_instance_by_name(value, SPARSE)


def has_index(value: object) -> bool:
    """Whether `value` has row labels in addition to positions, as pandas-like objects do."""
    return hasattr(value, "iloc")


def has_columns(value: object) -> bool:
    return hasattr(value, "columns")


def is_array_like(value: object) -> bool:
    """Whether `value` implements a protocol that `to_numeric_array` reads."""
    return (
        hasattr(value, "__array__")
        or hasattr(value, "__array_interface__")
        or hasattr(value, "__dlpack__")
    )


def is_extension_number(dtype: np.dtype[Any]) -> bool:
    """Whether `dtype` is a third-party subset of float32, such as bfloat16 or float8."""
    return dtype.isbuiltin == 2 and np.can_cast(dtype, np.float32)


@lru_cache(1024)
def may_wrap_scalar(cls: type) -> bool:
    return is_subclass_by_name(cls, (TENSOR, ARROW_SCALAR))


def unwrap_scalar(value: Any) -> Any:
    """Return the Python value of an Arrow scalar or a 0-d tensor. Requires `may_wrap_scalar`."""
    if is_instance_by_name(value, ARROW_SCALAR):
        return value.as_py()
    # A tensor in an autograd graph, such as a parameter, is more than its value.
    return value if value.ndim or value.requires_grad else value.item()


def to_python_scalars(items: Any) -> Any:
    """Convert an array to a list if iterating over it would not yield usable dict keys."""
    if is_instance_by_name(items, TENSOR):
        return items.tolist()
    if is_instance_by_name(items, ARROW_COLUMN):
        return items.to_pylist()
    if is_array_like(items) and not (isinstance(items, Iterable) and has_hashable_elements(items)):
        array = to_numeric_array(items)
        return array if type(array) is list else array.tolist()
    return items


def has_hashable_elements(array: Any) -> bool:
    """The elements of an array API array, as in JAX, or of a Dask array are 0-d arrays."""
    return isinstance(array, np.ndarray) or not (
        hasattr(array, "__array_namespace__") or is_instance_by_name(array, DASK_ARRAY)
    )


def to_numeric_array(values: Any) -> Any:
    """Convert an array-like object to an array, or to a list if that is safer.

    Nulls become NaN. `np.asarray` alone is insufficient: it raises for some tensors and columns,
    drops masks, and converts a null in a dictionary-encoded Arrow column to an unrelated value.
    """
    if isinstance(values, np.ndarray) or has_index(values):
        return convert_array(values)
    if is_instance_by_name(values, DASK_ARRAY):
        return convert_array(values.compute())
    if is_instance_by_name(values, TENSOR):
        return convert_tensor(values)
    if is_instance_by_name(values, ARROW_COLUMN):
        return convert_arrow_column(values)
    if is_instance_by_name(values, "polars.Series"):
        return convert_polars_series(values)
    if is_instance_by_name(values, ARROW_FRAME):
        return convert_columns(values.columns, values.shape)
    if is_instance_by_name(values, "polars.DataFrame"):
        return convert_columns(values.get_columns(), values.shape)
    if hasattr(values, "__array__") or hasattr(values, "__array_interface__"):
        return convert_array(values)
    return np.from_dlpack(values)


def convert_array(values: Any) -> Any:
    """Return a plain ndarray, or a list that keeps masked elements for the caller to reject."""
    array = np.asanyarray(values)
    if type(array) is not np.ndarray:
        if np.ma.is_masked(array):
            return list(array) if array.ndim else array
        array = np.asarray(array)
    return array.astype(np.float32) if is_extension_number(array.dtype) else array


def convert_columns(columns: list[Any], shape: tuple[int, int]) -> Any:
    arrays = [np.asarray(to_numeric_array(column)) for column in columns]
    return np.stack(arrays, 1) if arrays else np.empty(shape)


def convert_tensor(tensor: Any) -> Any:
    if not tensor.is_cpu:
        raise TypeError(f"the tensor must be on the CPU, not on {tensor.device}; pass tensor.cpu()")
    if str(tensor.layout) != "torch.strided":
        raise TypeError(
            f"the tensor must be dense, but its layout is {tensor.layout}; "
            "pass tensor.to_dense() or a SciPy sparse matrix"
        )
    if tensor.is_floating_point() and tensor.element_size() < 4:
        # NumPy lacks most of these dtypes, and float32 represents all of them exactly.
        tensor = tensor.detach().float()
    return tensor.numpy(force=True)


def convert_arrow_column(column: Any) -> Any:
    if pa.types.is_dictionary(column.type) and pa.types.is_primitive(column.type.value_type):
        column = column.cast(column.type.value_type)
    if pa.types.is_primitive(column.type) and not column.null_count:
        return np.asarray(column)
    return replace_none_with_nan(column.to_pylist())


def convert_polars_series(column: Any) -> Any:
    dtype = column.dtype
    while is_instance_by_name(dtype, "polars.Array"):  # fixed-length rows
        dtype = dtype.inner
    is_numeric = dtype.is_numeric() or str(dtype) == "Boolean"
    if is_numeric and "Int128" not in str(dtype) and not column.has_nulls():
        return np.asarray(column)
    return replace_none_with_nan(column.to_list())


def replace_none_with_nan(values: list[Any]) -> list[Any]:
    return [math.nan if value is None else value for value in values]
