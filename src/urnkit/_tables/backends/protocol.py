"""The interface that row selection requires of a data frame library."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from urnkit._core.arrays import FloatArray, IndexArray

type Frame = Any
type Column = Any  # supports len() and cheap slicing
type StringBuffers = tuple[NDArray[np.uint8], IndexArray]  # UTF-8 bytes and offsets, as in Arrow

# A column type that is incompatible with every type, including itself.
MIXED_TYPES = sentinel("MIXED_TYPES", repr="mixed string and non-string")


class HashedColumn(NamedTuple):
    """A block of a column with its hashes, and the backend's operations on such blocks."""

    column: Column  # has an `equals` method
    dtype: object
    hashes: IndexArray  # collisions affect only speed, never correctness
    take: Callable[[Column, IndexArray], Column]
    concat: Callable[[list[Column]], Column]
    to_list: Callable[[Column], list[Any]]


class ColumnBackend(Protocol):
    """The operations that grouping requires. The `numpy` module implements only these."""

    # The group count from which `hash_column` is faster than `factorize_column`.
    MIN_GROUPS_FOR_HASHING: int

    def as_integer_array(self, column: Column) -> NDArray[np.integer[Any]] | None:
        """Return integers that are equal exactly where the values are, or None if that is slow."""

    def hash_column(self, column: Column) -> HashedColumn | None:
        """Hash the values as `factorize_column` represents them, or return None if unsupported."""

    def factorize_column(self, column: Column) -> tuple[Any, list[Any]]:
        """Return each row's index into a list of values, and that list.

        The list is in order of first appearance, and may contain duplicates. A null is None, and
        a value that `as_integer_array` would convert is the integer that it converts to.
        """

    def take_values(self, column: Column, row_indices: IndexArray) -> list[Any]:
        """Return the rows' values as the Python objects that a user would write."""


class FrameBackend(ColumnBackend, Protocol):
    """Implemented by the `pandas`, `polars` and `arrow` modules of this package."""

    def get_column_names(self, frame: Frame) -> list[Any]:
        """Return every name that `get_column` accepts, including pandas index levels."""

    def get_column(self, frame: Frame, name: Hashable) -> Column:
        """Return a column. `name` must occur exactly once in `get_column_names(frame)`."""

    def get_row_labels(self, frame: Frame) -> Any:
        """Return the labels that identify the rows in error messages."""

    def take_rows(self, frame: Frame, row_indices: IndexArray) -> Frame:
        """Return a copy of the rows, never a view."""

    def slice_rows(self, frame: Frame, start: int, stop: int) -> Frame:
        """Return a view of consecutive rows."""

    def concat_frames(self, frames: Sequence[Frame]) -> Frame: ...

    def get_column_types(
        self, frame: Frame, compared_names: list[Hashable]
    ) -> dict[Hashable, object]:
        """Return the column types that must be equal in all batches of a source.

        `compared_names` are the columns whose values are compared across batches: `by` and `key`.
        """

    def append_column(self, frame: Frame, name: str, values: FloatArray) -> Frame:
        """Return a new frame with the extra column, leaving `frame` unchanged."""

    def find_first_null(self, column: Column) -> int | None: ...

    def is_null(self, value: object) -> bool:
        """Return whether `value`, in a key of the mapping `k`, denotes the null group."""

    def as_numeric_array(self, column: Column) -> Any:
        """Convert a column without nulls to an array that weight validation accepts."""

    def extract_keys(self, column: Column) -> NDArray[np.integer[Any]] | StringBuffers | None:
        """Return a column without nulls as integers or strings, or None for any other type."""
