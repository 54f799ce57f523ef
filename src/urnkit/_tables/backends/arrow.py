"""The `FrameBackend` for Arrow tables, and batch reading of Arrow datasets and streams."""

from collections.abc import Generator, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow.dataset as ds  # type: ignore[import-untyped]

from urnkit._core.arrays import FloatArray, IndexArray
from urnkit._inputs import arrow_take
from urnkit._inputs.arrow_take import replace_view_types
from urnkit._inputs.interop import is_instance_by_name
from urnkit._tables.backends.protocol import Column, Frame, HashedColumn, StringBuffers
from urnkit._tables.key_hash import UUID_SIZE, KeyHash, format_uuids

try:
    import pyarrow as pa
    import pyarrow.compute as pc  # type: ignore[import-untyped]
except ImportError as error:
    raise ImportError("reading this source requires PyArrow: pip install pyarrow") from error

MIN_GROUPS_FOR_HASHING = 500
STRING_HASH = KeyHash(0)


def iter_batches(source: Any) -> Generator[Frame]:
    """Yield an empty table with the source's schema, and then each batch as a table."""
    if is_instance_by_name(source, "pyarrow.dataset.Dataset"):
        source = create_scanner(source)
    if is_instance_by_name(source, "pyarrow.dataset.Scanner"):
        yield pa.Table.from_batches([], source.projected_schema)
        yield from map(as_table, source.to_batches())
    else:
        with pa.RecordBatchReader.from_stream(source) as reader:
            yield pa.Table.from_batches([], reader.schema)
            yield from map(as_table, reader)


def create_scanner(dataset: Any, column_names: list[str] | None = None) -> Any:
    """Limit readahead to a few batches. PyArrow's default buffers a gigabyte, or whole files."""
    options = {"use_threads": False, "batch_readahead": 4, "fragment_readahead": 1}
    if isinstance(dataset, ds.FileSystemDataset) and isinstance(
        dataset.format, ds.ParquetFileFormat
    ):
        scan_options = dataset.format.default_fragment_scan_options
        decryption = scan_options.decryption_properties or scan_options.parquet_decryption_config
        if not decryption and scan_options.equals(ds.ParquetFragmentScanOptions()):
            options["fragment_scan_options"] = ds.ParquetFragmentScanOptions(pre_buffer=False)
    return dataset.scanner(columns=column_names, **options)


def as_table(batch: Any) -> Frame:
    return pa.Table.from_batches([batch])


def get_column_names(frame: Frame) -> list[Any]:
    return list(frame.schema.names)


def get_column(frame: Frame, name: Hashable) -> Column:
    return frame.column(name)


def get_row_labels(frame: Frame) -> Any:
    return range(len(frame))


def take_rows(frame: Frame, row_indices: IndexArray) -> Frame:
    return arrow_take.take_rows(frame, row_indices)


def slice_rows(frame: Frame, start: int, stop: int) -> Frame:
    return frame[start:stop]


def concat_frames(frames: Sequence[Frame]) -> Frame:
    if all(frame.schema == frames[0].schema for frame in frames):
        return pa.concat_tables(frames)
    return pa.concat_tables(frames, promote_options="default")  # nullability may differ


def get_column_types(frame: Frame, compared_names: list[Hashable]) -> dict[Hashable, object]:
    return {field.name: field.type for field in frame.schema}


def append_column(frame: Frame, name: str, values: FloatArray) -> Frame:
    return frame.append_column(name, pa.array(values))


def is_encoded_type(dtype: Any) -> bool:
    """Return whether `dtype` is an extension, run-end encoded or view type."""
    return (
        isinstance(dtype, pa.BaseExtensionType | pa.RunEndEncodedType)
        or replace_view_types(dtype) != dtype
    )


def decode_column(column: Column) -> Column:
    """Remove extension, run-end and dictionary encodings, whose nulls `null_count` can omit."""
    dtype = column.type
    if isinstance(dtype, pa.BaseExtensionType):
        chunks = [chunk.storage for chunk in column.chunks]
        return decode_column(pa.chunked_array(chunks, dtype.storage_type))
    if pa.types.is_run_end_encoded(dtype):
        chunks = [decode_runs(chunk) for chunk in column.chunks]
        return decode_column(pa.chunked_array(chunks, dtype.value_type))
    if pa.types.is_dictionary(dtype):
        value_type = replace_view_types(dtype.value_type)
        chunks = [chunk.dictionary.cast(value_type).take(chunk.indices) for chunk in column.chunks]
        return decode_column(pa.chunked_array(chunks, value_type))
    return column


def decode_runs(array: Any) -> Any:
    """Decode a run-end encoded array of any type. PyArrow cannot decode views or dictionaries."""
    first_run, run_count = array.find_physical_offset(), array.find_physical_length()
    run_ends = array.run_ends.slice(first_run, run_count).to_numpy()
    run_lengths = np.diff(np.minimum(run_ends, array.offset + len(array)), prepend=array.offset)
    run_indices = np.arange(first_run, first_run + run_count).repeat(run_lengths)
    return arrow_take.take_rows(array.values, run_indices)


def as_physical_column(column: Column) -> Column:
    """Decode, and cast temporal types to integers, because Python's types lose nanoseconds."""
    column = decode_column(column)
    if pa.types.is_temporal(column.type) and column.type.bit_width <= 64:
        return column.cast(f"int{column.type.bit_width}")
    return column


def find_first_null(column: Column) -> int | None:
    column = decode_column(column)
    return pc.index(column.is_null(), True).as_py() if column.null_count else None


def is_null(value: object) -> bool:
    return value is None


def as_numeric_array(column: Column) -> Any:
    column = decode_column(column)
    return (column.cast(pa.float64()) if pa.types.is_decimal(column.type) else column).to_numpy()


def as_integer_array(column: Column) -> NDArray[np.integer[Any]] | None:
    if pa.types.is_dictionary(column.type):
        return None
    column = as_physical_column(column)
    return column.to_numpy() if pa.types.is_integer(column.type) and not column.null_count else None


def hash_column(column: Column) -> HashedColumn | None:
    column = as_physical_column(column)
    array = as_large_string_array(column)
    if array is not None:
        hashes = STRING_HASH.hash_strings(*get_string_buffers(array)).view(np.int64)
    elif pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        array = column.combine_chunks()
        hashes = array.to_numpy(zero_copy_only=False).astype(np.float64).view(np.int64)
    else:
        return None
    if array.null_count:
        hashes[np.asarray(array.is_null())] = -1
    return HashedColumn(
        array, array.type, hashes, pa.Array.take, pa.concat_arrays, pa.Array.to_pylist
    )


def factorize_column(column: Column) -> tuple[Any, list[Any]]:
    column = as_physical_column(column)
    try:
        encoded = column.cast(replace_view_types(column.type)).dictionary_encode("encode")
    except pa.ArrowNotImplementedError:  # lists and structs
        return np.arange(len(column)), column.to_pylist()
    dictionary = encoded.chunks[-1].dictionary  # shared by all chunks
    return np.concatenate([chunk.indices for chunk in encoded.chunks]), dictionary.to_pylist()


def take_values(column: Column, row_indices: IndexArray) -> list[Any]:
    values: list[Any] = arrow_take.take_rows(column, row_indices).to_pylist()
    return values


def extract_keys(column: Column) -> NDArray[np.integer[Any]] | StringBuffers | None:
    column = decode_column(column)
    if pa.types.is_integer(column.type):
        return as_integer_array(column)
    if column.type == pa.binary(UUID_SIZE):
        array = column.combine_chunks()
        data = array.buffers()[1].slice(UUID_SIZE * array.offset, UUID_SIZE * len(array))
        return format_uuids(memoryview(data))
    strings = as_large_string_array(column)
    return None if strings is None else get_string_buffers(strings)


def as_large_string_array(column: Column) -> Any:
    """Return a string column as one `large_string` array, or None for any other type."""
    if replace_view_types(column.type) not in (pa.string(), pa.large_string()):
        return None
    column = column.cast(pa.large_string())
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def get_string_buffers(strings: Any) -> StringBuffers:
    _, offset_buffer, utf8 = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(strings) + 1, 8 * strings.offset)
    return np.frombuffer(utf8 or b"", np.uint8), offsets
