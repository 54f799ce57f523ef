"""Backend lookup for eager frames, and batch reading and schema validation for lazy sources."""

from collections.abc import Generator, Hashable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from urnkit._core.errors import format_value
from urnkit._inputs.interop import ARROW_COLUMN, is_instance_by_name
from urnkit._tables.backends.protocol import MIXED_TYPES, Frame, FrameBackend
from urnkit._tables.request import SampleRequest
lazy from urnkit._tables.backends import arrow as arrow_backend
lazy from urnkit._tables.backends import pandas as pandas_backend
lazy from urnkit._tables.backends import polars as polars_backend

# Each column's type, and the location where it was seen, such as "frame 2".
type ColumnTypes = dict[Hashable, tuple[object, str]]

SUPPORTED_SOURCES = (
    "a pandas, Polars, PyArrow or Dask frame, an Arrow stream, or an iterable of frames"
)
SERIES_TYPES = ("numpy.ndarray", "pandas.Series", "polars.Series", *ARROW_COLUMN)
DATASET_TYPES = ("pyarrow.dataset.Dataset", "pyarrow.dataset.Scanner")
# The expression that converts each type of source to an eager frame.
CONVERSIONS: dict[str | tuple[str, ...], str] = {
    "dask.dataframe.DataFrame": "frame.compute()",
    "narwhals.DataFrame": "frame.to_native()",
    "narwhals.LazyFrame": "frame.collect().to_native()",
    "polars.LazyFrame": "frame.collect()",
    DATASET_TYPES: "frame.to_table()",
}


def find_backend(frame: object) -> FrameBackend | None:
    """Return the backend for `frame`, or None if it is not an eager frame."""
    if is_instance_by_name(frame, "pandas.DataFrame"):
        return pandas_backend
    if is_instance_by_name(frame, "polars.DataFrame"):
        return polars_backend
    return arrow_backend if is_instance_by_name(frame, "pyarrow.Table") else None


def require_backend(frame: object) -> FrameBackend:
    backend = find_backend(frame)
    if backend is None:
        raise TypeError(
            "frame must be a pandas, Polars or PyArrow frame in memory, "
            f"got {format_frame_type(frame)}{format_conversion_hint(frame)}"
        )
    return backend


def format_frame_type(frame: Frame) -> str:
    """Include the package name, because pandas and Polars both have a `DataFrame`."""
    package = type(frame).__module__.partition(".")[0].lstrip("_")
    return f"{package}.{type(frame).__name__}".removeprefix("builtins.")


def format_conversion_hint(source: object) -> str:
    """Return the suffix of an error message that shows how to load `source`, if that is known."""
    for type_names, conversion in CONVERSIONS.items():
        if is_instance_by_name(source, type_names):
            return f"; to get a frame in memory, use {conversion}"
    if hasattr(source, "__arrow_c_stream__") and not is_instance_by_name(source, SERIES_TYPES):
        return "; to get a frame in memory, use pyarrow.table(frame)"
    return ""


def is_single_pass(source: object) -> bool:
    return isinstance(source, Iterator) or is_instance_by_name(source, "pyarrow.RecordBatchReader")


def iter_frames(source: Any) -> Generator[Frame]:
    """Iterate over a lazy source. A query or Arrow stream starts with an empty frame.

    That frame provides the schema before any rows are read.
    """
    if is_instance_by_name(source, "polars.LazyFrame"):
        return polars_backend.iter_batches(source)
    # A series is iterable and may be an Arrow stream, but it is not a table.
    if not is_instance_by_name(source, SERIES_TYPES):
        if hasattr(source, "__arrow_c_stream__") or is_instance_by_name(source, DATASET_TYPES):
            return arrow_backend.iter_batches(source)
        if isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping):
            return iter_same_backend_frames(source)
    raise make_source_type_error(source)


def make_source_type_error(value: object, prefix: str = "") -> TypeError:
    return TypeError(
        f"frame must be {SUPPORTED_SOURCES}, "
        f"got {prefix}{format_frame_type(value)}{format_conversion_hint(value)}"
    )


def iter_same_backend_frames(frames: Iterable[Any]) -> Generator[Frame]:
    """Yield the elements of a user's iterable, which must be eager frames from one library."""
    previous_backend = None
    for index, frame in enumerate(frames):
        if is_instance_by_name(frame, "pyarrow.RecordBatch"):
            frame = arrow_backend.as_table(frame)
        backend = find_backend(frame)
        if backend is None:
            raise make_source_type_error(frame, "an iterable of ")
        if previous_backend not in (None, backend):
            raise TypeError(
                f"all frames must be from the same library, but frame {index} is a "
                f"{format_frame_type(frame)}, unlike the earlier frames"
            )
        if frame.shape != (0, 0):  # a frame without rows or columns has no schema
            previous_backend = backend
            yield frame


def project_columns(source: Any, column_indices: dict[Any, int]) -> Any:
    """Return `source` restricted to the given columns, or None if it has no projection pushdown.

    `column_indices` maps names to indices. Indices are used where possible, because a join can
    duplicate names, and Polars interprets "*" as a wildcard.
    """
    if is_instance_by_name(source, "polars.LazyFrame"):
        return polars_backend.select_columns(source, list(column_indices.values()))
    if is_instance_by_name(source, "pyarrow.dataset.Dataset"):
        return arrow_backend.create_scanner(source, list(column_indices))
    if is_instance_by_name(source, "duckdb.DuckDBPyRelation"):
        escaped_names = {index: name.replace('"', '""') for name, index in column_indices.items()}
        expressions = [f'#{index + 1} AS "{name}"' for index, name in escaped_names.items()]
        return source.project(", ".join(expressions))
    return None


class BatchReader:
    """Reads a lazy source, one pass at a time. DuckDB allows no other query until it is closed."""

    def __init__(self, source: Any) -> None:
        self.source, self.frames = source, iter_frames(source)
        self.first_frame: Frame = next(self.frames, None)
        if self.first_frame is None:
            raise ValueError(f"frame is a {type(source).__name__} with no frames to sample from")
        self.backend = require_backend(self.first_frame)
        self.is_first_pass = True

    def read_frames(self, required_names: list[Any] | None = None) -> Iterable[Frame]:
        """Start a pass over the frames. Given `required_names`, other columns may be omitted."""
        projection = None
        if required_names is not None:
            names = self.backend.get_column_names(self.first_frame)
            column_indices = {name: names.index(name) for name in required_names or names[:1]}
            projection = project_columns(self.source, column_indices)
        is_first_pass, self.is_first_pass = self.is_first_pass, False
        if is_first_pass and projection is None:
            return chain([self.first_frame], self.frames)
        self.close()
        self.frames = iter_frames(self.source if projection is None else projection)
        return self.frames

    def close(self) -> None:
        self.frames.close()


def collect_column_types(
    backend: FrameBackend, frame: Frame, request: SampleRequest, location: str
) -> ColumnTypes:
    compared_names = request.by if request.key is None else [*request.by, request.key]
    types = backend.get_column_types(frame, compared_names)
    return {name: (column_type, location) for name, column_type in types.items()}


def merge_column_types(earlier: ColumnTypes, later: ColumnTypes) -> ColumnTypes:
    """Raise if a column's type differs between frames, which could split one group into two."""
    for name, (column_type, location) in later.items():
        if name in earlier:
            earlier_type, earlier_location = earlier[name]
            if column_type != earlier_type or column_type is MIXED_TYPES:
                raise ValueError(
                    f"column {format_value(name)} has {column_type} values in {location}, and "
                    f"{earlier_type} values in {earlier_location}; read it with a single dtype"
                )
    return later | earlier


def iter_validated_frames(
    frames: Iterable[Frame], backend: FrameBackend, request: SampleRequest
) -> Iterator[Frame]:
    """Yield the nonempty frames, checking that their column names and types are consistent."""
    expected_names: list[Any] = []
    column_types: ColumnTypes = {}
    for index, frame in enumerate(frames):
        if not len(frame):
            continue
        names = backend.get_column_names(frame)
        expected_names = expected_names or names
        if names != expected_names:
            raise ValueError(
                f"frame {index} has the columns {format_value(names)}, "
                f"but earlier frames have {format_value(expected_names)}"
            )
        frame_types = collect_column_types(backend, frame, request, f"frame {index}")
        column_types = merge_column_types(column_types, frame_types)
        yield frame
