"""Group codes: assigned by value in order of first appearance, and stable across batches."""

import math
from collections import Counter
from collections.abc import Hashable
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from urnkit._core.arrays import IndexArray
from urnkit._core.errors import format_value
from urnkit._inputs.interop import ARROW_SCALAR, TENSOR, is_instance_by_name
from urnkit._tables.backends.protocol import (
    Column,
    ColumnBackend,
    Frame,
    FrameBackend,
    HashedColumn,
)
from urnkit._tables.counting_sort import count_codes
from urnkit._tables.factorize import IntegerFactorizer

type GroupLabel = tuple[Hashable, ...]  # the group's value in each grouping column
PANDAS_NULL_TYPES = ("pandas.api.typing.NAType", "pandas.api.typing.NaTType")
ARRAY_TYPES = ("numpy.ndarray", TENSOR)
LIBRARY_TYPES = (*ARRAY_TYPES, ARROW_SCALAR, *PANDAS_NULL_TYPES)
TIME_TYPES = (datetime, timedelta)
MAX_CACHED_VALUES = 2**20  # bounded because each block with a new value copies the whole cache


def as_hashable(value: Any) -> Hashable:
    """Return a hashable form of `value`. Two forms match exactly if the values share a group."""
    if type(value) is str or type(value) is int:
        return value
    if is_instance_by_name(value, LIBRARY_TYPES):
        value = as_python_value(value)
    if isinstance(value, list | tuple):
        return tuple(map(as_hashable, value))
    if isinstance(value, dict):
        return as_hashable(list(value.values()))
    if value != value:
        return math.nan
    return normalize_time(value) if isinstance(value, TIME_TYPES) else value


def as_python_value(value: Any) -> Any:
    """Convert an instance of `LIBRARY_TYPES`, none of which hashes or compares by value."""
    if is_instance_by_name(value, ARRAY_TYPES):
        return value.tolist()
    return value.as_py() if is_instance_by_name(value, ARROW_SCALAR) else None


def normalize_time(value: Any) -> Hashable:
    """Return one form for the same instant or duration, from any library or time zone."""
    result: Hashable = value
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
        result = value.to_numpy()  # Python's types cannot represent this pandas value
    elif getattr(value, "tzinfo", None) not in (None, UTC):
        # Python ignores `fold` within a time zone, and never equates a repeated hour across zones.
        result = value.astimezone(UTC)
    return result


def as_group_label(group: Any, column_count: int, backend: FrameBackend) -> GroupLabel:
    """Normalize a key of the mapping `k` to a group label."""
    values = group if isinstance(group, tuple) and len(group) == column_count else (group,)
    return tuple(None if backend.is_null(value) else value for value in map(as_hashable, values))


def format_group_label(label: GroupLabel) -> str:
    return format_value(label if len(label) > 1 else label[0])


class ObjectFactorizer(dict[Hashable, int]):
    """Maps Python objects to codes. Looking up a new value assigns it the next code."""

    def __missing__(self, value: Hashable) -> int:
        return self.setdefault(as_hashable(value), len(self))

    def encode_values(self, values: list[Any]) -> IndexArray:
        try:
            return np.fromiter(map(self.__getitem__, values), np.int64, len(values))
        except TypeError:  # lists and structs are unhashable
            return np.array([self[as_hashable(value)] for value in values], np.int64)


class GroupCodeCache:
    """Group codes by hash, so that a value is converted to a Python object once, not per block."""

    def __init__(self, dtype: object) -> None:
        self.dtype, self.hash_factorizer = dtype, IntegerFactorizer()
        # The value and the group code of each distinct hash.
        self.values: Column = None
        self.group_codes = np.empty(0, np.int64)

    def can_encode(self, block: HashedColumn) -> bool:
        return self.dtype == block.dtype and self.hash_factorizer.unique_count <= MAX_CACHED_VALUES

    def encode_block(
        self, block: HashedColumn, object_factorizer: ObjectFactorizer
    ) -> IndexArray | None:
        """Return each row's group code, or None on a hash collision. That invalidates the cache."""
        old_count, new_values = self.hash_factorizer.unique_count, None
        hashes = np.require(block.hashes, np.int64, ["C", "A"])
        cache_indices = self.hash_factorizer.encode_values(hashes)
        if self.hash_factorizer.unique_count > old_count:
            first_rows = find_first_rows(
                cache_indices, old_count, self.hash_factorizer.unique_count
            )
            new_values = block.take(block.column, first_rows)
            self.values = block.concat([self.values, new_values]) if old_count else new_values
        if not block.take(self.values, cache_indices).equals(block.column):
            return None
        if new_values is not None:
            new_codes = object_factorizer.encode_values(block.to_list(new_values))
            self.group_codes = np.concatenate((self.group_codes, new_codes))
        return self.group_codes.take(cache_indices)


def find_first_rows(codes: IndexArray, start: int, stop: int) -> IndexArray:
    """Return the first index of each code in range(start, stop). These must appear in order."""
    return np.maximum.accumulate(codes).searchsorted(np.arange(start, stop))


class ColumnEncoder:
    """Codes for one column: from a compiled table until a block is not int64, then from a dict."""

    def __init__(self) -> None:
        self.integer_factorizer = IntegerFactorizer()
        self.object_factorizer: ObjectFactorizer | None = None
        self.cache: GroupCodeCache | None = None

    def __len__(self) -> int:
        if self.object_factorizer is None:
            return self.integer_factorizer.unique_count
        return len(self.object_factorizer)

    def has_missing_values(self) -> bool:
        values = self.object_factorizer or ()
        return None in values or math.nan in values

    def encode_column(self, backend: ColumnBackend, column: Column) -> IndexArray:
        if self.object_factorizer is None:
            factorizer, integers = self.integer_factorizer, backend.as_integer_array(column)
            if integers is not None and np.can_cast(integers.dtype, np.int64):
                return factorizer.encode_values(np.require(integers, np.int64, ["C", "A"]))
            values = factorizer.unique_values[: factorizer.unique_count].tolist()
            self.object_factorizer = ObjectFactorizer(zip(values, range(len(values)), strict=True))
        should_hash = len(self.object_factorizer) >= backend.MIN_GROUPS_FOR_HASHING
        block = backend.hash_column(column) if should_hash else None
        if block is not None:
            if self.cache is None or not self.cache.can_encode(block):
                self.cache = GroupCodeCache(block.dtype)
            codes = self.cache.encode_block(block, self.object_factorizer)
            if codes is not None:
                return codes
            self.cache = None
        value_indices, values = backend.factorize_column(column)
        return self.object_factorizer.encode_values(values).take(np.asarray(value_indices, np.intp))


class GroupEncoder:
    """Group codes for one or more columns, whose codes are combined pairwise."""

    def __init__(self, backend: ColumnBackend, column_count: int) -> None:
        self.backend = backend
        self.column_encoders = [ColumnEncoder() for _ in range(column_count)]
        self.pair_factorizers = [IntegerFactorizer() for _ in range(column_count - 1)]

    def __len__(self) -> int:
        if self.pair_factorizers:
            return self.pair_factorizers[-1].unique_count
        return len(self.column_encoders[0])

    def encode_rows(self, columns: list[Column]) -> IndexArray:
        """Return the group code of each row of a nonempty block."""
        codes = self.column_encoders[0].encode_column(self.backend, columns[0])
        for pair_factorizer, encoder, column in zip(
            self.pair_factorizers, self.column_encoders[1:], columns[1:], strict=True
        ):
            codes = pair_factorizer.encode_values(
                codes << 32 | encoder.encode_column(self.backend, column)
            )
        return codes

    def get_labels(
        self, columns: list[Column], codes: IndexArray, first_code: int
    ) -> list[GroupLabel]:
        """Return the labels of the groups from `first_code` on, which must be new in this block."""
        first_rows = find_first_rows(codes, first_code, len(self))
        values = [
            map(as_hashable, self.backend.take_values(column, first_rows)) for column in columns
        ]
        return list(zip(*values, strict=True))


class Grouping:
    """The groups of rows in memory, by one or more columns."""

    def __init__(self, backend: ColumnBackend, columns: list[Column]) -> None:
        self.encoder, self.columns = GroupEncoder(backend, len(columns)), columns
        is_empty = not len(columns[0])
        self.row_codes = np.empty(0, np.int64) if is_empty else self.encoder.encode_rows(columns)
        self.codes = self.row_codes  # until `retain_rows` is called
        self.sizes = count_codes(self.codes, len(self.encoder))

    def retain_rows(self, row_indices: IndexArray) -> None:
        """Restrict `codes` and `sizes` to the given rows."""
        self.codes = self.row_codes.take(row_indices)
        self.sizes = count_codes(self.codes, len(self.sizes))

    def get_labels(self) -> list[GroupLabel]:
        return self.encoder.get_labels(self.columns, self.row_codes, 0)


def group_by_columns(backend: FrameBackend, frame: Frame, column_names: list[Hashable]) -> Grouping:
    return Grouping(backend, [backend.get_column(frame, name) for name in column_names])


def count_group_rows(
    backend: FrameBackend, column_names: list[Hashable], frame: Frame
) -> Counter[GroupLabel]:
    grouping = group_by_columns(backend, frame, column_names)
    return Counter(dict(zip(grouping.get_labels(), grouping.sizes.tolist(), strict=True)))
